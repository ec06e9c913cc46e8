"""Whether a sheet fits the roads at all."""

from __future__ import annotations

import numpy as np

from ...progress import Progress, Stage
from .alignment import REACH_M, best_field, fit, gather_votes
from .ink import Ink
from .network import Network
from .scale import FARTHEST_M, SEARCH_M, View, voters

SURE_FIT, LEAST_MEAN_FIT = 6.0, 3.8  # standard deviations above chance: of one test, and of the mean of three
MOST_OLD_IF_SPARSE = 0.15
STRETCH_STATIONS, KEEN_GROUPS = 12, 5


def judge_match(views: list[View], ink: Ink, network: Network, progress: Progress) -> tuple[list[View], float]:
    """The views, the better first, and the greatest share of old roads that their fit can vouch for: 0 if none."""
    if not views:
        return views, 0
    views = [_recentred(views[0], ink, network, Stage(progress, 0, 0.2)), *views[1:]]
    if views[0].fit >= SURE_FIT:
        return views, 1
    stages = (Stage(progress, 0.2, 0.6), Stage(progress, 0.6, 1))
    fits = np.array(
        [(view.fit, *_second_opinion(view, ink, network, stage)) for view, stage in zip(views, stages, strict=False)]
    )
    order = np.argsort(-fits.mean(axis=1))
    views, (first, by_stroke, by_stretch) = [views[index] for index in order], fits[order[0]]
    if min(first + by_stroke + by_stretch, 2 * (first + by_stroke)) / 3 >= LEAST_MEAN_FIT:
        return views, 1
    # Many old roads would have passed the tests by stroke, so if many are found now they are chance.
    return views, MOST_OLD_IF_SPARSE if by_stretch >= SURE_FIT else 0


def _recentred(view: View, ink: Ink, network: Network, progress: Progress) -> View:
    """The view searched again around the shift of the sheet as a whole, if that is large and fits better."""
    track = voters(ink, network, view.odds.pixel_m)
    wide = gather_votes(view.odds, track, ink.size_m, FARTHEST_M, Stage(progress, 0, 0.3), groups=1)
    centre = np.median(best_field(wide, 1, Stage(progress, 0.3, 0.5)).at(track.points), axis=0)
    if np.abs(centre).max() < REACH_M / 2:
        return view
    track = voters(ink, network, view.odds.pixel_m, centre)
    votes = gather_votes(view.odds, track, ink.size_m, SEARCH_M, Stage(progress, 0.5, 0.7))
    return max(view, View(view.odds, votes, fit(votes, Stage(progress, 0.7, 1)), centre), key=lambda view: view.fit)


def _second_opinion(view: View, ink: Ink, network: Network, progress: Progress) -> tuple[float, float]:
    """Two slower and keener fits, for a sheet with little evidence: by whole strokes, and by short stretches.

    The second lets one stretch of a road vouch for the next, which finds a sheet that has only a few of today's
    roads. A straight road that lies along some straight line by chance passes it too, so it proves less.
    """
    track, fits = voters(ink, network, view.odds.pixel_m, view.centre), []
    for number, grouped in enumerate((track, track.in_stretches(STRETCH_STATIONS))):
        stage = Stage.nth(progress, number, 2)
        votes = gather_votes(view.odds, grouped, ink.size_m, SEARCH_M, Stage(stage, 0, 0.2), KEEN_GROUPS)
        fits.append(fit(votes, Stage(stage, 0.2, 1)))
    return fits[0], fits[1]
