"""The adaptive method on one panel: a whole sheet, or as much of one as fits in memory."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, mean_by
from ...progress import Progress, Stage
from ...setup.packages import require
from ..evidence import Status
from .alignment import Field, best_field, gather_votes
from .connectivity import with_network
from .ink import Ink
from .lookalikes import find_lookalikes
from .match import judge_match
from .network import Network, Track, lay_track
from .profiles import STATION_STEPS, Sampler
from .scale import PIXEL_SIZES_M, View, best_views
from .symbol import learned_odds
from .tracing import FIRST_SCATTER, REACH, Trace, trace, without_rivals
from .tuning import Tuning

LEAST_STATIONS = 3  # of a road that lies mostly off the sheet
LEAST_STROKES = 50  # with fewer, a poor fit says nothing about the sheet
FINE_REACH_STEPS, FINE_STIFFNESS = 16, 2.0
# Neighbouring stations see much the same ink, so each counts for less than its log odds.
TEMPER, MOST_LOG_ODDS = 0.35, 4.0
HALF_TRUSTED = 400  # old stations: a symbol learned from so few gets half its say
LABEL_LOG_ODDS, LOOKALIKE_LOG_ODDS = 3.0, 3.0
INK_LEVEL, LEAST_INK = 170, 1e-4


@dataclass(frozen=True, eq=False)
class Finding:
    """By part."""

    coverage: Floats
    chance: Floats
    offset_m: Floats
    fields: tuple[Field, ...] = ()
    failure: Status | None = None


def displaced(points: Floats, fields: tuple[Field, ...]) -> Floats:
    for field in fields:
        points = points + field.at(points)
    return points


def examine_panel(
    ink: Ink, network: Network, labels: Floats, tuning: Tuning, threads: int, progress: Progress
) -> Finding:
    """`labels` are by part."""
    count = len(network.lengths)

    def coverage(track: Track) -> Floats:
        return np.nan_to_num(mean_by(track.parts, ink.shows(track.points), count, track.spans))

    def failed(status: Status) -> Finding:
        return Finding(coverage(rough), np.full(count, np.nan), np.full(count, np.nan), failure=status)

    rough = lay_track(network, STATION_STEPS * min(ink.pixel_m, PIXEL_SIZES_M[0]))
    strokes = len(np.unique(rough.strokes[ink.shows(rough.points)]))
    if strokes < 2:
        return failed(Status.TOO_FEW_ROADS)
    bare = np.count_nonzero(require("cv2").inRange(ink.image, (0,) * 3, (INK_LEVEL,) * 3))
    if ink.valid.size - bare < LEAST_INK * np.count_nonzero(ink.valid):
        return failed(Status.BLANK)
    views = best_views(ink, network, threads, Stage(progress, 0, 0.5))
    mismatch = Status.TOO_FEW_ROADS if strokes < LEAST_STROKES else Status.NO_MATCH
    views, most_old = judge_match(views, ink, network, Stage(progress, 0.5, 0.6))
    if not most_old:
        return failed(mismatch)

    step_m = views[0].odds.pixel_m
    true = lay_track(network, STATION_STEPS * step_m)
    fields = _align(views[0], ink, true, tuning, Stage(progress, 0.6, 0.7)) if tuning.align else ()
    sampler = Sampler(ink.at_scale(step_m), step_m, [view.odds for view in views])
    del views  # their votes are large
    moved = replace(true, points=displaced(true.points, fields))
    shown = ink.shows(moved.points)
    if not shown.any():
        return failed(mismatch)
    track = moved.select(shown)
    found = _trace_roads(sampler, ink, track, labels[track.parts], tuning, Stage(progress, 0.7, 1))

    if np.average(found.old, weights=track.spans) > most_old:
        return failed(mismatch)
    chance = mean_by(track.parts, found.old, count, track.spans)
    covered = coverage(moved)
    sliver = (covered < 0.5) & (np.bincount(track.parts, minlength=count) < LEAST_STATIONS)
    chance[sliver] = np.nan
    if tuning.network_weight:
        chance = np.where(
            np.isnan(chance), np.nan, with_network(chance, network, labels, step_m, tuning.network_weight)
        )
    chance = _calibrated(chance, tuning.temperature)
    drawn = track.points + track.normals * (found.old * found.offset * step_m)[:, None]
    offset = mean_by(track.parts, np.hypot(*(drawn - true.points[shown]).T), count, track.spans)
    return Finding(covered, chance, offset, fields)


def _calibrated(chance: Floats, temperature: float) -> Floats:
    """The steps take the sheet's drawing at its word, and so are surer than labels bear out."""
    special = require("scipy.special")
    return special.expit(special.logit(chance.clip(1e-4, 1 - 1e-4)) / temperature)


def _align(view: View, ink: Ink, track: Track, tuning: Tuning, progress: Progress) -> tuple[Field, ...]:
    """The shift of the sheet as a whole, a coarse field around that, and a fine one around that."""
    coarse = Field.uniform(view.centre), best_field(view.votes, tuning.vote_weight, Stage(progress, 0, 0.4))
    track = replace(track, points=displaced(track.points, coarse))
    reach_m = FINE_REACH_STEPS * view.odds.pixel_m
    votes = gather_votes(
        view.odds, track.select(ink.shows(track.points)), ink.size_m, reach_m, Stage(progress, 0.4, 0.7)
    )
    return *coarse, best_field(
        replace(votes, drift=votes.drift / FINE_STIFFNESS), tuning.vote_weight, Stage(progress, 0.7, 1)
    )


def _trace_roads(sampler: Sampler, ink: Ink, track: Track, labels: Floats, tuning: Tuning, progress: Progress) -> Trace:
    """`labels` are by station."""
    evidence = TEMPER * (sampler.finder_odds(track, REACH) + tuning.finder_bias).clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
    scatter = trace(evidence, track, FIRST_SCATTER, Stage(progress, 0.1, 0.15)).scatter
    found = trace(evidence, track, scatter, Stage(progress, 0.15, 0.2))
    scatter, lookalike = found.scatter, find_lookalikes(sampler, track, found, labels, Stage(progress, 0.2, 0.25))
    stage = Stage(progress, 0.25, 0.9)
    if (
        tuning.learned_share
        and (learned := learned_odds(sampler, ink, track, found, labels, lookalike, stage)) is not None
    ):
        share = tuning.learned_share * float(found.old.sum() / (found.old.sum() + HALF_TRUSTED))
        evidence = (1 - share) * evidence + share * TEMPER * learned.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
    evidence += (LABEL_LOG_ODDS * np.nan_to_num(2 * labels - 1) - TEMPER * LOOKALIKE_LOG_ODDS * lookalike)[:, None]
    found = trace(evidence, track, scatter, Stage(progress, 0.9, 0.95))
    if tuning.exclusive:
        evidence = without_rivals(evidence, found, track, sampler.step_m)
        found = trace(evidence, track, scatter, Stage(progress, 0.95, 1))
    return found
