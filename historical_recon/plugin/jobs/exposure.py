from contextlib import ExitStack
from functools import partial

from ...errors import InputError
from ...geo.grid import Grid
from ...geo.overlay import ValueRaster, open_overlays
from ...geo.staging import staged
from ...growth.census import series_figures, take_census
from ...growth.hazard import DepthClasses, Hazard, HazardZones
from ...growth.periods import PeriodRaster
from ...growth.vegetation import GREEN, Greenery, Vegetation
from ...growth.years import year_in_name
from ...numerals import read_list
from ...report.built_area import period_legend
from ...report.colours import PALE_GREEN
from ...report.exposure import exposure_page
from ...report.page import figure
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..findings import Reports
from ..growth_log import log_periods
from ..inputs import VectorInput
from ..invented_colour import has_invented_colour
from ..layer_lists import raster_names, raster_or_polygons, reprojector_for
from ..parameters import GEOTIFF
from ..styles import style_classes
from ..zone_layer import ZoneInput


def capture(call: Call) -> Job:
    return _Run(call).run


class _Run:
    def __init__(self, call: Call) -> None:
        self._source = call.raster("INPUT")
        hazard = raster_or_polygons(call, "HAZARD") if call.given("HAZARD") else None
        self._hazard = (
            ZoneInput.named_by(hazard, call.text("CLASS_FIELD").strip()) if isinstance(hazard, VectorInput) else hazard
        )
        self._green = call.raster("VEGETATION") if call.given("VEGETATION") else None
        if not (hazard or self._green):
            raise InputError("There is nothing to measure: give HAZARD, VEGETATION or both.")
        if call.given("LOSS") and not self._green:
            raise InputError("LOSS maps lost vegetation, and there is none to start from: give VEGETATION too.")
        self._breaks = read_list(call.text("DEPTHS"), "DEPTHS", 0, 1_000_000)
        self._green_names = raster_names(call, "VEGETATION")
        self._year = call.integer("VEGETATION_YEAR") if call.given("VEGETATION_YEAR") else None
        self._threshold = call.number("THRESHOLD") if call.given("THRESHOLD") else None
        self._reprojector = reprojector_for(call, self._source, hazard, self._green)
        self._reports, self._loss = Reports(call), call.optional_file_destination("LOSS", *GEOTIFF)

    def run(self, feedback: Feedback) -> Results:
        self._reports.check_packages()
        raster = PeriodRaster(self._source, feedback.stage(0, 0.05))
        series, drafts = raster.series, {}
        with ExitStack() as stack:
            vegetation, hazard = (
                self._vegetation(raster, stack, feedback),
                self._open_hazard(raster.grid, stack, feedback),
            )
            regions = [*(hazard.region_sets if hazard else []), *([vegetation.regions] if vegetation else [])]
            census = take_census(raster, regions, feedback.stage(0.15, 0.65))
            exposed = hazard.figures(series, census, raster.grid) if hazard else None
            lost = vegetation.figures(census.tallies[-1], census.total) if vegetation else None
            figures = series_figures(series, census)
            figures |= {"input": raster.name, "hazard": exposed, "vegetation": lost}
            figures["warnings"] += [warning for part in (exposed, lost) if part for warning in part.pop("warnings")]
            if self._loss and vegetation:
                drafts[self._loss] = stack.enter_context(staged(self._loss.path))
                vegetation.write_loss(drafts[self._loss], raster, self._loss.provenance, feedback.stage(0.65, 0.8))
            results = self._reports.publish(
                figures, partial(exposure_page, figures, series, census), [], feedback, 0.8, drafts
            )
        if self._loss and vegetation:
            periods = zip(series.period_codes, period_legend(series).items(), strict=True)
            legend = {code: (f"built on {name}", colour) for code, (name, colour) in periods if code > vegetation.year}
            self._loss.load_raster_on_completion(
                feedback.context, style_classes({GREEN: ("not built on", PALE_GREEN)} | legend)
            )
        if exposed:
            log_periods(feedback, exposed["exposed"], "Built in hazard zones")
        if lost:
            feedback.info(f"Vegetation built on: {figure(lost['lost_ha'])} of {figure(lost['vegetation_ha'])} ha.")
        return results

    def _open_hazard(self, grid: Grid, stack: ExitStack, feedback: Feedback) -> Hazard | None:
        stage = feedback.stage(0.1, 0.15)
        if isinstance(self._hazard, ZoneInput):
            return HazardZones(self._hazard.read(grid, self._reprojector, stage, merge=True)[0])
        if self._hazard is None:
            return None
        depths = ValueRaster(self._hazard)
        depths.require_one_band("a raster of depths")
        (overlay,) = stack.enter_context(open_overlays([self._hazard], grid, self._reprojector, stage))
        return DepthClasses(depths.name, overlay, self._breaks)

    def _vegetation(self, raster: PeriodRaster, stack: ExitStack, feedback: Feedback) -> Vegetation | None:
        if self._green is None:
            return None
        green, year = ValueRaster(self._green), self._year
        if has_invented_colour(self._green):
            raise InputError(
                f"The colour of '{green.name}' was invented by 'colorize', and says nothing about vegetation: "
                "choose a real colour photograph or a vegetation raster."
            )
        greenery = Greenery.of(green, self._threshold)
        if year is None:
            year, name = year_in_name(self._green_names[0], "VEGETATION_YEAR")
            feedback.info(f"The year of '{green.name}' is {year}, inferred from the name '{name}'.")
        opening = open_overlays([self._green], raster.grid, self._reprojector, feedback.stage(0.05, 0.1))
        return Vegetation(greenery, stack.enter_context(opening)[0], year, raster.series)
