from pathlib import PurePath

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsPointXY,
)

from ...geo.polygons import polygon
from ...geo.raster import Raster, Scan
from ...georeference.neatline import find_rings
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..styles import style_outline
from ..table import INTEGER, REAL, TEXT, Column, Table
from ..writing import Output, write_outputs


def capture(call: Call) -> Job:
    source, destination = call.raster("INPUT"), call.destination("OUTPUT")

    def job(feedback: Feedback) -> Results:
        scan, name = Scan(source), PurePath(source.path).name
        # QGIS draws a raster with its own control points already warped.
        raster = Raster(source) if not scan.has_geotransform and len(scan.embedded_points()[0]) else scan
        grid, area = raster.grid, find_rings(raster, feedback.stage(0, 0.9)).innermost
        ring, found = grid.outline() if area is None else area, area is not None
        share = polygon(ring).GetArea() / grid.size.prod()
        feature, corners = QgsFeature(), [QgsPointXY(x, y) for x, y in grid.to_map(ring).tolist()]
        feature.setGeometry(QgsGeometry.fromPolygonXY([corners]))
        columns = [
            Column("source", TEXT, np.array([name], object)),
            Column("found", INTEGER, np.array([float(found)])),
            Column("share", REAL, np.array([share])),
        ]
        crs = QgsCoordinateReferenceSystem.fromWkt(grid.crs)
        table = Table([feature], QgsFields(), columns, Qgis.WkbType.Polygon, crs)
        results = write_outputs([Output(destination, table, style_outline)], feedback, feedback.stage(0.9, 1))
        if found:
            feedback.info(f"The map area is {share:.0%} of '{name}'.")
        else:
            feedback.info(f"No collar or border was found on '{name}', so the outline is the whole raster.")
        return {**results, "FOUND": found}

    return job
