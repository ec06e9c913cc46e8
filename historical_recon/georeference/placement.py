"""From control points to a transform: check the points, choose the kind, and measure the errors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from ..errors import InputError
from ..geo.grid import Grid
from ..geo.ground import ground_matrices, multiply
from ..geo.polygons import convex_hull, polygon
from ..progress import Progress
from .blunders import find_blunders
from .points import ControlPoints, named_rows
from .transforms import AFFINE, ORDERS, SPLINE, TITLES, Transform, fit, is_determined, term_count

AUTOMATIC = "auto"
MOST_POINTS = 4000  # memory grows with the square
THINNEST_SPREAD = 0.005  # the points' width over their length
SAME_PLACE_PX, SOLVED_PX = 0.01, 0.03
# A gross blunder is this many times the median error, this share of the scan's diagonal, and this many pixels.
GROSS_TIMES, GROSS_SHARE, GROSS_PX = 10, 0.0025, 10
HOPELESS_SHARE = 0.05
WILD_TIMES, WILD_SHARE = 4, 0.01
CHECK_LATTICE = 48


@dataclass(frozen=True)
class Trial:
    kind: str
    left_out_rms_m: float  # NaN where there are too few points to tell
    fault: str  # why it is unfit, if it is


@dataclass(frozen=True, eq=False)
class Placement:
    points: ControlPoints
    used: Flags
    suspect: Flags
    kind: str
    to_map: Transform
    reverse: Transform  # fitted by itself, so not quite the inverse
    trials: list[Trial]
    residuals_m: Floats  # east and north, from where the transform puts a point to where it belongs
    left_out_m: Floats  # the same, for a transform fitted without that point
    pixel_m: float
    outside_hull: float  # share of the scan
    warnings: list[str]

    def to_pixels(self, places: Floats) -> Floats:
        """What the warp follows. As in GDAL, that is the reverse fit of a polynomial, and a spline's true inverse."""
        pixels = self.reverse(places)
        return self.to_map.solve(places, pixels, SOLVED_PX) if self.kind == SPLINE else pixels

    @property
    def rms_m(self) -> float:
        return _rms(self.residuals_m[self.used])

    @property
    def left_out_rms_m(self) -> float:
        return _rms(self.left_out_m[self.used])


def place(points: ControlPoints, grid: Grid, kind: str, allow_mirror: bool, progress: Progress) -> Placement:
    """`points` are located on the scan of this grid, and in the CRS of the output."""
    points, warnings = _without_repeats(points)
    _check_enough(points, AFFINE if kind == AUTOMATIC else kind)
    to_metres = ground_matrices(points.ground, points.crs)
    plane = (points.ground - points.ground.mean(axis=0)) @ np.median(to_metres, axis=0).T
    conflicts = _conflicts(points)
    if conflicts and kind == SPLINE:
        raise InputError(f"In '{points.name}', {conflicts}, which no spline can fit: correct or remove one of them.")
    if conflicts:
        warnings.append(f"In '{points.name}', {conflicts}: correct or remove one of them.")
    pixel_m = _pixel_size(points.source, plane)
    blunders, typical = find_blunders(points.source, plane, pixel_m, not conflicts)
    suspect, used = np.isin(np.arange(len(points)), list(blunders)), np.ones(len(points), bool)
    if kind == AUTOMATIC:
        gross = max(GROSS_TIMES * typical, GROSS_SHARE * np.hypot(*grid.size) * pixel_m, GROSS_PX * pixel_m)
        used[[at for at, error in blunders.items() if error > gross]] = False
    good = points.subset(used)
    _check_enough(good, AFFINE)
    if not allow_mirror:
        _refuse_mirror(points.name, good.source, plane[used])
    trials = []
    for number, candidate in enumerate(ORDERS):
        progress.advance((number + 1) / (len(ORDERS) + 1))
        trials.append(_try(candidate, good, to_metres[used], grid))
    chosen = _best(trials) if kind == AUTOMATIC else next(trial for trial in trials if trial.kind == kind)
    forward = fit(chosen.kind, good.source, good.ground)
    residuals = points.ground - forward.transform(points.source)
    left_out = residuals.copy()
    left_out[used] = forward.left_out_errors()
    return Placement(
        points,
        used,
        suspect,
        chosen.kind,
        forward.transform,
        fit(chosen.kind, good.ground, good.source).transform,
        trials,
        multiply(to_metres, residuals),
        multiply(to_metres, left_out),
        _pixel_size(good.source, plane[used]),
        _share_outside_hull(good.source, grid),
        warnings + _doubts(points, used, suspect, chosen, grid, pixel_m),
    )


