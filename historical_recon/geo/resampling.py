"""GDAL's warper, a window at a time, for any smooth mapping from output pixels to source pixels.

The mapping is evaluated on a lattice that is fine enough to interpolate, and handed to GDAL as a geolocation
array. A spline of a thousand points then costs little more than an affine transform.
"""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, gdal_array

from ..arrays import Flags, Floats
from ..errors import InputError
from ..progress import Progress, map_in_threads
from .gdal_errors import gdal_errors
from .geotiff import BLOCK, TILE, Tile, Tiles, write_geotiff
from .grid import Window
from .raster import Raster, RasterSource
from .staging import staged

KERNEL_RADII = {"cubic": 2, "bilinear": 1, "nearest": 1, "lanczos": 3, "average": 1}
TOLERANCE_PX = 0.015
COARSEST_STEP, MOST_NODES = 64, 32
MOST_SOURCE_PIXELS = 2**22
OPAQUE = 100  # fits every data type
Mapping = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Resampler:
    to_source: Mapping
    method: str
    shrinkage: tuple[float, float]  # source columns, and source rows, per output pixel

    def render(self, raster: Raster, window: Window, read: Callable[[Window], Tile]) -> Tile | None:
        """None where the window shows nothing of the raster."""
        margin = KERNEL_RADII[self.method] * max(1, *self.shrinkage) + 2
        step = min(COARSEST_STEP, max(1, max(window.width, window.height) // 2))
        lattice = self._lattice(window, step)
        while (covered := raster.grid.window_over(lattice, margin)) and step > 1 and self._sags(lattice):
            if max(lattice.shape) > MOST_NODES:
                return self._render_quarters(raster, window, read)  # only the part that bends pays for it
            step //= 2
            lattice = self._lattice(window, step)
        if covered is None:
            return None
        if covered.width * covered.height > MOST_SOURCE_PIXELS and max(window.width, window.height) > 1:
            return self._render_quarters(raster, window, read)
        values, valid = read(covered)
        if not valid.any():
            return None
        problem = f"The raster '{raster.source.path}' cannot be resampled"
        with gdal_errors(InputError, problem, "check its placement and its CRS"):
            return self._warp(values, valid, lattice - [covered.column, covered.row], step, window)

    def _lattice(self, window: Window, step: int) -> Floats:
        """Rows, columns, and the source position of each node."""
        first = _first_node(step)
        rows, columns = (
            span.start + first + step * np.arange(max(2, np.ceil((span.stop - span.start - first) / step)) + 1)
            for span in window.slices
        )
        return self.to_source(np.stack(np.meshgrid(columns, rows), -1).reshape(-1, 2)).reshape(len(rows), -1, 2)

    @property
    def _tolerance(self) -> float:
        return TOLERANCE_PX * min(1, *self.shrinkage)

    def _sags(self, lattice: Floats) -> bool:
        """Whether straight lines between the nodes would stray too far."""
        return bool(sum(np.abs(np.diff(lattice, 2, axis)).max() for axis in (0, 1)) / 8 > self._tolerance)

    def _render_quarters(self, raster: Raster, window: Window, read: Callable[[Window], Tile]) -> Tile | None:
        values, valid = None, np.zeros((window.height, window.width), bool)
        for part in Window(0, 0, window.width, window.height).tiles(-(-window.width // 2), -(-window.height // 2)):
            placed = Window(window.column + part.column, window.row + part.row, part.width, part.height)
            if tile := self.render(raster, placed, read):
                values = np.zeros((len(tile[0]), *valid.shape), tile[0].dtype) if values is None else values
                values[(slice(None), *part.slices)], valid[part.slices] = tile
        return None if values is None else (values, valid)

    def _warp(self, values: NDArray[Any], valid: Flags, lattice: Floats, step: int, window: Window) -> Tile:
        has_gaps = not valid.all()  # without an alpha band, GDAL has kernels that are several times as quick
        result = np.zeros((len(values) + 1, window.height, window.width), values.dtype)
        if has_gaps:
            values = np.concatenate([np.where(valid, values, 0), valid[None] * values.dtype.type(OPAQUE)])
        # GDAL's own shortcut tests only the middle of a row, which is safe where the curvature is even.
        uneven = np.ptp(np.diff(lattice, 2, axis=1), axis=1).max() * lattice.shape[1] ** 2 / 8 > self._tolerance
        # Left to itself, GDAL guesses the scale from each window's box, and blurs a rotated scan.
        scales = [f"{axis}SCALE={min(1, 1 / value)}" for axis, value in zip("XY", self.shrinkage, strict=True)]
        target = gdal_array.OpenArray(result)
        with _geolocation(lattice, step) as metadata:
            target.SetMetadata(metadata, "GEOLOCATION")
            gdal.Warp(
                target,
                gdal_array.OpenArray(np.ascontiguousarray(values)),
                srcAlpha=has_gaps,
                dstAlpha=True,
                resampleAlg="near" if self.method == "nearest" else self.method,
                errorThreshold=0 if uneven else self._tolerance,
                transformerOptions=["SRC_METHOD=NO_GEOTRANSFORM", "DST_METHOD=GEOLOC_ARRAY"],
                warpOptions=[*scales, f"SRC_ALPHA_MAX={OPAQUE}", f"DST_ALPHA_MAX={OPAQUE}"],
                warpMemoryLimit=2**29,
            )
            target.FlushCache()
        return result[:-1], result[-1] > 0


def _first_node(step: int) -> float:
    """From a window's corner. The finest lattice lies on the pixels' centres, so that nothing is interpolated."""
    return -0.5 if step == 1 else 0.0


@contextmanager
def _geolocation(lattice: Floats, step: int) -> Iterator[dict[str, str]]:
    name = f"/vsimem/{uuid.uuid4()}.tif"
    rows, columns, _ = lattice.shape
    with gdal.GetDriverByName("GTiff").Create(name, columns, rows, 2, gdal.GDT_Float64) as file:
        file.WriteArray(np.ascontiguousarray(lattice.transpose(2, 0, 1)))
    try:
        spacing = {"OFFSET": _first_node(step), "STEP": step}
        layout = {f"{axis}_{key}": str(value) for axis in ("PIXEL", "LINE") for key, value in spacing.items()}
        yield {"X_DATASET": name, "Y_DATASET": name, "X_BAND": "1", "Y_BAND": "2"} | layout
    finally:
        gdal.Unlink(name)


def shrinkage_of(to_source: Mapping, at: Floats) -> tuple[float, float]:
    """The median of source columns and of source rows per output pixel, at these output positions."""
    steps = [to_source(at + step) - to_source(at) for step in np.eye(2)]
    columns, rows = np.nanmedian(np.hypot(*steps), axis=0)
    return round(float(columns), 4), round(float(rows), 4)


@contextmanager
def in_tiles(raster: Raster, beside: Path, progress: Progress) -> Iterator[RasterSource]:
    """The raster in a form that is quick to read by windows: for a JPEG or a striped file, a passing copy."""
    if raster.block_width <= 2 * TILE:
        yield raster.source
        return

    def strips() -> Tiles:
        for window in raster.grid.window.tiles(raster.grid.width, BLOCK):
            progress.advance(window.row / raster.grid.height)
            yield window, raster.read_values(window)

    with staged(beside) as copy:
        write_geotiff(copy, raster.grid, raster.layout, strips(), compressed=False)
        yield RasterSource(str(copy), raster.grid.crs or None, brightness=raster.source.brightness)


@contextmanager
def all_in_tiles(
    kind: type[Raster], sources: Sequence[RasterSource], beside: Path, progress: Progress
) -> Iterator[list[RasterSource]]:
    with ExitStack() as copies:
        yield map_in_threads(
            lambda source, its_own: copies.enter_context(in_tiles(kind(source), beside, its_own)), sources, progress
        )
