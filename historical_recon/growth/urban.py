"""Every figure of a town's growth."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers
from ..errors import InputError
from ..geo.outlines import Outlines
from ..progress import Progress, Stage
from ..validation.accuracy import Figures
from .census import HECTARE, Census, area_figures, series_figures, take_census
from .direction import old_centre, rose
from .periods import PeriodRaster
from .zones import Zones, coverage_warnings

NOTICEABLE = 0.001  # of the ground in zones; neighbours' borders seldom agree exactly


@dataclass(frozen=True, eq=False)
class Growth:
    figures: Figures
    census: Census
    outlines: Outlines
    kept: Integers  # the zones that the figures list
    centre: Floats  # in pixel positions


def measure_growth(
    raster: PeriodRaster, zones: Zones, hexagon_m: float | None, centre: Floats | None, progress: Progress
) -> Growth:
    series, census = raster.series, take_census(raster, [zones.regions], Stage(progress, 0, 0.6))
    if not census.total.m2[series.built].any():
        raise InputError(f"'{raster.name}' has no dated building, so there is no growth to measure: check its masks.")
    (tally,), figures = census.tallies, series_figures(series, census)
    rows = zones.figures(series, tally, raster.grid)
    kept = np.flatnonzero([bool(row["ground_ha"]) or not hexagon_m for row in rows])
    rows = [rows[zone] for zone in kept]
    outside, overlap_m2 = census.total - tally.union, abs(round(tally.each.ground_m2 - tally.union.ground_m2, 3))
    if not hexagon_m:
        figures["warnings"] += coverage_warnings(rows)
    if overlap_m2 > NOTICEABLE * tally.union.ground_m2:
        figures["warnings"].append(
            f"The zones of '{zones.outlines.name}' overlap on {overlap_m2 / HECTARE:,.1f} ha. Each has its true "
            "figures, so they add up to more than the whole."
        )
    centre = old_centre(raster, census) if centre is None else centre
    figures |= {
        "input": raster.name,
        "hexagon_m": hexagon_m,
        "zones": rows,
        "outside_zones": area_figures(series, outside) if outside.ground_m2 else None,
        "overlap_ha": overlap_m2 / HECTARE,
        "centre": centre,
        "directions": rose(raster, centre, Stage(progress, 0.6, 1)),
    }
    return Growth(figures, census, zones.outlines, kept, raster.grid.to_pixels(centre))