def _rms(errors: Floats) -> float:
    return float(np.sqrt((errors**2).sum(axis=1).mean()))


def _pixel_size(pixels: Floats, plane: Floats) -> float:
    """By median distances, which a blunder does not move."""
    on_ground, on_scan = (np.median(np.hypot(*(xy - np.median(xy, axis=0)).T)) for xy in (plane, pixels))
    return float(on_ground / on_scan) if on_scan else 1.0


def _first_alike(positions: Floats, tolerance: float) -> list[int]:
    """For each position, the index of the first that is the same."""
    firsts: dict[bytes, int] = {}
    cells = np.round(positions / max(tolerance, 1e-12)).astype(np.int64)
    return [firsts.setdefault(cell.tobytes(), index) for index, cell in enumerate(cells)]


def _alike(points: ControlPoints) -> tuple[list[int], list[int]]:
    """On the scan, and on the ground."""
    ground_tolerance = SAME_PLACE_PX * _pixel_size(points.source, points.ground)
    return _first_alike(points.source, SAME_PLACE_PX), _first_alike(points.ground, ground_tolerance)


def _without_repeats(points: ControlPoints) -> tuple[ControlPoints, list[str]]:
    firsts = np.array(_first_alike(np.column_stack(_alike(points)), 1))
    repeated = firsts != np.arange(len(points))
    if not repeated.any():
        return points, []
    repeats, originals = named_rows(points.rows[repeated]), named_rows(points.rows[np.unique(firsts[repeated])])
    kept = points.subset(~repeated)
    _check_enough(kept, AFFINE, f", once {originals} and the repeat in {repeats} count as one")
    return kept, [f"In '{points.name}', the points of {originals} are repeated in {repeats}, and count once."]


def _conflicts(points: ControlPoints) -> str:
    phrases = ("one place on the scan two places on the ground", "one place on the ground two places on the scan")
    for firsts, phrase in zip(_alike(points), phrases, strict=True):
        for index, first in enumerate(firsts):
            if index != first:
                return f"{named_rows(points.rows[[first, index]])} give {phrase}"
    return ""


def _check_enough(points: ControlPoints, kind: str, aside: str = "") -> None:
    count, needed = len(points), term_count(kind)
    if count < needed:
        aside = aside or (f" ({conflicts})" if (conflicts := _conflicts(points)) else "")
        raise InputError(
            f"'{points.name}' has too few control points: {count}{aside}, and {TITLES[kind]} needs {needed}. "
            f"Add points{', or choose a simpler transform' * (needed > 3)}."
        )
    if count > MOST_POINTS:
        raise InputError(f"'{points.name}' has {count:,} control points: thin them to {MOST_POINTS:,} or fewer.")
    for positions, where in ((points.source, "scan"), (points.ground, "ground")):
        length, width = np.linalg.svd(positions - np.median(positions, axis=0), compute_uv=False)
        # One mistyped coordinate also makes the cloud long and thin.
        typical = np.median(np.hypot(*(positions - np.median(positions, axis=0)).T)) * np.sqrt(count)
        if width <= THINNEST_SPREAD * min(length, 2 * typical) + 1e-9 * length:
            aside = f" ({conflicts})" if (conflicts := _conflicts(points)) else ""
            raise InputError(
                f"The points of '{points.name}', {named_rows(points.rows)}, are collinear: they lie on one line on "
                f"the {where}{aside}. Add a point well away from it."
            )
    if kind != AFFINE and not (is_determined(kind, points.source) and is_determined(kind, points.ground)):
        raise InputError(
            f"The points of '{points.name}' lie along too few lines to fix {TITLES[kind]}: "
            "add points between them, or choose a simpler transform."
        )


