"""Regions of a raster as runs along its rows. Unlike a raster of labels, they may overlap."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Integers, expand
from ..setup.packages import require
from .grid import Window
from .lines import Lines


@dataclass(frozen=True, eq=False)
class Spans:
    owners: Integers
    rows: Integers
    starts: NDArray[Any]
    ends: NDArray[Any]  # one past the last column

    @classmethod
    def of_rings(cls, rings: Lines, window: Window) -> Spans:
        """The window's pixels whose centres lie in each polygon. Polygons that share a side share no pixel."""
        corner = np.array([window.column, window.row])
        numbers, near = rings.near(corner, corner + np.array([window.width, window.height]))
        upper, lower = near.downward_edges()
        first, last = (
            np.ceil(end[:, 1] - 0.5 - window.row).clip(0, window.height).astype(int) for end in (upper, lower)
        )
        edge, place = expand(last - first)
        row, (x, y), (across, down) = first[edge] + place, upper[edge].T, (lower - upper)[edge].T
        crossing = x + (window.row + row + 0.5 - y) * across / down
        column = np.ceil(crossing - 0.5 - window.column).clip(0, window.width).astype(int)
        ordered = np.sort((near.edge_owners[edge] * window.height + row) * (window.width + 1) + column)
        line, column = np.divmod(ordered, window.width + 1)
        owner, row = np.divmod(line[::2], window.height)
        return cls(numbers[owner], row, column[::2], column[1::2]).without_empty()

    @classmethod
    def of_labels(cls, labels: NDArray[Any]) -> Spans:
        """Label 1, or True, is owner 0. Label 0 has no spans."""
        begins = np.ones(labels.shape, bool)
        begins[:, 1:] = labels[:, 1:] != labels[:, :-1]
        firsts = np.flatnonzero(begins)
        rows, starts = np.divmod(firsts, labels.shape[1])
        spans = cls(labels.ravel()[firsts].astype(int) - 1, rows, starts, starts + np.diff(firsts, append=labels.size))
        return spans.take(spans.owners >= 0)

    @classmethod
    def joined(cls, parts: Sequence[Spans]) -> Spans:
        return cls(*map(np.concatenate, zip(*((p.owners, p.rows, p.starts, p.ends) for p in parts), strict=True)))

    @property
    def lengths(self) -> NDArray[Any]:
        return self.ends - self.starts

    def take(self, chosen: Flags | Integers | slice) -> Spans:
        return Spans(self.owners[chosen], self.rows[chosen], self.starts[chosen], self.ends[chosen])

    def without_empty(self) -> Spans:
        return self.take(self.ends > self.starts)

    def owned_by(self, owners: Integers | int) -> Spans:
        return replace(self, owners=np.broadcast_to(owners, self.rows.shape))

    def moved(self, columns: int, rows: int) -> Spans:
        return Spans(self.owners, self.rows + rows, self.starts + columns, self.ends + columns)

    def within(self, window: Window) -> Spans:
        """Cut to the window, and counted from its corner."""
        band = self.take((self.rows >= window.row) & (self.rows < window.row + window.height))
        band = band.moved(-window.column, -window.row)
        return replace(band, starts=band.starts.clip(0), ends=band.ends.clip(max=window.width)).without_empty()

    def merged(self) -> Spans:
        """The same regions, with no place counted twice for one owner."""
        if not len(self.rows):
            return self
        # Rows are laid end to end, with gaps, so that one running maximum serves them all.
        line = self.owners * (np.ptp(self.rows) + 1) + self.rows
        offset = (line - line.min()) * (self.ends.max() - self.starts.min() + 1)
        order = np.argsort(offset + self.starts, kind="stable")
        spans, offset = self.take(order), offset[order]
        reached = np.maximum.accumulate(offset + spans.ends)
        firsts = np.flatnonzero(np.append(True, (offset + spans.starts)[1:] > reached[:-1]))
        return replace(spans.take(firsts), ends=np.maximum.reduceat(spans.ends, firsts))

    def compact(self) -> Spans:
        return Spans(*(values.astype(np.int32) for values in (self.owners, self.rows, self.starts, self.ends)))

    def crossed_with(self, runs: Spans) -> tuple[Integers, Integers, Integers]:
        """Each stretch shared with `runs`, which fill an image in order: its owner, its run and its length."""
        width = runs.ends.max()
        bounds, starts = runs.rows * width + runs.starts, self.rows * width + self.starts
        first = np.searchsorted(bounds, starts, "right") - 1
        span, place = expand(np.searchsorted(bounds, starts + self.lengths) - first)
        run = first[span] + place
        lengths = np.minimum(self.ends[span], runs.ends[run]) - np.maximum(self.starts[span], runs.starts[run])
        return self.owners[span], run, lengths

    def sums(self, image: NDArray[np.uint8] | Flags) -> Integers:
        """Of the image along each span."""
        return sums_along(require("cv2").integral(image.view(np.uint8)), self.rows, self.starts, self.ends)

    def paint(self, shape: tuple[int, ...], values: NDArray[Any]) -> NDArray[Any]:
        """An image with each span's value on it, and zero elsewhere. Of two that overlap, the one further left wins."""
        origins = self.rows.astype(int) * shape[1]
        order = np.argsort(origins + self.starts, kind="stable")
        bounds = np.maximum.accumulate(np.column_stack([origins + self.starts, origins + self.ends])[order].ravel())
        runs = np.zeros(len(bounds) + 1, values.dtype)
        runs[1::2] = values[order]
        return np.repeat(runs, np.diff(bounds, prepend=0, append=shape[0] * shape[1])).reshape(shape)

    def mask(self, shape: tuple[int, ...]) -> Flags:
        return self.paint(shape, np.ones(len(self.rows), bool))


def sums_along(integral: Integers, rows: Integers, starts: Integers, ends: Integers) -> Integers:
    """Of the image that has this integral image. The arguments broadcast."""
    width, flat = integral.shape[1], integral.ravel()
    left, right = rows * width + starts, rows * width + ends
    return flat[width:].take(right) - flat.take(right) - flat[width:].take(left) + flat.take(left)
