"""Labels and the sample's design: from the roads' own fields, or joined from another layer or a table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from qgis.core import Qgis

from ..arrays import Floats
from ..errors import InputError
from ..geo.crs import Reprojector
from ..numerals import read_numbers
from ..progress import Progress
from ..roads.identity import find_segments, shape_keys
from ..roads.keys import key_text, rows_with_keys
from ..roads.labels import read_labels
from ..roads.strata import LONG
from ..validation.road_validation import Design
from .road_results import ResultLayer
from .spreadsheet import Cells, Spreadsheet, heading_key

LABEL, SHAPE_KEY, STRATUM, STRATUM_SIZE = "label", "segment", "stratum", "stratum_n"
LOOKS_LIKE_KEY = re.compile(r"(id|key|code|number|no|nr)$")
EXAMPLES = 3


def design_of(layer: ResultLayer) -> Design:
    return _design(layer.texts(STRATUM).tolist(), layer.numbers(STRATUM_SIZE))


def _design(strata: Sequence[object], sizes: Floats) -> Design:
    long = np.array([str(stratum).strip().lower() == LONG for stratum in strata], bool)
    return Design(np.where(np.isnan(sizes), np.nan, long), sizes)


@dataclass(frozen=True, eq=False)
class JoinedLabels:
    labels: Floats
    design: Design | None
    joined_on: str
    unmatched: int
    warnings: list[str]


@dataclass(frozen=True)
class _Rows:
    """The table's rows, and each one's roads."""

    names: list[str]
    roads: list[list[int]]
    labels: Floats
    design: Design
    joined_on: str


class LabelTable:
    def __init__(self, table: Spreadsheet, label_field: str, road_key: str, table_key: str) -> None:
        self._table, self._field, self._road_key, self._table_key = table, label_field, road_key, table_key
        self.source = table.source

    def join(self, roads: ResultLayer, reprojector: Reprojector, progress: Progress) -> JoinedLabels:
        by_shape = self.source.geometry_type == Qgis.GeometryType.Line and not (self._road_key or self._table_key)
        rows = self._by_shape(roads, reprojector, progress) if by_shape else self._by_key(roads, progress)
        name, labelled = self.source.name, np.flatnonzero(np.isfinite(rows.labels)).tolist()
        if not labelled:
            raise InputError(f"The column '{self._field}' of '{name}' is empty: enter 1 for old and 0 for later.")
        lost = [rows.names[row] for row in labelled if not rows.roads[row]]
        unmatched = f"{len(lost):,} of the {len(labelled):,} labels in '{name}' match no road of '{roads.source.name}'"
        unmatched += f" by {rows.joined_on} ({', '.join(lost[:EXAMPLES])}{', ...' * (len(lost) > EXAMPLES)})"
        if len(lost) == len(labelled):
            raise InputError(f"{unmatched}: check that they are of the same roads, or choose KEY_FIELD and TABLE_KEY.")
        source_row = np.full(len(roads.features), -1)
        for row in labelled:
            earlier = source_row[rows.roads[row]]
            if (rows.labels[earlier[earlier >= 0]] != rows.labels[row]).any():
                raise InputError(f"'{name}' labels {rows.names[row]} both old and later: keep one of the labels.")
            source_row[rows.roads[row]] = row
        warnings = [f"{unmatched}, and are left out."] * bool(lost)
        if shared := sum(len(rows.roads[row]) > 1 for row in labelled):
            warnings.append(
                f"{shared:,} labels match several segments each, as after splitting. Every piece counts, so the "
                "intervals are too narrow."
            )
        labels, long, sizes = (
            np.append(values, np.nan)[source_row]
            for values in (rows.labels, rows.design.long, rows.design.stratum_size)
        )
        return JoinedLabels(
            labels, Design(long, sizes) if np.isfinite(sizes).any() else None, rows.joined_on, len(lost), warnings
        )

    def _by_shape(self, roads: ResultLayer, reprojector: Reprojector, progress: Progress) -> _Rows:
        layer = ResultLayer.read(self.source.having(Qgis.GeometryType.Line), progress)
        found = find_segments(layer.segments, roads.segments, reprojector).tolist()
        names = [f"row {row + 1}" for row in range(len(found))]
        return _Rows(
            names, [[road] * (road >= 0) for road in found], layer.labels(self._field), design_of(layer), "shape"
        )

    def _by_key(self, roads: ResultLayer, progress: Progress) -> _Rows:
        cells = self._table.read([self._field], progress)
        road_key = self._road_key or self._table_key or self._shared_key(cells, roads)
        table_key = self._table_key or road_key
        keys, where = cells.column(table_key), cells.where(table_key)
        is_shape = road_key == SHAPE_KEY
        found = rows_with_keys(keys, [] if is_shape and not roads.has(road_key) else roads.values(road_key), where)
        if is_shape and not any(found):  # the roads' own field of that name may be something else
            found = rows_with_keys(keys, shape_keys(roads.segments.lines), where)
        design = Design(*np.full((2, len(keys)), np.nan))
        if cells.has(STRATUM) and cells.has(STRATUM_SIZE):
            sizes = [key_text(size) for size in cells.column(STRATUM_SIZE)]
            design = _design(cells.column(STRATUM), read_numbers(sizes, cells.where(STRATUM_SIZE)))
        names = [f"'{key_text(key)}'" for key in keys]
        return _Rows(
            names,
            found,
            read_labels(cells.column(self._field), cells.where(self._field), names),
            design,
            f"the key '{road_key}'",
        )

    def _shared_key(self, cells: Cells, roads: ResultLayer) -> str:
        """`fid` is never guessed: it is a row number, which splitting and export change."""
        if cells.has(SHAPE_KEY) and cells.has(STRATUM):
            return SHAPE_KEY
        ignored = ("fid", heading_key(self._field))
        shared = [name for name in roads.source.fields.names() if cells.has(name) and heading_key(name) not in ignored]
        likely = shared if len(shared) == 1 else [name for name in shared if LOOKS_LIKE_KEY.search(heading_key(name))]
        if len(likely) != 1:
            raise InputError(
                f"It is not plain which column of '{cells.name}' ({', '.join(cells.header)}) names the roads of "
                f"'{roads.source.name}': choose the roads' field as KEY_FIELD, and the table's as TABLE_KEY."
            )
        return str(likely[0])
