"""Find control points between a roughly placed scan and a reference, from coarse to fine.

Everything happens on a canvas: a north-up grid of square ground pixels over the area that the two may share.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from ..arrays import Flags, Floats
from ..errors import InputError
from ..geo.grid import Grid
from ..geo.ground import ground_matrices
from ..geo.raster import Scan
from ..geo.resampling import Mapping
from ..progress import Progress, Stage
from .coarse_search import POOLING, Guess, best_guesses
from .neatline import find_map_area
from .pictures import Excerpt, Field, Picture, without_trend
from .references import Reference, pixel_metres
from .transforms import AFFINE, fit
from .window_matching import affine_consensus, match_windows, smooth_consensus

FINEST_PIXEL_M = 0.5
CANVAS_PIXELS, EXCERPT_PIXELS = 2600, 6000
SMALLEST_OVERLAP_PX = 200
LEAST_REACH_M, REACH_SHARE = 500.0, 0.15
TURN_AND_SCALE_SHARE = 0.17  # of the scan's side: how far they can move its edge
SEARCHED_PIXELS, MOST_SEARCHED_PIXELS = 180, 480
GUESSES = 6
TREND_PX = 31
CLEAR = 1.15
DEBUG = False


@dataclass(frozen=True)
class Pass:
    """In the pixels of its level."""

    window: int
    reach: int
    tolerance: float
    most_windows: int


FIRST_LOOK = Pass(64, 16, 2.5, 250)
CLOSER_LOOK = Pass(96, 12, 2.0, 400)
LAST_LOOK = Pass(128, 12, 2.5, 900)


@dataclass(frozen=True, eq=False)
class Found:
    pixels: Floats
    ground: Floats  # in the reference's CRS
    windows: int  # that were tried


@dataclass(frozen=True, eq=False)
class _Agreement:
    """Matches that one smooth mapping explains."""

    to_rough: Mapping  # from the canvas, to where the rough placement puts that part of the scan
    places: Floats
    rough: Floats
    clarity: Floats
    windows: int
    independent: float  # how many they would be if no two windows overlapped


class _Pair:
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

    def look(self, level: int, plan: Pass, to_rough: Mapping, progress: Progress, first: bool = False) -> _Agreement | None:
        if level not in self._references:
            picture = self.reference.shrunk(level)
            self._references[level] = without_trend(picture.edge_field(), picture.valid, TREND_PX), picture.valid
        fixed, fixed_valid = self._references[level]
        scan = self.scan_at(level, to_rough, fixed_valid.shape[::-1])
        shown = scan.valid & fixed_valid
        window = min(plan.window, max(32, int(np.sqrt(shown.sum()) / 5)))
        stride = max(window // 2, int(np.sqrt(shown.sum() / plan.most_windows)))
        moving = without_trend(scan.edge_field(), scan.valid, TREND_PX)
        padded = np.pad(fixed, ((plan.reach,) * 2, (plan.reach,) * 2, (0, 0)))
        matches = match_windows(moving, padded, shown, window, stride, plan.reach, progress)
        places, rough = (matches.centres + matches.shifts) * level, to_rough(matches.centres * level)
        clear = matches.clarity > (1 if first else CLEAR)
        if first:
            seeds = affine_consensus(places, rough, plan.tolerance * level)
        else:
            seeds = clear & (np.hypot(*matches.shifts.T) < 1.5 * plan.tolerance)
        agreed = smooth_consensus(places, rough, seeds, clear, plan.tolerance * level)
        if DEBUG: print('   L', level, 'win', window, 'n', len(places), 'clear', clear.sum(), 'seeds', seeds.sum(), agreed and (agreed[1].sum(), np.median(np.hypot(*agreed[0].left_out_errors().T)).round(2), np.median(matches.clarity[agreed[1]]).round(2)))
        if agreed is None:
            return None
        smooth, kept = agreed
        independent = kept.sum() * min(1, stride / window) ** 2
        return _Agreement(smooth.transform, places[kept], rough[kept], matches.clarity[kept], len(places), independent)


def find_points(scan: Scan, rough: Grid, reference: Reference, reach_m: float | None, progress: Progress) -> Found:
    """`rough` places the scan in the reference's CRS, to within `reach_m` at its centre."""
    name, scan_pixel_m = PurePath(scan.source.path).name, pixel_metres(rough)
    side_m = scan_pixel_m * float(np.sqrt(rough.size.prod()))
    reach_m = reach_m or max(LEAST_REACH_M, REACH_SHARE * side_m)
    margin_m = reach_m + TURN_AND_SCALE_SHARE * side_m
    canvas = _canvas(rough, reference, margin_m, name)
    pixel_m = pixel_metres(canvas)

    def to_raster(pixels: Floats) -> Floats:
        return rough.to_pixels(canvas.to_map(pixels))

    area = find_map_area(scan, Stage(progress, 0, 0.05))
    window = rough.window_over(to_raster(canvas.outline()), margin_m / scan_pixel_m) or rough.window
    excerpt = Excerpt.read(scan, window, int(pixel_m / scan_pixel_m + 0.25), area, Stage(progress, 0.05, 0.1))
    pair = _Pair(
        excerpt.picture,
        lambda pixels: excerpt.from_raster(to_raster(pixels)),
        excerpt.factor * scan_pixel_m / pixel_m,
        reference.draw(canvas, Stage(progress, 0.1, 0.15)),
    )
    overlap = min(side_m / pixel_m, float(np.sqrt(canvas.size.prod())))
    widest = canvas.size.max() + 2 * reach_m / pixel_m
    level = max(1, round(overlap / SEARCHED_PIXELS / POOLING), int(widest / MOST_SEARCHED_PIXELS / POOLING + 0.5))
    pivot = canvas.to_pixels(rough.centre)
    guesses = _search(pair, level, pivot, reach_m / pixel_m, margin_m / pixel_m, Stage(progress, 0.15, 0.45))
    if DEBUG: print(' canvas', canvas.size, round(pixel_m, 2), level, [round(g.score, 1) for g in guesses])
    best = _refine(pair, guesses, level, Stage(progress, 0.45, 1))
    if best is None:
        raise InputError(
            f"No true match was found between '{name}' and '{reference.name}', within {reach_m:,.0f} m, 15 degrees "
            "and 15% of scale: check that they show the same place, place the scan better, or use a reference nearer in date."
        )
    return Found(to_raster(best.rough), canvas.to_map(best.places), best.windows)


