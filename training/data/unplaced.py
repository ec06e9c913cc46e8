"""Lay out tiles that do not say where they lie. Those that overlap are joined, so that no ground is held twice."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from historical_recon.arrays import Flags, Integers

from .scene import BLOCK, Bytes, Key

MARGIN = 5  # a landmark and its signature depend on no pixel further away
PATTERN = [(row, column) for row in (-3, -1, 1, 3) for column in (-3, -1, 1, 3)]
LEAST_VOTES = 2
LEAST_SHARED, LEAST_SHARE = 5, 0.25  # of the landmarks in an overlap; by chance, about 0.01 coincide
GAP_BLOCKS = 4
MIXER = np.uint64(0x9E3779B97F4A7C15)
NEAREST = 12  # of the tiles around one, only so many can have a nearer centre to any of its pixels
NAMED_ONE_IN = 16  # of the landmarks, where tiles are not reduced: about 40 in a block


@dataclass(frozen=True, eq=False)
class Landmarks:
    """A tile's bright spots, which JPEG and changes of tone mostly leave in place."""

    shape: tuple[int, ...]
    spots: NDArray[np.int32]  # row and column
    signatures: NDArray[np.int64]
    digests: NDArray[np.uint64]  # of the exact pixels around each

    @classmethod
    def of(cls, bands: Bytes) -> Landmarks:
        grey = cv2.GaussianBlur(bands.sum(axis=2, dtype=np.float32), (5, 5), 0)
        others = np.ones((5, 5), np.uint8)
        others[2, 2] = 0
        is_peak = grey > cv2.dilate(grey, others)
        spots = np.argwhere(is_peak[MARGIN:-MARGIN, MARGIN:-MARGIN]).astype(np.int32) + MARGIN
        around = np.array([grey[spots[:, 0] + row, spots[:, 1] + column] for row, column in PATTERN])
        bits = np.concatenate([around > np.roll(around, step, axis=0) for step in (1, 4, 7)])
        digests = np.zeros(len(spots), np.uint64)
        for level in (around * 256).round().astype(np.uint64):  # the blur's weights are 256ths
            digests = (digests ^ level) * MIXER
        return cls(grey.shape, spots, 2 ** np.arange(len(bits)) @ bits, digests >> np.uint64(16))

    def agrees_with(self, other: Landmarks, corner: Integers) -> bool:
        """With the other's corner there. A logo or a black edge that both bear is too little."""
        low, high = np.maximum(corner, 0) + MARGIN, np.minimum(corner + other.shape, self.shape) - MARGIN
        mine, theirs = (
            spots[((spots >= low) & (spots < high)).all(axis=1)] @ [self.shape[1], 1]
            for spots in (self.spots, other.spots + corner)
        )
        shared = len(np.intersect1d(mine, theirs, assume_unique=True))
        return shared >= max(LEAST_SHARED, LEAST_SHARE * max(len(mine), len(theirs)))


@dataclass(frozen=True, eq=False)
class Berth:
    """Where a tile is put."""

    box: Integers  # top, left, bottom and right
    rivals: Integers  # the boxes of the nearest tiles of its folder that overlap it
    names: list[tuple[int, int, str]]  # the rows, columns and names of a few landmarks, by which its ground is known

    def own_pixels(self) -> Flags:
        """Those nearer to its centre than to a rival's. Slicing scripts often pad each tile with black or a mirror."""
        top, left, bottom, right = self.box
        own = np.ones((bottom - top, right - left), bool)
        for rival in self.rivals:
            low, high = np.maximum(rival[:2], self.box[:2]), np.minimum(rival[2:], self.box[2:])
            rows, columns = np.ogrid[low[0] : high[0], low[1] : high[1]]
            mine, theirs = ((box[:2] + box[2:] - 1) / 2 for box in (self.box, rival))
            (down, across), (row, column) = theirs - mine, (theirs + mine) / 2
            shared = np.s_[low[0] - top : high[0] - top, low[1] - left : high[1] - left]
            own[shared] &= (rows - row) * down <= (column - columns) * across
        return own


