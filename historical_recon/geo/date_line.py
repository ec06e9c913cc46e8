"""In degrees and in Web Mercator, x jumps by the width of the world at 180°."""

from functools import cache

import numpy as np

from ..arrays import Floats
from .crs import spatial_reference


@cache
def world_width(crs: str) -> float:
    """0 for a CRS with no such jump."""
    reference = spatial_reference(crs)
    if reference.IsGeographic():
        return round(2 * np.pi / float(reference.GetAngularUnits()), 6)
    return 2 * np.pi * float(reference.GetSemiMajor()) if reference.GetAuthorityCode(None) in ("3857", "3395") else 0


def nearest_to(x: float, points: Floats, crs: str) -> Floats:
    """The same places, by the way round the world that is nearest to `x`."""
    width = world_width(crs)
    if not width or not (np.abs(points[..., 0] - x) > width / 2).any():
        return points
    return np.asarray(points - np.round((points[..., :1] - x) / width) * [width, 0])


def beside(x: float, points: Floats, crs: str) -> Floats:
    """The same, where `x` is near enough to 180° for that to matter."""
    return nearest_to(x, points, crs) if crs and abs(x) > world_width(crs) / 4 else points


def in_one_piece(points: Floats, crs: str) -> Floats:
    """Places on both sides of 180°, with the eastern ones counted on past it."""
    width, x = world_width(crs), points[:, 0]
    return nearest_to(width / 2, points, crs) if width and np.ptp(x % width) < np.ptp(x) - width / 2 else points
