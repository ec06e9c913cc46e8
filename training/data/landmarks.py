"""Recognise the same pixels in two tiles, though one may be mirrored or turned by right angles.

A move is a 3 by 3 matrix that takes a pixel's row, column and 1 to those in another frame.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from historical_recon.arrays import Integers

from .scene import Bytes

MARGIN = 5  # a landmark and its signature depend on no pixel further away
PATTERN = np.array(list(product((-3, -1, 1, 3), repeat=2)))
# The eight ways to lay a tile, in the order of a pose's three bits.
TURNS = np.array([np.diag(signs)[::step] for step, *signs in product((1, -1), repeat=3)])
TURNED_PATTERNS = (PATTERN @ TURNS + 3) // 2 @ [4, 1]
RELATIVE_TURNS = np.einsum("aji,bjk,cik->abc", TURNS, TURNS, TURNS).argmax(axis=2)  # from pose b to pose a
LEAST_VOTES = 2
LEAST_SHARED, LEAST_SHARE = 5, 0.25  # of the landmarks in an overlap; by chance, about 0.01 coincide
MIXER = np.uint64(0x9E3779B97F4A7C15)


class Link(NamedTuple):
    other: int
    move: Integers  # of the other tile onto this one
    votes: int


def moved(pixels: Integers, move: Integers) -> Integers:
    return pixels @ move[:2, :2].T + move[:2, 2]


@dataclass(frozen=True, eq=False)
class Landmarks:
    """A tile's bright spots, which JPEG and changes of tone mostly leave in place."""

    shape: tuple[int, ...]
    spots: NDArray[np.int32]  # row and column
    signatures: NDArray[np.int64]  # the last three bits are the pose, and the others do not depend on it
    digests: NDArray[np.uint64]  # of the exact pixels around each, in any pose

    @classmethod
    def of(cls, bands: Bytes) -> Landmarks:
        grey = cv2.GaussianBlur(bands.sum(axis=2, dtype=np.float32), (5, 5), 0)
        others = np.ones((5, 5), np.uint8)
        others[2, 2] = 0
        is_peak = grey > cv2.dilate(grey, others)
        spots = np.argwhere(is_peak[MARGIN:-MARGIN, MARGIN:-MARGIN]).astype(np.int32) + MARGIN
        around = np.array([grey[spots[:, 0] + row, spots[:, 1] + column] for row, column in PATTERN])
        down, across = np.einsum("pa,ps->as", PATTERN, around)  # towards the light
        poses = 4 * (np.abs(down) < np.abs(across)) + 2 * (down < 0) + (across < 0)
        posed = np.take_along_axis(around, TURNED_PATTERNS[poses].T, axis=0)
        bits = np.concatenate([posed > np.roll(posed, step, axis=0) for step in (1, 4, 7)])
        digests = np.zeros(len(spots), np.uint64)
        for level in (posed * 256).round().astype(np.uint64):  # the blur's weights are 256ths
            digests = (digests ^ level) * MIXER
        return cls(grey.shape, spots, (8 << np.arange(len(bits))) @ bits + poses, digests >> np.uint64(16))

    def box(self, move: Integers) -> Integers:
        """Top, left, bottom and right."""
        first, last = np.sort(moved(np.array([(0, 0), np.subtract(self.shape, 1)]), move), axis=0)
        return np.concatenate([first, last + 1])

    def overlap(self, other: Landmarks, move: Integers) -> tuple[Integers, Integers]:
        """The corners of the part that the other covers when it is so moved."""
        box = other.box(move)
        return np.maximum(box[:2], 0), np.minimum(box[2:], self.shape)

    def agrees_with(self, other: Landmarks, move: Integers) -> bool:
        """With the other so moved. A logo or a black edge that both bear is too little."""
        low, high = self.overlap(other, move)
        mine, theirs = (
            spots[((spots >= low + MARGIN) & (spots < high - MARGIN)).all(axis=1)] @ [self.shape[1], 1]
            for spots in (self.spots, moved(other.spots, move))
        )
        shared = len(np.intersect1d(mine, theirs, assume_unique=True))
        return shared >= max(LEAST_SHARED, LEAST_SHARE * max(len(mine), len(theirs)))


def likely_neighbours(tiles: Sequence[Landmarks]) -> dict[int, list[Link]]:
    """For each tile, the links that equal signatures vote for."""
    signatures = np.concatenate([tile.signatures for tile in tiles])
    spots = np.concatenate([tile.spots for tile in tiles])
    owners = np.repeat(np.arange(len(tiles), dtype=np.int32), [len(tile.spots) for tile in tiles])
    order = signatures.argsort(kind="stable")
    # Each is paired with the next of its kind alone: that links them all, and a common one costs no more.
    pairs = np.flatnonzero((np.diff(signatures[order] // 8) == 0) & (np.diff(owners[order]) != 0))
    one, other = order[pairs], order[pairs + 1]
    turns = RELATIVE_TURNS[signatures[one] % 8, signatures[other] % 8]
    shifts = spots[one] - np.einsum("sij,sj->si", TURNS[turns], spots[other])
    links, votes = np.unique(np.column_stack([owners[one], owners[other], turns, shifts]), axis=0, return_counts=True)
    links, votes = links[votes >= LEAST_VOTES], votes[votes >= LEAST_VOTES]
    moves = np.zeros((len(links), 3, 3), int)
    moves[:, :2, :2], moves[:, :2, 2], moves[:, 2, 2] = TURNS[links[:, 2]], links[:, 3:], 1
    backs = np.linalg.inv(moves).round().astype(int)
    neighbours = defaultdict(list)
    for (tile, neighbour), move, back, count in zip(links[:, :2].tolist(), moves, backs, votes.tolist(), strict=True):
        neighbours[tile].append(Link(neighbour, move, count))
        neighbours[neighbour].append(Link(tile, back, count))
    return neighbours
