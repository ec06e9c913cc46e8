"""A building mask against a reference: pixel by pixel, and building by building."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Integers
from ..contract.metrics import Confusion
from ..geo.geotiff import TILE, Write, rendered
from ..geo.grid import Grid, Window
from ..geo.regions import Regions, label_pieces
from ..progress import Progress

OPEN_GROUND, FOUND, FALSE, MISSED, NOT_COMPARED = 0, 1, 2, 3, 255
MATCHING_IOU = 0.5  # above it, a building can have only one match
OVERVIEW_PIXELS = 1600
MaskReader = Callable[[Window], tuple[Flags, Flags] | None]  # where it is built, and where that is known


@dataclass(frozen=True, eq=False)
class Comparison:
    pixels: Confusion
    buildings: Confusion
    overview: NDArray[np.uint8]  # of the outcomes, thinned


class _Tally:
    """One mask's regions and their sizes."""

    def __init__(self) -> None:
        self.regions = Regions()
        self._sizes: list[Integers] = []

    def add(self, window: Window, labels: Integers, count: int) -> int:
        self._sizes.append(np.bincount(labels[labels > 0], minlength=count + 1)[1:])
        return self.regions.add(window, labels, count)

    def finish(self) -> tuple[Integers, Integers]:
        """Each piece's region, and each region's pixels."""
        region = self.regions.of_pieces()
        return region, np.bincount(region, np.concatenate(self._sizes)).astype(int)


def compare_masks(
    grid: Grid, predicted: MaskReader, true: MaskReader, least_pixels: float, write: Write | None, progress: Progress
) -> Comparison | None:
    """None if no ground is known in both. Smaller regions than `least_pixels` count only where they match."""

    def compare(window: Window) -> tuple[NDArray[np.uint8], list[tuple[Integers, int]]] | None:
        if not (ours := predicted(window)) or not (theirs := true(window)):
            return None
        known = ours[1] & theirs[1]
        said, built = ours[0] & known, theirs[0] & known
        outcomes = np.select([~known, said & built, said, built], [NOT_COMPARED, FOUND, FALSE, MISSED], OPEN_GROUND)
        return outcomes.astype(np.uint8), [label_pieces(said), label_pieces(built)]

    step = 2 ** int(np.clip(np.ceil(np.log2(max(grid.width, grid.height) / OVERVIEW_PIXELS)), 0, np.log2(TILE)))
    overview = np.full((-(-grid.height // step), -(-grid.width // step)), NOT_COMPARED, np.uint8)
    counts, tallies, overlaps = np.zeros(NOT_COMPARED + 1, int), (_Tally(), _Tally()), []
    with closing(rendered(compare, grid.window.tiles(TILE, TILE), progress)) as compared:
        for window, result in compared:
            if result:
                outcomes, pieces = result
                counts += np.bincount(outcomes.ravel(), minlength=len(counts))
                thinned = outcomes[::step, ::step]
                overview[Window(window.column // step, window.row // step, *thinned.shape[::-1]).slices] = thinned
                firsts = [tally.add(window, *labelled) for tally, labelled in zip(tallies, pieces, strict=True)]
                shared = [
                    labels[outcomes == FOUND] + first - 1 for (labels, _), first in zip(pieces, firsts, strict=True)
                ]
                overlaps.append(_summed(shared[0], shared[1], np.ones(len(shared[0]), int)))
                if write:
                    write(window, (outcomes[None], outcomes != NOT_COMPARED))
    pixels = Confusion(*counts[[FOUND, FALSE, MISSED, OPEN_GROUND]].tolist())
    return Comparison(pixels, _matches(tallies, np.hstack(overlaps), least_pixels), overview) if pixels.total else None


def _summed(first: Integers, second: Integers, pixels: Integers) -> Integers:
    """Rows of the distinct pairs, and of their pixels."""
    keys, which = np.unique(first.astype(np.int64) << 32 | second, return_inverse=True)
    return np.stack([keys >> 32, keys & (2**32 - 1), np.bincount(which, pixels).astype(int)])


def _matches(tallies: tuple[_Tally, _Tally], overlaps: Integers, least_pixels: float) -> Confusion:
    (our_region, our_sizes), (their_region, their_sizes) = (tally.finish() for tally in tallies)
    ours, theirs, shared = _summed(our_region[overlaps[0]], their_region[overlaps[1]], overlaps[2])
    matched = shared > MATCHING_IOU * (our_sizes[ours] + their_sizes[theirs] - shared)
    false, missed = (
        int((np.delete(sizes, regions[matched]) >= least_pixels).sum())
        for sizes, regions in ((our_sizes, ours), (their_sizes, theirs))
    )
    return Confusion(int(matched.sum()), false, missed)
