import numpy as np
from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterNumber,
)

from ...errors import InputError
from ...geo.crs import Reprojector
from ...geo.overlay import ValueRaster
from ...geo.raster import RasterSource
from ...growth.years import EARLIEST, LATEST
from ...roads.results import Segments
from ...validation.built_up import (
    MEANINGS,
    SHARE,
    YEAR,
    PolygonSurface,
    RasterSurface,
    Surface,
    built_up_fractions,
    grid_around,
)
from ..algorithm import Algorithm, Job, Results
from ..call import Call
from ..feedback import Feedback
from ..finding_styles import style_shares
from ..inputs import VectorInput
from ..kinds import DOUBLE, LINES, POLYGONS, RASTERS, WHOLE
from ..layer_lists import raster_or_polygons, reprojector_for
from ..outlines import read_outlines
from ..road_results import ResultLayer
from ..table import REAL, Column
from ..writing import Output, write_outputs

MOSTLY = 0.5


class BuiltUpFraction(Algorithm):
    ID = "builtupfraction"
    TITLE = "Built-up fraction along roads"
    GROUP = "Roads"
    TAGS = "road, built-up, buffer, HISDAC-US, GHSL, settlement, reference"
    HELP = (
        "Adds the built-up share of the ground near each road, as a reference for 'Validate roads'.",
        "Use built-up land of the map's year or just before. 'built_up' runs from 0 to 1, and is empty where under "
        "half of the ground has data.",
    )

    def declare(self) -> None:
        self.add(QgsProcessingParameterFeatureSource("INPUT", "Roads", [LINES]), "Any line layer.")
        self.add(
            QgsProcessingParameterMapLayer("BUILT_UP", "Built-up land", types=[RASTERS, POLYGONS]),
            "A raster such as HISDAC-US or GHSL, or polygons of buildings or built-up areas.",
        )
        self.add(
            QgsProcessingParameterNumber("DISTANCE", "Distance (m)", DOUBLE, 125, False, 5, 5000),
            "Metres on the ground, to each side and beyond each end.",
        )
        self.add(
            QgsProcessingParameterEnum(
                "VALUES", "A cell's value is", list(MEANINGS), False, SHARE, usesStaticStrings=True
            ),
            "'share': 0 to 1, or a mask, as in HISDAC-US BUA. 'presence': built if above 0. 'square metres': as in "
            "GHS-BUILT-S. 'year': when it was first built on, as in HISDAC-US FBUY or 'Date buildings'.",
        )
        self.add(
            QgsProcessingParameterNumber("YEAR", "Built up by the year", WHOLE, None, True, EARLIEST, LATEST),
            "For a raster of years.",
        )
        self.add(
            QgsProcessingParameterBoolean("NODATA_IS_UNBUILT", "Count nodata as unbuilt", False),
            "For rasters that store nothing where nothing is built.",
            advanced=True,
        )
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", "Roads with built-up fraction", LINES),
            "The input, with 'built_up' and 'built_cov', the share of the ground that has data.",
        )

    def capture(self, call: Call) -> Job:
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
                surface = RasterSurface(ValueRaster(land), meaning, year, nodata_is_unbuilt)
            else:
                surface = _polygon_surface(land, layer.segments, radius, reprojector, feedback)
            fractions, cover = built_up_fractions(
                layer.segments, surface, radius, reprojector, feedback.stage(0.25, 0.8)
            )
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


def _polygon_surface(
    source: VectorInput, segments: Segments, radius_m: float, reprojector: Reprojector, feedback: Feedback
) -> PolygonSurface:
    grid = grid_around(segments, radius_m)
    rings = read_outlines(source, grid, reprojector, feedback.stage(0.15, 0.25))[0].rings
    starts = grid.to_pixels(segments.lines.points[segments.lines.firsts])
    beyond = ((starts < rings.points.min(axis=0)) | (starts > rings.points.max(axis=0))).any(axis=1).mean()
    if beyond > MOSTLY:
        feedback.warn(f"{beyond:.0%} of the roads lie beyond the extent of '{source.name}', which counts as unbuilt.")
    return PolygonSurface(source.name, grid, rings)
