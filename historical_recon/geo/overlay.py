"""Rasters whose values are measurements or codes, read on another raster's grid."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal

from ..arrays import Flags, Floats
from ..errors import InputError
from ..progress import Progress
from .containers import files_behind
from .crs import Reprojector
from .gdal_errors import gdal_errors
from .geotiff import Tile
from .grid import Grid, Window
from .raster import Layout, Raster, RasterSource, ThreadRasters
from .resampling import Resampler, all_in_tiles, shrinkage_of
from .spans import Spans

Band = tuple[NDArray[Any], Flags]  # values, and where they are valid
Convert = Callable[[NDArray[Any], Flags], NDArray[Any]]  # from all bands to one
ALIGNED_PX = 0.01
OUTLINE_STEPS = 16
WHOLE_PIXEL = 10_000  # the unit of shares, which as integers add up exactly


class ValueRaster(Raster):
    """Its values stay as stored, even under a palette."""

    @property
    def name(self) -> str:
        return PurePath(self.source.path).name

    @property
    def _is_coded(self) -> bool:
        return False

    @property
    def layout(self) -> Layout:
        return Layout(self._opaque[0].DataType, (gdal.GCI_Undefined,) * len(self._opaque))

    @property
    def zero_is_nodata(self) -> bool:
        return any(low <= 0 <= high for low, high in self._nodata[self._opaque[0]])

    def tag(self, key: str) -> str:
        return self._dataset.GetMetadataItem(key) or ""

    def require_one_band(self, needed: str) -> None:
        if (bands := len(self.layout.meanings)) > 1:
            raise InputError(f"'{self.name}' has {bands} bands, like a photograph: choose {needed}, with one band.")

    def refuse_zero_as_nodata(self, remedy: str = "or remove it from the file") -> None:
        if self.zero_is_nodata:
            raise InputError(
                f"The nodata value of '{self.name}' is 0, so empty ground cannot be told from ground with no data: "
                f"turn the value off under Transparency in the layer's properties, {remedy}."
            )


def descriptions_behind(path: str) -> list[str]:
    """What a raster says of its making, and what the sources of a VRT say of theirs."""
    rasters = [path, *filter(gdal.IdentifyDriver, files_behind(path))]  # not sidecars or raw bands
    with gdal_errors(InputError, f"'{path}' cannot be opened", "check the files that it refers to"):
        return [gdal.Open(raster).GetMetadataItem("TIFFTAG_IMAGEDESCRIPTION") or "" for raster in rasters]


def read_padded(raster: Raster, window: Window, convert: Convert) -> Band | None:
    """Of a window that may reach beyond the raster. None if it lies wholly beyond."""
    if (part := window.within(raster.grid.window)) is None:
        return None
    stored, valid = raster.read_values(part)
    values = convert(stored, valid)
    if part == window:
        return values, valid
    bands, valid = part.padded_to(window, values[None], valid)
    return bands[0], valid


def as_shares(values: NDArray[Any], valid: Flags) -> NDArray[Any] | None:
    """A mask of 0 and 1 or of 0 and 255, or shares, from 0 to 1. None if the values are neither."""
    known = values if valid.all() else np.where(valid, values, 0)
    if known.min() >= 0 and known.max() <= 1.001:
        return known
    full = known == 255
    return full.view(np.uint8) if (full | (known == 0)).all() else None


def outline_in(grid: Grid, crs: str, reprojector: Reprojector) -> Floats:
    return reprojector.move(grid.to_map(grid.outline(OUTLINE_STEPS)), grid.crs, crs)


def resampler_onto(grid: Grid, own: Grid, reprojector: Reprojector, shrinking: str, enlarging: str) -> Resampler:
    """From a raster on the grid `own`. The method depends on whose pixels are the smaller."""

    def to_source(pixels: Floats) -> Floats:
        return own.to_pixels(reprojector.move(grid.to_map(pixels), grid.crs, own.crs))

    shrinkage = shrinkage_of(to_source, grid.lattice(3))
    return Resampler(to_source, shrinking if max(shrinkage) > 1.5 else enlarging, shrinkage)


class Overlay:
    """Any thread may read it."""

    def __init__(self, source: RasterSource, rasters: ThreadRasters, grid: Grid, reprojector: Reprojector) -> None:
        self._source, self._rasters, self._own = source, rasters, rasters[source].grid
        self._resampler = resampler_onto(grid, self._own, reprojector, "average", "nearest")
        steps = self._resampler.to_source(grid.outline(2)) - grid.outline(2)
        aligned = np.abs(steps - np.round(steps[0])).max() < ALIGNED_PX
        self._offset = np.round(steps[0]).astype(int).tolist() if aligned else None

    def read(self, window: Window, convert: Convert) -> Band | None:
        """None where it has nothing. Finer pixels are converted first, and then averaged."""
        raster = self._rasters[self._source]
        if self._offset:
            column, row = window.column + self._offset[0], window.row + self._offset[1]
            return read_padded(raster, Window(column, row, window.width, window.height), convert)

        def read_part(part: Window) -> Tile:
            stored, valid = raster.read_values(part)
            return convert(stored, valid)[None], valid

        tile = self._resampler.render(raster, window, read_part)
        return None if tile is None else (tile[0][0], tile[1])

    def read_classes(self, window: Window, classify: Convert, count: int) -> tuple[Spans, Floats]:
        """Spans owned by classes from 0, and the share of its pixels that each takes, as finer pixels can differ."""
        if self._resampler.method != "average":
            classes, valid = self.read(window, classify) or (np.zeros((1, 1), np.uint8), np.zeros((1, 1), bool))
            spans = Spans.of_labels((classes + np.uint8(1)) * valid)
            return spans, np.ones(len(spans.rows))
        raster = self._rasters[self._source]

        def read_part(part: Window) -> Tile:
            stored, valid = raster.read_values(part)
            at_least = (classify(stored, valid) >= np.arange(count, dtype=np.uint8)[:, None, None]) & valid
            return at_least * np.uint16(WHOLE_PIXEL), np.ones_like(valid)  # nodata takes its share too

        tile = self._resampler.render(raster, window, read_part)
        reached = tile[0].astype(np.int16) if tile else np.zeros((count, 1, 1), np.int16)
        runs = [Spans.of_labels(shares) for shares in -np.diff(reached, axis=0, append=np.int16(0))]
        spans = Spans.joined([some.owned_by(number) for number, some in enumerate(runs)])
        return spans, (Spans.joined(runs).owners + 1) / WHOLE_PIXEL


@contextmanager
def open_overlays(
    sources: Sequence[RasterSource], grid: Grid, reprojector: Reprojector, progress: Progress
) -> Iterator[list[Overlay]]:
    scratch = Path(tempfile.gettempdir()) / "tiled.tif"
    with all_in_tiles(ValueRaster, sources, scratch, progress) as tiled, ThreadRasters(ValueRaster) as rasters:
        yield [Overlay(source, rasters, grid, reprojector) for source in tiled]
