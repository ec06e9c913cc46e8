"""Real control point files, and `warp` beside gdalwarp."""

import subprocess
from pathlib import Path

import numpy as np
from osgeo import gdal

from historical_recon.arrays import Floats
from historical_recon.errors import InputError
from historical_recon.geo.crs import epsg_wkt
from historical_recon.geo.raster import RasterSource, Scan
from historical_recon.georeference.placement import AUTOMATIC, place
from historical_recon.georeference.point_files import read_point_file
from historical_recon.georeference.scan_positions import locate
from historical_recon.progress import SILENT
from synthetic.fields import smooth_shift
from synthetic.files import ORIGIN, crs
from synthetic.scans import ramp, save_scan

from .georeference_running import DATA, FOLDER
from .measuring import command, measure
from .tables import heading, row

GDALWARP_FLAGS = {"polynomial1": "-order 1", "polynomial2": "-order 2", "polynomial3": "-order 3", "tps": "-tps"}
UNSTATED_CRS = {"qgis_5col_nocrs.points": 3857, "qgis_8col_nocrs.points": 4326}


def add_points(path: Path, side: int, count: int) -> None:
    """Points on a sheet that is turned and gently bent, each placed to about half a pixel."""
    random = np.random.default_rng(count)
    pixels = random.uniform(0, side, (count, 2))
    bend = smooth_shift(random, side, side / 2000)(pixels) + random.normal(0, 0.5, pixels.shape)
    places: Floats = ORIGIN + (pixels + bend) @ np.array([[0.9986, 0.0523], [0.0523, -0.9986]])
    with gdal.Open(str(path), gdal.GA_Update) as file:
        file.SetGCPs([gdal.GCP(*place, 0, *pixel) for place, pixel in zip(places, pixels, strict=True)], crs())


def same_grid_as(path: Path) -> list[str]:
    with gdal.Open(str(path)) as file:
        west, width, _, north, _, height = file.GetGeoTransform()
        columns, rows = file.RasterXSize, file.RasterYSize
    return f"-te {west} {north + rows * height} {west + columns * width} {north} -ts {columns} {rows}".split()


def agreement() -> None:
    heading("Difference from gdalwarp -et 0, in pixels", "Transform", "Points", "Scan (px)", "Largest", "99.9% within")
    for kind, count, side in [*((kind, 40, 2000) for kind in GDALWARP_FLAGS), ("tps", 1000, 1000)]:
        scan, ours, theirs = (
            save_scan(FOLDER / "ramp.tif", ramp(side, side)),
            FOLDER / "ours.tif",
            FOLDER / "theirs.tif",
        )
        add_points(scan, side, count)
        measure(command("warp", INPUT=scan, TRANSFORM=kind, PIXEL_SIZE=1, RESAMPLING="bilinear", OUTPUT=ours))
        options = f"-q -overwrite -et 0 -r bilinear -wo XSCALE=1 -wo YSCALE=1 {GDALWARP_FLAGS[kind]}".split()
        subprocess.run(["gdalwarp", *options, *same_grid_as(ours), scan, theirs], check=True)
        mine, other = (gdal.Open(str(path)).ReadAsArray() for path in (ours, theirs))
        inside = ((other > 2) & (other < side - 2)).all(axis=0)
        row(
            kind, count, side, *(f"{value:.3f}" for value in np.quantile(np.hypot(*(mine - other))[inside], (1, 0.999)))
        )


def real_files() -> None:
    heading("Real control point files, each on a blank scan that holds its points", "File", "Result")
    for path in sorted((DATA / "gcps").iterdir()):
        if path.suffix in (".points", ".csv", ".json"):
            try:
                row(path.name, _placed(path))
            except InputError as error:
                row(path.name, f"Refused: {error}")


def _placed(path: Path) -> str:
    points = read_point_file(path, "scan.vrt")
    was_placed = np.abs(points.source - points.ground).max() < 1  # both are in degrees
    size = np.full(2, 4000) if was_placed else points.image_size or np.abs(points.source).max(axis=0) * 1.02 + 100
    with gdal.GetDriverByName("VRT").Create(str(FOLDER / "scan.vrt"), int(size[0]), int(size[1])) as file:
        if was_placed:
            west, north = points.source[:, 0].min(), points.source[:, 1].max()
            step = np.ptp(points.source, axis=0).max() / size[0]
            file.SetGeoTransform((west, step, 0, north, 0, -step))
    scan = Scan(RasterSource(str(FOLDER / "scan.vrt")))
    given = epsg_wkt(UNSTATED_CRS[path.name]) if path.name in UNSTATED_CRS else ""
    placement = place(locate(points.with_crs(given), scan), scan.grid, AUTOMATIC, False, SILENT)
    error = placement.left_out_rms_m / placement.pixel_m
    return (
        f"{len(points)} points{', once given a CRS' * bool(given)}{', on a placed scan' * bool(was_placed)}; "
        f"{placement.kind}; "
        f"leave-one-out {f'{error:.1f} px' if np.isfinite(error) else 'unknown'}. {' '.join(placement.warnings)}"
    )
