"""A study area as a flat plane in metres: for finding neighbours, for directions and for pictures."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .grid import Grid, Window
from .ground import LENGTH_CELL_M, cells_of, ground_matrices


@dataclass(frozen=True, eq=False)
class Plane:
    """True at its origin. Where a distance must be exact far from there, use `local_matrices`."""

    origin: Floats
    matrix: Floats

    @classmethod
    def around(cls, points: Floats, crs: str) -> Plane:
        origin = np.median(points, axis=0)
        return cls(origin, ground_matrices(origin[None], crs)[0])

    def metres(self, points: Floats) -> Floats:
        """East and north of the origin."""
        return (points - self.origin) @ self.matrix.T

    def places(self, metres: Floats) -> Floats:
        return self.origin + metres @ np.linalg.inv(self.matrix).T


def local_matrices(points: Floats, crs: str) -> Floats:
    """`ground_matrices` for very many points."""
    centres, cell = cells_of(points, crs, LENGTH_CELL_M, np.zeros(2))
    return ground_matrices(centres, crs)[cell]


def window_matrix(grid: Grid, window: Window) -> Floats:
    """Turns a step in pixels, at the window's middle, into metres east and north."""
    return ground_matrices(grid.part(window).centre[None], grid.crs)[0] @ grid.matrix


def pixel_area(grid: Grid, window: Window) -> float:
    """In square metres, at the window's middle."""
    return float(abs(np.linalg.det(window_matrix(grid, window))))
