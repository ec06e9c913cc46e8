from functools import partial

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
)

from ...arrays import Floats
from ...errors import InputError
from ...geo.raster import Raster, RasterSource
from ...growth.periods import PeriodRaster
from ...growth.urban import measure_growth
from ...growth.zones import hexagons
from ...report.urban_growth import growth_page
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..finding_styles import style_growth
from ..findings import Reports
from ..growth_log import log_periods
from ..layer_lists import optional_polygons, reprojector_for
from ..writing import Output
from ..zone_layer import ZoneInput, hexagon_table, zone_table

FARTHEST_CENTRE = 10  # in the raster's own widths


def capture(call: Call) -> Job:
    source, polygons = call.raster("INPUT"), optional_polygons(call, "ZONES")
    zone_input = ZoneInput.named_by(polygons, call.text("NAME_FIELD"), "name") if polygons else None
    width = call.number("HEXAGON_SIZE") if call.given("HEXAGON_SIZE") else None
    if polygons and width:
        raise InputError("Both ZONES and HEXAGON_SIZE are given: clear one of them.")
    centre, reprojector = _centre(call, source), reprojector_for(call, source, polygons)
    destination, reports = call.destination("OUTPUT"), Reports(call)

    def job(feedback: Feedback) -> Results:
        reports.check_packages()
        raster, measuring = PeriodRaster(source, feedback.stage(0, 0.05)), feedback.stage(0.1, 0.7)
        if zone_input:
            zones, features = zone_input.read(raster.grid, reprojector, feedback.stage(0.05, 0.1), merge=False)
            growth = measure_growth(raster, zones, None, centre, measuring)
            table = zone_table(growth, zone_input.source, features)
        else:
            growth = measure_growth(raster, *hexagons(raster.grid, width), centre, measuring)
            table = hexagon_table(growth, raster.grid)
        layers = [Output(destination, table, style_growth)]
        results = reports.publish(growth.figures, partial(growth_page, growth, raster.series), layers, feedback, 0.7)
        log_periods(feedback, growth.figures)
        return results

    return job


def _centre(call: Call, source: RasterSource) -> Floats | None:
    if not call.given("CENTRE"):
        return None
    grid = Raster(source).grid
    point = call.algorithm.parameterAsPoint(
        call.parameters, "CENTRE", call.context, QgsCoordinateReferenceSystem.fromWkt(grid.crs)
    )
    centre = np.array([point.x(), point.y()])
    if not (np.abs(grid.to_pixels(centre)) < FARTHEST_CENTRE * grid.size.max()).all():
        raise InputError("CENTRE lies far from the raster: give its CRS too, as in '4.34,47.62 [EPSG:4326]'.")
    return centre
