from contextlib import ExitStack
from dataclasses import replace

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFields,
)

from ...contract.description import RGB, SEGMENTER
from ...errors import InputError
from ...geo.ground import pixel_metres
from ...geo.staging import publish, staged
from ...imagery.buildings import PROBABILITY, write_mask, write_probability
from ...imagery.engine import predict
from ...imagery.footprints import Footprints, Shaping, trace_footprints
from ...imagery.models import Loaded
from ...imagery.photograph import Photograph, View
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..model_input import ModelInput, provenance_with
from ..parameters import (
    GEOTIFF,
)
from ..photograph_input import PhotographInput
from ..polygons import PolygonInput
from ..styles import style_mask, style_outline, style_probability
from ..table import REAL, Column, Table, features_of
from ..writing import Output, write_outputs

DOUBTFUL_ENLARGEMENT, COARSEST_M = 2, 5


def capture(call: Call) -> Job:
    image, model, area_layer = (
        PhotographInput(call),
        ModelInput(call, SEGMENTER),
        PolygonInput.optional(call, "AREAS"),
    )
    chosen_threshold = call.number("THRESHOLD") if call.given("THRESHOLD") else None
    least_m2, squared = call.number("MIN_AREA"), call.flag("SQUARE")
    mask = call.file_destination("OUTPUT", *GEOTIFF)
    probability, footprints = (
        call.optional_file_destination("PROBABILITY", *GEOTIFF),
        call.optional_destination("FOOTPRINTS"),
    )
    rasters = [(mask, style_mask), *([(probability, style_probability)] if probability else [])]

    def job(feedback: Feedback) -> Results:
        loaded, results, stage = model.load(feedback), Results(), feedback.stage
        description = loaded.model.description
        threshold = chosen_threshold or description.threshold
        with ExitStack() as stack:
            photograph = stack.enter_context(image.open(mask.path, feedback, stage(0, 0.04)))
            _check_fit(photograph, loaded, feedback)
            provenance = photograph.noted_in(provenance_with(mask.provenance, loaded))
            view = View.at(photograph, description.resolution_m)
            areas = area_layer.over(view.grid, photograph.name, stage(0.04, 0.05)) if area_layer else None
            read = stack.enter_context(
                predict(view, loaded, model.options, areas, PROBABILITY, mask.path, stage(0.05, 0.88))
            )
            drafts = [stack.enter_context(staged(raster.path)) for raster, _ in rasters]
            built, valid = write_mask(view.grid, read, threshold, drafts[0], provenance, stage(0.88, 0.9))
            if probability:
                write_probability(view.grid, read, drafts[1], provenance, stage(0.9, 0.93))
            if footprints:
                spool = stack.enter_context(stack.enter_context(staged(mask.path)).open("w+b"))
                traced = trace_footprints(
                    view.grid, read, Shaping(threshold, least_m2, squared), spool, stage(0.93, 0.98)
                )
                output = Output(replace(footprints, provenance=provenance), _table(traced, view), style_outline)
                results |= write_outputs([output], feedback, stage(0.98, 1))
                feedback.info(f"There are {len(traced.areas_m2):,} footprints.")
            for (raster, style), draft in zip(rasters, drafts, strict=True):
                publish(draft, raster.path)
                raster.load_raster_on_completion(feedback.context, style)
                results[raster.parameter] = str(raster.path)
        built_m2 = built * pixel_metres(view.grid) ** 2
        feedback.info(f"{built_m2 / 1e4:,.1f} ha are built, which is {built / valid:.1%} of the ground.")
        return {**results, "BUILT_M2": built_m2}

    return job


def _check_fit(photograph: Photograph, loaded: Loaded, feedback: Feedback) -> None:
    description, pixel_m = loaded.model.description, pixel_metres(photograph.grid)
    if pixel_m > max(COARSEST_M, DOUBTFUL_ENLARGEMENT * description.resolution_m):
        raise InputError(
            f"'{photograph.name}' has pixels of {pixel_m:.3g} m, in which no house can be seen: "
            "use a sharper scan, or check its CRS."
        )
    if pixel_m > DOUBTFUL_ENLARGEMENT * description.resolution_m:
        feedback.warn(
            f"'{photograph.name}' has pixels of {pixel_m:.3g} m, much coarser than the model's: expect misses."
        )
    if description.input_kind == RGB and not photograph.tone.has_colour:
        raise InputError(
            f"The model '{loaded.name}' needs colour, and '{photograph.name}' is grey: choose no model, for the "
            "starter, or colorize the photograph first."
        )


def _table(footprints: Footprints, view: View) -> Table:
    columns = [
        Column("area_m2", REAL, footprints.areas_m2.round(1)),
        Column("confidence", REAL, footprints.confidences.round(3)),
    ]
    crs = QgsCoordinateReferenceSystem.fromWkt(view.grid.crs)
    return Table(features_of(footprints.wkbs()), QgsFields(), columns, Qgis.WkbType.Polygon, crs)
