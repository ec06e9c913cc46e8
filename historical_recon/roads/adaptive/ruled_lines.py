"""Grid lines and a survey's section lines, which look like lanes and which later roads often follow."""

import numpy as np

from ...arrays import Flags, Floats
from ...setup.packages import require
from .network import Track
from .tracing import Trace

ALONG_AXIS_DEGREES = 4.0
BLOCK_M = 250.0
USUAL_GAP = 1.2  # in log odds: what being taught as negatives costs true roads
STRICTNESS = 1.5
HALF_TRUSTED = 200  # stations


def may_be_ruled(track: Track, old: Floats) -> Flags:
    """Stations on a lone road that runs along one of the sheet's axes."""
    ruled = np.zeros(len(old), bool)
    for across in (0, 1):
        straight = np.abs(track.headings[:, across]) < np.sin(np.radians(ALONG_AXIS_DEGREES))
        tree, aside = require("scipy.spatial").KDTree(track.points[straight & (old > 0.5)]), np.eye(2)[across]
        gaps = np.minimum(*(tree.query(track.points[straight] + side * 0.6 * BLOCK_M * aside)[0] for side in (1, -1)))
        ruled[straight] = gaps > 0.4 * BLOCK_M  # a town's streets have neighbours a block away
    return ruled


def ruled_penalty(learned: Floats, found: Trace, suspect: Flags) -> float:
    """Log odds to take from suspect stations: none if the sheet draws them as it draws its other roads."""
    at_road, traced = learned[np.arange(len(learned)), found.chances.argmax(axis=1)], found.old > 0.5
    if not (traced & suspect).any() or not (traced & ~suspect).any():
        return 0.0
    gap = np.median(at_road[traced & ~suspect]) - np.median(at_road[traced & suspect])
    count = min((traced & suspect).sum(), (traced & ~suspect).sum())
    return STRICTNESS * max(0.0, float(gap * count / (count + HALF_TRUSTED)) - USUAL_GAP)
