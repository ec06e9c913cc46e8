"""In which directions from its old centre a town grew."""

import numpy as np

from ..arrays import Floats
from ..geo.ground import ground_matrices
from ..geo.plane import pixel_area
from ..progress import Progress
from ..validation.accuracy import Figures
from .census import HECTARE, Census
from .periods import PeriodRaster

COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()


def old_centre(raster: PeriodRaster, census: Census) -> Floats:
    """The centre of gravity of the oldest buildings, in the raster's CRS."""
    built = raster.series.built
    return raster.grid.to_map(census.centres[built][(census.total.m2[built] > 0).argmax()])


def rose(raster: PeriodRaster, centre: Floats, progress: Progress) -> list[Figures]:
    """For each period, its new hectares by compass sector, and their mean bearing from true north."""
    grid, built, count = raster.grid, raster.series.built, len(raster.series.names)
    to_metres, origin = ground_matrices(centre[None], grid.crs)[0] @ grid.matrix, grid.to_pixels(centre)
    m2, pulls = np.zeros((count, len(COMPASS))), np.zeros((2, count))
    for done, window in enumerate(windows := raster.windows):
        progress.advance(done / len(windows))
        classes, pixel_m2 = raster.classes(window), pixel_area(grid, window)
        places = np.flatnonzero((classes >= built.start) & (classes < built.stop))
        (row, column), period = np.divmod(places, window.width), classes.ravel()[places].astype(int) - built.start
        offsets = to_metres @ [column + (window.column + 0.5 - origin[0]), row + (window.row + 0.5 - origin[1])]
        sector = np.round(np.arctan2(*offsets) / (2 * np.pi) * len(COMPASS)).astype(int) % len(COMPASS)
        m2 += np.bincount(period * len(COMPASS) + sector, minlength=m2.size).reshape(m2.shape) * pixel_m2
        pulls += [np.bincount(period, unit, count) * pixel_m2 for unit in offsets / np.hypot(*offsets).clip(1e-9)]
    totals = np.where(m2.any(axis=1), m2.sum(axis=1), np.nan)
    bearings, strengths = np.degrees(np.arctan2(*(pulls / totals))) % 360, np.hypot(*pulls) / totals
    return [
        {
            "period": name,
            "ha": dict(zip(COMPASS, m2[at] / HECTARE, strict=True)),
            "leading_sector": COMPASS[m2[at].argmax()] if m2[at].any() else None,
            "mean_bearing": bearings[at],
            "one_sidedness": strengths[at],
        }
        for at, name in enumerate(raster.series.names)
    ]