def lay_out(tiles: Sequence[Landmarks], folders: Sequence[int], factor: int) -> Iterator[Berth]:
    """`factor` of the tiles' pixels lie along one of the scene's."""
    corners, owners = _corners(tiles, folders, BLOCK * factor), np.array(folders)
    boxes = np.hstack([corners, corners + [tile.shape for tile in tiles]])
    tops, lefts, bottoms, rights = boxes.T.copy()
    for number, (tile, box) in enumerate(zip(tiles, boxes, strict=True)):
        meets = (tops < box[2]) & (lefts < box[3]) & (bottoms > box[0]) & (rights > box[1]) & (owners == owners[number])
        rivals = np.unique(boxes[meets], axis=0)
        nearest = rivals[np.square(rivals - box).sum(axis=1).argsort()[1 : NEAREST + 1]]
        named = tile.digests % (NAMED_ONE_IN * factor**2) == 0
        places, digests = (tile.spots[named] + box[:2]).tolist(), tile.digests[named].tolist()
        yield Berth(box, nearest, [(at[0], at[1], f"{digest:x}") for at, digest in zip(places, digests, strict=True)])


def names_by_block(berths: Sequence[Berth], factor: int, is_mirrored: bool) -> dict[Key, set[str]]:
    names, block = defaultdict(set), BLOCK * factor
    for berth in berths:
        for row, column, name in berth.names:
            names[(-1 - row if is_mirrored else row) // block, column // block].add(name)
    return dict(names)


def _corners(tiles: Sequence[Landmarks], folders: Sequence[int], block: int) -> Integers:
    """The groups of each folder stand in a row, far apart, and start on whole blocks."""
    corners = np.zeros((len(tiles), 2), int)
    next_left: dict[int, int] = defaultdict(int)
    for group in _groups(tiles):
        its_folders = {folders[tile] for tile in group}
        left = max(next_left[folder] for folder in its_folders) - min(at[1] for at in group.values()) // block * block
        corners[list(group)] = np.add(list(group.values()), (0, left))
        right = max(corners[tile][1] + tiles[tile].shape[1] for tile in group)
        next_left |= dict.fromkeys(its_folders, (-(-right // block) + GAP_BLOCKS) * block)
    return corners


def _groups(tiles: Sequence[Landmarks]) -> Iterator[dict[int, Integers]]:
    """Tiles that are linked by overlaps, each with its corner from that of the first."""
    neighbours, grouped = _likely_neighbours(tiles), set()
    for first in range(len(tiles)):
        if first in grouped:
            continue
        group, waiting = {first: np.zeros(2, int)}, [first]
        grouped.add(first)
        for tile in waiting:
            for other, corner in neighbours[tile]:
                if other not in grouped and tiles[tile].agrees_with(tiles[other], corner):
                    group[other] = group[tile] + corner
                    grouped.add(other)
                    waiting.append(other)
        yield group


def _likely_neighbours(tiles: Sequence[Landmarks]) -> dict[int, list[tuple[int, Integers]]]:
    """For each tile, the others and their corners that equal signatures vote for."""
    signatures = np.concatenate([tile.signatures for tile in tiles])
    spots = np.concatenate([tile.spots for tile in tiles])
    owners = np.repeat(np.arange(len(tiles), dtype=np.int32), [len(tile.spots) for tile in tiles])
    order = signatures.argsort(kind="stable")
    # Each is paired with the next of its kind alone: that links them all, and a common one costs no more.
    pairs = np.flatnonzero((np.diff(signatures[order]) == 0) & (np.diff(owners[order]) != 0))
    one, other = order[pairs], order[pairs + 1]
    ballots = np.column_stack([owners[one], owners[other], spots[one] - spots[other]])
    links, votes = np.unique(ballots, axis=0, return_counts=True)
    neighbours = defaultdict(list)
    for link in links[votes >= LEAST_VOTES]:
        neighbours[int(link[0])].append((int(link[1]), link[2:]))
        neighbours[int(link[1])].append((int(link[0]), -link[2:]))
    return neighbours
