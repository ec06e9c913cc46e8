"""Overlapping tiles, and their blending with Gaussian weights into one seamless answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..contract.description import SIDE_STEP
from ..contract.normalisation import Bands
from ..errors import InputError
from ..geo.grid import Grid, Window

EDGE_LOG_RATIO = 5  # at its own edge a tile has under 1% of its neighbour's weight, so no step shows


@dataclass(frozen=True)
class Tiling:
    cover: Window  # the grid, and a little more
    side: int
    overlap: int
    trims: bool  # the last tiles, to what the grid needs

    @classmethod
    def over(cls, grid: Grid, side: int, overlap: int, trims: bool) -> Tiling:
        """A network's answer shifts a little with its stride, so the strides keep to the ground and not to the file."""
        if overlap > side // 2:
            raise InputError(f"OVERLAP is {overlap}, which is over half of a tile of {side}: lower it.")
        left, top = (-np.round(grid.to_pixels(np.zeros(2))) % SIDE_STEP).astype(int).tolist()
        width, height = (-(-length // SIDE_STEP) * SIDE_STEP for length in (left + grid.width, top + grid.height))
        return cls(Window(-left, -top, width, height), side, overlap, trims)

    @property
    def stride(self) -> int:
        return self.side - self.overlap

    def _spans(self, start: int, length: int) -> list[tuple[int, int]]:
        offsets = range(0, max(1, length - self.overlap), self.stride)
        return [(start + offset, min(self.side, length - offset) if self.trims else self.side) for offset in offsets]

    def windows(self) -> list[Window]:
        """Row by row."""
        cover = self.cover
        return [
            Window(column, row, width, height)
            for row, height in self._spans(cover.row, cover.height)
            for column, width in self._spans(cover.column, cover.width)
        ]

    def _weights(self, length: int, is_first: bool, is_last: bool) -> Bands:
        """Along one axis, a tile's Gaussian over the sum of its own and its neighbour's, which is a logistic curve."""
        weights = np.ones(length, np.float32)
        rise = 1 / (1 + np.exp(EDGE_LOG_RATIO * (1 - (2 * np.arange(self.overlap) + 1) / max(1, self.overlap))))
        if not is_first:
            weights[: self.overlap] = rise
        if not is_last:
            weights[self.stride :] = rise[::-1]
        return weights

    def blend(self, answers: Iterable[tuple[Window, Bands | None]]) -> Iterator[tuple[Window, Bands]]:
        """Each part as soon as it is final. Only the overlaps wait. A tile with no answer gives no part."""
        last, overlap, stride = self.windows()[-1], self.overlap, self.stride
        from_left: Bands | None = None
        from_above: dict[int, Bands] = {}
        for window, answer in answers:
            left, above, from_left = from_left, from_above.pop(window.column, None), None
            if answer is None:
                continue
            ends_row, ends_column = window.column == last.column, window.row == last.row
            total = answer * self._weights(window.width, window.column == self.cover.column, ends_row)
            total *= self._weights(window.height, window.row == self.cover.row, ends_column)[:, None]
            if left is not None:
                total[:, :, :overlap] += left
            if not ends_row:
                total, from_left = total[:, :, :stride], total[:, :, stride:]
            if above is not None:
                total[:, :overlap] += above
            if not ends_column:
                total, from_above[window.column] = total[:, :stride], total[:, stride:].copy()
            yield Window(window.column, window.row, total.shape[2], total.shape[1]), total
