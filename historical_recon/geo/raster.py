"""The one raster reader: any encoding in, grey or RGB on a scale of 0 to 255 out, with a validity mask."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal

from ..arrays import Flags, Floats, Integers
from ..errors import InputError
from ..progress import SILENT, Progress
from .gdal_errors import gdal_errors
from .grid import Grid, Window
from .ground import ground_matrices
from .white import Brightness

WINDOW_BYTES = 16 * 2**20
WHITE_PROBE_PIXELS = 512
RGB = (gdal.GCI_RedBand, gdal.GCI_GreenBand, gdal.GCI_BlueBand)
GDAL_DEFAULT_GEOTRANSFORM = (0, 1, 0, 0, 0, 1)
ValueRanges = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class RasterSource:
    """A raster file, with what the user set on its layer. That wins over what the file says."""

    path: str
    crs: str | None = None
    nodata: tuple[ValueRanges, ...] | None = None  # per band
    open_options: tuple[str, ...] = ()
    brightness: Brightness | None = None  # once it is known: finding it reads the whole raster


@dataclass(frozen=True, eq=False)
class Pixels:
    values: NDArray[np.float32]  # one band or three, first
    valid: Flags

    def grey(self) -> NDArray[np.float32]:
        """The plain mean of the bands; NaN where there is no data."""
        return np.where(self.valid, self.values.mean(axis=0), np.float32("nan"))


@dataclass(frozen=True)
class Layout:
    """A raster's bands: their GDAL type, and each one's colour interpretation."""

    data_type: int
    meanings: tuple[int, ...]

    @property
    def is_richer_than_picture(self) -> bool:
        return self.data_type != gdal.GDT_Byte or len(self.meanings) not in (1, 3)

    @classmethod
    def picture(cls, bands: int) -> Layout:
        return cls(gdal.GDT_Byte, RGB if bands == 3 else (gdal.GCI_GrayIndex,))


class Raster:
    """An open raster. GDAL datasets are not thread-safe, so each thread opens its own."""

    def __init__(self, source: RasterSource) -> None:
        self.source = source
        with self._reading():
            self._dataset = self._open()
            self.grid = self._read_grid()
            bands = [self._dataset.GetRasterBand(index + 1) for index in range(self._dataset.RasterCount)]
            self._bands = _picture_bands(bands)
            self._alpha = next((band for band in bands if band.GetColorInterpretation() == gdal.GCI_AlphaBand), None)
            self._mask = bands[0].GetMaskBand() if bands[0].GetMaskFlags() == gdal.GMF_PER_DATASET else None
            self._opaque = [band for band in bands if band.GetColorInterpretation() != gdal.GCI_AlphaBand] or bands
            self._nodata = {band: self._nodata_ranges(band) for band in self._opaque}
            self._palette = _palette(self._bands[0])
            self._cached = [*bands, *([self._mask] if self._mask else [])]

    def close(self) -> None:
        """Let go of the file now: Windows cannot remove an open one."""
        self._dataset.Close()

    def read(self, window: Window, shape: tuple[int, int] | None = None) -> Pixels:
        """The window's pixels, thinned to `shape` (rows, columns) if that is given."""
        return self._decode(*self._read_stored(window, shape))

    def read_bytes(self, window: Window) -> tuple[NDArray[np.uint8], Flags]:
        """The bands as whole numbers, and where they are valid. Several times as quick as `read` for 8-bit files."""
        stored, masks = self._read_stored(window, None)
        if stored.dtype == np.uint8 and self._palette is None and self._white == 255:
            return stored, self._validity(stored, masks)
        pixels = self._decode(stored, masks)
        return (pixels.values + 0.5).clip(0, 255).astype(np.uint8), pixels.valid

    def read_values(self, window: Window) -> tuple[NDArray[Any], Flags]:
        """Every band but alpha, as `layout` describes them, and where they are valid."""
        if self._is_coded:
            return self.read_bytes(window)
        stored, masks = self._read_stored(window, None, self._opaque)
        return stored, self._validity(stored, masks, self._opaque)

    @cached_property
    def layout(self) -> Layout:
        """Values stay as stored, but for palettes and packed bits, which cannot be interpolated."""
        if self._is_coded:
            return Layout.picture(self.band_count)
        return Layout(self._opaque[0].DataType, tuple(band.GetColorInterpretation() for band in self._opaque))

    @property
    def _is_coded(self) -> bool:
        return self._palette is not None or (self._bands[0].DataType == gdal.GDT_Byte and self._white != 255)

    @property
    def block_width(self) -> int:
        """GDAL decodes whole blocks, and a block of a striped file is as wide as the raster."""
        return int(self._bands[0].GetBlockSize()[0])

    @property
    def has_nodata_value(self) -> bool:
        return all(self._nodata[band] for band in self._bands)

    @property
    def band_count(self) -> int:
        """Of what `read` gives: 1 or 3."""
        return 3 if self._palette is not None else len(self._bands)

    def overview(self, most_pixels: int) -> Pixels:
        """The whole raster, thinned to at most `most_pixels` a side."""
        return self._decode(*self._stored_overview(most_pixels))

    def sample_grey(self, columns: Floats, rows: Floats, progress: Progress = SILENT) -> NDArray[np.float32]:
        """The grey of the pixel under each position; NaN off the raster and on nodata."""
        grey = np.full(columns.size, np.nan, np.float32)
        inside = np.flatnonzero(self.grid.holds(columns, rows))
        column, row = columns.ravel()[inside].astype(np.int32), rows.ravel()[inside].astype(np.int32)
        sampled = 0
        for window, index, place in self._windows_over(inside, column, row):
            progress.advance(sampled / len(inside))
            stored, masks = self._read_stored(window, None)
            picked = stored.reshape(len(stored), -1).take(place, axis=1)
            grey[index] = self._decode(picked, [mask.take(place) for mask in masks]).grey()
            sampled += len(index)
        return grey.reshape(columns.shape)

    def _windows_over(self, index: Integers, column: Integers, row: Integers) -> Iterator[tuple[Window, Any, Any]]:
        """Halve the pixels until each group fits one window: the window, its group and their places in it."""
        if not len(index):
            return
        window = Window.around(column, row)
        block_width = self.block_width
        pixel_bytes = self._dataset.RasterCount * gdal.GetDataTypeSize(self._bands[0].DataType) // 8
        by_rows = window.height >= window.width or block_width >= window.width
        if max(window.width, block_width) * window.height * pixel_bytes <= WINDOW_BYTES or window.height == 1:
            yield window, index, (row - window.row) * window.width + column - window.column
            return
        first = row < window.row + window.height // 2 if by_rows else column < window.column + window.width // 2
        for half in (first, ~first):
            yield from self._windows_over(index[half], column[half], row[half])

    def _reading(self) -> AbstractContextManager[None]:
        problem = f"The raster '{self.source.path}' cannot be read, and may be damaged or cut short"
        return gdal_errors(InputError, problem, "copy or download it again")

    def _open_file(self) -> gdal.Dataset:
        flags = gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR
        dataset = gdal.OpenEx(self.source.path, flags, open_options=list(self.source.open_options))
        if not dataset.RasterCount:
            raise InputError(f"'{self.source.path}' holds several rasters: add one to the project and choose that.")
        return dataset

    def _open(self) -> gdal.Dataset:
        dataset = self._open_file()
        if dataset.GetGeoTransform(can_return_null=True) is None and dataset.GetGCPCount():
            self._unwarped = dataset  # the VRT does not keep its source alive
            return gdal.Warp("", dataset, format="VRT", dstAlpha=True)
        return dataset

    def _geotransform(self) -> tuple[float, ...] | None:
        terms = self._dataset.GetGeoTransform(can_return_null=True)
        return None if terms is None or terms[1] * terms[5] == terms[2] * terms[4] else tuple(terms)

    def _crs(self) -> str:
        reference = self._dataset.GetSpatialRef() or self._dataset.GetGCPSpatialRef()
        return self.source.crs or (reference.ExportToWkt(["FORMAT=WKT2"]) if reference else "")

    def _read_grid(self) -> Grid:
        path, geotransform, crs = self.source.path, self._geotransform(), self._crs()
        if geotransform is None:
            raise InputError(f"The raster '{path}' is not georeferenced: place it with the Georeferencer first.")
        if not crs:
            raise InputError(f"The raster '{path}' has no CRS: set one in its layer properties, or assign one to it.")
        grid = Grid(self._dataset.RasterXSize, self._dataset.RasterYSize, geotransform, crs)
        if not np.isfinite(ground_matrices(grid.centre[None], crs)).all():
            raise InputError(f"The coordinates of the raster '{path}' are impossible in its CRS: set its true CRS.")
        return grid

    def _nodata_ranges(self, band: gdal.Band) -> ValueRanges:
        if self.source.nodata is not None:
            return self.source.nodata[band.GetBand() - 1]
        value = band.GetNoDataValue()
        return () if value is None else ((value, value),)

    def _read_stored(
        self, window: Window, shape: tuple[int, int] | None, bands: list[gdal.Band] | None = None
    ) -> tuple[NDArray[Any], list[NDArray[Any]]]:
        """The picture bands, or `bands`, as stored, and the masks that are zero where there is no data."""
        rows, columns = shape or (window.height, window.width)
        area = (window.column, window.row, window.width, window.height)
        size = {"buf_xsize": columns, "buf_ysize": rows}
        with self._reading():
            stored = self._dataset.ReadAsArray(
                *area, band_list=[band.GetBand() for band in bands or self._bands], **size
            )
            masks = [band.ReadAsArray(*area, **size) for band in (self._alpha, self._mask) if band]
            for band in self._cached:
                band.FlushCache()  # or GDAL's block cache grows to 5% of the machine's memory
        return stored.reshape(-1, rows, columns), masks

    def _stored_overview(self, most_pixels: int) -> tuple[NDArray[Any], list[NDArray[Any]]]:
        width, height = self.grid.width, self.grid.height
        columns, rows = min(width, most_pixels), min(height, most_pixels)
        band_rows = max(1, WINDOW_BYTES * rows // (width * height))
        parts = []
        for start in range(0, rows, band_rows):
            end = min(rows, start + band_rows)
            top, bottom = start * height // rows, end * height // rows
            parts.append(self._read_stored(Window(0, top, width, bottom - top), (end - start, columns)))
        stored, masks = zip(*parts, strict=True)
        return np.concatenate(stored, axis=1), [np.concatenate(mask) for mask in zip(*masks, strict=True)]

    def _validity(self, stored: NDArray[Any], masks: list[NDArray[Any]], bands: list[gdal.Band] | None = None) -> Flags:
        valid, nodata = np.ones(stored.shape[1:], bool), [self._nodata[band] for band in bands or self._bands]
        if all(nodata):
            valid[:] = False
            for band, ranges in zip(stored, nodata, strict=True):
                valid |= ~np.any([(band >= low) & (band <= high) for low, high in ranges], axis=0)
        if stored.dtype.kind == "f":
            valid &= np.isfinite(stored).all(axis=0)
        for mask in masks:
            valid &= mask > 0
        return valid

    def _decode(self, stored: NDArray[Any], masks: list[NDArray[Any]]) -> Pixels:
        valid = self._validity(stored, masks)
        if self._palette is not None:
            colours = self._palette.take(stored[0].astype(np.intp), axis=1, mode="clip")
            return Pixels(colours[:3], valid & (colours[3] > 0))
        if self.brightness and self.brightness.fills:
            valid &= ~np.isin(stored, self.brightness.fills).all(axis=0)
        if not self.brightness and self._white == 255:
            return Pixels(np.where(valid, stored, 0).astype(np.float32), valid)
        return Pixels((np.where(valid, stored, 0) * (255 / self._white)).clip(0, 255).astype(np.float32), valid)

    @cached_property
    def brightness(self) -> Brightness | None:
        """Of a picture of more than 8 bits."""
        if self._bands[0].DataType == gdal.GDT_Byte or self._palette is not None:
            return None
        if self.source.brightness:
            return self.source.brightness
        stored, masks = self._stored_overview(WHITE_PROBE_PIXELS)
        return Brightness.of(stored[:, self._validity(stored, masks)])

    @property
    def probed_source(self) -> RasterSource:
        """For opening the picture again."""
        return replace(self.source, brightness=self.brightness)

    @cached_property
    def _white(self) -> float:
        if self.brightness:
            return self.brightness.white
        return float(2 ** int(self._bands[0].GetMetadataItem("NBITS", "IMAGE_STRUCTURE") or 8) - 1)


class Scan(Raster):
    """A raster's own pixels, placed or not. Unplaced, x is the column and y minus the row, as QGIS draws it."""

    def _open(self) -> gdal.Dataset:
        return self._open_file()

    def _read_grid(self) -> Grid:
        geotransform = self._geotransform()
        self.has_geotransform = geotransform not in (None, GDAL_DEFAULT_GEOTRANSFORM)
        if geotransform and self.has_geotransform:
            return Grid(self._dataset.RasterXSize, self._dataset.RasterYSize, geotransform, self._crs())
        return Grid(self._dataset.RasterXSize, self._dataset.RasterYSize, (0, 1, 0, 0, 0, -1), "")

    def dots_per_inch(self) -> float | None:
        """The scanner's resolution, where a TIFF states it."""
        tags = self._dataset.GetMetadata()
        per_unit = {"2": 1, "3": 2.54}.get(tags.get("TIFFTAG_RESOLUTIONUNIT", "")[:1])
        return float(tags.get("TIFFTAG_XRESOLUTION", 0)) * per_unit if per_unit else None

    def exif_orientation(self) -> int:
        """1 where photo viewers show the pixels as they are stored, as GDAL and QGIS always do."""
        return int(self._dataset.GetMetadataItem("EXIF_Orientation") or 1)

    def embedded_points(self) -> tuple[Floats, Floats, str]:
        """The pixel positions, map positions and CRS of the file's own control points."""
        rows = [(point.GCPPixel, point.GCPLine, point.GCPX, point.GCPY) for point in self._dataset.GetGCPs()]
        table = np.array(rows, float).reshape(-1, 4)
        return table[:, :2], table[:, 2:], self._crs()


def _picture_bands(bands: list[gdal.Band]) -> list[gdal.Band]:
    by_meaning = {band.GetColorInterpretation(): band for band in reversed(bands)}
    if all(meaning in by_meaning for meaning in RGB):
        return [by_meaning[meaning] for meaning in RGB]
    opaque = [band for band in bands if band.GetColorInterpretation() != gdal.GCI_AlphaBand] or bands
    return opaque[:3] if len(opaque) >= 3 and not opaque[0].GetColorTable() else opaque[:1]


def _palette(band: gdal.Band) -> NDArray[np.float32] | None:
    """Rows of red, green, blue and alpha."""
    table = band.GetColorTable()
    if table is None:
        return None
    return np.array([table.GetColorEntry(index) for index in range(table.GetCount())], np.float32).T.copy()


class ThreadRasters:
    """Opens each raster once in each thread that asks for it, and closes all at the end of a `with`."""

    MOST_PER_THREAD = 16  # a mosaic may have more files than a process can hold open

    def __init__(self, kind: type[Raster]) -> None:
        self._kind = kind
        self._opened: dict[int, dict[RasterSource, Raster]] = {}

    def __getitem__(self, source: RasterSource) -> Raster:
        mine = self._opened.setdefault(threading.get_ident(), {})
        mine[source] = mine.pop(source) if source in mine else self._kind(source)
        if len(mine) > self.MOST_PER_THREAD:
            mine.pop(next(iter(mine))).close()
        return mine[source]

    def __enter__(self) -> ThreadRasters:
        return self

    def __exit__(self, *failure: object) -> None:
        for rasters in self._opened.values():
            for raster in rasters.values():
                raster.close()
