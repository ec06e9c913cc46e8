"""Where a raster's pixels lie. Pixel positions are (column, row), from the top left corner."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats, Integers
from .date_line import beside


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

    @property
    def slices(self) -> tuple[slice, slice]:
        """Rows, then columns."""
        return slice(self.row, self.row + self.height), slice(self.column, self.column + self.width)

    def grown(self, margin: int) -> Window:
        return Window(self.column - margin, self.row - margin, self.width + 2 * margin, self.height + 2 * margin)

    def within(self, other: Window) -> Window | None:
        """The part that the two have in common, if any."""
        column, row = max(self.column, other.column), max(self.row, other.row)
        width = min(self.column + self.width, other.column + other.width) - column
        height = min(self.row + self.height, other.row + other.height) - row
        return Window(column, row, width, height) if width > 0 and height > 0 else None

    def relative_to(self, other: Window) -> Window:
        return Window(self.column - other.column, self.row - other.row, self.width, self.height)

    def padded_to(self, whole: Window, values: NDArray[Any], valid: Flags) -> tuple[NDArray[Any], Flags]:
        """This window's bands, in a window around it whose other pixels are not valid."""
        top, left = self.row - whole.row, self.column - whole.column
        edges = [(top, whole.height - self.height - top), (left, whole.width - self.width - left)]
        return np.pad(values, [(0, 0), *edges]), np.pad(valid, edges)

    def tiles(self, width: int, height: int) -> list[Window]:
        """Row by row. Those at the far edges may be smaller."""
        right, bottom = self.column + self.width, self.row + self.height
        return [
            Window(column, row, min(width, right - column), min(height, bottom - row))
            for row in range(self.row, bottom, height)
            for column in range(self.column, right, width)
        ]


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
        return self.pixel_steps(beside(self.centre[0], points, self.crs) - self.origin)

    def pixel_steps(self, steps: Floats) -> Floats:
        return np.asarray(np.einsum("ij,...j->...i", np.linalg.inv(self.matrix), steps))

    def holds(self, columns: Floats, rows: Floats) -> Flags:
        return (columns >= 0) & (columns < self.width) & (rows >= 0) & (rows < self.height)

    @property
    def window(self) -> Window:
        return Window(0, 0, self.width, self.height)

    def part(self, window: Window) -> Grid:
        (x, y), terms = self.to_map(np.array([window.column, window.row], float)).tolist(), self.geotransform
        return Grid(window.width, window.height, (x, terms[1], terms[2], y, terms[4], terms[5]), self.crs)

    @property
    def is_rotated(self) -> bool:
        return bool(self.geotransform[2] or self.geotransform[4])

    def window_over(self, pixels: Floats, margin: float = 0) -> Window | None:
        """The part of the grid in the box around these positions, if any."""
        known = pixels[np.isfinite(pixels).all(axis=-1)]
        if not len(known):
            return None
        column, row = np.floor(known.min(axis=0) - margin).clip(0, self.size).astype(int).tolist()
        right, bottom = np.ceil(known.max(axis=0) + margin).clip(0, self.size).astype(int).tolist()
        return Window(column, row, right - column, bottom - row) if right > column and bottom > row else None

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
