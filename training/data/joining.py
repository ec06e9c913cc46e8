"""Join tiles into blocks, at a scene's resolution."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from historical_recon.arrays import Flags, Floats

from .scene import BLOCK, BUILT, NO_DATA, OPEN, UNKNOWN, Bytes, Key, block_parts

FULL = 255 * 256  # a sum of 16 bits has room for no more tiles on one pixel
CELL, LEAST_CELLS = 4, 30  # pictures are compared by the means of squares of this side, in which grain cancels
NOISE, LEAST_CORRELATION = 3, 0.9  # of two copies of one picture: the first in grey levels


@dataclass(frozen=True, eq=False)
class Patch:
    top: int
    left: int
    stack: Bytes  # the bands, and then the shares that are valid, labelled and built

    @classmethod
    def of(cls, factor: int, top: int, left: int, image: Bytes, valid: Flags, built: Flags, labelled: Flags) -> Patch:
        """Sums of every `factor` by `factor` pixels, which add up across the edges of tiles."""
        shares = np.dstack([valid, labelled & valid, built & labelled & valid]) * np.uint8(255)
        planes = [image * valid[..., None], shares]
        if factor > 1:
            before = (top % factor, left % factor)
            edges = [(start, -(start + side) % factor) for start, side in zip(before, valid.shape, strict=True)]
            scale = {"fx": 1 / factor, "fy": 1 / factor, "interpolation": cv2.INTER_AREA}
            planes = [cv2.resize(np.pad(part, [*edges, (0, 0)]), None, **scale) for part in planes]
        return cls(top // factor, left // factor, np.dstack(planes))

    def parts(self) -> Iterator[tuple[Key, tuple[slice, slice], Bytes]]:
        for key, in_block, in_patch in block_parts(self.top, self.left, *self.stack.shape[:2]):
            yield key, in_block, self.stack[in_patch]


@dataclass
class Joiner:
    """Averages the patches of one photograph."""

    _sums: dict[Key, NDArray[np.uint16]] = field(default_factory=dict)

    def add(self, patch: Patch) -> None:
        for key, in_block, part in patch.parts():
            if key not in self._sums:
                self._sums[key] = np.zeros((BLOCK, BLOCK, part.shape[2]), np.uint16)
            sums = self._sums[key][in_block]
            sums += part if sums[..., -3].max() < FULL else part * (sums[..., -3:-2] < FULL)

    def likeness(self, patch: Patch) -> int:
        """1 if it holds the patch's picture where they overlap, -1 if another, and 0 if nothing tells."""
        parts = ((self._sums[key][in_block], part) for key, in_block, part in patch.parts() if key in self._sums)
        held, new = np.hstack([np.zeros((2, 0)), *(_shared_cells(*pair) for pair in parts)])
        if len(held) < LEAST_CELLS or max(held.std(), new.std()) < NOISE:
            return 0
        is_alike = np.cov(held, new)[0, 1] > LEAST_CORRELATION * held.std() * new.std()
        return 1 if is_alike or np.abs(held - new).mean() < NOISE else -1

    def blocks(self) -> dict[Key, Bytes]:
        blocks = {}
        for key in sorted(self._sums):
            sums = self._sums.pop(key).astype(np.float32)
            valid, labelled, built = sums[..., -3:].transpose(2, 0, 1)
            labels = np.select([valid < 128, labelled < 128, 2 * built >= labelled], [NO_DATA, UNKNOWN, BUILT], OPEN)
            if (labels != NO_DATA).any():
                image = (sums[..., :-3] * (255 / np.maximum(valid, 1))[..., None] + 0.5).clip(0, 255)
                blocks[key] = np.dstack([image, labels]).astype(np.uint8)
        return blocks


def _shared_cells(*stacks: NDArray[np.uint16] | Bytes) -> Floats:
    """For each stack, its mean greys where all show a picture. Black and white may be fill."""
    shown = np.logical_and(*(stack[..., -3] >= 255 for stack in stacks))
    if not shown.any():
        return np.zeros((2, 0))
    middle = (stacks[0].shape[2] - 3) // 2  # green will do for grey
    greys = [stack[..., middle] * np.float32(255) / stack[..., -3].clip(1) for stack in stacks]
    shown &= np.logical_and(*((grey > 1) & (grey < 254) for grey in greys))
    size = [-(-side // CELL) for side in shown.shape[::-1]]
    planes = [shown.astype(np.float32), *(grey * shown for grey in greys)]
    weights, *sums = (cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in planes)
    return np.asarray(np.array(sums)[:, weights > 0.4] / weights[weights > 0.4])


def add_to_its_photograph(joiners: list[Joiner], patch: Patch) -> None:
    """A folder may hold several dates of one place, whose mean would be a double exposure."""
    likenesses = [joiner.likeness(patch) for joiner in joiners] + [0]
    if (best := likenesses.index(max(likenesses))) == len(joiners):
        joiners.append(Joiner())
    joiners[best].add(patch)
