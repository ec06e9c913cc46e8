"""What every algorithm shares: its description, and errors that reach the user as one sentence."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ..errors import ReconError
from .call import Call
from .feedback import Feedback

ICON = str(Path(__file__).parents[1] / "icon.svg")
Results = dict[str, Any]
Job = Callable[[Feedback], Results]


class Algorithm(QgsProcessingAlgorithm):
    ID: ClassVar[str]
    TITLE: ClassVar[str]
    GROUP: ClassVar[str]
    TAGS: ClassVar[str]
    HELP: ClassVar[tuple[str, ...]]  # paragraphs; the first is the summary

    def declare(self) -> None:
        """Add the parameters and outputs."""
        raise NotImplementedError

    def capture(self, call: Call) -> Job:
        """On QGIS's main thread: take hold of the layers, and return the work to do in the background."""
        module = type(self).__module__.rpartition(".")[2]
        return importlib.import_module(f".jobs.{module}", __package__).capture(call)

    def add(self, parameter: QgsProcessingParameterDefinition, help_text: str, advanced: bool = False) -> None:
        parameter.setHelp(help_text)
        if parameter.type() == "number" and parameter.minimum() >= 0:
            parameter.setMetadata({"widget_wrapper": {"decimals": 3}})
        if advanced:
            parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
        self.addParameter(parameter)

    def name(self) -> str:
        return self.ID

    def displayName(self) -> str:
        return self.TITLE

    def group(self) -> str:
        return self.GROUP

    def groupId(self) -> str:
        return self.GROUP.lower()

    def tags(self) -> list[str]:
        return self.TAGS.split(", ")

    def shortDescription(self) -> str:
        return self.HELP[0]

    def shortHelpString(self) -> str:
        return "\n\n".join(self.HELP)

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        self.declare()

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        acceptable, message = super().checkParameterValues(parameters, context)
        if not acceptable:
            message = Call(self, parameters, context).explain_refusal() or message
        return acceptable, message

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        self._job: Job | ReconError | None
        try:
            self._job = self.capture(Call(self, parameters, context))
        except ReconError as error:
            self._job = error  # raised here, its text would not reach a caller of processing.run
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Results:
        job, self._job = self._job, None
        try:
            if isinstance(job, ReconError):
                raise job
            return job(Feedback(feedback, context)) if job else {}
        except ReconError as error:
            message = str(error)
        del job, parameters  # QGIS never frees the traceback, which would keep the input files open
        raise QgsProcessingException(message)
