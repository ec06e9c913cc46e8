"""A Model Designer model that is made in code, and listed with the provider's algorithms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildDependency,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtCore import QPointF

from ...errors import ReconError
from ...version import PROVIDER
from ..call import Call

GROUP = "Chains"
COLUMN, ROW = 260, 70
Source: TypeAlias = QgsProcessingModelChildParameterSource


class Builder:
    """Lays the inputs out on the left, the steps in the middle and the outputs on the right."""

    def __init__(self, model: QgsProcessingModelAlgorithm) -> None:
        self._model, self._rows = model, [0.0, 0.0, 0.0]

    def _next_place(self, column: int, rows: float = 1) -> QPointF:
        self._rows[column] += rows
        return QPointF(150 + 1.3 * COLUMN * column, ROW * self._rows[column])

    def step(self, algorithm: str, name: str = "") -> Step:
        child = QgsProcessingModelChildAlgorithm(algorithm if ":" in algorithm else f"{PROVIDER}:{algorithm}")
        child.setChildId(name or algorithm)
        child.setDescription(child.algorithm().displayName())
        child.setPosition(self._next_place(1, 1.6))
        self._model.addChildAlgorithm(child)
        return Step(self, self._model.childAlgorithm(child.childId()))

    def ask(self, definition: QgsProcessingParameterDefinition) -> Source:
        component = QgsProcessingModelParameter(definition.name())
        component.setDescription(definition.description())
        component.setPosition(self._next_place(0))
        self._model.addModelParameter(definition, component)
        self._model.setParameterOrder([one.name() for one in self._model.parameterDefinitions()])
        return Source.fromModelParameter(definition.name())

    def output(self, title: str) -> QgsProcessingModelOutput:
        output = QgsProcessingModelOutput(title, title)
        output.setDefaultValue("TEMPORARY_OUTPUT")  # so that a script names only those that it wants
        output.setPosition(self._next_place(2))
        return output


class Step:
    def __init__(self, builder: Builder, child: QgsProcessingModelChildAlgorithm) -> None:
        self._builder, self._child = builder, child

    def ask(self, parameter: str, name: str, title: str = "") -> Source:
        """Make a parameter of this step one of the chain's."""
        definition = self._child.algorithm().parameterDefinition(parameter).clone()
        definition.setName(name)
        definition.setDescription(title or definition.description())
        source = self._builder.ask(definition)
        self.take(parameter, source)
        return source

    def take(self, parameter: str, *sources: Source) -> None:
        self._child.addParameterSources(parameter, list(sources))

    def gives(self, output: str, title: str = "") -> Source:
        """With a title it is an output of the chain too, named as the title in lower case."""
        if title:
            shown = self._builder.output(title)
            shown.setChildId(self._child.childId())
            shown.setChildOutputName(output)
            self._child.setModelOutputs(self._child.modelOutputs() | {title: shown})
        return Source.fromChildOutput(self._child.childId(), output)

    def only_if(self, expression: str, title: str, gate: Step) -> None:
        gate._child.setConfiguration({"conditions": [{"name": title, "expression": expression}]})
        self._child.setDependencies([QgsProcessingModelChildDependency(gate._child.childId(), title)])


class Chain(QgsProcessingModelAlgorithm):
    ID: ClassVar[str]
    TITLE: ClassVar[str]
    TAGS: ClassVar[str]
    HELP: ClassVar[Sequence[str]]

    def __init__(self) -> None:
        super().__init__(self.TITLE, GROUP, GROUP.lower())
        self.build(Builder(self))
        self.setHelpContent({"ALG_DESC": "\n\n".join(self.HELP), "SHORT_DESCRIPTION": self.HELP[0]})
        self.updateDestinationParameters()

    def build(self, builder: Builder) -> None:
        raise NotImplementedError

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        """Each step knows only its own inputs, and would find a bad output only after the steps before it."""
        acceptable, message = super().checkParameterValues(parameters, context)
        call = Call(self, parameters, context)
        if not acceptable:
            return False, call.explain_refusal() or message
        try:
            call.check_all_outputs()
        except ReconError as error:
            return False, str(error)
        return True, ""

    def name(self) -> str:
        return self.ID

    def tags(self) -> list[str]:
        return self.TAGS.split(", ")

    def shortHelpString(self) -> str:
        return "\n\n".join(self.HELP)

    def createInstance(self) -> Chain:
        return type(self)()
