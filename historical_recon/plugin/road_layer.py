"""A road layer as people have it, made into the segments that are scored."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from qgis.core import Qgis, QgsFeature, QgsGeometry, QgsWkbTypes

from ..arrays import Floats, Integers
from ..geo.lines import Lines
from ..geo.wkb import read_lines, read_paths, write_path
from ..progress import Progress, Stage
from ..roads.junctions import cut_path, find_cuts, shared_vertices
from ..roads.labels import read_labels
from ..roads.scoring import Roads
from ..roads.tags import TAG_FIELDS, read_tags
from .feedback import Feedback, reporting
from .inputs import VectorInput, column, wkt_of
from .table import Column, Table

STRAIGHT_TYPES = {
    Qgis.GeometryType.Line: (Qgis.WkbType.LineString, Qgis.WkbType.MultiLineString),
    Qgis.GeometryType.Polygon: (Qgis.WkbType.Polygon, Qgis.WkbType.MultiPolygon),
}
LONG_LINES_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class RoadLayer:
    source: VectorInput
    features: list[QgsFeature]
    roads: Roads

    def table(self, columns: Sequence[Column]) -> Table:
        return Table(self.features, self.source.fields, columns, self.source.wkb_type, self.source.crs)


@dataclass(frozen=True)
class RoadOptions:
    roads_only: bool
    split: bool
    label_index: int | None


def read_road_layer(source: VectorInput, options: RoadOptions, feedback: Feedback, progress: Progress) -> RoadLayer:
    features = source.read(Stage(progress, 0, 0.4))
    lines, crs = lines_of(features, Stage(progress, 0.4, 0.7)), wkt_of(source.crs)
    names = {name.lower(): index for index, name in enumerate(source.fields.names())}
    no_road, levels = read_tags(
        {name: column(features, names[name]) for name in TAG_FIELDS & names.keys()}, len(features)
    )
    labels = np.full(len(features), np.nan)
    if (index := options.label_index) is not None:
        labels = read_labels(column(features, index), f"the field '{source.fields[index].name()}' of '{source.name}'")
    left_out = no_road & options.roads_only & np.isnan(labels)
    kept_parts = ~left_out[lines.owners]
    network = lines.keep_parts(kept_parts)
    if options.split:
        part_numbers = np.flatnonzero(kept_parts)
        cuts = {int(part_numbers[part]): places for part, places in find_cuts(network, levels, crs).items()}
        pieces, parents = _split(features, lines, cuts, source.wkb_type, Stage(progress, 0.7, 0.9))
        feedback.info(f"Splitting at junctions made {len(pieces):,} segments of {len(features):,} lines.")
        features, lines = pieces, lines_of(pieces, Stage(progress, 0.9, 1))
        left_out, labels = left_out[parents], labels[parents]
    elif long := _long_lines(network, levels):
        feedback.warn(
            f"{long:,} lines run through junctions or have several parts, and each gets only one verdict. "
            "Turn on 'Split roads at junctions' (SPLIT) for a verdict per block."
        )
    return RoadLayer(source, features, Roads(source.name, lines, crs, left_out, labels))


def _long_lines(lines: Lines, levels: Integers) -> int:
    """How many lines SPLIT would cut, or 0 if it would hardly add to their number."""
    pieces = np.bincount(lines.cut_at(shared_vertices(lines, levels))[0].owners)
    return int((pieces > 1).sum()) if pieces.sum() > (1 + LONG_LINES_SHARE) * (pieces > 0).sum() else 0


def lines_of(features: Sequence[QgsFeature], progress: Progress) -> Lines:
    return read_lines(straight_wkb(feature.geometry()) for feature in reporting(features, len(features), progress))


def line_feature(path: Floats) -> QgsFeature:
    feature = QgsFeature()
    feature.setGeometry(_geometry(write_path(path)))
    return feature


def redrawn(feature: QgsFeature, paths: Sequence[Floats]) -> QgsFeature:
    """A copy with these parts."""
    copy = QgsFeature(feature)
    copy.setGeometry(QgsGeometry.collectGeometry([_geometry(write_path(path)) for path in paths]))
    return copy


def _geometry(wkb: bytes) -> QgsGeometry:
    geometry = QgsGeometry()
    geometry.fromWkb(wkb)
    return geometry


def straight_wkb(geometry: QgsGeometry, kind: Qgis.GeometryType = Qgis.GeometryType.Line) -> bytes | None:
    if QgsWkbTypes.flatType(geometry.wkbType()) not in STRAIGHT_TYPES[kind]:
        geometry.convertToStraightSegment()
        geometry.convertGeometryCollectionToSubclass(kind)
        if geometry.type() != kind:
            return None
    return bytes(geometry.asWkb().data())


def _split(
    features: Sequence[QgsFeature], lines: Lines, cuts: dict[int, Floats], wkb_type: Qgis.WkbType, progress: Progress
) -> tuple[list[QgsFeature], Integers]:
    """A feature for each piece, and the number of the feature that it came from."""
    first_parts = np.searchsorted(lines.owners, np.arange(lines.count + 1)).tolist()
    pieces, parents = [], []
    for number, feature in enumerate(reporting(features, len(features), progress)):
        parts = range(first_parts[number], first_parts[number + 1])
        whole = (len(parts) < 2 and parts.start not in cuts) or not parts
        made = [feature] if whole else list(_pieces(feature, [cuts.get(part, np.empty(0)) for part in parts], wkb_type))
        pieces += made
        parents += [number] * len(made)
    return pieces, np.array(parents, int)


def _pieces(feature: QgsFeature, cuts: Sequence[Floats], wkb_type: Qgis.WkbType) -> Iterable[QgsFeature]:
    for (code, path), places in zip(read_paths(straight_wkb(feature.geometry()) or b""), cuts, strict=True):
        for stretch in cut_path(path, places):
            piece = QgsFeature(feature)
            piece.setGeometry(_geometry(write_path(stretch, code)).coerceToType(wkb_type)[0])
            yield piece
