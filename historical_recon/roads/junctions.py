"""Where long lines meet other roads, so that each stretch between junctions gets its own verdict."""

from itertools import pairwise

import numpy as np

from ..arrays import Flags, Floats, Integers, expand
from ..geo.ground import edge_lengths
from ..geo.lines import Lines, stations_along
from ..setup.packages import require

TOUCH_M = 0.05
PROBE_SPACING_M = 50.0


def _nodes(lines: Lines) -> tuple[Integers, Flags, Flags]:
    """Each vertex's node, whether the vertex ends its part, and whether it repeats the one before it."""
    node = np.unique(lines.points[:, 0] + 1j * lines.points[:, 1], return_inverse=True)[1]
    repeat = np.zeros(len(node), bool)
    repeat[lines.edges + 1] = node[lines.edges + 1] == node[lines.edges]
    run = np.cumsum(~repeat)
    part = lines.point_parts
    return node, (run == run[lines.firsts][part]) | (run == run[lines.lasts][part]), repeat


def shared_vertices(lines: Lines, levels: Integers) -> Integers:
    """The inner vertices at which another road ends, or passes on the same level."""
    node, is_end, repeat = _nodes(lines)
    level = levels[lines.owners[lines.point_parts]]
    place = np.unique(node + 1j * level, return_inverse=True)[1]
    # Ways out of each place. A road that is given twice, once for each direction, still has only two.
    edges = lines.edges[~repeat[lines.edges + 1]]
    ways = np.unique(np.concatenate([place[edges] + 1j * node[edges + 1], place[edges + 1] + 1j * node[edges]]))
    branches = np.bincount(ways.real.astype(int), minlength=len(node))[place]
    # Roads that are cut at every crossing end in pairs under a bridge; a lone end is a ramp that joins it.
    ends_elsewhere = np.bincount(node[is_end & ~repeat], minlength=len(node))[node]
    ends_here = np.bincount(place[is_end], minlength=len(node))[place]
    return np.flatnonzero(~is_end & ~repeat & ((branches > 2) | ((ends_elsewhere == 1) & (ends_here == 0))))


def _touched_edges(lines: Lines, levels: Integers, lengths: Floats) -> Floats:
    """Where a road ends on another's edge with no vertex there, as that edge's vertex plus a fraction."""
    steps = lines.steps()
    real = np.flatnonzero(lengths > TOUCH_M)
    if not len(real):
        return np.empty(0)
    starts = lines.points[lines.edges[real]]
    pairs = np.stack([starts, starts + steps[real]], axis=1).reshape(-1, 2)
    edges = Lines(pairs, np.full(len(real), 2), np.arange(len(real)), len(real))
    probes = stations_along(edges, lengths[real], PROBE_SPACING_M)
    units_per_metre = np.hypot(*steps[real].T) / lengths[real]
    tips = np.concatenate([lines.firsts, lines.lasts])
    tree = require("scipy.spatial").KDTree(lines.points[tips])
    found = tree.query_ball_point(probes.points, (probes.spans / 2 + 2 * TOUCH_M) * units_per_metre[probes.parts])
    probe, _ = expand(np.array([len(near) for near in found]))
    tip, edge = tips[np.array([index for near in found for index in near], int)], probes.parts[probe]
    step, reach = steps[real][edge], lines.points[tip] - starts[edge]
    share = (reach * step).sum(axis=1) / (step**2).sum(axis=1)
    touching = np.hypot(*(reach - share.clip(0, 1)[:, None] * step).T) < TOUCH_M * units_per_metre[edge]
    vertex, level = lines.edges[real][edge], levels[lines.owners[lines.point_parts]]
    touching &= (lines.point_parts[tip] != lines.point_parts[vertex]) & (level[tip] == level[vertex])
    along, rest = share * lengths[real][edge], (1 - share) * lengths[real][edge]
    return np.asarray((vertex + np.where(along < TOUCH_M, 0, np.where(rest < TOUCH_M, 1, share)))[touching])


def find_cuts(lines: Lines, levels: Integers, crs: str) -> dict[int, Floats]:
    """By part, where to cut it, as its vertex numbers plus fractions.

    Lines that merely cross are not cut: that is how OpenStreetMap draws a bridge.
    """
    lengths = edge_lengths(lines, crs)
    places: Floats = np.unique(np.concatenate([shared_vertices(lines, levels), _touched_edges(lines, levels, lengths)]))
    part = lines.point_parts[places.astype(int)]
    reached = np.zeros(len(lines.points))
    reached[lines.edges + 1] = np.nan_to_num(lengths)
    reached = np.cumsum(reached)
    metres = np.interp(places, np.arange(len(reached)), reached) if len(places) else places
    keep = (metres - reached[lines.firsts[part]] > TOUCH_M) & (reached[lines.lasts[part]] - metres > TOUCH_M)
    keep &= np.diff(metres, prepend=-np.inf) > TOUCH_M
    parts, starts = np.unique(part[keep], return_index=True)
    return dict(zip(parts.tolist(), np.split((places - lines.firsts[part])[keep], starts)[1:], strict=True))


def cut_path(path: Floats, cuts: Floats) -> list[Floats]:
    """The pieces of a path of any width: Z and M are interpolated at a cut between vertices."""
    places = np.union1d(np.arange(len(path)), cuts)
    if len(places) > len(path):
        path = np.column_stack([np.interp(places, np.arange(len(path)), axis) for axis in path.T])
    bounds = [0, *np.searchsorted(places, cuts).tolist(), len(places) - 1]
    return [path[start : end + 1] for start, end in pairwise(bounds)]
