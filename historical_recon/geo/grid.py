"""Where a raster's pixels lie. Pixel positions are (column, row), from the top left corner."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Integers


@dataclass(frozen=True)
class Window:
    column: int
    row: int
    width: int
    height: int

    @classmethod
    def around(cls, columns: Integers, rows: Integers) -> Window:
        column, row = int(columns.min()), int(rows.min())
        return cls(column, row, int(columns.max()) + 1 - column, int(rows.max()) + 1 - row)


@dataclass(frozen=True)
class Grid:
    width: int
    height: int
    geotransform: tuple[float, ...]
    crs: str

    @property
    def origin(self) -> Floats:
        return np.array(self.geotransform[::3])

    @property
    def matrix(self) -> Floats:
        """Turns a step in pixels into a step in the CRS."""
        return np.array([self.geotransform[1:3], self.geotransform[4:6]])

    @property
    def size(self) -> Floats:
        return np.array([self.width, self.height], float)

    @property
    def centre(self) -> Floats:
        return self.to_map(self.size / 2)

    def to_map(self, pixels: Floats) -> Floats:
        return np.asarray(self.origin + np.einsum("ij,...j->...i", self.matrix, pixels))

    def to_pixels(self, points: Floats) -> Floats:
        return self.pixel_steps(points - self.origin)

    def pixel_steps(self, steps: Floats) -> Floats:
        return np.asarray(np.einsum("ij,...j->...i", np.linalg.inv(self.matrix), steps))

    def holds(self, columns: Floats, rows: Floats) -> Flags:
        return (columns >= 0) & (columns < self.width) & (rows >= 0) & (rows < self.height)

    def outline(self, per_side: int = 1) -> Floats:
        """Pixel positions around the edge. The ring is open."""
        return densify(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * self.size, per_side)

    def lattice(self, count: int) -> Floats:
        """The pixel positions of the centres of `count` by `count` equal cells, row by row."""
        shares = (np.arange(count) + 0.5) / count
        return np.asarray(np.stack(np.meshgrid(shares, shares), axis=-1).reshape(-1, 2) * self.size)


def densify(ring: Floats, pieces: int) -> Floats:
    """An open ring with each edge cut into `pieces`, so that it can bend when it is transformed."""
    steps = np.roll(ring, -1, axis=0) - ring
    return np.asarray(ring[:, None] + steps[:, None] * (np.arange(pieces) / pieces)[:, None]).reshape(-1, 2)
