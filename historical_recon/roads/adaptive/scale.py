"""The size of a sheet's symbols, found as the pixel size at which the finder's roads fit today's best."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...progress import Progress, Stage
from .alignment import REACH_M, STATION_PIXELS, Votes, fit, gather_votes
from .finder import TILE, RoadOdds, find_roads, tiles_near
from .ink import Ink
from .network import Network, Track, lay_track

PIXEL_SIZES_M = (9.6, 6.0, 3.75, 2.35, 1.5)  # the finder knows roads from 2 to 40 pixels wide
MOST_ZOOM = 2.2
MOST_PIXELS = 28e6
FIRM_FIT, WORTH_REFINING = 10.0, 1.08
STRETCH_STATIONS = 12
SEARCH_M = 1.1 * REACH_M


@dataclass(frozen=True, eq=False)
class View:
    odds: RoadOdds
    votes: Votes
    fit: float


def best_views(ink: Ink, network: Network, threads: int, progress: Progress) -> list[View]:
    """The two scales that fit best, the better first. Coarse ones are cheap, so they are tried first."""
    sizes = [size for size in PIXEL_SIZES_M if size * MOST_ZOOM >= ink.pixel_m] or [ink.pixel_m / MOST_ZOOM]
    views: list[View] = []
    for number, pixel_m in enumerate(sizes):
        stage = Stage(progress, number / len(sizes), (number + 1) / len(sizes))
        track = _voters(ink, network, pixel_m)
        if not len(track.points):
            continue
        tiles = tiles_near(track.points, SEARCH_M, pixel_m)
        if views and (len(tiles) * TILE**2 > MOST_PIXELS or ink.size_m.prod() > 2 * MOST_PIXELS * pixel_m**2):
            break
        odds = find_roads(ink, pixel_m, tiles, threads, Stage(stage, 0, 0.7))
        votes = gather_votes(odds, track, ink.size_m, SEARCH_M, Stage(stage, 0.7, 0.85))
        view, earlier = View(odds, votes, fit(votes, Stage(stage, 0.85, 1))), views[0].fit if views else 0
        views = sorted([*views, view], key=lambda view: -view.fit)[:2]
        if earlier > FIRM_FIT and view.fit < WORTH_REFINING * earlier:
            break
    return views


def refitted_leniently(views: list[View], ink: Ink, network: Network, progress: Progress) -> list[View]:
    """Let one stretch of a road vouch for the next, which finds a sheet that has only one or two of today's roads.

    A straight road that lies along some straight line by chance passes too, so this proves less.
    """
    refitted = []
    for number, view in enumerate(views):
        stage = Stage(progress, number / len(views), (number + 1) / len(views))
        track = _voters(ink, network, view.odds.pixel_m).in_stretches(STRETCH_STATIONS)
        votes = gather_votes(view.odds, track, ink.size_m, SEARCH_M, Stage(stage, 0, 0.5))
        refitted.append(replace(view, fit=fit(votes, Stage(stage, 0.5, 1))))
    return sorted(refitted, key=lambda view: -view.fit)


def _voters(ink: Ink, network: Network, pixel_m: float) -> Track:
    track = lay_track(network, STATION_PIXELS * pixel_m)
    return track.select(ink.shows(track.points))
