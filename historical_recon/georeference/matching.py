"""Find control points between a roughly placed scan and a reference, from coarse to fine.

Everything happens on a canvas: a north-up grid of square ground pixels over the area that the two may share.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..geo.grid import Grid
from ..geo.ground import ground_matrices, pixel_metres
from ..geo.raster import Scan
from ..progress import Progress, Stage
from .coarse_search import POOLING, Guess, best_guesses
from .neatline import find_map_area
from .pictures import Excerpt
from .references import Reference
from .refinement import Pair, refine
from .relief import with_relief
from .transforms import AFFINE, fit

FINEST_PIXEL_M = 0.5
CANVAS_PIXELS, EXCERPT_PIXELS = 2600, 6000
SMALLEST_OVERLAP_PX = 200
LEAST_REACH_M, REACH_SHARE = 500.0, 0.15
TURN_AND_SCALE_SHARE = 0.17  # of the scan's side: how far they can move its edge
SEARCHED_PIXELS, MOST_SEARCHED_PIXELS = 180, 480
GUESSES = 6


@dataclass(frozen=True, eq=False)
class Found:
    pixels: Floats
    ground: Floats  # in the reference's CRS


def find_points(scan: Scan, rough: Grid, reference: Reference, reach_m: float | None, progress: Progress) -> Found:
    """`rough` places the scan in the reference's CRS, to within `reach_m` at its centre."""
    name, scan_pixel_m = PurePath(scan.source.path).name, pixel_metres(rough)
    side_m, searched_m, margin_m = _search_lengths(rough, reach_m)
    canvas = _canvas(rough, reference, margin_m, name)
    pixel_m = pixel_metres(canvas)

    def to_raster(pixels: Floats) -> Floats:
        return rough.to_pixels(canvas.to_map(pixels))

    area = find_map_area(scan, Stage(progress, 0, 0.05))
    window = rough.window_over(to_raster(canvas.outline()), margin_m / scan_pixel_m) or rough.window
    excerpt = Excerpt.read(scan, window, int(pixel_m / scan_pixel_m + 0.25), area, Stage(progress, 0.05, 0.1))
    pair = Pair(
        excerpt.picture,
        lambda pixels: excerpt.from_raster(to_raster(pixels)),
        excerpt.factor * scan_pixel_m / pixel_m,
        reference.draw(canvas, Stage(progress, 0.1, 0.15)),
    )
    overlap = min(side_m / pixel_m, float(np.sqrt(canvas.size.prod())))
    widest = canvas.size.max() + 2 * searched_m / pixel_m
    level = max(1, round(overlap / SEARCHED_PIXELS / POOLING), int(widest / MOST_SEARCHED_PIXELS / POOLING + 0.5))
    pivot = canvas.to_pixels(rough.centre)
    guesses = _search(pair, level, pivot, searched_m / pixel_m, margin_m / pixel_m, Stage(progress, 0.15, 0.45))
    best = refine(pair, guesses, level, Stage(progress, 0.45, 0.8))
    if best is None:
        raise InputError(
            f"No true match was found between '{name}' and '{reference.name}', within {searched_m:,.0f} m, "
            "15 degrees and 15% of scale: check that they show the same place, place the scan better, or use a "
            "reference nearer in date."
        )
    moved_m = pixel_m * np.hypot(*(fit(AFFINE, best.rough, best.places).transform(pivot[None])[0] - pivot))
    if reach_m and reach_m < min(moved_m, searched_m):
        raise InputError(
            f"'{name}' matches '{reference.name}' best {moved_m:,.0f} m from where it is placed, which is beyond "
            f"{reach_m:,.0f} m: check its placement, or raise SEARCH_DISTANCE."
        )
    best = with_relief(pair, best, pivot, side_m / pixel_m, Stage(progress, 0.8, 1))
    return Found(to_raster(best.rough), canvas.to_map(best.places))


def searched_area(rough: Grid, reach_m: float | None) -> Floats:
    """Corners, in the CRS, beyond which the reference is not needed."""
    margin = _search_lengths(rough, reach_m)[2] / pixel_metres(rough)
    return rough.to_map(rough.outline() + margin * np.sign(rough.outline() - rough.size / 2))


def _search_lengths(rough: Grid, reach_m: float | None) -> tuple[float, float, float]:
    """In metres: the scan's side, how far its centre is moved in the search, and how far its edge is."""
    side_m = pixel_metres(rough) * float(np.sqrt(rough.size.prod()))
    # A narrow search would see one repeat of a grid of streets or section lines, and none of its rivals.
    searched_m = max(reach_m or 0, LEAST_REACH_M, REACH_SHARE * side_m)
    return side_m, searched_m, searched_m + TURN_AND_SCALE_SHARE * side_m


def _canvas(rough: Grid, reference: Reference, margin_m: float, name: str) -> Grid:
    to_metres = np.diag([1, -1]) @ ground_matrices(rough.centre[None], rough.crs)[0]
    mine, theirs = (
        (ring - rough.centre) @ to_metres.T for ring in (rough.to_map(rough.outline()), reference.corners())
    )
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


def _search(pair: Pair, level: int, pivot: Floats, reach: float, margin: float, progress: Progress) -> list[Guess]:
    reference, pad = pair.reference.shrunk(level), int(margin / level)
    size = (reference.size[0] + 2 * pad, reference.size[1] + 2 * pad)
    scan = pair.scan_at(level, lambda pixels: pixels - pad * level, size)
    if not all(picture.shrunk(POOLING).valid.any() for picture in (scan, reference)):
        return []
    guesses = best_guesses(scan, reference, np.full(2, -pad), pivot / level, reach / level, GUESSES, progress)
    return [Guess(guess.matrix, guess.shift * level, guess.score) for guess in guesses]
