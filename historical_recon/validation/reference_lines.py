"""Labels from roads that someone digitised from the old map."""

import numpy as np

from ..arrays import Flags, Floats, mean_by
from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.ground import multiply
from ..geo.lines import Lines, stations_along
from ..geo.plane import local_matrices
from ..progress import Progress
from ..roads.results import Segments
from ..setup.packages import require

OLD_SHARE, LATER_SHARE = 0.9, 0.45  # between them a segment is partly old, and gets no label
STEP_M = 10.0
SEGMENTS_AT_ONCE = 20_000
HULL_DIRECTIONS = 32


def labels_from_lines(
    segments: Segments, digitised: Segments, tolerance_m: float, reprojector: Reprojector, progress: Progress
) -> Floats:
    """1, 0, or NaN for a segment that is partly old or lies outside the hull of what was digitised."""
    plane, lines = segments.plane, segments.in_metres
    drawn = digitised.lines_in(segments.crs, reprojector)
    drawn = drawn.with_points(plane.metres(drawn.points))
    steps = drawn.steps()
    marks = stations_along(drawn, np.hypot(*steps.T), max(STEP_M, tolerance_m))
    # A vertex stands for the edge that leaves it, so that no short edge goes without a mark.
    edges = np.concatenate([marks.edges, np.arange(len(steps))])
    tree = require("scipy.spatial").KDTree(
        np.concatenate([marks.points, drawn.points[drawn.edges]]), balanced_tree=False
    )
    del marks
    to_ground = np.zeros((lines.count, 2, 2))
    to_ground[lines.owners] = local_matrices(plane.places(lines.points[lines.firsts]), segments.crs)
    to_ground = to_ground @ np.linalg.inv(plane.matrix)
    share = np.full(lines.count, np.nan)
    for first in range(0, lines.count, SEGMENTS_AT_ONCE):
        progress.advance(first / lines.count)
        batch = lines.keep_parts((lines.owners >= first) & (lines.owners < first + SEGMENTS_AT_ONCE))
        stations = stations_along(batch, np.hypot(*batch.steps().T), STEP_M)
        within = np.zeros(len(stations.lines), bool)
        for mark in tree.query(stations.points, k=2, distance_upper_bound=2 * (tolerance_m + STEP_M))[1].T:
            asked = np.flatnonzero((mark < len(edges)) & ~within)
            edge = edges[mark[asked]]
            away = _away_from(stations.points[asked] - drawn.points[drawn.edges[edge]], steps[edge])
            within[asked] = np.hypot(*multiply(to_ground[stations.lines[asked]], away).T) <= tolerance_m
        share = np.fmax(share, mean_by(stations.lines, within, lines.count, stations.spans))
    if not (share > 0).any():
        raise InputError(
            f"No road of '{segments.name}' comes within {tolerance_m:g} m of '{digitised.name}': "
            "check that they overlap, and that each has its true CRS."
        )
    later = (share < LATER_SHARE) & _inside_hull(lines, drawn.points, tolerance_m)
    return np.select([share >= OLD_SHARE, later], [1.0, 0.0], np.nan)


def _away_from(offsets: Floats, steps: Floats) -> Floats:
    """From the nearest point of each edge, given the offset from its start."""
    along = (offsets * steps).sum(axis=1) / np.maximum(np.square(steps).sum(axis=1), 1e-12)
    return offsets - along.clip(0, 1)[:, None] * steps


def _inside_hull(lines: Lines, points: Floats, margin: float) -> Flags:
    """Whether each line's middle is in the hull of the points, taken as a polygon with many sides."""
    middles = np.column_stack([mean_by(lines.owners[lines.point_parts], axis, lines.count) for axis in lines.points.T])
    angles = np.linspace(0, 2 * np.pi, HULL_DIRECTIONS, endpoint=False)
    outward = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.all([middles @ direction <= (points @ direction).max() + margin for direction in outward], axis=0)
