import json
from contextlib import ExitStack
from pathlib import PurePath

import numpy as np
from qgis.core import (
    QgsCoordinateTransformContext,
)

from ...errors import InputError
from ...geo.raster import Scan
from ...geo.staging import publish, staged
from ...georeference.output_grid import rounded_size
from ...georeference.placement import Placement, place
from ...georeference.transforms import TITLES
from ...georeference.warping import footprint, warp
from ...report.page import figure
from ...report.warp import warp_figures, warp_page
from ..algorithm import Job, Results
from ..call import Call
from ..control_points import PointsInput
from ..feedback import Feedback
from ..inputs import project_reprojector
from ..invented_colour import with_colour_mark
from ..parameters import GEOTIFF
from ..raster_output import GridChoice

REPORT_SUFFIXES = {"REPORT": (".html", ".htm"), "METRICS": (".json",)}


def capture(call: Call) -> Job:
    source, given, choice = call.raster("INPUT"), PointsInput(call), GridChoice(call)
    kind, allow_mirror = call.choice("TRANSFORM"), call.flag("ALLOW_MIRROR")
    operations = QgsCoordinateTransformContext(call.context.transformContext())
    output = call.file_destination("OUTPUT", *GEOTIFF)
    reports = [call.file_destination(name, *ends) for name, ends in REPORT_SUFFIXES.items() if call.given(name)]

    def job(feedback: Feedback) -> Results:
        scan = Scan(source)
        if (points := given.read(scan, feedback)) is None:
            name = PurePath(source.path).name
            raise InputError(f"'{name}' has no control points of its own: choose a file of them as GCPS.")
        crs = choice.crs or given.crs or points.drawn_crs or points.crs
        points = points.moved_to(crs, project_reprojector(operations, crs, [points.crs]))
        placement = place(points, scan.grid, kind, allow_mirror, feedback.stage(0, 0.05))
        _log(feedback, placement)
        grid = choice.grid(footprint(placement, scan.grid), crs, rounded_size(placement.pixel_m), scan.grid.size.prod())
        with ExitStack() as stack:
            drafts = {target: stack.enter_context(staged(target.path)) for target in (output, *reports)}
            provenance = with_colour_mark(output.provenance, [source])
            description = f"{provenance}; used {placement.kind} with {placement.used.sum()} points"
            warp(scan, placement, grid, choice.resampling, drafts[output], description, feedback.stage(0.05, 0.95))
            for report in reports:
                if report.parameter == "REPORT":
                    text = warp_page(placement, scan, description)
                else:
                    text = json.dumps(warp_figures(placement) | {"provenance": description}, indent=1)
                drafts[report].write_text(text, encoding="utf-8")
            feedback.advance(1)
            for target, draft in drafts.items():
                publish(draft, target.path)
        output.load_raster_on_completion(feedback.context)
        error = placement.left_out_rms_m
        results: Results = {"TRANSFORM_USED": placement.kind, "ERROR_M": error if np.isfinite(error) else None}
        return results | {target.parameter: str(target.path) for target in drafts}

    return job


def _log(feedback: Feedback, placement: Placement) -> None:
    error = placement.left_out_rms_m
    feedback.info(
        f"Transform: {TITLES[placement.kind]}, from {placement.used.sum():,} points. "
        f"Leave-one-out error: {f'{figure(error)} m' if np.isfinite(error) else 'unknown'}. "
        f"Outside the points' hull: {placement.outside_hull:.0%} of the image."
    )
    for warning in placement.warnings:
        feedback.warn(warning)
