from dataclasses import replace
from pathlib import PurePath

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateTransformContext,
    QgsRectangle,
    QgsVectorLayer,
)

from ...arrays import Floats
from ...errors import InputError
from ...geo.crs import spatial_reference
from ...geo.raster import Raster, RasterSource, Scan
from ...geo.staging import publish, staged
from ...georeference.matching import find_points, searched_area
from ...georeference.placement import AUTOMATIC, place
from ...georeference.point_files import qgis_points_text
from ...georeference.points import ControlPoints, named_rows
from ...georeference.references import RasterReference, Reference, VectorReference
from ...georeference.review import UNPLACED_ENDING, georeferencer_positions, needs_unplaced_copy, unplaced_copy_text
from ...georeference.rough_placement import from_georeferencing, from_points
from ...report.page import figure
from ...setup.packages import require
from ..algorithm import Job, Results
from ..call import Call
from ..control_points import PointsInput
from ..feedback import Feedback
from ..inputs import VectorInput, project_reprojector, wkt_of
from ..road_layer import lines_of

THINLY_COVERED = 0.5


def capture(call: Call) -> Job:
    source, layer, given = call.raster("INPUT"), _capture_reference(call), PointsInput(call)
    source = replace(source, crs=source.crs or given.crs or None)
    reach_m = call.number("SEARCH_DISTANCE") if call.given("SEARCH_DISTANCE") else None
    operations = QgsCoordinateTransformContext(call.context.transformContext())
    output = call.file_destination("OUTPUT", ".points")

    def job(feedback: Feedback) -> Results:
        require("cv2")  # before the long part
        scan = Scan(source)
        crs = wkt_of(layer.crs) if isinstance(layer, VectorInput) else Raster(layer).grid.crs
        hints = given.read(scan, feedback) if given.given or not scan.has_geotransform else None
        reprojector = project_reprojector(operations, crs, [hints.crs if hints else scan.grid.crs])
        if hints:
            rough = from_points(scan.grid, hints.moved_to(crs, reprojector))
        else:
            rough = from_georeferencing(scan, crs, reprojector)
        reference = _read_reference(layer, searched_area(rough, reach_m), PurePath(source.path).name, feedback)
        found = find_points(scan, rough, reference, reach_m, feedback.stage(0.1, 0.95))
        points = ControlPoints(output.path.name, np.arange(1, len(found.pixels) + 1), found.pixels, found.ground, crs)
        placement = place(points, scan.grid, AUTOMATIC, True, feedback.stage(0.95, 1))
        review = output.path.with_suffix(UNPLACED_ENDING) if needs_unplaced_copy(scan) else None
        with staged(output.path) as draft:
            text = qgis_points_text(georeferencer_positions(scan, found.pixels), found.ground, crs, output.provenance)
            draft.write_text(text, encoding="utf-8")
            if review:
                text = unplaced_copy_text(scan, review, output.provenance)
                draft.with_name(review.name).write_text(text, encoding="utf-8")
            publish(draft, output.path)
        feedback.info(
            f"Found {len(points):,} points, in {spatial_reference(crs).GetName()}. "
            f"Leave-one-out error: {figure(placement.left_out_rms_m)} m."
        )
        if placement.suspect.any():
            suspects = named_rows(placement.points.rows[placement.suspect])
            feedback.warn(f"Far from what the other points predict: {suspects}. Check them.")
        if placement.outside_hull > THINLY_COVERED:
            feedback.warn(
                f"{placement.outside_hull:.0%} of the image lies outside the points, and is placed less well. "
                "Where the reference ends, use a larger one. Where it covers the image, the ground was not "
                "recognised: use a reference of a nearer date, or add points in the Georeferencer."
            )
        feedback.info(
            f"To review the points, open '{review or source.path}' in the Georeferencer, load them, and choose "
            "Polynomial 2 in its transformation settings: its default, Linear, cannot turn a scan."
        )
        results: Results = {"OUTPUT": str(output.path), "REVIEW_RASTER": str(review or source.path)}
        return results | {"POINTS": len(points), "ERROR_M": placement.left_out_rms_m}

    return job


def _capture_reference(call: Call) -> VectorInput | RasterSource:
    layer = call.layer("REFERENCE")
    if not isinstance(layer, QgsVectorLayer):
        return call.raster("REFERENCE")
    if layer.geometryType() == Qgis.GeometryType.Polygon:
        return call.table("REFERENCE").having(Qgis.GeometryType.Polygon)
    return call.lines("REFERENCE")


def _read_reference(layer: VectorInput | RasterSource, area: Floats, scan_name: str, feedback: Feedback) -> Reference:
    if isinstance(layer, RasterSource):
        return RasterReference(Raster(layer))
    features = layer.read(feedback.stage(0, 0.05), QgsRectangle(*area.min(axis=0), *area.max(axis=0)))
    filled = layer.geometry_type == Qgis.GeometryType.Polygon
    for feature in features if filled else ():
        feature.setGeometry(feature.geometry().convertToType(Qgis.GeometryType.Line, True))
    lines = lines_of(features, feedback.stage(0.05, 0.1))
    if not len(lines.points):
        raise InputError(
            f"'{layer.name}' has nothing near where '{scan_name}' is placed: check both CRSs, "
            "or choose a reference that covers it."
        )
    return VectorReference(layer.name, wkt_of(layer.crs), lines, filled)
