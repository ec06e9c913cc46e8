from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ...contract.tile_folder import Manifest
from ...errors import InputError, OutputError
from ...geo.ground import bounds_in_degrees
from ...geo.staging import publish_folder, staged
from ...imagery.photograph import View
from ...imagery.tile_export import can_be_replaced, crs_name, digest_of, export_tiles, metric_crs
from ..algorithm import Algorithm, Job, Results
from ..call import Call
from ..feedback import Feedback
from ..kinds import DOUBLE, WHOLE
from ..photograph_input import PhotographInput, declare_photograph, declare_polygons
from ..polygons import PolygonInput


class ExportTiles(Algorithm):
    ID = "exporttiles"
    TITLE = "Export training tiles"
    GROUP = "Photographs"
    TAGS = "training, tiles, masks, labels, dataset, fine-tune, deep learning, buildings"
    HELP = (
        "Cuts a photograph and its building footprints into a folder of tiles for 'historical-recon-train'.",
        "Today's footprints will do for an old photograph: fine-tuning leaves out the buildings that it cannot see. "
        "If you drew the footprints yourself, give the areas in which you drew every building.",
    )

    def declare(self) -> None:
        declare_photograph(self)
        declare_polygons(self, "FOOTPRINTS", "Building footprints", "Leave empty for a colorizer, which needs none.")
        self.add(
            QgsProcessingParameterBoolean("DRAWN", "The footprints show the buildings of this photograph", False),
            "Tick this if they were drawn on it, or are of its date. Otherwise they are taken to be later.",
        )
        declare_polygons(
            self,
            "AREAS",
            "Labelled areas",
            "Only this ground is exported. If empty, ground over 250 m beyond the box around the footprints is "
            "marked as unlabelled.",
        )
        self.add(
            QgsProcessingParameterNumber("RESOLUTION", "Pixel size (m)", DOUBLE, 1, False, 0.05, 30),
            "On the ground. The starter models work at 1 m.",
        )
        self.add(
            QgsProcessingParameterNumber("TILE_SIZE", "Tile size (pixels)", WHOLE, 512, False, 64, 4096),
            "Training joins the tiles again, so this changes only the number of files.",
            advanced=True,
        )
        self.add(
            QgsProcessingParameterBoolean("SURROUNDINGS", "Keep the image around the areas", False),
            "It stays unlabelled. Use this for tiles to evaluate on, so that the model sees what it would in QGIS.",
            advanced=True,
        )
        self.add(
            QgsProcessingParameterString("CREDIT", "Credit", optional=True),
            "The sources and licences of the image and the footprints. Models trained on the tiles carry it.",
            advanced=True,
        )
        self.add(
            QgsProcessingParameterFolderDestination("OUTPUT", "Tile folder"),
            "New or empty. An earlier export is replaced only if nothing in it was changed.",
        )
        self.addOutput(QgsProcessingOutputNumber("TILES", "Number of tiles"))

    def capture(self, call: Call) -> Job:
        image = PhotographInput(call)
        footprint_layer, area_layer = PolygonInput.optional(call, "FOOTPRINTS"), PolygonInput.optional(call, "AREAS")
        resolution_m, side, credit = call.number("RESOLUTION"), call.integer("TILE_SIZE"), call.text("CREDIT")
        drawn, surroundings = call.flag("DRAWN"), call.flag("SURROUNDINGS")
        output = call.folder_destination("OUTPUT")

        def job(feedback: Feedback) -> Results:
            if not can_be_replaced(output.path):
                raise OutputError(
                    f"'{output.path}' holds other or edited files, which would be lost: choose a new folder."
                )
            with staged(output.path) as draft, image.open(output.path, feedback, feedback.stage(0, 0.2)) as photograph:
                view = View.at(photograph, resolution_m, metric_crs(photograph.grid))
                footprints, areas = (
                    layer.over(view.grid, photograph.name, feedback.stage(0.2, 0.3)) if layer else None
                    for layer in (footprint_layer, area_layer)
                )
                exported = export_tiles(view, footprints, areas, side, surroundings, draft, feedback.stage(0.3, 1))
                if footprint_layer and not exported.built_pixels:
                    raise InputError(
                        f"No footprint of '{footprint_layer.name}' lies on the exported ground: check the areas."
                    )
                Manifest(
                    resolution_m,
                    crs_name(view.grid),
                    bounds_in_degrees(view.grid),
                    drawn,
                    photograph.name,
                    credit,
                    output.provenance,
                    digest_of(draft),
                ).write(draft)
                publish_folder(draft, output.path)
            feedback.info(f"{exported.tiles:,} tiles were written, with pixels of {resolution_m:g} m.")
            if footprints:
                feedback.info(
                    f"{exported.labelled_pixels * resolution_m**2 / 1e6:,.2f} km² are labelled, and "
                    f"{exported.built_pixels / exported.labelled_pixels:.1%} of that is built."
                )
            return {"OUTPUT": str(output.path), "TILES": exported.tiles}

        return job
