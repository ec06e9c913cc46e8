"""The part of a raster that shows the ground: inside a sheet's neatline, or inside a film's border."""

from dataclasses import dataclass

from ..arrays import Flags, Floats
from ..geo.raster import Raster
from ..geo.thumbnail import Grey, read_thumbnail, shrink
from ..progress import SILENT, Progress
from .collar import inside_collar, settle_on_line
from .film_border import inside_border, inside_dark, inside_light

THUMBNAIL_PIXELS = 1280  # a hairline survives this, on any sheet that a person can read
DETAIL_PIXELS = 5120
LEAST_PIXELS = 100


@dataclass(frozen=True, eq=False)
class _Thumbnails:
    detail: Grey
    detail_factor: int
    grey: Grey
    valid: Flags
    further_factor: int  # from the detail to the grey


def find_map_area(raster: Raster, progress: Progress = SILENT, is_negative: bool = False) -> Floats | None:
    """An open ring of pixel positions (column, row), or None where there is nothing to cut."""
    if not (small := _thumbnails(raster, progress, is_negative)):
        return None
    first, second = small.detail_factor, small.further_factor
    if (ring := inside_collar(small.grey, small.valid)) is not None:
        return settle_on_line(ring * second, small.detail, 2 * second) * first
    ring = inside_border(small.grey, small.valid, is_negative)
    return None if ring is None else ring * second * first


def has_light_border(raster: Raster, progress: Progress) -> bool:
    """As a negative has, and a print."""
    if not (small := _thumbnails(raster, progress, False)):
        return False
    light, *others = (find(small.grey, small.valid) for find in (inside_light, inside_dark, inside_collar))
    return light is not None and all(ring is None for ring in others)


def _thumbnails(raster: Raster, progress: Progress, is_negative: bool) -> _Thumbnails | None:
    width, height = raster.grid.width, raster.grid.height
    first = -(-max(width, height) // DETAIL_PIXELS)
    second = -(-max(width, height) // (first * THUMBNAIL_PIXELS))
    if min(width, height) // (first * second) < LEAST_PIXELS:
        return None
    detail, valid = read_thumbnail(raster, raster.grid.window, first, progress)
    detail = 255 - detail if is_negative else detail
    grey, valid = shrink(detail, valid, second)
    return _Thumbnails(detail, first, grey, valid, second) if valid.sum() >= LEAST_PIXELS**2 else None
