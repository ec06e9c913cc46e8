"""A segmenter's answer as a mask and as probabilities."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal

from ..contract.normalisation import Bands
from ..geo.geotiff import TILE, Tile, rendered, write_geotiff
from ..geo.grid import Grid, Window
from ..geo.raster import Layout
from ..progress import Progress
from .engine import Packing, Reader

LEVELS = 250  # of probability
MASK_NODATA, PROBABILITY_NODATA = 255, -1


def _levels(probability: Bands) -> NDArray[np.uint8]:
    return (probability.clip(0, 1) * LEVELS + 0.5).astype(np.uint8)


PROBABILITY = Packing(1, _levels, MASK_NODATA)


def probability_of(levels: NDArray[np.uint8]) -> Bands:
    return np.divide(levels, LEVELS, dtype=np.float32)


def is_built(tile: Tile, threshold: float) -> NDArray[np.bool_]:
    levels, valid = tile
    return (probability_of(levels[0]) >= np.float32(threshold)) & valid


def write_mask(
    grid: Grid, read: Reader, threshold: float, path: Path, description: str, progress: Progress
) -> tuple[int, int]:
    """Returns the counts of built pixels and of valid ones."""
    built: list[int] = []

    def mask(window: Window) -> Tile:
        tile = read(window)
        flags = is_built(tile, threshold)
        built.append(int(np.count_nonzero(flags)))
        return flags[None].view(np.uint8), tile[1]

    tiles = rendered(mask, grid.window.tiles(TILE, TILE), progress)
    valid = write_geotiff(path, grid, Layout.picture(1), tiles, description, nodata=MASK_NODATA)
    return sum(built), valid


def write_probability(grid: Grid, read: Reader, path: Path, description: str, progress: Progress) -> None:
    def probability(window: Window) -> Tile:
        levels, valid = read(window)
        return probability_of(levels), valid

    tiles = rendered(probability, grid.window.tiles(TILE, TILE), progress)
    layout = Layout(gdal.GDT_Float32, (gdal.GCI_GrayIndex,))
    write_geotiff(path, grid, layout, tiles, description, nodata=PROBABILITY_NODATA)
