"""Take out the few metres by which an epoch lies off, block by block."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats, Integers
from ..geo.grid import Window
from ..geo.spans import Spans, sums_along
from ..setup.packages import require

BLOCK, MOST_SPANS = 288, 3000
# Standard errors by which a shift must fit better. Many, since the spans of one building err together.
LEAST_GAIN = 6
COST_PER_PIXEL = 0.005  # of a shift, as a share of the overlap: of shifts that fit alike, the least wins
Image = NDArray[np.uint8]


class Registration:
    """To the buildings of one reference mask."""

    def __init__(self, reference: Flags, reach: int) -> None:
        height, width = reference.shape
        self._reach, self._blocks = reach, Window(0, 0, width, height).tiles(BLOCK, BLOCK)
        spans = Spans.of_labels(reference)
        spans = spans.take(np.random.default_rng(0).permutation(len(spans.rows))[:MOST_SPANS])
        block = spans.rows // BLOCK * -(-width // BLOCK) + (spans.starts + spans.ends) // 2 // BLOCK
        self._members = block == np.arange(len(self._blocks))[:, None]
        self._spans, steps = spans.moved(reach, reach), np.arange(-reach, reach + 1)
        self._shifts = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)

    def apply(self, image: Image, valid: Flags) -> tuple[Image, Flags, Floats]:
        """The image moved onto the reference, where it is valid, and how far each block with buildings moved."""
        if not (self._reach and len(self._spans.rows)):
            return image, valid, np.empty(0)
        padded, padded_valid = np.pad(image, self._reach), np.pad(valid, self._reach, "edge")
        shifts, informed = self._best_shifts(padded)
        moved, moved_valid = np.empty_like(image), np.empty_like(valid)
        for block, (column, row) in zip(self._blocks, (shifts + self._reach).tolist(), strict=True):
            source = Window(block.column + column, block.row + row, block.width, block.height).slices
            moved[block.slices], moved_valid[block.slices] = padded[source], padded_valid[source]
        return moved, moved_valid, np.hypot(*shifts[informed].T)

    def _best_shifts(self, padded: Image) -> tuple[Integers, Flags]:
        spans, (columns, rows) = self._spans, self._shifts.T
        places = (spans.rows[:, None] + rows, spans.starts[:, None] + columns, spans.ends[:, None] + columns)
        overlaps = sums_along(require("cv2").integral(padded), *places).astype(np.float32)
        cost = 1 - COST_PER_PIXEL * np.hypot(columns, rows)

        def best(some: Floats, otherwise: int) -> int:
            """Without clear evidence, a shift would only pull false blobs onto buildings that were not yet there."""
            shift = int((some.sum(axis=0) * cost).argmax())
            gains = some[:, shift] - some[:, otherwise]
            return shift if gains.sum() > LEAST_GAIN * np.sqrt(np.square(gains).sum()) else otherwise

        overall, by_block = best(overlaps, len(cost) // 2), [overlaps[members] for members in self._members]
        return self._shifts[[best(some, overall) for some in by_block]], np.array([some.any() for some in by_block])
