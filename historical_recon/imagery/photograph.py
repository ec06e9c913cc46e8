"""A photograph as the models see it: 8-bit, positive, without its film border, on a grid of their resolution."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats
from ..contract.normalisation import Tone
from ..contract.prediction import Model
from ..contract.tile_folder import is_southern
from ..errors import InputError
from ..geo.crs import Reprojector, same_crs
from ..geo.geotiff import TILE, Tile, rendered
from ..geo.grid import Grid, Window
from ..geo.ground import bounds_in_degrees, pixel_sides
from ..geo.overlay import resampler_onto
from ..geo.polygons import ring_mask
from ..geo.raster import Raster, RasterSource, ThreadRasters
from ..geo.resampling import Resampler, in_tiles
from ..geo.thumbnail import shrink
from ..georeference.film_border import inside_borders
from ..georeference.neatline import LEAST_PIXELS, THUMBNAIL_PIXELS
from ..georeference.output_grid import grid_over, north_up
from ..progress import Progress, Stage
from .polarity import are_negatives, noted_as_negative

SAME_RESOLUTION = 0.02  # resampling would blur more than so small a difference in scale matters
Picture = tuple[NDArray[np.uint8], Flags]  # one band or three, first, and where they are valid


class Photograph:
    """Its methods may be called from several threads."""

    def __init__(self, source: RasterSource, name: str, rasters: ThreadRasters, is_inverted: bool) -> None:
        raster = rasters[source]
        self._source, self._rasters, self.name = raster.probed_source, rasters, name
        self.grid, self.band_count = raster.grid, raster.band_count
        self.is_inverted = is_inverted  # as it is read
        self.border: Floats | None = None  # its inner edge, in pixels
        self.tone = Tone.of(np.zeros((1, 0), np.float32))  # until it is surveyed

    def survey(self, cut_border: bool, progress: Progress) -> None:
        """Find the border and the tone, in one pass."""
        factor = -(-max(self.grid.width, self.grid.height) // THUMBNAIL_PIXELS)
        factor = min(factor, self.grid.width, self.grid.height)
        rows, columns, side = self.grid.height // factor, self.grid.width // factor, factor * max(1, TILE // factor)

        def reduce(window: Window) -> Tile:
            bands, valid = self.read_bordered(window)
            mean, whole = shrink(bands[len(bands) // 2], valid, factor)
            return np.concatenate([bands[:, ::factor, ::factor], mean[None], whole[None]]), valid[::factor, ::factor]

        planes, valid = np.zeros((self.band_count + 2, rows, columns), np.uint8), np.zeros((rows, columns), bool)
        for window, tile in rendered(reduce, Window(0, 0, columns * factor, rows * factor).tiles(side, side), progress):
            if tile:
                place = Window(window.column // factor, window.row // factor, *tile[1].shape[::-1]).slices
                planes[(slice(None), *place)], valid[place] = tile
        if cut_border and min(rows, columns) >= LEAST_PIXELS and planes[-1].sum() >= LEAST_PIXELS**2:
            ring = inside_borders(planes[-2], planes[-1] > 0, self.is_inverted).innermost
            if ring is not None:
                self.border, valid = ring * factor, valid & ring_mask(ring, valid.shape)
        if not valid.any():
            raise InputError(f"The raster '{self.name}' holds no data: check its nodata value.")
        self.tone = Tone.of_image(planes[:-2, valid].astype(np.float32))

    def noted_in(self, provenance: str) -> str:
        return noted_as_negative(provenance, self.is_inverted)

    def read_bordered(self, window: Window) -> Picture:
        bands, valid = self._rasters[self._source].read_bytes(window)
        return 255 - bands if self.is_inverted else bands, valid

    def inside_border(self, window: Window) -> Flags:
        if self.border is None:
            return np.ones((window.height, window.width), bool)
        return ring_mask(self.border - [window.column, window.row], (window.height, window.width))

    def read(self, window: Window) -> Picture:
        bands, valid = self.read_bordered(window)
        return bands, valid if self.border is None else valid & self.inside_border(window)

    def resample(self, resampler: Resampler, window: Window) -> Picture | None:
        return resampler.render(self._rasters[self._source], window, self.read)


@contextmanager
def open_photograph(
    source: RasterSource, polarity: str, cut_border: bool, beside: Path, progress: Progress
) -> Iterator[Photograph]:
    """A JPEG or a striped file is copied, for the while, to the folder of `beside`."""
    with (
        in_tiles(Raster(source), beside.with_name("tiled.tif"), Stage(progress, 0, 0.5)) as quick,
        ThreadRasters(Raster) as rasters,
    ):
        name = PurePath(source.path).name
        (is_inverted,) = are_negatives([rasters[quick].probed_source], [name], polarity, Stage(progress, 0.5, 0.6))
        photograph = Photograph(quick, name, rasters, is_inverted)
        photograph.survey(cut_border, Stage(progress, 0.6, 1))
        yield photograph


@dataclass(frozen=True, eq=False)
class View:
    """A photograph on another grid, or on its own."""

    photograph: Photograph
    grid: Grid
    reprojector: Reprojector

    @classmethod
    def at(cls, photograph: Photograph, resolution_m: float, crs: str = "") -> View:
        """On the photograph's own grid, if that will do. In a given `crs`, all photographs get one pixel size."""
        own, reprojector = photograph.grid, Reprojector()
        upright = not own.is_rotated and own.geotransform[1] > 0 > own.geotransform[5]
        fits = np.allclose(pixel_sides(own, own.size / 2), resolution_m, rtol=SAME_RESOLUTION, atol=0)
        is_exact = np.allclose(np.abs(own.matrix.diagonal()), resolution_m, rtol=1e-9, atol=0)
        if upright and fits and (not crs or (is_exact and same_crs(crs, own.crs))):
            return cls(photograph, own, reprojector)
        outline = reprojector.move(own.to_map(own.outline(16)), own.crs, crs or own.crs)
        model = north_up(outline, crs or own.crs, resolution_m)
        return cls(photograph, grid_over(outline, model, own.size.prod()), reprojector)

    def suit(self, model: Model) -> Model:
        return model.south_of_equator() if is_southern(bounds_in_degrees(self.grid)) else model

    @property
    def is_resampled(self) -> bool:
        return self.grid != self.photograph.grid

    @cached_property
    def _resampler(self) -> Resampler:
        """Bicubic enlarging blurs enough to add a tenth to the built area."""
        return resampler_onto(self.grid, self.photograph.grid, self.reprojector, "cubic", "lanczos")

    def read(self, window: Window) -> Picture | None:
        """The window may reach beyond the grid. None where it shows nothing."""
        if self.is_resampled:
            picture = self.photograph.resample(self._resampler, window)
        elif part := window.within(self.grid.window):
            picture = part.padded_to(window, *self.photograph.read(part))
        else:
            return None
        return picture if picture and picture[1].any() else None
