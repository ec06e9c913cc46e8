from contextlib import ExitStack
from dataclasses import asdict
from functools import partial

import numpy as np
from qgis.core import (
    QgsRasterLayer,
)

from ...arrays import Flags
from ...contract.metrics import Confusion
from ...errors import InputError
from ...geo.geotiff import open_geotiff
from ...geo.grid import Grid, Window
from ...geo.ground import pixel_metres, pixel_sides
from ...geo.overlay import Overlay, ValueRaster, open_overlays
from ...geo.raster import Layout, RasterSource
from ...geo.shapes import Shapes
from ...geo.staging import staged
from ...growth.masks import FULL, NEEDED, chance_reader
from ...report.imagery import ERROR_CLASSES, buildings_page
from ...validation.accuracy import Figures
from ...validation.buildings import NOT_COMPARED, Comparison, MaskReader, compare_masks
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..findings import Reports
from ..layer_lists import reprojector_for
from ..parameters import GEOTIFF
from ..polygons import PolygonInput
from ..styles import style_classes


def capture(call: Call) -> Job:
    source, least_m2 = call.raster("INPUT"), call.number("MIN_AREA")
    is_raster = isinstance(call.layer("REFERENCE"), QgsRasterLayer)
    reference = call.raster("REFERENCE") if is_raster else PolygonInput(call, "REFERENCE")
    sources = [source, reference] if isinstance(reference, RasterSource) else [source]
    area_layer, reprojector = PolygonInput.optional(call, "AREAS"), reprojector_for(call, source, *sources)
    errors, reports = call.optional_file_destination("OUTPUT", *GEOTIFF), Reports(call)

    def job(feedback: Feedback) -> Results:
        reports.check_packages()
        rasters = [ValueRaster(source) for source in sources]
        for raster in rasters:
            raster.require_one_band(NEEDED)
            raster.refuse_zero_as_nodata()
        grid, name = rasters[0].grid, rasters[0].name
        areas = area_layer.over(grid, name, feedback.stage(0, 0.02)) if area_layer else None
        with ExitStack() as outputs:
            drafts = {errors: outputs.enter_context(staged(errors.path))} if errors else {}
            with ExitStack() as stack:
                overlays = stack.enter_context(open_overlays(sources, grid, reprojector, feedback.stage(0.02, 0.05)))
                if isinstance(reference, PolygonInput):
                    reference_name = reference.name
                    true = _from_shapes(reference.over(grid, name, feedback.stage(0.05, 0.15)), grid)
                else:
                    reference_name, true = rasters[1].name, _from_raster(overlays[1], rasters[1].name, grid, None)
                write = None
                if errors:
                    layout = Layout.picture(1)
                    write = stack.enter_context(
                        open_geotiff(drafts[errors], grid, layout, errors.provenance, nodata=NOT_COMPARED)
                    )
                predicted, least = _from_raster(overlays[0], name, grid, areas), least_m2 / pixel_metres(grid) ** 2
                comparison = compare_masks(grid, predicted, true, least, write, feedback.stage(0.15, 0.85))
            if comparison is None:
                raise InputError(
                    f"'{name}' and '{reference_name}' have no ground in common: check the CRSs and the areas."
                )
            figures = _figures(comparison, grid)
            figures |= {"name": name, "reference": reference_name, "least_m2": least_m2}
            size_m = tuple(pixel_sides(grid, grid.size / 2) * grid.size)
            page = partial(buildings_page, figures, comparison.overview, size_m)
            results = reports.publish(figures, page, [], feedback, 0.85, drafts)
        if errors:
            errors.load_raster_on_completion(feedback.context, style_classes(ERROR_CLASSES))
        feedback.info(
            f"Building IoU is {figures['iou']:.3f}, two-class mIoU {figures['miou']:.3f}, "
            f"and F1 by building {figures['buildings']['f1']:.3f}."
        )
        return results | {"IOU": None if np.isnan(figures["iou"]) else figures["iou"]}

    return job


def _from_shapes(footprints: Shapes, grid: Grid) -> MaskReader:
    return lambda window: (footprints.mask(grid, window), np.ones((window.height, window.width), bool))


def _from_raster(overlay: Overlay, name: str, grid: Grid, areas: Shapes | None) -> MaskReader:
    def read(window: Window) -> tuple[Flags, Flags] | None:
        if (areas and not len(areas.near(grid, window))) or not (band := overlay.read(window, chance_reader(name))):
            return None
        return band[0] > FULL // 2, band[1] & areas.mask(grid, window) if areas else band[1]

    return read


def _figures(comparison: Comparison, grid: Grid) -> Figures:
    pixels, buildings, pixel_ha = comparison.pixels, comparison.buildings, pixel_metres(grid) ** 2 / 1e4
    empty = Confusion(missed=pixels.found + pixels.missed, open_ground=pixels.open_ground + pixels.false)
    counts = {name: count for name, count in asdict(buildings).items() if name != "open_ground"}
    return {
        **pixels.figures(),
        **{f"{name}_ha": count * pixel_ha for name, count in asdict(pixels).items()},
        "compared_ha": pixels.total * pixel_ha,
        "buildings": counts | {name: buildings.figures()[name] for name in ("precision", "recall", "f1")},
        "empty": empty.figures(),
        "warnings": [] if empty.missed else ["The reference has no building on the compared ground."],
    }