def _canvas(rough: Grid, reference: Reference, margin_m: float, name: str) -> Grid:
    to_metres = np.diag([1, -1]) @ ground_matrices(rough.centre[None], rough.crs)[0]
    mine, theirs = ((ring - rough.centre) @ to_metres.T for ring in (rough.to_map(rough.outline()), reference.corners()))
    low = np.maximum(mine.min(axis=0) - margin_m, theirs.min(axis=0))
    size = np.minimum(mine.max(axis=0) + margin_m, theirs.max(axis=0)) - low
    excerpt_m = min(np.ptp(mine, axis=0).max(), size.max() + 2 * margin_m)
    pixel_m = max(
        pixel_metres(rough),
        reference.pixel_m,
        FINEST_PIXEL_M,
        np.sqrt(size.clip(0).prod()) / CANVAS_PIXELS,
        excerpt_m / EXCERPT_PIXELS,
    )
    if size.min() <= 0:
        raise InputError(
            f"As it is placed, '{name}' lies {-size.min() + margin_m:,.0f} m or more from '{reference.name}': "
            "check both CRSs, or choose a reference that covers it."
        )
    if min(size.min(), np.ptp(mine, axis=0).min()) < SMALLEST_OVERLAP_PX * pixel_m:
        raise InputError(
            f"'{name}' and '{reference.name}' share fewer than {SMALLEST_OVERLAP_PX} pixels of {pixel_m:.3g} m across, "
            "which is too little to match: choose a larger or sharper reference."
        )
    to_crs = np.linalg.inv(to_metres)
    terms = np.column_stack([rough.centre + to_crs @ low, to_crs * pixel_m]).ravel()
    return Grid(int(size[0] / pixel_m), int(size[1] / pixel_m), tuple(terms.tolist()), rough.crs)


def _search(pair: _Pair, level: int, pivot: Floats, reach: float, margin: float, progress: Progress) -> list[Guess]:
    reference, pad = pair.reference.shrunk(level), int(margin / level)
    size = (reference.size[0] + 2 * pad, reference.size[1] + 2 * pad)
    scan = pair.scan_at(level, lambda pixels: pixels - pad * level, size)
    if not all(picture.shrunk(POOLING).valid.any() for picture in (scan, reference)):
        return []
    guesses = best_guesses(scan, reference, np.full(2, -pad), pivot / level, reach / level, GUESSES, progress)
    return [Guess(guess.matrix, guess.shift * level, guess.score) for guess in guesses]


def _refine(pair: _Pair, guesses: list[Guess], level: int, progress: Progress) -> _Agreement | None:
    level = max(1, round(level * 0.75))
    looks = [pair.look(level, FIRST_LOOK, guess, Stage(progress, 0, 0), first=True) for guess in guesses]
    best = max(filter(None, looks), key=lambda look: len(look.places), default=None)
    plans = [(level, FIRST_LOOK)]
    while level > 2:
        level = -(-level // 2)
        plans.append((level, CLOSER_LOOK))
    plans += [(1, LAST_LOOK)] * 2
    for number, (level, plan) in enumerate(plans):
        if best is not None:
            best = pair.look(level, plan, best.to_rough, Stage(progress, number / len(plans), (number + 1) / len(plans)))
    return best
