"""`findgcps` on real film: accuracy at windows that the fit did not use, known warps, bad placements, false pairs."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from osgeo import gdal

from historical_recon.arrays import Flags, Floats
from historical_recon.geo.crs import Reprojector
from historical_recon.geo.ground import ground_matrices
from historical_recon.geo.raster import Raster, RasterSource, Scan
from historical_recon.georeference.placement import AUTOMATIC, Placement, place
from historical_recon.georeference.point_files import read_point_file
from historical_recon.georeference.points import ControlPoints
from historical_recon.georeference.scan_positions import locate
from historical_recon.georeference.warping import warp
from historical_recon.progress import SILENT
from synthetic.fields import smooth_shift
from synthetic.scans import bent, displaced, save_scan

from .georeference_running import DATA, FOLDER, command, heading, refusal, row
from .measuring import Cost, measure

SITES = {"montbard": "2010.tif", "saint_mande": "2011.tif"}
# Bearing of the shift, turn and scale.
BAD_PLACEMENTS = ((45, 10, 1.1), (225, -10, 0.9))
WINDOW, REACH, CLEAR = 200, 15, 1.25  # pixels of 1 m; a peak over the next highest


def main() -> None:
    frames = [(path, path.parents[1] / SITES[path.parents[1].name]) for path in sorted(DATA.glob("film/*/raw/*.jpg"))]
    heading(
        "Raw frames on their site's colour image",
        *("Frame", "Points", "Cost", "Clear check windows", "Median error", "90% within", "Median of all windows"),
        "Put 300 m, 10 degrees and 10% off, both ways: points, median change, time",
    )
    for frame, reference in frames:
        points, cost = _find(frame, reference)
        errors, clear = _held_out_errors(frame, reference, points)
        retries = [_from_bad_placement(frame, reference, points, *bad) for bad in BAD_PLACEMENTS]
        quantiles = [f"{value:.2f} m" for value in (*np.quantile(errors[clear], (0.5, 0.9)), np.median(errors))]
        row(_title(frame), len(points), cost, f"{clear.sum()} of {len(clear)}", *quantiles, "; ".join(retries))
    heading("A known warp of a registered film image", "Image", "Reference", "Points", "Median error", "95% within")
    for site, year, reference_name in [
        ("montbard", 1990, "1990.tif"),
        ("montbard", 1990, "2010.tif"),
        ("saint_mande", 1977, "1977.tif"),
        ("saint_mande", 1977, "2011.tif"),
        ("saint_mande", 1977, "buildings_2021.gpkg"),
    ]:
        _known_warp(DATA / "film" / site / f"{year}.tif", DATA / "film" / site / reference_name)
    heading("A frame placed on the other town", "Frame", "Result")
    for (frame, _), (other, reference) in zip(frames, reversed(frames), strict=True):
        shift = Scan(RasterSource(str(other))).grid.centre - Scan(RasterSource(str(frame))).grid.centre
        message = refusal("findgcps", INPUT=_moved(frame, shift), REFERENCE=reference, OUTPUT=FOLDER / "false.points")
        row(_title(frame), f"Refused: {message.partition(',')[0]}" if message else "ACCEPTED")


def _title(frame: Path) -> str:
    return f"{frame.parents[1].name} {frame.stem}"


def _find(scan: Path, reference: Path) -> tuple[ControlPoints, Cost]:
    output = FOLDER / "found.points"
    cost = measure(command("findgcps", INPUT=scan, REFERENCE=reference, OUTPUT=output))
    return locate(read_point_file(output, scan.name), Scan(RasterSource(str(scan)))), cost


def _placed(scan: Path, points: ControlPoints) -> Placement:
    return place(points, Scan(RasterSource(str(scan))).grid, AUTOMATIC, False, SILENT)


def _moved(frame: Path, shift: Floats, degrees: float = 0, scale: float = 1) -> Path:
    grid, path = Scan(RasterSource(str(frame))).grid, FOLDER / f"{frame.stem}.vrt"
    with gdal.Translate(str(path), str(frame)) as file:
        file.SetGeoTransform(displaced(grid.geotransform, grid.size, shift, degrees, scale))
    return path


def _from_bad_placement(
    frame: Path, reference: Path, first: ControlPoints, bearing: float, degrees: float, scale: float
) -> str:
    grid, angle = Scan(RasterSource(str(frame))).grid, np.radians(bearing)
    shift = np.linalg.solve(ground_matrices(grid.centre[None], grid.crs)[0], [300 * np.sin(angle), 300 * np.cos(angle)])
    points, cost = _find(_moved(frame, shift, degrees, scale), reference)
    change = np.median(np.hypot(*(_placed(frame, points).to_map(first.source) - first.ground).T))
    return f"{len(points)}, {change:.2f} m, {cost.seconds:.1f} s"


def _held_out_errors(frame: Path, reference: Path, points: ControlPoints) -> tuple[Floats, Flags]:
    """Each quarter of the windows in turn loses its points, and the rest warp the frame.

    What shift remains is measured by another method than the matcher's: correlating the strength of edges.
    """
    target = Raster(RasterSource(str(reference)))
    cells = target.grid.to_pixels(points.ground) // WINDOW
    fixed, measured = _edges(target), []
    for fold in ((0, 0), (0, 1), (1, 0), (1, 1)):
        placement = _placed(frame, points.subset((cells % 2 != fold).any(axis=1)))
        warp(Scan(RasterSource(str(frame))), placement, target.grid, "cubic", FOLDER / "fold.tif", "", SILENT)
        moving = _edges(Raster(RasterSource(str(FOLDER / "fold.tif"))))
        for window in target.grid.window.tiles(WINDOW, WINDOW):
            template = moving[window.slices][REACH:-REACH, REACH:-REACH]
            whole = window.width == window.height == WINDOW and np.isfinite(fixed + moving)[window.slices].all()
            if whole and (window.column // WINDOW % 2, window.row // WINDOW % 2) == fold:
                measured.append(_shift(cv2.matchTemplate(fixed[window.slices], template, cv2.TM_CCOEFF_NORMED)))
    errors, clarity = np.array(measured).T
    return errors, clarity > CLEAR


def _edges(raster: Raster) -> Floats:
    grey = cv2.GaussianBlur(raster.read(raster.grid.window).grey(), (0, 0), 1)
    strength = np.sqrt(np.hypot(*np.gradient(grey)))
    return np.asarray(strength - cv2.GaussianBlur(strength, (0, 0), 4), np.float32)


def _shift(surface: Floats) -> tuple[float, float]:
    """How far the peak lies from the middle, and its height over the best that is more than 4 px from it."""
    fine = cv2.resize(surface, None, fx=9, fy=9, interpolation=cv2.INTER_CUBIC)
    offsets = (np.indices(fine.shape) - len(fine) // 2) / 9
    peak = offsets.reshape(2, -1)[:, fine.argmax()]
    return float(np.hypot(*peak)), float(fine.max() / max(fine[np.hypot(*(offsets.T - peak).T) > 4].max(), 1e-6))


def _known_warp(image: Path, reference: Path) -> None:
    """Turned, shrunk, bent by some 6 m, and placed 100 m off. The error is taken all over the scan."""
    raster = Raster(RasterSource(str(image)))
    grid, side = raster.grid, int(0.7 * raster.grid.width)
    bend = smooth_shift(np.random.default_rng(4), 2000, 6)

    def to_image(pixels: Floats) -> Floats:
        return np.asarray((pixels - side / 2) @ [[1.05, 0.11], [-0.11, 1.05]] + grid.size / 2 + bend(pixels))

    west, north = grid.to_map((grid.size - side) / 2) + np.array([80, -60])
    scan = bent(raster.read_bytes(grid.window)[0][0], to_image, side)
    path = save_scan(FOLDER / "bent.tif", scan, (west, 1, 0, north, 0, -1), grid.crs)
    points = _find(path, reference)[0].moved_to(grid.crs, Reprojector())
    probes = replace(grid, width=side, height=side).lattice(30)
    errors = np.hypot(*(_placed(path, points).to_map(probes) - grid.to_map(to_image(probes))).T)
    quantiles = (f"{value:.2f} m" for value in np.quantile(errors, (0.5, 0.95)))
    row(f"{image.parent.name} {image.stem}", reference.name, len(points), *quantiles)
