"""A mask as buildings. Whole buildings are dated, never pixels, so that a fatter outline is not growth."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, expand
from ..geo.grid import Window
from ..geo.spans import Spans
from ..setup.packages import require

CELL_M, LARGEST_CELL = 32, 32  # into which large blocks are cut, since they did not rise at once
SMALLEST_M2 = 12
OUTLINE_M = 3  # what lies this near a building is taken for its outline


@dataclass(frozen=True)
class Sizes:
    """In pixels."""

    cell: int
    smallest: float
    outline: int

    @classmethod
    def at(cls, pixel_m: float) -> Sizes:
        cell = 2 ** round(np.log2(np.clip(CELL_M / pixel_m, 1, LARGEST_CELL)))  # so that cells line up across tiles
        return cls(cell, SMALLEST_M2 / pixel_m**2, round(OUTLINE_M / pixel_m))


def widened(mask: Flags, pixels: int) -> Flags:
    return require("cv2").dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)).view(bool)


def without_slivers(mask: Flags, sizes: Sizes) -> Flags:
    cv2, side = require("cv2"), sizes.outline // 2 * 2 + 1
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8)).view(bool)


def pieces_of(mask: Flags, core: Window, sizes: Sizes) -> Spans:
    """Those that begin in the core, numbered from 0. The mask reaches two cells beyond it, so each tile agrees."""
    count, labels = require("cv2").connectedComponents(mask.view(np.uint8), connectivity=4)
    spans = Spans.of_labels(mask)
    spans = spans.owned_by(labels[spans.rows, spans.starts])
    low, high = np.full((count, 2), max(mask.shape)), np.zeros((count, 2), int)
    np.minimum.at(low, spans.owners, np.column_stack([spans.starts, spans.rows]))
    np.maximum.at(high, spans.owners, np.column_stack([spans.ends, spans.rows + 1]))
    large = ((high - low).max(axis=1) > 1.5 * sizes.cell)[spans.owners]
    kept = (np.bincount(spans.owners, spans.lengths, count) >= sizes.smallest)[spans.owners]
    spans = Spans.joined([spans.take(kept & ~large), _in_cells(spans.take(large), sizes.cell, count, max(mask.shape))])
    _, firsts, owners = np.unique(spans.owners, return_index=True, return_inverse=True)
    column, row = spans.starts[firsts] - core.column, spans.rows[firsts] - core.row
    mine = (column >= 0) & (column < core.width) & (row >= 0) & (row < core.height)
    return spans.owned_by((np.cumsum(mine) - 1)[owners]).take(mine[owners])


def _in_cells(spans: Spans, cell: int, count: int, side: int) -> Spans:
    """Cut along a lattice, with a new owner, from `count` up, for each old one in each cell."""
    first = spans.starts // cell
    span, place = expand((spans.ends - 1) // cell - first + 1)
    cut, column = spans.take(span), first[span] + place
    owners = cut.owners + count * (1 + cut.rows // cell * side + column)
    return Spans(owners, cut.rows, np.maximum(cut.starts, column * cell), np.minimum(cut.ends, (column + 1) * cell))
