"""The size of a sheet's symbols, found as the pixel size at which the finder's roads fit today's best."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...progress import Progress, Stage
from .alignment import REACH_M, STATION_PIXELS, Votes, fit, gather_votes
from .finder import TILE, RoadOdds, find_roads, tiles_near
from .ink import Ink
from .network import Network, Track, lay_track

PIXEL_SIZES_M = (9.6, 6.0, 3.75, 2.35, 1.5)  # the finder knows roads from 2 to 40 pixels wide
MOST_ZOOM = 2.2
MOST_PIXELS = 28e6
FIRM_FIT, WORTH_REFINING = 10.0, 1.08
FARTHEST_M = 700.0
SEARCH_M = 1.1 * REACH_M


@dataclass(frozen=True, eq=False)
class View:
    odds: RoadOdds
    votes: Votes
    fit: float
    centre: Floats  # the shift around which the votes were gathered


def best_views(ink: Ink, network: Network, threads: int, progress: Progress) -> list[View]:
    """The two scales that fit best, the better first. Coarse ones are cheap, so they are tried first."""
    sizes = [size for size in PIXEL_SIZES_M if size * MOST_ZOOM >= ink.pixel_m] or [ink.pixel_m / MOST_ZOOM]
    views: list[View] = []
    for number, pixel_m in enumerate(sizes):
        stage = Stage.nth(progress, number, len(sizes))
        track = voters(ink, network, pixel_m)
        if not len(track.points):
            continue
        tiles = tiles_near(track.points, FARTHEST_M, pixel_m)
        if views and (len(tiles) * TILE**2 > MOST_PIXELS or ink.size_m.prod() > 2 * MOST_PIXELS * pixel_m**2):
            break
        odds = find_roads(ink, pixel_m, tiles, threads, Stage(stage, 0, 0.7))
        votes = gather_votes(odds, track, ink.size_m, SEARCH_M, Stage(stage, 0.7, 0.85))
        view, earlier = View(odds, votes, fit(votes, Stage(stage, 0.85, 1)), np.zeros(2)), views[0].fit if views else 0
        views = sorted([*views, view], key=lambda view: -view.fit)[:2]
        if earlier > FIRM_FIT and view.fit < WORTH_REFINING * earlier:
            break
    return views


def voters(ink: Ink, network: Network, pixel_m: float, shift: Floats | float = 0) -> Track:
    track = lay_track(network, STATION_PIXELS * pixel_m)
    track = replace(track, points=track.points + shift)
    return track.select(ink.shows(track.points))
