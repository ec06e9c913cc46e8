from collections import Counter
from contextlib import ExitStack
from itertools import compress
from pathlib import PurePath

import numpy as np
from qgis.core import (
    QgsCoordinateTransformContext,
)

from ...geo.crs import same_crs, spatial_reference
from ...geo.grid import Grid
from ...geo.ground import pixel_metres
from ...geo.raster import Raster, RasterSource
from ...geo.resampling import in_tiles
from ...geo.staging import publish, staged
from ...georeference.mosaic import Blending, usual_feather_m, write_mosaic
from ...georeference.output_grid import rounded_size
from ...georeference.pieces import are_maps, hidden_pieces, on_one_side, read_piece
from ...georeference.scales import on_shared_scales
from ...imagery.polarity import JUDGED, POSITIVE, are_negatives, noted_as_negative
from ...progress import map_in_threads
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..inputs import project_reprojector
from ..invented_colour import with_colour_mark
from ..parameters import GEOTIFF
from ..photograph_input import tell_of_negative
from ..raster_output import GridChoice


def capture(call: Call) -> Job:
    sources, choice = sorted(set(call.rasters("INPUTS")), key=repr), GridChoice(call)
    kind, cut, match_tones = call.choice("KIND"), call.flag("CUT"), call.flag("MATCH_TONES")
    polarity, names = call.choice("POLARITY"), [PurePath(source.path).name for source in sources]
    polarity = POSITIVE if kind == "maps" and polarity == JUDGED else polarity
    feather_m = call.number("FEATHER") if call.given("FEATHER") else None
    operations = QgsCoordinateTransformContext(call.context.transformContext())
    output = call.file_destination("OUTPUT", *GEOTIFF)

    def job(feedback: Feedback) -> Results:
        with ExitStack() as copies:
            quick = map_in_threads(
                lambda source, progress: copies.enter_context(
                    in_tiles(Raster(source), output.path.with_name("tiled.tif"), progress)
                ),
                sources,
                feedback.stage(0, 0.15),
            )
            join(quick, feedback)
        output.load_raster_on_completion(feedback.context)
        return {"OUTPUT": str(output.path)}

    def join(quick: list[RasterSource], feedback: Feedback) -> None:
        grids = [Raster(source).grid for source in sources]
        crs = choice.crs or _commonest_crs(grids)
        reprojector = project_reprojector(operations, crs, [grid.crs for grid in grids])
        negatives = are_negatives(quick, names, polarity, feedback.stage(0.15, 0.2))
        for name in compress(names, negatives):
            tell_of_negative(name, polarity, feedback)
        pieces = map_in_threads(
            lambda at, progress: read_piece(names[at], quick[at], negatives[at], cut, crs, reprojector, progress),
            range(len(sources)),
            feedback.stage(0.2, 0.3),
        )
        maps = are_maps(pieces) if kind == "auto" else kind == "maps"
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
            description = with_colour_mark(noted_as_negative(output.provenance, any(negatives)), sources)
            stage = feedback.stage(0.3, 1)
            write_mosaic(pieces, grid, blending, choice.resampling, reprojector, draft, description, stage)
            publish(draft, output.path)

    return job


def _commonest_crs(grids: list[Grid]) -> str:
    """A tie goes to a projected one, and then to the sharpest input's."""
    ranked = sorted(grids, key=lambda grid: (spatial_reference(grid.crs).IsGeographic(), pixel_metres(grid)))
    return Counter(grid.crs for grid in ranked).most_common(1)[0][0]
