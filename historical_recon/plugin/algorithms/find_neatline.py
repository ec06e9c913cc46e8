from pathlib import PurePath

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingOutputBoolean,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterRasterLayer,
)

from ...geo.polygons import polygon
from ...geo.raster import Raster, Scan
from ...georeference.neatline import find_map_area
from ..algorithm import Algorithm, Job, Results
from ..call import Call
from ..feedback import Feedback
from ..kinds import POLYGONS
from ..styles import style_outline
from ..table import INTEGER, REAL, TEXT, Column, Table
from ..writing import Output, write_outputs


class FindNeatline(Algorithm):
    ID = "findneatline"
    TITLE = "Find the map area"
    GROUP = "Georeferencing"
    TAGS = "neatline, collar, margin, border, frame, film, cutline, clip, crop, footprint"
    HELP = (
        "Outlines the map inside a sheet's collar, or the picture inside a film's dark border.",
        "A raster with neither is outlined whole, and 'found' is 0. On an unplaced scan, x is the column and y is "
        "minus the row, so that the outline lies on it in QGIS.",
    )

    def declare(self) -> None:
        self.add(QgsProcessingParameterRasterLayer("INPUT", "Sheet or photograph"), "Placed or not.")
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", "Map area", POLYGONS),
            "One polygon, with 'source', 'found' and 'share', the part of the raster that it covers.",
        )
        self.addOutput(QgsProcessingOutputBoolean("FOUND", "A collar or border was found"))

    def capture(self, call: Call) -> Job:
        source, destination = call.raster("INPUT"), call.destination("OUTPUT")

        def job(feedback: Feedback) -> Results:
            scan, name = Scan(source), PurePath(source.path).name
            # QGIS draws a raster with its own control points already warped.
            raster = Raster(source) if not scan.has_geotransform and len(scan.embedded_points()[0]) else scan
            grid, area = raster.grid, find_map_area(raster, feedback.stage(0, 0.9))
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
