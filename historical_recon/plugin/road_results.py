"""Read a layer that `reconstructroads`, `scoreroads` or `binarize` wrote."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsFeature

from ..arrays import Floats, Texts
from ..errors import InputError
from ..numerals import read_numbers
from ..progress import Progress, Stage
from ..roads.labels import read_labels
from ..roads.results import Segments, Verdicts
from .inputs import VectorInput, column, wkt_of
from .road_layer import lines_of
from .table import Column, Table


@dataclass(frozen=True, eq=False)
class ResultLayer:
    source: VectorInput
    features: list[QgsFeature]
    segments: Segments

    @classmethod
    def read(cls, source: VectorInput, progress: Progress) -> ResultLayer:
        features = source.read(Stage(progress, 0, 0.5))
        segments = Segments(source.name, lines_of(features, Stage(progress, 0.5, 1)), wkt_of(source.crs))
        if not len(segments.lines.points):
            raise InputError(f"'{source.name}' has no lines: check the layer, its filter and its selection.")
        return cls(source, features, segments)

    def table(self, columns: Sequence[Column]) -> Table:
        return Table(self.features, self.source.fields, columns, self.source.wkb_type, self.source.crs)

    def has(self, field: str) -> bool:
        return bool(self.source.fields.lookupField(field) >= 0)

    def where(self, field: str) -> str:
        return f"the field '{field}' of '{self.source.name}'"

    def values(self, field: str) -> list[object]:
        return column(self.features, self.source.field_index(field))

    def numbers(self, field: str) -> Floats:
        """All NaN if there is no such field."""
        if not self.has(field):
            return np.full(len(self.features), np.nan)
        if self.source.fields.field(self.source.field_index(field)).isNumeric():
            return np.array(self.values(field), float)
        return read_numbers(self.values(field), self.where(field))

    def labels(self, field: str) -> Floats:
        return read_labels(self.values(field), self.where(field))

    def texts(self, field: str) -> Texts:
        values = self.values(field) if self.has(field) else [None] * len(self.features)
        return np.array(["" if value is None else str(value).strip() for value in values], object)

    def verdicts(self, name: str = "", score_field: str = "score", verdict_field: str = "historical") -> Verdicts:
        """A layer with scores alone gets the verdicts that `reconstructroads` would have given."""
        if not (self.has(score_field) or self.has(verdict_field)):
            raise InputError(
                f"'{self.source.name}' has neither the field '{verdict_field}' nor '{score_field}': "
                "choose the output of 'Reconstruct historical roads'."
            )
        unknown = np.full(len(self.features), np.nan)
        verdicts = Verdicts(
            name or self.source.name,
            self.numbers(score_field),
            self.labels(verdict_field) if self.has(verdict_field) else unknown,
            self.numbers("confidence"),
            self.numbers("coverage"),
            self.texts("sheet"),
            (self.labels("labelled") if self.has("labelled") else unknown) == 1,
        )
        verdicts = verdicts if self.has(verdict_field) else verdicts.completed()
        if not np.isfinite(verdicts.historical[self.segments.lines.owners]).any():
            raise InputError(f"No road of '{self.source.name}' has a verdict: see its field 'status', if it has one.")
        return verdicts
