from pathlib import Path

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFields,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterNumber,
    QgsProcessingUtils,
)

from ...contract.description import SEGMENTER
from ...geo.polygons import write_polygon
from ...imagery.models import AUTO, load_model
from ...imagery.photograph import View
from ...imagery.variety import pick_tiles
from ..algorithm import Algorithm, Job, Results
from ..call import Call
from ..feedback import Feedback
from ..kinds import POLYGONS, WHOLE
from ..photograph_input import PhotographInput, declare_photograph, declare_polygons
from ..polygons import PolygonInput
from ..styles import style_outline
from ..table import INTEGER, REAL, Column, Table, features_of
from ..writing import Output, write_outputs


class PickTiles(Algorithm):
    ID = "picktiles"
    TITLE = "Pick tiles to label"
    GROUP = "Photographs"
    TAGS = "training, tiles, label, sample, variety, fine-tune, annotate, buildings"
    HELP = (
        "Picks the most varied squares of a photograph, in which to draw its buildings for fine-tuning.",
        "Draw every building in each square. Then give the drawings and the squares to 'Export training tiles', as "
        "the footprints and the labelled areas. Delete the squares that you did not finish.",
    )

    def declare(self) -> None:
        declare_photograph(self)
        self.add(
            QgsProcessingParameterNumber("COUNT", "Number of tiles", WHOLE, 50, False, 1, 2000),
            "The paper labels 50 for each year.",
        )
        self.add(
            QgsProcessingParameterNumber("SIZE", "Tile size (m)", WHOLE, 192, False, 64, 1024),
            "The paper's are 512 m. Many small tiles show more kinds of ground for the same work.",
        )
        declare_polygons(self, "AREAS", "Area of interest", "Tiles are picked on this ground alone.")
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", "Tiles to label", POLYGONS),
            "With 'rank', which is 1 for the most useful; 'built', the share that the starter model takes for "
            "buildings; and 'stands_for', the number of tiles like it.",
        )

    def capture(self, call: Call) -> Job:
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
            return write_outputs([Output(destination, table, style_outline)], feedback, feedback.stage(0.95, 1))

        return job
