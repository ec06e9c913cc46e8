from ...contract.tile_folder import Manifest
from ...errors import InputError, OutputError
from ...geo.ground import bounds_in_degrees
from ...geo.staging import publish_folder, staged
from ...imagery.photograph import View
from ...imagery.tile_export import can_be_replaced, crs_name, digest_of, export_tiles, metric_crs
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..photograph_input import PhotographInput
from ..polygons import PolygonInput


def capture(call: Call) -> Job:
    image = PhotographInput(call)
    footprint_layer, area_layer = PolygonInput.optional(call, "FOOTPRINTS"), PolygonInput.optional(call, "AREAS")
    resolution_m, side, credit = call.number("RESOLUTION"), call.integer("TILE_SIZE"), call.text("CREDIT")
    drawn, surroundings = call.flag("DRAWN"), call.flag("SURROUNDINGS")
    output = call.folder_destination("OUTPUT")

    def job(feedback: Feedback) -> Results:
        if not can_be_replaced(output.path):
            raise OutputError(f"'{output.path}' holds other or edited files, which would be lost: choose a new folder.")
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
                photograph.noted_in(output.provenance),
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
