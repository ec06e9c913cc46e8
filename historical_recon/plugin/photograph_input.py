"""The parameters that the algorithms on photographs share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterRasterLayer,
)

from ..imagery.photograph import Photograph, open_photograph
from ..progress import Progress
from .algorithm import Algorithm
from .call import Call
from .feedback import Feedback
from .kinds import POLYGONS


def declare_photograph(algorithm: Algorithm) -> None:
    algorithm.add(
        QgsProcessingParameterRasterLayer("INPUT", "Photograph"),
        "Georeferenced, grey or in colour, in any CRS and at any resolution.",
    )
    algorithm.add(
        QgsProcessingParameterBoolean("CUT_BORDER", "Leave out the film's dark border", True),
        "The log says when one is found.",
        advanced=True,
    )


def declare_polygons(algorithm: Algorithm, name: str, title: str, help_text: str) -> None:
    algorithm.add(QgsProcessingParameterFeatureSource(name, title, [POLYGONS], optional=True), help_text)


class PhotographInput:
    def __init__(self, call: Call) -> None:
        self.source, self._cut_border = call.raster("INPUT"), call.flag("CUT_BORDER")

    @contextmanager
    def open(self, beside: Path, feedback: Feedback, progress: Progress) -> Iterator[Photograph]:
        with open_photograph(self.source, self._cut_border, beside, progress) as photograph:
            if photograph.border is not None:
                feedback.info(f"A dark film border is left out of '{photograph.name}' (CUT_BORDER).")
            yield photograph
