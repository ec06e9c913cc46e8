"""The pages on how well buildings were found, and on how well colour was guessed."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ..progress import Progress
from ..setup.packages import require
from ..validation.accuracy import Figures
from ..validation.buildings import FALSE, FOUND, MISSED, NOT_COMPARED, OPEN_GROUND
from .charts import Figure, chart, legend_below, panels
from .colours import BLUE, INK, ORANGE
from .maps import map_panels
from .page import render_page

ERROR_CLASSES = {FOUND: ("Found", INK), FALSE: ("False", ORANGE), MISSED: ("Missed", BLUE)}
GROUND = {OPEN_GROUND: ("Open ground", "#ececec"), NOT_COMPARED: ("Not compared", "#ffffff")}
TITLES = {"grey": "Grey", "constant": "One constant chroma", "colorized": "Colorized", "true": "True colour"}


@chart("png")
def _error_map(figure: Figure, outcomes: NDArray[np.uint8], size_m: tuple[float, float]) -> None:
    palette = np.zeros((NOT_COMPARED + 1, 3))
    for value, (_, colour) in (ERROR_CLASSES | GROUND).items():
        palette[value] = require("matplotlib.colors").to_rgb(colour)
    (axes,) = map_panels(figure, np.array([[0, 0], size_m]))
    axes.imshow(palette[outcomes], extent=(0, size_m[0], 0, size_m[1]))
    legend_below(figure, dict([*ERROR_CLASSES.values(), GROUND[OPEN_GROUND]]))


@chart("jpeg")
def _samples(figure: Figure, sample: Mapping[str, NDArray[np.uint8]]) -> None:
    for axes, (name, title) in zip(panels(figure, len(TITLES), 2, 4.5), TITLES.items(), strict=True):
        axes.imshow(sample[name].transpose(1, 2, 0))
        axes.set_title(title)
        axes.set_axis_off()


def buildings_page(
    figures: Figures, outcomes: NDArray[np.uint8], size_m: tuple[float, float], provenance: str, progress: Progress
) -> str:
    progress.advance(0)
    return render_page("building_validation.html", **figures, map=_error_map(outcomes, size_m), provenance=provenance)


def colour_page(figures: Figures, sample: Mapping[str, NDArray[np.uint8]], provenance: str, progress: Progress) -> str:
    progress.advance(0)
    return render_page("colour_validation.html", **figures, samples=_samples(sample), provenance=provenance)
