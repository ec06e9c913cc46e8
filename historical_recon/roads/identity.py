"""Which segment is which. Row numbers change on export and ids repeat after splitting, so the shape is the key."""

import hashlib

import numpy as np

from ..arrays import Floats, Integers, mean_by
from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.lines import Lines
from ..setup.packages import require
from .results import Segments

SAME_WITHIN_M = 1.0
TWIN_STEP_M = 0.01


def shape_keys(lines: Lines) -> list[str]:
    """For tables, which have no geometry. The letter in front keeps a spreadsheet from reading a number."""
    ends = np.searchsorted(lines.owners[lines.point_parts], np.arange(lines.count + 1)).tolist()
    points = lines.points.astype("<f8")
    return [
        f"s{hashlib.blake2b(points[ends[at] : ends[at + 1]].tobytes(), digest_size=6).hexdigest()}"
        for at in range(lines.count)
    ]


def find_segments(sought: Segments, among: Segments, reprojector: Reprojector) -> Integers:
    """For each sought segment, the row of the same one, or -1. Order, direction, CRS and rounding do not matter."""
    if not len(sought.lines.points):
        return np.full(sought.lines.count, -1)
    return _nearest(*_signatures_of_both(among, sought, reprojector))


def same_roads(first: Segments, other: Segments, reprojector: Reprojector) -> Integers:
    """For each segment of the first layer, its row in the other; -1 if it is empty. Other roads are refused."""
    mine, theirs = _signatures_of_both(first, other, reprojector)
    rows = _nearest(theirs, mine)
    left_over = np.isfinite(theirs[:, 0])
    left_over[rows[rows >= 0]] = False
    missing, extra = ((rows < 0) & np.isfinite(mine[:, 0])).sum(), (_nearest(mine, theirs[left_over]) < 0).sum()
    if missing or extra:
        raise InputError(
            f"'{first.name}' and '{other.name}' do not hold the same roads, as {missing:,} segments are only in the "
            f"first and {extra:,} only in the second: reconstruct each from the same ROADS with the same SPLIT, and "
            "do not filter the results."
        )
    return rows


def _signatures_of_both(home: Segments, other: Segments, reprojector: Reprojector) -> tuple[Floats, Floats]:
    lines = other.lines_in(home.crs, reprojector)
    return _signatures(home.in_metres), _signatures(lines.with_points(home.plane.metres(lines.points)))


def _signatures(lines: Lines) -> Floats:
    """Centre, length, heading and the mean of the ends, all in metres; NaN for a line with no length."""
    steps, owners, count = lines.steps(), lines.edge_owners, lines.count
    lengths = np.hypot(*steps.T)
    doubled = (steps[:, 0] + 1j * steps[:, 1]) ** 2 / np.maximum(lengths, 1e-9)  # the same in either direction
    centre = [mean_by(owners, axis, count, lengths) for axis in (lines.points[lines.edges] + steps / 2).T]
    sums = [np.bincount(owners, values, count) / 2 for values in (lengths, doubled.real, doubled.imag)]
    ends = [
        mean_by(lines.owners, axis, count) for axis in (lines.points[lines.firsts] + lines.points[lines.lasts]).T / 2
    ]
    return np.column_stack([*centre, *sums, *ends, TWIN_STEP_M * _rank_among_twins(np.column_stack(centre))])


def _rank_among_twins(centres: Floats) -> Integers:
    """A line that is drawn twice, as a road and as a tramway, is then matched in the order of the rows."""
    places = centres.round(4) @ [1, 1j]
    order = np.argsort(places, kind="stable")
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - np.searchsorted(places[order], places[order])
    return ranks


def _nearest(known: Floats, sought: Floats) -> Integers:
    usable, asked = np.flatnonzero(np.isfinite(known[:, 0])), np.isfinite(sought[:, 0])
    rows = np.full(len(sought), -1)
    if np.array_equal(known, sought, equal_nan=True):
        rows[usable] = usable
    elif asked.any():
        tree = require("scipy.spatial").KDTree(known[usable], balanced_tree=False)
        rows[asked] = np.append(usable, -1)[tree.query(sought[asked], distance_upper_bound=SAME_WITHIN_M)[1]]
    return rows
