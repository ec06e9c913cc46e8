from collections.abc import Sequence
from contextlib import closing
from functools import partial

from qgis.core import (
    QgsFeature,
)

from ...geo.overlay import ValueRaster, open_overlays
from ...geo.raster import RasterSource
from ...geo.staging import staged
from ...growth.census import series_figures, take_census
from ...growth.dates import UNKNOWN
from ...growth.dating import Dating, date_buildings
from ...growth.masks import common_grid
from ...growth.periods import PeriodRaster, write_periods
from ...growth.survey import Surveyor
from ...progress import SILENT
from ...report.building_dates import dating_page
from ...report.built_area import class_legend
from ...report.colours import date_colours
from ..algorithm import Job, Results
from ..call import Call
from ..destination import Destination
from ..epoch_years import EpochYears
from ..feedback import Feedback
from ..finding_styles import style_categories
from ..findings import Reports
from ..growth_log import log_detection, log_periods
from ..inputs import VectorInput
from ..layer_lists import optional_polygons, raster_names, reprojector_for
from ..outlines import read_outlines
from ..parameters import GEOTIFF
from ..styles import style_classes
from ..table import INTEGER, REAL, TEXT, Column, Table
from ..writing import Output


def capture(call: Call) -> Job:
    sources, names = call.rasters("INPUTS"), raster_names(call, "INPUTS")
    epoch_years, tolerance = EpochYears(call, names), call.number("TOLERANCE")
    footprints, standing = optional_polygons(call, "FOOTPRINTS"), optional_polygons(call, "STANDING")
    reprojectors = [reprojector_for(call, source, *sources, footprints, standing) for source in sources]
    output, reports = call.file_destination("OUTPUT", *GEOTIFF), Reports(call)
    dated, wants_dated = call.optional_destination("DATED") if footprints else None, call.given("DATED")

    def job(feedback: Feedback) -> Results:
        reports.check_packages()
        years, order = epoch_years.read(feedback)
        epochs, reprojector = [sources[number] for number in order], reprojectors[order[-1]]
        grid = common_grid([ValueRaster(source) for source in epochs], reprojector)
        today = known_old = None
        features: list[QgsFeature] = []
        if footprints:
            today, features = read_outlines(footprints, grid, reprojector, feedback.stage(0, 0.08))
        if standing:
            known_old, _ = read_outlines(standing, grid, reprojector, feedback.stage(0.08, 0.1))
        with open_overlays(epochs, grid, reprojector, feedback.stage(0.1, 0.15)) as overlays:
            surveyor = Surveyor(grid, [names[number].label for number in order], overlays, today, known_old, tolerance)
            dating = date_buildings(surveyor, years, feedback.stage(0.15, 0.65))
        series = dating.series()
        with staged(output.path) as draft:
            write_periods(draft, dating.survey, dating.codes, series, output.provenance, feedback.stage(0.65, 0.75))
            with closing(PeriodRaster(RasterSource(str(draft), grid.crs), SILENT)) as written:
                census = take_census(written, [], feedback.stage(0.75, 0.8))
            figures = series_figures(series, census) | {"footprints": dating.footprint_figures()}
            layers = [_dated_footprints(dated, footprints, features, dating)] if dated and footprints else []
            page = partial(dating_page, figures, series, census)
            results = reports.publish(figures, page, layers, feedback, 0.8, {output: draft})
        legend = {series.class_codes[kind]: entry for kind, entry in class_legend(series).items()}
        output.load_raster_on_completion(feedback.context, style_classes(legend))
        log_detection(feedback, figures)
        log_periods(feedback, figures)
        if wants_dated and not footprints:
            feedback.info("There are no dated footprints, as no FOOTPRINTS were given.")
        return results

    return job


def _dated_footprints(
    destination: Destination, source: VectorInput, features: Sequence[QgsFeature], dating: Dating
) -> Output:
    dates, confidence = dating.likeliest
    columns = [
        ("built", TEXT, dates.names()),
        ("first_year", INTEGER, dates.first_year),
        ("last_absent", INTEGER, dates.last_absent),
        ("confidence", REAL, confidence),
        ("conflicts", INTEGER, dating.conflicts()),
        ("status", TEXT, dating.statuses()),
        *(
            (f"seen_{year}", REAL, scores.round(3))
            for year, scores in zip(dating.years, dating.survey.scores.T, strict=True)
        ),
    ]
    own = [Column(name, kind, values[: len(features)]) for name, kind, values in columns]
    table = Table(features, source.fields, own, source.wkb_type, source.crs)
    return Output(destination, table, style_categories("built", date_colours(dates, dating.years), UNKNOWN))
