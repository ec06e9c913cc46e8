"""Run a model over a photograph of any size, into a passing file that can be read by windows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal

from ..contract.description import BY_IMAGE, SIDE_STEP
from ..contract.normalisation import Bands
from ..errors import InputError
from ..geo.geotiff import Tile, open_geotiff, rendered
from ..geo.grid import Grid, Window
from ..geo.raster import Layout, Raster, RasterSource, ThreadRasters
from ..geo.shapes import Shapes
from ..geo.staging import staged
from ..progress import Progress
from .models import TILES_AT_ONCE, Loaded
from .photograph import View
from .tiling import Tiling

Reader = Callable[[Window], Tile]


@dataclass(frozen=True)
class Options:
    tile: int | None = None  # if none, the model's own
    overlap: int | None = None
    flips: bool = False


@dataclass(frozen=True)
class Packing:
    """An answer as bytes."""

    bands: int
    pack: Callable[[Bands], NDArray[np.uint8]]
    nodata: int


def tiling_for(grid: Grid, loaded: Loaded, options: Options) -> Tiling:
    description = loaded.model.description
    if not loaded.free_size and options.tile not in (None, description.tile):
        raise InputError(f"The model '{loaded.name}' takes tiles of {description.tile} pixels: clear TILE_SIZE.")
    side = options.tile or description.tile
    overlap = (
        min(description.overlap, side // 4 if options.tile else side) if options.overlap is None else options.overlap
    )
    if loaded.free_size:
        side, overlap = (round(length / SIDE_STEP) * SIDE_STEP for length in (side, overlap))
        overlap -= SIDE_STEP * (side // 2 < overlap <= side // 2 + SIDE_STEP // 2)  # by rounding alone
    return Tiling.over(grid, side, overlap, loaded.free_size and description.normalisation == BY_IMAGE)


@contextmanager
def predict(
    view: View,
    loaded: Loaded,
    options: Options,
    areas: Shapes | None,
    packing: Packing,
    beside: Path,
    progress: Progress,
) -> Iterator[Reader]:
    """Yields a reader of the packed answer on the view's grid, for any thread."""
    tiling, grid, model = tiling_for(view.grid, loaded, options), view.grid, view.suit(loaded.model)

    def answer(window: Window) -> Bands | None:
        """With a last band that is 1 where the answer counts."""
        wanted = areas.mask(grid, window) if areas else np.True_
        if not wanted.any() or not (picture := view.read(window)):
            return None
        bands, valid = picture
        said = model.predict(bands.astype(np.float32), valid, view.photograph.tone, options.flips)
        return np.concatenate([said, (valid & wanted)[None]])

    layout, counted = Layout(gdal.GDT_Byte, (gdal.GCI_Undefined,) * packing.bands), False
    with staged(beside) as path:
        with (
            open_geotiff(path, grid, layout, compressed=False, nodata=packing.nodata) as write,
            closing(rendered(answer, tiling.windows(), progress, TILES_AT_ONCE)) as answers,
        ):
            for window, blended in tiling.blend(answers):
                if part := window.within(grid.window):
                    values = blended[(slice(None), *part.relative_to(window).slices)]
                    valid = values[-1] > 0.5
                    write(part, (packing.pack(values[:-1]), valid))
                    counted = counted or bool(valid.any())
        if not counted:
            raise InputError(f"'{view.photograph.name}' has no data inside the areas: check where they lie.")
        with ThreadRasters(Raster) as rasters:
            source = RasterSource(str(path), grid.crs)
            yield lambda window: rasters[source].read_values(window)
