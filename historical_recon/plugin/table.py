"""An output layer before it is written: the input's features, with our columns added."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsFeature, QgsField, QgsFields, QgsGeometry
from qgis.PyQt.QtCore import QMetaType

TEXT_LENGTH = 254  # a shapefile's most
TEXT, REAL, INTEGER = QMetaType.Type.QString, QMetaType.Type.Double, QMetaType.Type.Int


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: QMetaType.Type
    values: NDArray[Any]  # NaN and None are NULL

    def as_list(self) -> list[Any]:
        if self.kind == TEXT:
            return list(self.values)
        blank = np.isnan(self.values)
        numbers = np.where(blank, 0, self.values).astype(int if self.kind == INTEGER else float)
        values = numbers.astype(object)
        values[blank] = None
        return list(values)


@dataclass(frozen=True, eq=False)
class Table:
    features: Iterable[QgsFeature]  # a list, if they have fields; they are changed as they are written
    fields: QgsFields
    columns: Sequence[Column]
    wkb_type: Qgis.WkbType
    crs: QgsCoordinateReferenceSystem

    def output_fields(self, significant: int | None = None) -> tuple[QgsFields, dict[str, str]]:
        """All fields, and the input's that were renamed. Formats compare names without case, some by their start."""

        def key(name: str) -> str:
            return name.lower()[:significant]

        ours = {key(column.name) for column in self.columns}
        taken, seen = ours | {key(name) for name in self.fields.names()}, set()
        fields, renamed = QgsFields(), {}
        for field in map(QgsField, self.fields):
            name = field.name()
            if key(name) in ours or name.lower() in seen:
                renamed[name] = free_name(name, taken, significant)
                taken.add(key(renamed[name]))
                field.setName(renamed[name])
            seen.add(name.lower())
            fields.append(field)
        for column in self.columns:
            fields.append(
                QgsField(column.name, column.kind, len=TEXT_LENGTH if significant and column.kind == TEXT else 0)
            )
        return fields, renamed

    def rows(self) -> Iterator[QgsFeature]:
        first, total = self.fields.count(), self.fields.count() + len(self.columns)
        for feature, *values in zip(self.features, *(column.as_list() for column in self.columns), strict=True):
            feature.resizeAttributes(total)
            for index, value in enumerate(values, first):
                if value is not None:
                    feature.setAttribute(index, value)
            yield feature


def features_of(wkbs: Iterable[bytes]) -> Iterator[QgsFeature]:
    for wkb in wkbs:
        feature, geometry = QgsFeature(), QgsGeometry()
        geometry.fromWkb(wkb)
        feature.setGeometry(geometry)
        yield feature


def free_name(name: str, taken: set[str], significant: int | None = None) -> str:
    """`in_` and the name, or `in2_` and so on. A prefix survives formats that cut names short."""
    candidates = (f"in{number if number > 1 else ''}_{name}" for number in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate.lower()[:significant] not in taken)
