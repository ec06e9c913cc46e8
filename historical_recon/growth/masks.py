"""Building masks and probabilities of several years, and the grid on which they are compared."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags
from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.grid import Grid
from ..geo.ground import pixel_sides
from ..geo.overlay import Convert, ValueRaster, as_shares, outline_in
from ..georeference.output_grid import grid_over, north_up

FULL = 255  # a certain building, as images are held here
USUAL_PIXEL_M, FINEST_PIXEL_M, MOST_STRETCH = 1.0, 0.7, 1.1
NEEDED = "a building mask or probability, such as 'Extract buildings' makes"


def common_grid(rasters: Sequence[ValueRaster], reprojector: Reprojector) -> Grid:
    """Over all of them, with the last one's pixels unless those are turned, oblong or needlessly fine."""
    for raster in rasters:
        raster.require_one_band(NEEDED)
        raster.refuse_zero_as_nodata()
    model = rasters[-1].grid
    outlines = [outline_in(raster.grid, model.crs, reprojector) for raster in rasters]
    lows, highs = (np.array([extreme.reduce(outline) for outline in outlines]) for extreme in (np.fmin, np.fmax))
    if not (lows.max(axis=0) < highs.min(axis=0)).all():
        raise no_common_ground([raster.name for raster in rasters])
    sides, places = pixel_sides(model, model.size / 2), np.concatenate(outlines)
    upright = not model.is_rotated and model.geotransform[1] > 0 > model.geotransform[5]
    if not (upright and sides.min() >= FINEST_PIXEL_M and sides.max() <= MOST_STRETCH * sides.min()):
        model = north_up(model.centre[None], model.crs, max(USUAL_PIXEL_M, sides.min()))
    return grid_over(places[np.isfinite(places).all(axis=1)], model, np.inf)


def no_common_ground(names: Sequence[str]) -> InputError:
    listed = ", ".join(f"'{name}'" for name in names)
    return InputError(
        f"No ground has data in all of {listed}: check each one's CRS, or leave out the one that lies apart."
    )


def chance_reader(name: str) -> Convert:
    """From stored values to the chance of a building, from 0 to FULL."""
    return partial(_chances, name)


def _chances(name: str, stored: NDArray[Any], valid: Flags) -> NDArray[np.uint8]:
    if (shares := as_shares(stored[0], valid)) is None:
        known = stored[0][valid]
        raise InputError(
            f"'{name}' has values from {known.min():g} to {known.max():g}, and not 0 to 1: choose {NEEDED}, "
            "or set its nodata value."
        )
    return (
        (shares * FULL + 0.5).astype(np.uint8) if shares.dtype.kind == "f" else shares.astype(np.uint8) * np.uint8(FULL)
    )