def _refuse_mirror(name: str, pixels: Floats, plane: Floats) -> None:
    # Rows run down and northings up, so an honest placement has a negative determinant.
    if np.linalg.det(fit(AFFINE, pixels, plane).transform.jacobians(pixels[:1])[0]) > 0:
        raise InputError(
            f"The points of '{name}' would mirror the scan, as when x and y are swapped, rows are counted from the "
            "bottom or a point is far off: correct them, or turn on ALLOW_MIRROR for film scanned from the back."
        )


def _try(kind: str, points: ControlPoints, to_metres: Floats, grid: Grid) -> Trial:
    if len(points) < term_count(kind):
        return Trial(kind, np.nan, f"needs {term_count(kind)} points")
    if kind == SPLINE and _conflicts(points):
        return Trial(kind, np.nan, "cannot fit points that conflict")
    if kind != AFFINE and not (is_determined(kind, points.source) and is_determined(kind, points.ground)):
        return Trial(kind, np.nan, "is not fixed by points along so few lines")
    forward = fit(kind, points.source, points.ground)
    error = _rms(multiply(to_metres, forward.left_out_errors()))
    return Trial(kind, error, "" if kind == AFFINE else _fault(kind, forward.transform, points, grid))


def _fault(kind: str, to_map: Transform, points: ControlPoints, grid: Grid) -> str:
    """Judged both ways, beside the affine fit: it may stray from that only a few times as far as the points do."""
    affine = fit(AFFINE, points.source, points.ground).transform
    matrix = affine.jacobians(points.source[:1])[0]
    # A spline folds between near points first, which a lattice could miss.
    pixels = np.concatenate([grid.lattice(CHECK_LATTICE), grid.outline(CHECK_LATTICE), points.source])
    places, to_pixels = affine(pixels), fit(kind, points.ground, points.source).transform
    for jacobians in (to_map.jacobians(pixels), to_pixels.jacobians(to_map(pixels))):
        if (np.linalg.det(jacobians) * np.linalg.det(matrix) <= 0).any():
            return "folds the scan over itself"
    for straying in ((to_map(pixels) - places) @ np.linalg.inv(matrix).T, to_pixels(places) - pixels):
        distance = np.hypot(*straying.T)
        if distance.max() > WILD_TIMES * distance[-len(points) :].max() + WILD_SHARE * np.hypot(*grid.size):
            return "runs wild away from the points"
    return ""


def _best(trials: list[Trial]) -> Trial:
    """Of those that are equal to within rounding, the simplest."""
    sound = [trial for trial in trials if not trial.fault and np.isfinite(trial.left_out_rms_m)]
    least = min((trial.left_out_rms_m for trial in sound), default=np.nan)
    return next((trial for trial in sound if trial.left_out_rms_m <= least * (1 + 1e-6) + 1e-4), trials[0])


def _share_outside_hull(pixels: Floats, grid: Grid) -> float:
    return float(1 - convex_hull(pixels).Intersection(polygon(grid.outline())).GetArea() / grid.size.prod())


def _doubts(points: ControlPoints, used: Flags, suspect: Flags, chosen: Trial, grid: Grid, pixel_m: float) -> list[str]:
    doubts = []
    if not used.all():
        doubts.append(
            f"Left out as gross blunders, far from what the others predict: {named_rows(points.rows[~used])}."
        )
    if (suspect & used).any():
        doubts.append(f"Suspected blunders, used all the same: {named_rows(points.rows[suspect & used])}. Check them.")
    if chosen.fault:
        doubts.append(f"The {TITLES[chosen.kind]} {chosen.fault}: choose a simpler transform, or add points.")
    if np.isnan(chosen.left_out_rms_m):
        doubts.append("There are too few points for each to be checked by the others, so the true error is unknown.")
    elif chosen.left_out_rms_m > HOPELESS_SHARE * np.hypot(*grid.size) * pixel_m:
        doubts.append(f"The points disagree by {chosen.left_out_rms_m:,.0f} m, so some are wrong: check them.")
    return doubts
