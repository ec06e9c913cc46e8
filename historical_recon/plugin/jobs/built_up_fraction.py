import numpy as np

from ...errors import InputError
from ...geo.crs import Reprojector
from ...geo.overlay import ValueRaster
from ...geo.raster import RasterSource
from ...growth.periods import recorded_series
from ...roads.results import Segments
from ...validation.built_up import (
    POLYGON_PIXELS_PER_RADIUS,
    YEAR,
    PolygonSurface,
    RasterSurface,
    Surface,
    built_up_fractions,
    grid_around,
)
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..finding_styles import style_shares
from ..inputs import VectorInput
from ..layer_lists import raster_or_polygons, reprojector_for
from ..outlines import read_outlines
from ..road_results import ResultLayer
from ..table import REAL, Column
from ..writing import Output, write_outputs


def capture(call: Call) -> Job:
    source, land, radius = call.lines("INPUT"), raster_or_polygons(call, "BUILT_UP"), call.number("DISTANCE")
    meaning, year, nodata_is_unbuilt = call.choice("VALUES"), call.integer("YEAR"), call.flag("NODATA_IS_UNBUILT")
    if (meaning == YEAR) != call.given("YEAR"):
        raise InputError("VALUES=year and YEAR belong together: give both for a raster of years, or neither.")
    reprojector = reprojector_for(call, source, land)
    destination = call.destination("OUTPUT")

    def job(feedback: Feedback) -> Results:
        layer = ResultLayer.read(source, feedback.stage(0, 0.15))
        surface: Surface
        if isinstance(land, RasterSource):
            raster = ValueRaster(land)
            states = _states(raster, year) if meaning == YEAR else {}
            surface = RasterSurface(raster, meaning, year, nodata_is_unbuilt, states)
        else:
            surface = _polygon_surface(land, layer.segments, radius, reprojector, feedback)
        fractions, cover = built_up_fractions(layer.segments, surface, radius, reprojector, feedback.stage(0.25, 0.8))
        table = layer.table([Column("built_up", REAL, fractions), Column("built_cov", REAL, cover)])
        results = write_outputs(
            [Output(destination, table, style_shares("built_up"))], feedback, feedback.stage(0.8, 1)
        )
        feedback.info(
            f"Mean built-up fraction: {np.nanmean(fractions):.1%}, of {np.isfinite(fractions).sum():,} segments."
        )
        if unknown := np.isnan(fractions).sum():
            feedback.warn(f"{unknown:,} segments have no fraction, as '{surface.name}' has too little data there.")
        if np.nanmin(fractions) == np.nanmax(fractions):
            feedback.warn(
                f"Every fraction is {np.nanmin(fractions):g}: check VALUES, and the nodata of '{surface.name}'."
            )
        return results

    return job


def _states(raster: ValueRaster, year: int) -> dict[int, float]:
    if (series := recorded_series(raster)) is None:
        return {}
    if year < (first := series.years[0]):
        raise InputError(
            f"'{raster.name}' cannot tell what stood in {year}, before its first epoch: give a YEAR from {first} on."
        )
    return series.states_in(year)


def _polygon_surface(
    source: VectorInput, segments: Segments, radius_m: float, reprojector: Reprojector, feedback: Feedback
) -> PolygonSurface:
    grid = grid_around(segments, radius_m)
    rings = read_outlines(source, grid, reprojector, feedback.stage(0.15, 0.25))[0].rings
    lines, reach = segments.lines.with_points(grid.to_pixels(segments.lines.points)), POLYGON_PIXELS_PER_RADIUS
    within, _ = lines.near(rings.points.min(axis=0) - reach, rings.points.max(axis=0) + reach)
    if beyond := len(np.unique(lines.owners)) - len(within):
        feedback.warn(
            f"{beyond:,} segments lie wholly beyond the extent of '{source.name}', and count as unbuilt: "
            "leave them out if it does not map that ground."
        )
    return PolygonSurface(source.name, grid, rings)
