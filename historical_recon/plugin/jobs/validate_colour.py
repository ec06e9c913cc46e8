from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from qgis.core import QgsProcessingUtils

from ...errors import InputError
from ...geo.grid import Window
from ...geo.ground import pixel_metres
from ...imagery.photograph import View, open_photograph
from ...imagery.polarity import POSITIVE
from ...report.imagery import colour_page
from ...validation.accuracy import Figures
from ...validation.colour import COLORIZED, CONSTANT, GREY, Pair, compare_colours
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..findings import Reports
from ..layer_lists import reprojector_for
from ..polygons import PolygonInput


def capture(call: Call) -> Job:
    sources = call.raster("INPUT"), call.raster("REFERENCE")
    area_layer, reprojector = PolygonInput.optional(call, "AREAS"), reprojector_for(call, sources[0], *sources)
    reports, scratch = Reports(call), Path(QgsProcessingUtils.generateTempFilename("image.tif", call.context))

    def job(feedback: Feedback) -> Results:
        reports.check_packages()
        with ExitStack() as stack:
            ours, theirs = (
                stack.enter_context(open_photograph(source, POSITIVE, False, scratch, feedback.stage(0, 0.1)))
                for source in sources
            )
            if not theirs.tone.has_colour:
                raise InputError(f"'{theirs.name}' is grey: choose a true colour image as the reference.")
            grid, views = ours.grid, [View(photograph, ours.grid, reprojector) for photograph in (ours, theirs)]
            areas = area_layer.over(grid, ours.name, feedback.stage(0.1, 0.12)) if area_layer else None

            def read(window: Window) -> Pair | None:
                if not (image := views[0].read(window)) or not (true := views[1].read(window)):
                    return None
                valid = image[1] & true[1] & (areas.mask(grid, window) if areas else True)
                return (
                    np.broadcast_to(image[0], true[0].shape).astype(np.float32),
                    true[0].astype(np.float32),
                    valid,
                )

            comparison = compare_colours(grid, read, feedback.stage(0.12, 0.9))
        if comparison is None:
            raise InputError(
                f"'{ours.name}' and '{theirs.name}' have no ground in common: check the CRSs and the areas."
            )
        figures: Figures = dict(comparison.likeness[COLORIZED].figures())
        for baseline in (CONSTANT, GREY):
            figures |= {f"{baseline}_{key}": value for key, value in comparison.likeness[baseline].figures().items()}
        figures |= {
            "gain_db": figures["psnr"] - figures["constant_psnr"],
            "constant_chroma": comparison.constant_chroma,
            "compared_ha": comparison.likeness[COLORIZED].pixels * pixel_metres(grid) ** 2 / 1e4,
            "name": ours.name,
            "reference": theirs.name,
            "warnings": [],
        }
        results = reports.publish(figures, partial(colour_page, figures, comparison.sample), [], feedback, 0.9)
        feedback.info(
            f"PSNR is {figures['psnr']:.2f} dB and SSIM {figures['ssim']:.4f}. One constant chroma has "
            f"{figures['constant_psnr']:.2f} dB, and grey {figures['grey_psnr']:.2f} dB."
        )
        return results | {"PSNR": figures["psnr"] if np.isfinite(figures["psnr"]) else None}

    return job
