from dataclasses import replace
from pathlib import Path

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFields,
    QgsProcessingUtils,
)

from ...contract.description import SEGMENTER
from ...geo.polygons import write_polygon
from ...imagery.models import AUTO, load_model
from ...imagery.photograph import View
from ...imagery.variety import pick_tiles
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..photograph_input import PhotographInput
from ..polygons import PolygonInput
from ..styles import style_outline
from ..table import INTEGER, REAL, Column, Table, features_of
from ..writing import Output, write_outputs


def capture(call: Call) -> Job:
    image, area_layer = PhotographInput(call), PolygonInput.optional(call, "AREAS")
    count, size_m, destination = call.integer("COUNT"), call.integer("SIZE"), call.destination("OUTPUT")
    scratch = Path(QgsProcessingUtils.generateTempFilename("photograph.tif", call.context))

    def job(feedback: Feedback) -> Results:
        model = load_model(None, SEGMENTER, AUTO).model
        with image.open(scratch, feedback, feedback.stage(0, 0.1)) as photograph:
            view = View.at(photograph, model.description.resolution_m)
            areas = area_layer.over(view.grid, photograph.name, feedback.stage(0.1, 0.12)) if area_layer else None
            side = round(size_m / model.description.resolution_m)
            picks = pick_tiles(view, view.suit(model), areas, side, count, feedback.stage(0.12, 0.95))
        if len(picks) < count:
            feedback.warn(f"'{photograph.name}' has only {len(picks)} different tiles of {size_m} m.")
        parts = [view.grid.part(pick.window) for pick in picks]
        squares = [write_polygon([part.to_map(part.outline()[[0, 3, 2, 1, 0]])]) for part in parts]
        columns = [
            Column("rank", INTEGER, np.arange(1.0, len(picks) + 1)),
            Column("built", REAL, np.round([pick.built_share for pick in picks], 3)),
            Column("stands_for", INTEGER, np.array([pick.stands_for for pick in picks], float)),
        ]
        crs = QgsCoordinateReferenceSystem.fromWkt(view.grid.crs)
        table = Table(features_of(squares), QgsFields(), columns, Qgis.WkbType.Polygon, crs)
        noted = replace(destination, provenance=photograph.noted_in(destination.provenance))
        return write_outputs([Output(noted, table, style_outline)], feedback, feedback.stage(0.95, 1))

    return job
