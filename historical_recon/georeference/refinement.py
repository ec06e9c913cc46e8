"""From guesses to matched points: look again at ever finer levels, and give up where the evidence is thin.

A level is the count of canvas pixels along one of its own. Positions are in canvas pixels.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from ..geo.resampling import Mapping
from ..progress import Progress, Stage
from .pictures import Field, Picture, without_trend
from .transforms import SPLINE, is_determined
from .window_matching import (
    affine_consensus,
    among_friends,
    distances,
    match_windows,
    smooth_consensus,
    smoothest_fit,
)

TREND_PX = 31
CLEAR = 1.15  # a peak over the next highest
# A look is convincing if this many clear matches agree, and this share of them. Chance gives about one in twenty.
FEWEST_AGREEING, LEAST_SHARE_AGREEING = 15, 0.25
CONVINCING_LOOKS = 2
RIVAL_SHARE = 0.7
CONFIRMED_PX = 2.5  # of a tie's own level
SAME_FEATURE = 1 / 8  # of a window


@dataclass(frozen=True)
class Look:
    """Lengths are in the pixels of its level."""

    level: int
    window: int
    reach: int
    most_windows: int
    tolerance: float = 2.5


@dataclass(frozen=True, eq=False)
class Ties:
    places: Floats  # on the reference
    rough: Floats  # where the rough placement puts the same part of the scan
    levels: Floats  # at which each was found

    def subset(self, keep: Flags) -> Ties:
        return Ties(self.places[keep], self.rough[keep], self.levels[keep])

    def mapping(self) -> Mapping:
        return smoothest_fit(self.places, self.rough, (self.levels / self.levels.min()) ** 2).transform

    def filled_from(self, weaker: Ties, gap: float) -> Ties:
        """Weaker ties count where none of these is near, so that the points cover as much as they can."""
        far = weaker.subset(distances(weaker.places, self.places).min(axis=1) > gap)
        pairs = ((self.places, far.places), (self.rough, far.rough), (self.levels, far.levels))
        return Ties(*map(np.concatenate, pairs))

    def confirmed(self) -> Ties:
        """No closer look found a coarser tie again, so it stays only if the finest ones predict it."""
        finest = self.levels == self.levels.min()
        misses = np.hypot(*(self.subset(finest).mapping()(self.places) - self.rough).T)
        return self.subset(finest | (misses < CONFIRMED_PX * self.levels))

    def thinned(self, gap: float) -> Ties:
        """Windows that lock onto one feature give it twice, which kinks a spline and flatters each one's error."""
        kept = np.zeros(len(self.places), bool)
        for number, near in enumerate(distances(self.places, self.places) < gap):
            kept[number] = not (near & kept).any()
        return self.subset(kept)


class Pair:
    """The scan and the reference, at any level of the canvas."""

    def __init__(self, scan: Picture, to_scan: Mapping, scan_pixel: float, reference: Picture) -> None:
        self.scan, self.to_scan, self.scan_pixel, self.reference = scan, to_scan, scan_pixel, reference
        self._scans: dict[int, Picture] = {}
        self._references: dict[int, tuple[Field, Flags]] = {}

    def scan_at(self, level: int, to_rough: Mapping, size: tuple[int, int]) -> Picture:
        factor = max(1, min(round(level / self.scan_pixel), *self.scan.size))
        if factor not in self._scans:
            self._scans[factor] = self.scan.shrunk(factor)
        return self._scans[factor].seen_through(lambda pixels: self.to_scan(to_rough(pixels * level)) / factor, size)

    def fields(self, level: int, to_rough: Mapping) -> tuple[Field, Field, Flags]:
        """The edges of the reference and of the scan laid over it, and where both have data."""
        if level not in self._references:
            picture = self.reference.shrunk(level)
            self._references = {level: (without_trend(picture.edge_field(), picture.valid, TREND_PX), picture.valid)}
        fixed, fixed_valid = self._references[level]
        scan = self.scan_at(level, to_rough, (fixed_valid.shape[1], fixed_valid.shape[0]))
        return fixed, without_trend(scan.edge_field(), scan.valid, TREND_PX), scan.valid & fixed_valid

    def match(self, look: Look, to_rough: Mapping, clarity: float, progress: Progress) -> tuple[Ties, Floats, int]:
        """The matches that are clear enough, how far each moved, and the windows' width in canvas pixels."""
        fixed, moving, shown = self.fields(look.level, to_rough)
        window = min(look.window, max(32, int(np.sqrt(shown.sum()) / 5)))
        stride = max(window // 2, int(np.sqrt(shown.sum() / look.most_windows)))
        padded = np.pad(fixed, ((look.reach,) * 2, (look.reach,) * 2, (0, 0)))
        found = match_windows(moving, padded, shown, window, stride, look.reach, progress)
        clear = found.clarity > clarity
        centres, shifts = found.centres[clear] * look.level, found.shifts[clear] * look.level
        ties = Ties(centres + shifts, to_rough(centres), np.full(len(centres), float(look.level)))
        return ties, np.hypot(*shifts.T), window * look.level


def refine(pair: Pair, guesses: Sequence[Mapping], level: int, progress: Progress) -> Ties | None:
    """None where no guess holds up, or where two different ones do."""
    looks = _looks(max(1, round(0.75 * level)))
    to_rough = _best_start(pair, guesses, looks[0], Stage(progress, 0, 0.2))
    ties, convincing = None, 0
    for number, look in enumerate(looks):
        if to_rough is None or (number >= CONVINCING_LOOKS and not convincing):
            return None
        stage = Stage.nth(Stage(progress, 0.2, 1), number, len(looks))
        found, moves, window = pair.match(look, to_rough, CLEAR, stage)
        tolerance = look.tolerance * look.level
        agreeing = smooth_consensus(found.places, found.rough, moves < 1.5 * tolerance, tolerance)
        convincing += agreeing.sum() >= max(FEWEST_AGREEING, LEAST_SHARE_AGREEING * len(agreeing))
        trusted = found.subset(among_friends(found.places, agreeing))
        if len(trusted.places) >= FEWEST_AGREEING and is_determined(SPLINE, trusted.places):
            ties = trusted.filled_from(ties, window) if ties else trusted
            to_rough = ties.mapping()
    return ties.confirmed().thinned(SAME_FEATURE * window) if ties and convincing >= CONVINCING_LOOKS else None


def _looks(level: int) -> list[Look]:
    looks = [Look(level, 64, 16, 250)]
    while level > 2:
        level = -(-level // 2)
        looks.append(Look(level, 96, 12, 400, 2))
    return [*looks, Look(1, 192, 12, 600), Look(1, 128, 12, 900)]


def _best_start(pair: Pair, guesses: Sequence[Mapping], look: Look, progress: Progress) -> Mapping | None:
    tolerance, starts = look.tolerance * look.level, []
    for number, guess in enumerate(guesses):
        found = pair.match(look, guess, 1, Stage.nth(progress, number, len(guesses)))[0]
        seeds = affine_consensus(found.places, found.rough, tolerance)
        ties = found.subset(smooth_consensus(found.places, found.rough, seeds, tolerance))
        if is_determined(SPLINE, ties.places):
            starts.append(ties)
    if not starts:
        return None
    best, *others = sorted(starts, key=lambda ties: -len(ties.places))
    to_rough = best.mapping()
    for other in others:  # a regular grid of streets or fields fits in several places
        elsewhere = np.median(np.hypot(*(to_rough(other.places) - other.rough).T)) > 2 * tolerance
        if elsewhere and len(other.places) > RIVAL_SHARE * len(best.places):
            return None
    return to_rough
