"""The error of `findgcps` and `warp` together, at windows of the reference that `findgcps` was never shown.

A quarter of the windows at a time are blanked in the reference. Points are found on the rest, the frame is warped by
them with the default transform, and the gauge reads the shift that remains in the blanked windows.
"""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from historical_recon.arrays import Floats
from historical_recon.errors import InputError
from historical_recon.geo.crs import Reprojector
from historical_recon.geo.grid import Grid, Window
from historical_recon.geo.raster import Raster, RasterSource, Scan
from historical_recon.georeference.matching import find_points
from historical_recon.georeference.placement import AUTOMATIC, Placement, place
from historical_recon.georeference.points import ControlPoints
from historical_recon.georeference.references import RasterReference
from historical_recon.georeference.rough_placement import from_georeferencing
from historical_recon.georeference.warping import warp
from historical_recon.progress import SILENT
from synthetic.scans import save_scan

from .georeference_gauge import CUES, SEARCHED, WINDOW, read_grey, recognised, shifts, whole_windows
from .georeference_running import FOLDER, raw_frames, title
from .tables import heading, row

LIMIT_M = 2


def main() -> None:
    heading(
        "Error at windows that findgcps was not shown",
        *("Frame", "Cue", "Windows", "Recognised", "Median", "90th percentile", f"Within {LIMIT_M} m"),
    )
    for frame, reference in raw_frames():
        try:
            by_cue = held_out_shifts(frame, reference)
        except InputError as error:
            row(title(frame), f"FAILED: {error}")
            continue
        for cue, readings in zip(CUES, by_cue, strict=True):
            errors = np.hypot(*readings[recognised(readings)].T)
            quantiles = (f"{value:.2f} m" for value in np.quantile(errors, (0.5, 0.9)))
            row(title(frame), cue.__name__, len(readings), len(errors), *quantiles, (errors <= LIMIT_M).sum())
    heading(
        "Montbard 1954 by its own points, and by those that it gets on the frame of 1968, with nothing blanked",
        *("Points, direct", "Through 1968", "Median apart", "90th percentile", "The gauge's median, through 1968"),
    )
    (older, reference), (newer, _) = raw_frames()[:2]
    _through(older, newer, reference)


def _through(older: Path, newer: Path, reference: Path) -> None:
    """Films near in date match all over, and the newer matches the reference better, so this is nearer the truth."""
    raster, now = Raster(RasterSource(str(reference))), read_grey(reference)
    grid, inner = raster.grid, np.s_[SEARCHED:-SEARCHED, SEARCHED:-SEARCHED]
    between = _blanked(_warped(newer, _points(newer, raster), grid)[inner], grid, [])
    direct, through = _points(older, raster), _points(older, between)
    apart = np.hypot(*(placed(older, direct).to_map(through.source) - through.ground).T)
    readings = shifts(now, _warped(older, through, grid), whole_windows(now), CUES[0])
    figures = (*np.quantile(apart, (0.5, 0.9)), np.median(np.hypot(*readings[recognised(readings)].T)))
    row(str(len(direct)), len(through), *(f"{value:.2f} m" for value in figures))


def placed(scan: Path, points: ControlPoints) -> Placement:
    return place(points, Scan(RasterSource(str(scan))).grid, AUTOMATIC, False, SILENT)


def held_out_shifts(frame: Path, reference: Path) -> Floats:
    """By cue and window, for the windows that the frame covers."""
    grid, now, readings = Raster(RasterSource(str(reference))).grid, read_grey(reference), []
    for fold in product((0, 1), repeat=2):
        hidden = [at for at in whole_windows(now) if (at.column // WINDOW % 2, at.row // WINDOW % 2) == fold]
        then = _warped(frame, _points(frame, _blanked(now, grid, hidden)), grid)
        covered = [at for at in hidden if np.isfinite(then[SEARCHED:, SEARCHED:][at.slices]).all()]
        readings.append([shifts(now, then, covered, cue) for cue in CUES])
    return np.concatenate(readings, axis=1)


def _blanked(grey: Floats, grid: Grid, windows: list[Window]) -> Raster:
    shown = grey.copy()
    for window in windows:
        shown[window.slices] = np.nan
    return Raster(RasterSource(str(save_scan(FOLDER / "blanked.tif", shown, grid.geotransform, grid.crs))))


def _points(frame: Path, reference: Raster) -> ControlPoints:
    scan, crs = Scan(RasterSource(str(frame))), reference.grid.crs
    found = find_points(scan, from_georeferencing(scan, crs, Reprojector()), RasterReference(reference), None, SILENT)
    return ControlPoints(frame.name, np.arange(len(found.pixels)) + 1, found.pixels, found.ground, crs)


def _warped(frame: Path, points: ControlPoints, grid: Grid) -> Floats:
    """On the grid, with a margin for the gauge."""
    scan = Scan(RasterSource(str(frame)))
    terms = np.column_stack([grid.to_map(np.full(2, -SEARCHED)), grid.matrix]).ravel().tolist()
    wider = replace(grid, width=grid.width + 2 * SEARCHED, height=grid.height + 2 * SEARCHED, geotransform=tuple(terms))
    warp(scan, placed(frame, points), wider, "cubic", FOLDER / "fold.tif", "", SILENT)
    return read_grey(FOLDER / "fold.tif")
