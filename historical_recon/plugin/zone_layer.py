"""Zones as they are read, and as they are written with one feature for each period."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsFeature, QgsFields, QgsGeometry, QgsPointXY
from qgis.PyQt.QtCore import QDate, QMetaType

from ..geo.crs import Reprojector
from ..geo.grid import Grid
from ..growth.urban import Growth
from ..growth.zones import Zones
from ..progress import Progress
from ..validation.accuracy import Figures
from .inputs import VectorInput, column
from .outlines import read_outlines
from .table import INTEGER, REAL, TEXT, Column, Table

# Field, and the figure that it holds.
PERIOD_FIELDS = {
    "new_ha": "new_ha",
    "built_ha": "built_ha",
    "saturation": "saturation",
    "new_share": "new_share",
    "growth_pct": "growth_percent",
    "ha_a_year": "ha_a_year",
    "error_ha": "error_ha",
    "gone_ha": "demolished_ha",
}


class DateColumn(Column):
    def as_list(self) -> list[Any]:
        """Each year's first day."""
        return [QDate(year, 1, 1) for year in self.values.tolist()]


@dataclass(frozen=True)
class ZoneInput:
    source: VectorInput
    field: int | None

    @classmethod
    def named_by(cls, source: VectorInput, name: str, usual: str = "") -> ZoneInput:
        name = name or (usual if source.fields.lookupField(usual) >= 0 else "")
        return cls(source, source.field_index(name) if name else None)

    def read(
        self, grid: Grid, reprojector: Reprojector, progress: Progress, merge: bool
    ) -> tuple[Zones, list[QgsFeature]]:
        """With `merge`, polygons of one name are one zone."""
        outlines, features = read_outlines(self.source, grid, reprojector, progress)
        values = [None] * len(features) if self.field is None else column(features, self.field)
        names = ["" if value is None else str(value).strip() for value in values]
        if not merge:
            names = [name or f"zone {row}" for row, name in enumerate(names, start=1)]
            return Zones(outlines, names, np.arange(len(names))), features
        blank = "hazard zones" if self.field is None else "no class"
        distinct, zone_of = np.unique([name or blank for name in names], return_inverse=True)
        order = np.argsort(-np.bincount(zone_of, outlines.area_m2), kind="stable")  # so that a map shows nested classes
        return Zones(outlines, distinct[order].tolist(), order.argsort()[zone_of]), features


def zone_table(growth: Growth, source: VectorInput, features: Sequence[QgsFeature]) -> Table:
    return Table(_by_period(features, growth), source.fields, _columns(growth.figures), source.wkb_type, source.crs)


def hexagon_table(growth: Growth, grid: Grid) -> Table:
    rings, features = growth.outlines.rings.paths(), []
    for zone in growth.kept:
        features.append(QgsFeature())
        features[-1].setGeometry(
            QgsGeometry.fromPolygonXY([[QgsPointXY(*at) for at in grid.to_map(rings[zone]).tolist()]])
        )
    crs = QgsCoordinateReferenceSystem.fromWkt(grid.crs)
    return Table(_by_period(features, growth), QgsFields(), _columns(growth.figures), Qgis.WkbType.Polygon, crs)


def _by_period(features: Sequence[QgsFeature], growth: Growth) -> list[QgsFeature]:
    """The latest period last, so that it is drawn on top while no time is chosen."""
    return [QgsFeature(feature) for _ in growth.figures["periods"] for feature in features]


def _columns(figures: Figures) -> list[Column]:
    zones, years, count = figures["zones"], figures["years"], len(figures["periods"])
    rows = [(zone, zone["periods"][at]) for at in range(count) for zone in zones]
    starts = [*years, years[-1] + 1][:count]  # a state holds until the next is known

    def each_period(values: Sequence[float]) -> Any:
        return np.repeat(values[:count], len(zones))

    return [
        Column("zone", TEXT, np.array([zone["name"] for zone, _ in rows], object)),
        Column("period", TEXT, np.array([period["period"] for _, period in rows], object)),
        Column("year", INTEGER, each_period([*years, np.nan])),
        DateColumn("from_date", QMetaType.Type.QDate, each_period(starts)),
        DateColumn("to_date", QMetaType.Type.QDate, each_period([*starts[1:], starts[-1] + 1])),
        *(Column(name, REAL, np.array([zone[name] for zone, _ in rows], float)) for name in ("ground_ha", "coverage")),
        *(
            Column(name, REAL, np.array([period[key] for _, period in rows], float))
            for name, key in PERIOD_FIELDS.items()
        ),
        Column("in_error", INTEGER, np.array([period["within_error"] for _, period in rows], float)),
    ]
