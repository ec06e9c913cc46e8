"""`findgcps` on real film: points and time, bad placements, known warps, and false pairs."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from osgeo import gdal

from historical_recon.arrays import Floats
from historical_recon.geo.crs import Reprojector
from historical_recon.geo.ground import ground_matrices
from historical_recon.geo.raster import Raster, RasterSource, Scan
from historical_recon.georeference.point_files import read_point_file
from historical_recon.georeference.points import ControlPoints
from historical_recon.georeference.scan_positions import locate
from synthetic.fields import smooth_shift
from synthetic.scans import bent, displaced, save_scan

from .georeference_checks import placed
from .georeference_running import DATA, FOLDER, raw_frames, refusal, title
from .measuring import Cost, command, measure
from .tables import heading, row

# Bearing of the shift, turn and scale.
BAD_PLACEMENTS = ((45, 10, 1.1), (225, -10, 0.9))


def main() -> None:
    frames = raw_frames()
    heading(
        "Raw frames on their site's colour image",
        *("Frame", "Points", "Cost"),
        "Put 300 m, 10 degrees and 10% off, both ways: points, median change, time",
    )
    for frame, reference in frames:
        points, cost = _find(frame, reference)
        retries = [_from_bad_placement(frame, reference, points, *bad) for bad in BAD_PLACEMENTS]
        row(title(frame), len(points), cost, "; ".join(retries))
    heading("A known warp of a registered film image", "Image", "Reference", "Points", "Median error", "95% within")
    for site, year, reference_name in [
        ("montbard", 1990, "1990.tif"),
        ("montbard", 1990, "2010.tif"),
        ("saint_mande", 1977, "2011.tif"),
        ("saint_mande", 1977, "buildings_2021.gpkg"),
    ]:
        _known_warp(DATA / "film" / site / f"{year}.tif", DATA / "film" / site / reference_name)
    heading("A frame placed on the other town", "Frame", "Result")
    for (frame, _), (other, reference) in zip(frames, reversed(frames), strict=True):
        shift = Scan(RasterSource(str(other))).grid.centre - Scan(RasterSource(str(frame))).grid.centre
        message = refusal("findgcps", INPUT=_moved(frame, shift), REFERENCE=reference, OUTPUT=FOLDER / "false.points")
        row(title(frame), f"Refused: {message.partition(',')[0]}" if message else "ACCEPTED")


def _find(scan: Path, reference: Path) -> tuple[ControlPoints, Cost]:
    output = FOLDER / "found.points"
    cost = measure(command("findgcps", INPUT=scan, REFERENCE=reference, OUTPUT=output))
    return locate(read_point_file(output, scan.name), Scan(RasterSource(str(scan)))), cost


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
    change = np.median(np.hypot(*(placed(frame, points).to_map(first.source) - first.ground).T))
    return f"{len(points)}, {change:.2f} m, {cost.seconds:.1f} s"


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
    errors = np.hypot(*(placed(path, points).to_map(probes) - grid.to_map(to_image(probes))).T)
    quantiles = (f"{value:.2f} m" for value in np.quantile(errors, (0.5, 0.95)))
    row(f"{image.parent.name} {image.stem}", reference.name, len(points), *quantiles)
