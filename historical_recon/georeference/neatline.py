"""The part of a raster that shows the ground: inside a sheet's neatline, or inside a film's border."""

from ..arrays import Floats
from ..geo.raster import Raster
from ..geo.thumbnail import read_thumbnail, shrink
from ..progress import SILENT, Progress
from .collar import inside_collar, settle_on_line
from .film_border import Rings, inside_borders

THUMBNAIL_PIXELS = 1280  # a hairline survives this, on any sheet that a person can read
DETAIL_PIXELS = 5120
LEAST_PIXELS = 100


def find_map_area(raster: Raster, progress: Progress = SILENT) -> Floats | None:
    """An open ring of pixel positions (column, row), or None where there is nothing to cut."""
    return find_rings(raster, progress, dark_only=True).plain


def find_rings(
    raster: Raster, progress: Progress = SILENT, is_negative: bool = False, dark_only: bool = False
) -> Rings:
    width, height = raster.grid.width, raster.grid.height
    first = -(-max(width, height) // DETAIL_PIXELS)
    second = -(-max(width, height) // (first * THUMBNAIL_PIXELS))
    if min(width, height) // (first * second) < LEAST_PIXELS:
        return Rings()
    detail, valid = read_thumbnail(raster, raster.grid.window, first, progress)
    detail = 255 - detail if is_negative else detail
    grey, valid = shrink(detail, valid, second)
    if valid.sum() < LEAST_PIXELS**2:
        return Rings()
    if (ring := inside_collar(grey, valid)) is not None:
        return Rings(settle_on_line(ring * second, detail, 2 * second) * first)
    return inside_borders(grey, valid, is_negative, dark_only).scaled(second * first)
