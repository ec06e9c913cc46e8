"""Write a tiled GeoTIFF whose tiles are made on every core, in bounded memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal

from ..arrays import Flags
from ..errors import OutputError
from ..progress import MOST_THREADS, Progress, usable_cores
from .crs import spatial_reference
from .gdal_errors import gdal_errors
from .grid import Grid, Window
from .raster import RGB, Layout

BLOCK = 256
TILE = 4 * BLOCK
Tile = tuple[NDArray[Any], Flags]  # bands first, and where they are valid
Tiles = Generator[tuple[Window, Tile | None], None, None]
Made = TypeVar("Made")
Write = Callable[[Window, Tile], None]


def creation_options(layout: Layout, compressed: bool = True) -> list[str]:
    options = ["TILED=YES", "BIGTIFF=IF_SAFER", f"PHOTOMETRIC={'RGB' if layout.meanings[:3] == RGB else 'MINISBLACK'}"]
    predictor = 3 if layout.data_type in (gdal.GDT_Float32, gdal.GDT_Float64) else 2
    # Higher levels take several times as long, and gain little on scans.
    return options + ["COMPRESS=DEFLATE", "ZLEVEL=1", f"PREDICTOR={predictor}"] * compressed


@contextmanager
def _create(path: Path, grid: Grid, layout: Layout, options: list[str]) -> Iterator[gdal.Dataset]:
    remedy = "check that the disk has room, or choose another folder"
    with (
        gdal_errors(OutputError, f"'{path.name}' cannot be written", remedy),
        gdal.config_option("GDAL_TIFF_INTERNAL_MASK", "YES"),
        gdal.GetDriverByName("GTiff").Create(
            str(path), grid.width, grid.height, len(layout.meanings), layout.data_type, options
        ) as file,
    ):
        file.SetGeoTransform(grid.geotransform)
        if grid.crs:
            file.SetSpatialRef(spatial_reference(grid.crs))
        for number, meaning in enumerate(layout.meanings, start=1):
            file.GetRasterBand(number).SetColorInterpretation(meaning)
        yield file


def write_small_geotiff(path: Path, grid: Grid, layout: Layout, values: NDArray[Any]) -> None:
    """With no mask, so that any program reads it."""
    with _create(path, grid, layout, creation_options(layout)) as file:
        file.WriteArray(values)


@contextmanager
def open_geotiff(
    path: Path, grid: Grid, layout: Layout, description: str = "", compressed: bool = True, nodata: float | None = None
) -> Iterator[Write]:
    """What is not valid or not written is masked, so that no colour has to stand for it, unless `nodata` is given."""
    options = [*creation_options(layout, compressed), f"NUM_THREADS={min(usable_cores(), MOST_THREADS)}"]
    with _create(path, grid, layout, options) as file:
        file.SetMetadataItem("TIFFTAG_IMAGEDESCRIPTION", description)
        if nodata is None:
            file.CreateMaskBand(gdal.GMF_PER_DATASET)
        else:
            file.GetRasterBand(1).SetNoDataValue(nodata)  # a GeoTIFF has one for all bands

        def write(window: Window, tile: Tile) -> None:
            values, valid = tile
            if nodata is None:
                mask = file.GetRasterBand(1).GetMaskBand()
                mask.WriteArray(valid * np.uint8(255), window.column, window.row)
                mask.FlushCache()
            else:
                values = np.where(valid, values, values.dtype.type(nodata))
            file.WriteArray(values, window.column, window.row)
            file.FlushCache()  # or GDAL's block cache grows to 5% of the machine's memory

        yield write


def write_geotiff(
    path: Path,
    grid: Grid,
    layout: Layout,
    tiles: Tiles,
    description: str = "",
    compressed: bool = True,
    nodata: float | None = None,
) -> int:
    """Returns the count of valid pixels."""
    shown = 0
    with open_geotiff(path, grid, layout, description, compressed, nodata) as write, closing(tiles):
        for window, tile in tiles:
            if tile is not None:
                write(window, tile)
                shown += int(np.count_nonzero(tile[1]))
    return shown


def rendered(
    render: Callable[[Window], Made], windows: Sequence[Window], progress: Progress, most_threads: int = MOST_THREADS
) -> Generator[tuple[Window, Made], None, None]:
    """Tiles in the order of their windows, made a few ahead on every core."""
    threads = min(usable_cores(), most_threads)
    pool = ThreadPoolExecutor(threads)
    ahead: deque[Future[Made]] = deque()
    try:
        for done, window in enumerate(windows):
            progress.advance(done / len(windows))
            ahead.extend(pool.submit(render, later) for later in windows[done + len(ahead) : done + 2 * threads])
            yield window, ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
