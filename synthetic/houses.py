"""A made-up town's houses with their true dates, and masks of them with the faults of real ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, gdal_array, ogr

from historical_recon.arrays import Flags, Floats, Integers

from .files import ORIGIN, crs

PLOT_M = 24
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])


@dataclass(frozen=True, eq=False)
class Houses:
    size_m: int
    rings: Floats  # house, corner, metres from the south-west corner
    first_epoch: Integers


@dataclass(frozen=True)
class Faults:
    missed: float = 0  # the share of the houses
    false: float = 0  # blobs on empty ground, as a share of the houses
    fatter: int = 0  # pixels of outline; negative for thinner
    shift: tuple[int, int] = (0, 0)  # metres east and north


NO_FAULTS = Faults()


def make_houses(seed: int, size_m: int, count: int, epochs: int) -> Houses:
    """The town starts west of the middle, and grows by a ring in each epoch, mostly eastwards."""
    random, side = np.random.default_rng(seed), size_m // PLOT_M - 1
    plots = (np.column_stack(np.divmod(random.permutation(side**2)[:count], side)) + 1.0) * PLOT_M
    corners = (SQUARE @ [1, 1j]).real * random.uniform(4, 7, (count, 1)) + 1j * SQUARE[:, 1] * random.uniform(
        4, 6, (count, 1)
    )
    corners = corners * np.exp(1j * random.uniform(0, np.pi, (count, 1)))
    rings = (plots + random.uniform(-1.5, 1.5, plots.shape))[:, None] + np.stack([corners.real, corners.imag], axis=-1)
    remoteness = np.hypot(*(plots / size_m - [0.25, 0.5]).T)
    return Houses(size_m, rings, remoteness.argsort().argsort() * epochs // count)


def draw_mask(houses: Houses, standing: Flags, faults: Faults = NO_FAULTS, seed: int = 0) -> NDArray[np.uint8]:
    """At 1 m."""
    random, size = np.random.default_rng(seed), houses.size_m
    rings = houses.rings[standing & (random.random(len(standing)) >= faults.missed)]
    blobs = random.uniform(0, size, (int(faults.false * standing.sum()), 1, 2)) + 3.5 * SQUARE
    pixels = (np.concatenate([rings, blobs]) + faults.shift) * [1, -1] + [-0.5, size - 0.5]
    middles = pixels[:, :4].mean(axis=1, keepdims=True)
    mask = np.zeros((size, size), np.uint8)
    for ring in (16 * (middles + 0.93 * (pixels - middles))).round().astype(np.int32):  # OpenCV draws a little wide
        cv2.fillConvexPoly(mask, ring, 1, cv2.LINE_8, 4)
    kernel = np.ones((2 * abs(faults.fatter) + 1,) * 2, np.uint8)
    return (cv2.dilate if faults.fatter > 0 else cv2.erode)(mask, kernel)


def save_raster(
    path: Path, values: NDArray[Any], pixel_m: float = 1, nodata: float | None = None, east_m: float = 0
) -> str:
    """Rows by columns, or bands of those, with the south-west corner `east_m` from the origin."""
    bands = values.reshape(-1, *values.shape[-2:])
    kind, (count, rows, columns) = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype), bands.shape
    options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1"]
    with gdal.GetDriverByName("GTiff").Create(str(path), columns, rows, count, kind, options) as file:
        file.SetGeoTransform((ORIGIN[0] + east_m, pixel_m, 0, ORIGIN[1] + rows * pixel_m, 0, -pixel_m))
        file.SetSpatialRef(crs())
        if nodata is not None:
            file.GetRasterBand(1).SetNoDataValue(nodata)
        file.WriteArray(bands)
    return str(path)


def save_footprints(path: Path, rings: Floats) -> str:
    path.unlink(missing_ok=True)
    header = np.array([1], "u1").tobytes() + np.array([ogr.wkbPolygon, 1, rings.shape[1]], "<u4").tobytes()
    with ogr.GetDriverByName("GPKG").CreateDataSource(str(path)) as file:
        layer = file.CreateLayer("footprints", crs(), ogr.wkbPolygon)
        file.StartTransaction()
        for ring in (rings + ORIGIN).astype("<f8"):
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(header + ring.tobytes()))
            layer.CreateFeature(feature)
        file.CommitTransaction()
    return str(path)
