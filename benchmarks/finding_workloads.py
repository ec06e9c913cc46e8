"""Generated inputs for the findings. They are made once and kept."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr

from historical_recon.arrays import Floats
from synthetic.fields import smooth_field
from synthetic.files import ORIGIN
from synthetic.houses import SQUARE, Faults, draw_mask, make_houses, save_footprints, save_raster

from .measuring import SCRATCH
from .workloads import SHEET_M, many_sheets

FOLDER = SCRATCH / "findings"
YEARS = (1900, 1925, 1950, 1975, 2000)
GROUND_M2_PER_HOUSE, ZONES_A_SIDE = 720, 20
FAULTS = [
    Faults(0.2, 0.1, 1, (3, -2)),
    Faults(0.15, 0.1, 0, (-3, 1)),
    Faults(0.1, 0.1, 1, (1, 3)),
    Faults(0.1),
    Faults(0.02),
]


@dataclass(frozen=True)
class RoadFiles:
    roads: Path
    sheets: list[Path]
    epochs: list[Path]
    digitised: Path
    built_up: Path


@dataclass(frozen=True)
class TownFiles:
    masks: list[Path]
    footprints: Path
    zones: Path
    depths: Path
    vegetation: Path


def _field(seed: int, columns: int, rows: int, wavelength: float) -> Floats:
    places = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1).reshape(-1, 2).astype(float)
    return smooth_field(np.random.default_rng(seed), wavelength)(places).reshape(rows, columns)


def road_files(sheets: int) -> RoadFiles:
    """Each epoch has the roads of the one before and some more, with scores that are wrong one time in ten."""
    work, folder = many_sheets(sheets), FOLDER / f"{sheets}_sheets"
    files = RoadFiles(
        work.roads,
        work.sheets,
        [folder / f"roads_{year}.gpkg" for year in YEARS],
        folder / "digitised.gpkg",
        folder / "built_up.tif",
    )
    if files.built_up.exists():
        return files
    folder.mkdir(parents=True, exist_ok=True)
    with ogr.Open(str(work.roads)) as source:
        count = source.GetLayer().GetFeatureCount()
        for number, path in enumerate(files.epochs):
            old = f"(truth = 1 OR seg_id % 7 < {number})"
            score = f"(0.45 * {old} + (seg_id * {7919 + 104 * number} % 1000) * 0.00055)"
            columns = f"{score} AS score, {score} >= 0.5 AS historical, 0.5 + abs({score} - 0.5) AS confidence"
            columns += f", 'sheet_' || (seg_id * {sheets} / {count}) AS sheet, 1.0 AS coverage, {old} AS label"
            _select(source, path, f"SELECT geom, seg_id, {columns} FROM roads")
        _select(source, files.digitised, "SELECT geom FROM roads WHERE truth = 1")
        _, east, _, north = source.GetLayer().GetExtent()
    columns, rows = ((np.array([east, north]) - ORIGIN + SHEET_M / 10) // 250).astype(int)
    save_raster(files.built_up, (_field(0, columns, rows, 8) > 0.3).astype(np.uint8), 250)
    return files


def _select(source: ogr.DataSource, path: Path, query: str) -> None:
    path.unlink(missing_ok=True)
    gdal.VectorTranslate(
        str(path), source, SQLStatement=query, layerName="roads", layerCreationOptions=["SPATIAL_INDEX=NO"]
    ).Close()


def town_files(count: int) -> TownFiles:
    folder, side_m = FOLDER / f"{count}_houses", int(round(np.sqrt(count * GROUND_M2_PER_HOUSE), -2))
    others = (folder / name for name in ("footprints.gpkg", "zones.gpkg", "depths.tif", "vegetation_1900.tif"))
    files = TownFiles([folder / f"mask_{year}.tif" for year in YEARS], *others)
    if files.vegetation.exists():
        return files
    folder.mkdir(parents=True, exist_ok=True)
    houses = make_houses(0, side_m, count, len(YEARS))
    for epoch, (path, faults) in enumerate(zip(files.masks, FAULTS, strict=True)):
        save_raster(path, draw_mask(houses, houses.first_epoch <= epoch, faults, epoch), nodata=255)
    save_footprints(files.footprints, houses.rings)
    corners = np.indices((ZONES_A_SIDE, ZONES_A_SIDE)).reshape(2, -1).T[:, None] + (SQUARE + 1) / 2
    save_footprints(files.zones, corners * side_m / ZONES_A_SIDE)
    save_raster(files.depths, _field(1, side_m // 20, side_m // 20, 150).clip(0).astype(np.float32), 20)
    green = (_field(2, side_m // 20, side_m // 20, 10) > 0).astype(np.uint8)
    save_raster(files.vegetation, green.repeat(20, axis=0).repeat(20, axis=1))
    return files
