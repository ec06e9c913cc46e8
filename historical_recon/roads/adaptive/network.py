"""How road parts join: junctions, and strokes that run straight on through them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Flags, Floats, Integers, expand
from ...geo.lines import Lines, stations_along
from ...setup.packages import require

JOIN_M = 3.0  # roads rebuilt from tiles do not quite meet
HEADING_M = 20.0
STRAIGHT_DEGREES = 40


@dataclass(frozen=True, eq=False)
class Network:
    """In ground metres. Part p has the ends 2p and 2p + 1."""

    lines: Lines
    lengths: Floats  # of parts
    junction: Integers  # of each end
    onward: Integers  # the end that continues each end, or -1
    order: Integers  # the parts, stroke after stroke
    backwards: Flags  # of each part in its stroke
    stroke: Integers  # of each part; the numbers ascend along `order`


@dataclass(frozen=True, eq=False)
class Track:
    """Stations in the order of their strokes."""

    points: Floats
    headings: Floats  # unit vectors
    parts: Integers
    strokes: Integers
    spans: Floats

    def select(self, chosen: Flags | Integers) -> Track:
        return Track(
            self.points[chosen], self.headings[chosen], self.parts[chosen], self.strokes[chosen], self.spans[chosen]
        )

    def in_stretches(self, stations: int) -> Track:
        """The same stations, with their strokes cut into short ones."""
        starts = (np.diff(self.strokes, prepend=-1) != 0) | (np.arange(len(self.strokes)) % stations == 0)
        return replace(self, strokes=np.cumsum(starts) - 1)

    def smoothed(self, values: Floats, reach: int) -> Floats:
        """The mean over `reach` stations before and after each, within its stroke."""
        first, end = (np.searchsorted(self.strokes, self.strokes, side) for side in ("left", "right"))
        total = np.zeros_like(values)
        for step in range(-reach, reach + 1):
            total += values[np.clip(np.arange(len(values)) + step, first, end - 1)]
        total /= 2 * reach + 1
        return total

    @property
    def normals(self) -> Floats:
        return self.headings[:, ::-1] * [-1, 1]


def build_network(lines: Lines) -> Network:
    edge_lengths = np.hypot(*lines.steps().T)
    reached = np.zeros(len(lines.points))
    reached[lines.edges + 1] = edge_lengths
    reached = np.cumsum(reached + 1e-6)
    lengths = reached[lines.lasts] - reached[lines.firsts]
    tips = np.column_stack([lines.firsts, lines.lasts]).ravel()
    inside = reached[tips] + (np.minimum(HEADING_M, lengths)[:, None] * [1, -1]).ravel()
    inward = _unit(np.column_stack([np.interp(inside, reached, axis) for axis in lines.points.T]) - lines.points[tips])
    pairs = require("scipy.spatial").KDTree(lines.points[tips]).query_pairs(JOIN_M, output_type="ndarray")
    junction = components(pairs, len(tips))
    onward = _pair_straightest(pairs[pairs[:, 0] // 2 != pairs[:, 1] // 2], inward)
    return Network(lines, lengths, junction, onward, *_walk(onward))


def components(pairs: Integers, count: int) -> Integers:
    links = require("scipy.sparse").coo_matrix((np.ones(len(pairs)), tuple(pairs.T)), (count, count))
    return require("scipy.sparse.csgraph").connected_components(links, directed=False)[1]


def lay_track(network: Network, spacing_m: float) -> Track:
    lines = network.lines
    steps = lines.steps()
    stations = stations_along(lines, np.hypot(*steps.T), spacing_m)
    counts = np.bincount(stations.parts, minlength=len(lines.sizes))
    rank, place = expand(counts[network.order])
    part = network.order[rank]
    backwards = network.backwards[part]
    index = (np.cumsum(counts) - counts)[part] + np.where(backwards, counts[part] - 1 - place, place)
    headings = _unit(steps[stations.edges[index]]) * np.where(backwards, -1, 1)[:, None]
    return Track(stations.points[index], headings, part, network.stroke[part], stations.spans[index])


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.hypot(*vectors.T), 1e-12)[:, None]


def _pair_straightest(pairs: Integers, inward: Floats) -> Integers:
    straightness = -(inward[pairs[:, 0]] * inward[pairs[:, 1]]).sum(axis=1)
    best_first = np.lexsort((*pairs.T, -straightness.round(6)))
    onward = [-1] * len(inward)
    for one, other in pairs[best_first[straightness[best_first] > np.cos(np.radians(STRAIGHT_DEGREES))]].tolist():
        if onward[one] < 0 and onward[other] < 0:
            onward[one], onward[other] = other, one
    return np.array(onward, int)


def _walk(onward: Integers) -> tuple[Integers, Flags, Integers]:
    count, following = len(onward) // 2, onward.tolist()
    order, backwards, stroke = [], [False] * count, [-1] * count
    # Strokes are walked from their loose ends. What is left then are rings.
    for number, end in enumerate([*np.flatnonzero(onward < 0).tolist(), *range(0, len(onward), 2)]):
        while end >= 0 and stroke[end // 2] < 0:
            order.append(end // 2)
            stroke[end // 2], backwards[end // 2] = number, bool(end % 2)
            end = following[end ^ 1]
    return np.array(order, int), np.array(backwards, bool), np.array(stroke, int)
