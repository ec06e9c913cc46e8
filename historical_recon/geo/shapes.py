"""Many polygons, of which any window of a grid can be burnt into a mask."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from osgeo import gdal, gdal_array, ogr

from ..arrays import Flags, Floats, Integers
from ..errors import InputError
from .gdal_errors import gdal_errors
from .grid import Grid, Window

# GDAL 3.11 renamed the driver.
MEMORY_DRIVER = "MEM" if int(gdal.VersionInfo()) >= 3_110_000 else "Memory"


def memory_layer(kind: int = ogr.wkbUnknown) -> tuple[gdal.Dataset, ogr.Layer]:
    """With one whole-number field. The layer lives as long as the dataset does."""
    dataset = gdal.GetDriverByName(MEMORY_DRIVER).Create("", 0, 0, 0, gdal.GDT_Unknown)
    layer = dataset.CreateLayer("shapes", geom_type=kind)
    layer.CreateField(ogr.FieldDefn("number", ogr.OFTInteger))
    return dataset, layer


@dataclass(frozen=True, eq=False)
class Shapes:
    """In the CRS of the grids that they are asked about."""

    wkbs: Sequence[bytes]
    boxes: Floats  # west, south, east, north

    def near(self, grid: Grid, window: Window) -> Integers:
        corners = grid.part(window).to_map(grid.part(window).outline())
        low, high = corners.min(axis=0), corners.max(axis=0)
        return np.flatnonzero(((self.boxes[:, :2] < high) & (self.boxes[:, 2:] > low)).all(axis=1))

    def numbers(self, grid: Grid, window: Window) -> Integers:
        """For each pixel, which polygon holds its centre, from 1; or 0."""
        burnt = np.zeros((window.height, window.width), np.int32)
        if len(near := self.near(grid, window)):
            with gdal_errors(InputError, "The polygons cannot be drawn", "repair them with 'Fix geometries'"):
                _dataset, layer = memory_layer()
                for index in near.tolist():
                    feature = ogr.Feature(layer.GetLayerDefn())
                    feature.SetField(0, index + 1)
                    feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(self.wkbs[index]))
                    layer.CreateFeature(feature)
                target = gdal_array.OpenArray(burnt)
                target.SetGeoTransform(grid.part(window).geotransform)
                with gdal.quiet_errors():  # it warns that the layer has no CRS
                    gdal.RasterizeLayer(target, [1], layer, options=["ATTRIBUTE=number"])
                target.FlushCache()
        return burnt

    def mask(self, grid: Grid, window: Window) -> Flags:
        return self.numbers(grid, window) > 0
