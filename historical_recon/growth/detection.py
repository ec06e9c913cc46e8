"""How well each epoch shows buildings, measured on the series itself."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..setup.packages import require
from ..validation.accuracy import Figures, ratio, share_interval
from .masks import FULL
from .survey import Survey

KNOWN, NEIGHBOURS = "known to stand", "among neighbours"
SEEN_SHARE, FAINTEST = 1 / 3, 0.1  # of the way from empty ground's score to a building's; and the least such step
NEIGHBOUR_M = 50.0
SIZE_CLASSES_M2 = (40, 150)
# A small series says little about itself, so rates start from those of a good mask, worth so many buildings.
USUAL_RATE, USUAL_WEIGHT = 0.95, 20
RATE_LIMITS, FALSE_RATE_LIMITS, LEAST_WEIGHT = (0.3, 0.95), (0.02, 0.25), 0.25
LEAST_SKILL, FEWEST_TO_JUDGE, SMUDGED, LEAST_CLEAR_SHARE = 0.2, 10, 0.4, 0.02
POOR_RATE = 0.7
SLIGHT_LOSS = 0.1  # of what the last epoch shows


@dataclass(frozen=True, eq=False)
class Detection:
    """Of one epoch."""

    background: float  # the usual score of empty ground
    threshold: float
    false_rate: float
    scores: Floats
    area_m2: Floats
    tested: Flags  # the buildings that its rate is measured on
    basis: str
    is_trusted: bool  # the last epoch, where nothing can test it

    @property
    def seen(self) -> Flags:
        return self.scores >= self.threshold

    @property
    def rate(self) -> float:
        return ratio((self.seen & self.tested).sum(), self.tested.sum())

    @property
    def rate_by_area(self) -> float:
        return ratio(self.area_m2[self.seen & self.tested].sum(), self.area_m2[self.tested].sum())

    @property
    def miss_rate(self) -> float:
        """The worse of that by count and that by area. If it cannot be measured, anything may have been missed."""
        if self.is_trusted:
            return 0.0
        return 1 - min(self.rate, self.rate_by_area) if self.tested.any() and not self.is_useless else 1.0

    @property
    def is_useless(self) -> bool:
        """Smudged all over, or hardly better than chance. A rate among neighbours may be low through growth alone."""
        chance = np.nan_to_num(self.false_rate)
        least = chance + (LEAST_SKILL if self.basis == KNOWN else min(chance, LEAST_SKILL))
        # A rate says nothing where even a fair mask would be expected to show none of the tested buildings.
        enough = self.tested.sum() * min(least, LEAST_SKILL) >= FEWEST_TO_JUDGE * LEAST_SKILL
        return bool(self.background > SMUDGED or (enough and self.rate < least))

    def log_odds(self) -> Floats:
        """The evidence that each building stood. A missing shed says less than a missing hall, as does a close call."""
        size, classes = np.digitize(self.area_m2, SIZE_CLASSES_M2), len(SIZE_CLASSES_M2) + 1
        hits, tests = (np.bincount(size, flags, classes) for flags in (self.seen & self.tested, self.tested))
        overall = (hits.sum() + USUAL_WEIGHT * USUAL_RATE) / (tests.sum() + USUAL_WEIGHT)
        overall = overall if tests.any() or self.is_trusted else 0.5
        rate = ((hits + USUAL_WEIGHT * overall) / (tests + USUAL_WEIGHT)).clip(*RATE_LIMITS)[size]
        false = np.clip(np.nan_to_num(self.false_rate), *FALSE_RATE_LIMITS)
        clearness = (np.abs(self.scores - self.threshold) / (self.threshold - self.background)).clip(LEAST_WEIGHT, 1)
        return clearness * np.log(np.where(self.seen, rate / false, (1 - rate) / (1 - false)))

    def figures(self) -> Figures:
        return {
            "detection_rate": self.rate,
            "detection_rate_interval": share_interval(self.rate, np.ones(self.tested.sum())),
            "detection_rate_by_area": self.rate_by_area,
            "tested_buildings": self.tested.sum(),
            "basis": self.basis,
            "false_alarm_rate": self.false_rate,
        }


def measure_detection(survey: Survey, pixel_m2: float) -> list[Detection]:
    levels = [
        _levels(scores[survey.is_latest], empty)
        for scores, empty in zip(survey.scores.T, survey.empty_scores, strict=True)
    ]
    seen, detections = survey.scores >= [threshold for _, threshold, _ in levels], []
    for epoch, (scores, level) in enumerate(zip(survey.scores.T, levels, strict=True)):
        covered = np.isfinite(scores)
        tested, basis = covered & _known_to_stand(survey, seen, epoch), KNOWN
        is_unvouched = not survey.footprints and epoch == seen.shape[1] - 1
        if is_unvouched:
            tested = _not_cleared(survey, tested, seen[:, epoch])
        is_trusted = bool(is_unvouched and not tested.any() and seen[:, epoch].any())
        if not (tested.any() or is_trusted):
            tested, basis = _among_neighbours(survey.centres_m, covered & survey.is_latest, seen[:, epoch]), NEIGHBOURS
        detections.append(Detection(*level, scores, survey.pixels * pixel_m2, tested, basis, is_trusted))
    return detections


def worst_useless_epoch(survey: Survey, detections: list[Detection]) -> int | None:
    """One at a time, since a useless epoch makes the others look bad."""
    if not survey.footprints and survey.clear_share < LEAST_CLEAR_SHARE:
        return len(detections) - 1
    useless = [epoch for epoch, detection in enumerate(detections) if detection.is_useless]
    return min(useless, key=lambda at: np.nan_to_num(detections[at].rate - detections[at].false_rate), default=None)


def _levels(scores: Floats, empty_histogram: Integers) -> tuple[float, float, float]:
    """The background, the threshold and the false alarm rate. A faint epoch gets a lower threshold."""
    background = np.searchsorted(np.cumsum(empty_histogram), empty_histogram.sum() / 2) / FULL
    marked = scores[scores > background + FAINTEST]
    threshold = background + max(FAINTEST, SEEN_SHARE * (np.median(marked) - background) if len(marked) else 0)
    alarms = empty_histogram[np.arange(FULL + 1) >= threshold * FULL].sum()
    return float(background), float(threshold), ratio(alarms, empty_histogram.sum())


def _known_to_stand(survey: Survey, seen: Flags, epoch: int) -> Flags:
    """Seen before, and there afterwards. For the last epoch, without footprints: seen in the two before."""
    before, vouched = seen[:, :epoch], survey.is_known_old & survey.is_latest
    if survey.footprints:
        return vouched | (survey.is_latest & before.any(axis=1))
    if epoch == seen.shape[1] - 1:
        return np.asarray(before[:, -2:].all(axis=1))
    return vouched | (before.any(axis=1) & seen[:, epoch + 1 :].any(axis=1))


def _not_cleared(survey: Survey, earlier: Flags, seen: Flags) -> Flags:
    """The earlier buildings that can test the last epoch, though nothing afterwards says that they still stood.

    A mask that lacks many of them and adds more than it lacks may show a clearance. That takes whole blocks, whereas
    misses are scattered. A loss that is slight beside all that the mask shows says nothing against it either way.
    """
    kept, lost, new = (survey.pixels[some].sum() for some in (earlier & seen, earlier & ~seen, seen & ~earlier))
    if kept >= POOR_RATE * (kept + lost) or lost >= new:
        return earlier
    vouched = earlier & survey.is_known_old
    if lost < SLIGHT_LOSS * (kept + new):
        return vouched
    return vouched | _among_neighbours(survey.centres_m, earlier, seen)


def _among_neighbours(centres: Floats, candidates: Flags, seen: Flags) -> Flags:
    """The buildings near another that the epoch shows. Some were built later, so a rate on them is a low one."""
    tree, tested = require("scipy.spatial").KDTree, np.zeros(len(seen), bool)
    if (candidates & seen).any() and candidates.sum() > 1:
        places = centres[candidates]
        spacing = np.median(tree(places).query(places[:: 1 + len(places) // 5000], 2)[0][:, 1])
        nearest, second = tree(centres[candidates & seen]).query(places, 2)[0].T
        tested[candidates] = np.where(seen[candidates], second, nearest) <= max(NEIGHBOUR_M, 1.5 * spacing)
    return tested
