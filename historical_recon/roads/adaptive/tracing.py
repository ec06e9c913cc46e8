"""Follow each stroke over the map with a hidden Markov model: later, or old and drawn at some offset to the side."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...progress import Progress
from ...setup.packages import require
from .network import Track

REACH = 8  # steps to each side
OFFSETS = np.arange(-REACH, REACH + 1)
WANDER = 0.8  # steps, from one station to the next
CHANGE_AT_JUNCTION, CHANGE_BETWEEN = 0.15, 0.01
FIRST_SCATTER, LEAST_SCATTER = 2.5, 0.7


@dataclass(frozen=True, eq=False)
class Trace:
    chances: Floats  # stations by OFFSETS: that the road is old and drawn there

    @property
    def old(self) -> Floats:
        return self.chances.sum(axis=1).clip(0, 1)

    @property
    def offset(self) -> Floats:
        """Where the road is drawn, if it is."""
        return self.chances @ OFFSETS / np.maximum(self.old, 1e-12)

    @property
    def scatter(self) -> float:
        """How many steps this sheet's roads lie from their aligned places."""
        weights = self.chances.sum(axis=0)
        return max(LEAST_SCATTER, 1.1 * float(weights @ np.abs(OFFSETS) / weights.sum()))


def trace(evidence: Floats, track: Track, scatter: float, progress: Progress) -> Trace:
    """`evidence` is the log likelihood ratio of old to later, by station and offset."""
    usual = (1 + (OFFSETS / scatter) ** 2 / 4) ** -2.5
    usual /= usual.sum()
    moves = np.exp(-0.5 * ((OFFSETS[:, None] - OFFSETS) / WANDER) ** 2) + 0.002
    moves *= np.minimum(1, usual / usual[:, None]) / moves.sum(axis=1).max()  # so that `usual` stays the usual
    onward = np.eye(len(OFFSETS) + 1)
    onward[1:, 1:] = moves + np.diag(1 - moves.sum(axis=1))
    afresh = np.concatenate([[0.5], usual / 2])
    likelihood = np.column_stack([np.ones(len(evidence)), np.exp(evidence)])
    change = np.where(np.diff(track.parts, prepend=-1) != 0, CHANGE_AT_JUNCTION, CHANGE_BETWEEN)[:, None]

    starts, lengths = np.unique(track.strokes, return_index=True, return_counts=True)[1:]
    longest_first = np.argsort(-lengths)
    starts, lengths = starts[longest_first], lengths[longest_first]
    # All strokes advance together, one station at a time.
    fronts = [starts[:count] + step for step, count in enumerate(np.searchsorted(-lengths, -np.arange(lengths[0])))]
    ahead, behind = np.empty_like(likelihood), np.ones_like(likelihood)
    for step, here in enumerate(fronts):
        expected = (1 - change[here]) * (ahead[here - 1] @ onward) + change[here] * afresh if step else afresh
        ahead[here] = _normalised(expected * likelihood[here])
    progress.advance(0.5)
    for here in fronts[:0:-1]:
        seen = behind[here] * likelihood[here]
        behind[here - 1] = _normalised((1 - change[here]) * (seen @ onward.T) + change[here] * (seen @ afresh)[:, None])
    return Trace(_normalised(ahead * behind)[:, 1:])


def without_rivals(evidence: Floats, found: Trace, track: Track, step_m: float) -> Floats:
    """The evidence, less what a better fitting neighbour has taken: a new street gets no credit for an old one.

    Carriageways that lie within one symbol's width are one road, and no rivals.
    """
    old, offset, normals = found.old, found.offset, track.normals
    drawn, likely = track.points + normals * (offset * step_m)[:, None], np.flatnonzero(old > 0.3)
    pairs = likely[require("scipy.spatial").KDTree(drawn[likely]).query_pairs(5 * step_m, output_type="ndarray")]
    one, other = np.concatenate([pairs, pairs[:, ::-1]]).T

    def steps_apart(points: Floats) -> Floats:
        return np.abs(((points[one] - points[other]) * normals[one]).sum(axis=1)) / step_m

    merit = track.smoothed((found.chances * evidence).sum(axis=1) - 0.1 * old * np.abs(offset), 6)
    parallel = np.abs((track.headings[one] * track.headings[other]).sum(axis=1)) > np.cos(np.radians(20))
    beaten = parallel & (track.strokes[one] != track.strokes[other]) & (merit[other] > merit[one])
    beaten &= (steps_apart(drawn) < 2.5) & (steps_apart(track.points) > 3)
    taken = np.zeros(len(old))
    np.maximum.at(taken, one[beaten], old[other[beaten]])
    return evidence - taken[:, None] * np.maximum(evidence + 0.3, 0) * (np.abs(OFFSETS - offset[:, None]) < 3.5)


def _normalised(rows: Floats) -> Floats:
    return rows / rows.sum(axis=1, keepdims=True)
