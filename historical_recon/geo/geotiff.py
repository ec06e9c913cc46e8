"""Write a tiled GeoTIFF whose tiles are made on every core, in bounded memory."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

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


def creation_options(layout: Layout, compressed: bool = True) -> list[str]:
    options = ["TILED=YES", "BIGTIFF=IF_SAFER", f"PHOTOMETRIC={'RGB' if layout.meanings[:3] == RGB else 'MINISBLACK'}"]
    predictor = 3 if layout.data_type in (gdal.GDT_Float32, gdal.GDT_Float64) else 2
    # Higher levels take several times as long, and gain little on scans.
    return options + ["COMPRESS=DEFLATE", "ZLEVEL=1", f"PREDICTOR={predictor}"] * compressed


def write_geotiff(
    path: Path,
    grid: Grid,
    layout: Layout,
    tiles: Tiles,
    description: str = "",
    compressed: bool = True,
) -> int:
    """What is not valid is masked, so that no value has to stand for nodata. Returns the count of valid pixels."""
    options = [*creation_options(layout, compressed), f"NUM_THREADS={min(usable_cores(), MOST_THREADS)}"]
    remedy, shown = "check that the disk has room, or choose another folder", 0
    with (
        gdal_errors(OutputError, f"'{path.name}' cannot be written", remedy),
        gdal.config_option("GDAL_TIFF_INTERNAL_MASK", "YES"),
        gdal.GetDriverByName("GTiff").Create(
            str(path), grid.width, grid.height, len(layout.meanings), layout.data_type, options
        ) as file,
        closing(tiles),
    ):
        file.SetGeoTransform(grid.geotransform)
        if grid.crs:
            file.SetSpatialRef(spatial_reference(grid.crs))
        file.SetMetadataItem("TIFFTAG_IMAGEDESCRIPTION", description)
        for number, meaning in enumerate(layout.meanings, start=1):
            file.GetRasterBand(number).SetColorInterpretation(meaning)
        file.CreateMaskBand(gdal.GMF_PER_DATASET)
        mask = file.GetRasterBand(1).GetMaskBand()
        for window, tile in tiles:
            if tile is not None:
                values, valid = tile
                file.WriteArray(values, window.column, window.row)
                mask.WriteArray(valid * np.uint8(255), window.column, window.row)
                shown += int(np.count_nonzero(valid))
                file.FlushCache()  # or GDAL's block cache grows to 5% of the machine's memory
                mask.FlushCache()
    return shown


def rendered(render: Callable[[Window], Tile | None], windows: Sequence[Window], progress: Progress) -> Tiles:
    """Tiles in the order of their windows, made a few ahead on every core."""
    threads = min(usable_cores(), MOST_THREADS)
    pool = ThreadPoolExecutor(threads)
    ahead: deque[Future[Tile | None]] = deque()
    try:
        for done, window in enumerate(windows):
            progress.advance(done / len(windows))
            ahead.extend(pool.submit(render, later) for later in windows[done + len(ahead) : done + 2 * threads])
            yield window, ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
