"""The grid that a warp or a mosaic is written on."""

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..geo.crs import spatial_reference
from ..geo.grid import Grid
from ..geo.ground import ground_matrices

MOST_ENLARGEMENT = 400  # in pixels, beyond which a size is a slip of the hand
ALWAYS_ALLOWED_PIXELS, MOST_PIXELS = 10**8, 5 * 10**10
TRUE_SCALE = 0.005  # a CRS this near to ground metres, as UTM and national grids are, gets round pixel sizes


def grid_over(places: Floats, model: Grid, source_pixels: float) -> Grid:
    """The smallest grid that holds the places, with the pixels of `model`."""
    pixels = model.to_pixels(places)
    low, high = np.floor(pixels.min(axis=0) + 1e-3), np.ceil(pixels.max(axis=0) - 1e-3)
    width, height = np.maximum(high - low, 1).tolist()
    if not width * height <= max(MOST_ENLARGEMENT * source_pixels, ALWAYS_ALLOWED_PIXELS):
        raise InputError(
            f"The output would have {width:,.0f} by {height:,.0f} pixels, far more than its source: "
            "choose a larger pixel size, or check the placement."
        )
    if width * height > MOST_PIXELS:
        raise InputError(
            f"The output would have {width:,.0f} by {height:,.0f} pixels, and the limit is {MOST_PIXELS / 1e9:.0f} "
            "billion: choose a larger pixel size, or work in parts."
        )
    (x, y), terms = model.to_map(low).tolist(), model.geotransform
    return Grid(int(width), int(height), (x, terms[1], terms[2], y, terms[4], terms[5]), model.crs)


def north_up(places: Floats, crs: str, pixel_m: float) -> Grid:
    """Its lines fall on multiples of the pixel size, so that outputs of one size line up."""
    metres_per_unit = np.hypot(*ground_matrices(np.median(places, axis=0, keepdims=True), crs)[0])
    reference = spatial_reference(crs)
    if not reference.IsGeographic():
        nominal, true = reference.GetLinearUnits(), np.sqrt(metres_per_unit.prod())
        metres_per_unit[:] = nominal if abs(true / nominal - 1) < TRUE_SCALE else true
    width, height = (pixel_m / metres_per_unit).tolist()
    return Grid(1, 1, (0, width, 0, 0, 0, -height), crs)


def with_pixel_size(model: Grid, pixel_m: float) -> Grid:
    """The same origin and axes."""
    steps = np.abs(north_up(model.centre[None], model.crs, pixel_m).matrix.diagonal())
    terms = np.column_stack([model.origin, model.matrix / np.hypot(*model.matrix) * steps])
    return Grid(1, 1, tuple(terms.ravel().tolist()), model.crs)


def rounded_size(metres: float) -> float:
    return float(f"{metres:.3g}")
