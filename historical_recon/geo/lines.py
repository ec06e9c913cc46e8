"""Many lines in a few flat arrays, so that work on them is vectorised."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Integers, expand


@dataclass(frozen=True, eq=False)
class Lines:
    """`count` lines of any number of parts. An empty line has none; a part has two points or more."""

    points: Floats  # x and y of every vertex, part after part
    sizes: Integers  # vertices in each part
    owners: Integers  # each part's line, ascending
    count: int

    @cached_property
    def firsts(self) -> Integers:
        """Each part's first vertex."""
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    @cached_property
    def lasts(self) -> Integers:
        """Each part's last vertex."""
        return np.cumsum(self.sizes) - 1

    @cached_property
    def point_parts(self) -> Integers:
        """Each vertex's part."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def edges(self) -> Integers:
        """The vertices from which an edge runs to the next."""
        return np.flatnonzero(self.point_parts[:-1] == self.point_parts[1:])

    @cached_property
    def part_boxes(self) -> tuple[Floats, Floats]:
        """Each part's least and greatest corner."""
        return np.minimum.reduceat(self.points, self.firsts), np.maximum.reduceat(self.points, self.firsts)

    @cached_property
    def edge_owners(self) -> Integers:
        """Each edge's line."""
        return self.owners[self.point_parts[self.edges]]

    def steps(self) -> Floats:
        """Each edge as a vector."""
        return np.asarray(self.points[self.edges + 1] - self.points[self.edges])

    def downward_edges(self) -> tuple[Floats, Floats]:
        """Each edge's end of lesser y, and its other end."""
        rising = self.points[self.edges, 1] > self.points[self.edges + 1, 1]
        return self.points[self.edges + rising], self.points[self.edges + ~rising]

    def paths(self) -> list[Floats]:
        """Each part's vertices."""
        return np.split(self.points, self.firsts[1:]) if len(self.sizes) else []

    def with_points(self, points: Floats) -> Lines:
        """The same lines with their vertices moved. A part with a vertex at NaN is dropped."""
        lost = np.bincount(self.point_parts, ~np.isfinite(points).all(axis=1), len(self.sizes)) > 0
        moved = replace(self, points=points)
        return moved.keep_parts(~lost) if lost.any() else moved

    def keep_parts(self, keep: Flags) -> Lines:
        """Lines keep their numbers, and may become empty."""
        parts = np.flatnonzero(keep)
        part, place = expand(self.sizes[parts])
        return Lines(self.points[self.firsts[parts][part] + place], self.sizes[parts], self.owners[parts], self.count)

    def cut_at(self, vertices: Integers) -> tuple[Lines, Integers]:
        """The lines with their parts cut at these inner vertices, and where each new vertex came from."""
        origins = np.sort(np.concatenate([np.arange(len(self.points)), vertices]))
        firsts = np.sort(np.concatenate([self.firsts, vertices]))
        sizes = np.diff(np.searchsorted(origins, firsts, side="right") - 1, append=len(origins))
        return Lines(self.points[origins], sizes, self.owners[self.point_parts[firsts]], self.count), origins

    def near(self, low: Floats, high: Floats) -> tuple[Integers, Lines]:
        """The numbers of the lines whose boxes meet this box, and those lines whole, numbered from 0."""
        least, greatest = self.part_boxes
        meets = (greatest[:, 0] >= low[0]) & (least[:, 0] <= high[0])
        meets &= (greatest[:, 1] >= low[1]) & (least[:, 1] <= high[1])
        chosen = np.zeros(self.count, bool)
        chosen[self.owners[meets]] = True
        return np.flatnonzero(chosen), self.only(chosen)

    def only(self, chosen: Flags) -> Lines:
        """The chosen lines, numbered from 0."""
        numbers, kept = np.flatnonzero(chosen), self.keep_parts(chosen[self.owners])
        return replace(kept, owners=np.searchsorted(numbers, kept.owners), count=len(numbers))


@dataclass(frozen=True, eq=False)
class Stations:
    """Evenly spaced places along lines, in the order of their parts."""

    parts: Integers
    lines: Integers
    points: Floats
    edges: Integers  # index into Lines.edges
    spans: Floats  # the length of line that each stands for


def stations_along(lines: Lines, edge_lengths: Floats, spacing: float) -> Stations:
    """Cut each part into equal pieces near `spacing` long, at least one, and take their middles."""
    edge_lengths = np.nan_to_num(edge_lengths)
    part_lengths = np.bincount(lines.point_parts[lines.edges], edge_lengths, len(lines.sizes))
    counts = np.where(part_lengths > 0, np.maximum(1, np.round(part_lengths / spacing)), 0).astype(int)
    part, place = expand(counts)
    spans = part_lengths[part] / counts[part]
    reached = np.concatenate([[0], np.cumsum(edge_lengths)])
    first_edge = (lines.firsts - np.arange(len(lines.sizes)))[part]
    distance = reached[first_edge] + (place + 0.5) * spans
    edge = np.searchsorted(reached, distance, side="right") - 1
    edge = np.clip(edge, first_edge, first_edge + lines.sizes[part] - 2)
    share = (distance - reached[edge]) / np.maximum(edge_lengths[edge], np.finfo(float).tiny)
    start = lines.points[lines.edges[edge]]
    points = start + share[:, None] * (lines.points[lines.edges[edge] + 1] - start)
    return Stations(part, lines.owners[part], points, edge, spans)
