from collections import Counter

import numpy as np
from qgis.core import (
    QgsCoordinateTransformContext,
)

from ...geo.crs import Reprojector, same_crs, spatial_reference
from ...geo.grid import Grid
from ...geo.ground import pixel_metres
from ...geo.raster import Raster
from ...geo.staging import publish, staged
from ...georeference.mosaic import Blending, usual_feather_m, write_mosaic
from ...georeference.output_grid import rounded_size
from ...georeference.pieces import Piece, hidden_pieces, on_one_side
from ...georeference.scales import on_shared_scales
from ...imagery.polarity import noted_as_negative
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..inputs import project_reprojector
from ..invented_colour import with_colour_mark
from ..mosaic_inputs import MosaicInputs
from ..parameters import GEOTIFF
from ..raster_output import GridChoice


def capture(call: Call) -> Job:
    inputs, choice, match_tones = MosaicInputs(call), GridChoice(call), call.flag("MATCH_TONES")
    sources = inputs.sources
    feather_m = call.number("FEATHER") if call.given("FEATHER") else None
    operations = QgsCoordinateTransformContext(call.context.transformContext())
    output = call.file_destination("OUTPUT", *GEOTIFF)

    def job(feedback: Feedback) -> Results:
        grids = [Raster(source).grid for source in sources]
        crs = choice.crs or _commonest_crs(grids)
        reprojector = project_reprojector(operations, crs, [grid.crs for grid in grids])
        with inputs.open(output.path, crs, reprojector, feedback, feedback.stage(0, 0.3)) as (pieces, maps):
            join(pieces, maps, crs, reprojector, feedback)
        output.load_raster_on_completion(feedback.context)
        return {"OUTPUT": str(output.path)}

    def join(pieces: list[Piece], maps: bool, crs: str, reprojector: Reprojector, feedback: Feedback) -> None:
        grids = [piece.grid for piece in pieces]
        pieces = on_one_side(pieces, crs)
        pieces = pieces if maps else on_shared_scales(pieces, reprojector)
        usual_feather = 0 if maps else usual_feather_m(pieces)
        blending = Blending(usual_feather if feather_m is None else feather_m, match_tones and not maps)
        cut_count = sum(piece.area is not None for piece in pieces)
        feedback.info(
            f"Joining {len(pieces)} as {'maps' if maps else 'photographs'} (KIND) in "
            f"{spatial_reference(crs).GetName()}, with a feather of "
            f"{blending.feather_m:,.0f} m. A collar or border is cut off {cut_count}."
        )
        if any(Raster(source).layout.is_richer_than_picture for source in sources):
            feedback.warn("The mosaic is 8-bit grey or RGB, so the inputs' further bits and bands are not in it.")
        for piece in hidden_pieces(pieces, reprojector):
            feedback.warn(
                f"'{piece.name}' lies within other inputs, which hide it: "
                "leave it out, or keep it as a layer of its own."
            )
        sharpest = min(grids, key=pixel_metres)
        keeps_grid = not sharpest.is_rotated and same_crs(sharpest.crs, crs)
        usual = sharpest if keeps_grid else rounded_size(pixel_metres(sharpest))
        outlines = np.concatenate([piece.outline for piece in pieces])
        grid = choice.grid(outlines, crs, usual, sum(grid.size.prod() for grid in grids))
        with staged(output.path) as draft:
            provenance = noted_as_negative(output.provenance, any(piece.is_negative for piece in pieces))
            description, stage = with_colour_mark(provenance, sources), feedback.stage(0.3, 1)
            write_mosaic(pieces, grid, blending, choice.resampling, reprojector, draft, description, stage)
            publish(draft, output.path)

    return job


def _commonest_crs(grids: list[Grid]) -> str:
    """A tie goes to a projected one, and then to the sharpest input's."""
    ranked = sorted(grids, key=lambda grid: (spatial_reference(grid.crs).IsGeographic(), pixel_metres(grid)))
    return Counter(grid.crs for grid in ranked).most_common(1)[0][0]
