"""Lay out tiles that do not say where they lie. Those that overlap are joined, so that no ground is held twice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

import numpy as np

from historical_recon.arrays import Flags, Integers

from .landmarks import Landmarks, likely_neighbours, moved
from .scene import BLOCK, Key

STILL = np.eye(3, dtype=int)
GAP_BLOCKS = 4
NEAREST = 12  # of the tiles around one, only so many can have a nearer centre to any of its pixels
NAMED_ONE_IN = 16  # of the landmarks, where tiles are not reduced: about 40 in a block


@dataclass(frozen=True, eq=False)
class Berth:
    """Where a tile is put."""

    turn: Integers  # a matrix, for steps in rows and columns
    box: Integers  # top, left, bottom and right
    rivals: Integers  # the boxes of the nearest tiles of its folder that overlap it
    names: list[tuple[int, int, str]]  # the rows, columns and names of a few landmarks, by which its ground is known

    def turned(self, layer: np.ndarray) -> np.ndarray:
        down, across = self.turn.sum(axis=1)
        return (layer if self.turn[0, 0] else layer.swapaxes(0, 1))[::down, ::across]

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
    moves, owners = _moves(tiles, folders, BLOCK * factor), np.array(folders)
    boxes = np.array([tile.box(move) for tile, move in zip(tiles, moves, strict=True)])
    tops, lefts, bottoms, rights = boxes.T.copy()
    for tile, move, box, owner in zip(tiles, moves, boxes, owners, strict=True):
        meets = (tops < box[2]) & (lefts < box[3]) & (bottoms > box[0]) & (rights > box[1]) & (owners == owner)
        rivals = np.unique(boxes[meets], axis=0)
        nearest = rivals[np.square(rivals - box).sum(axis=1).argsort()[1 : NEAREST + 1]]
        named = tile.digests % (NAMED_ONE_IN * factor**2) == 0
        places, digests = moved(tile.spots[named], move).tolist(), tile.digests[named].tolist()
        names = [(at[0], at[1], f"{digest:x}") for at, digest in zip(places, digests, strict=True)]
        yield Berth(move[:2, :2], box, nearest, names)


def names_by_block(berths: Sequence[Berth], factor: int, is_mirrored: bool) -> dict[Key, set[str]]:
    names, block = defaultdict(set), BLOCK * factor
    for berth in berths:
        for row, column, name in berth.names:
            names[(-1 - row if is_mirrored else row) // block, column // block].add(name)
    return dict(names)


def _moves(tiles: Sequence[Landmarks], folders: Sequence[int], block: int) -> Integers:
    """The groups of each folder stand in a row, far apart, and start on whole blocks."""
    moves = np.zeros((len(tiles), 3, 3), int)
    next_left: dict[int, int] = defaultdict(int)
    for group in _groups(tiles):
        its_folders = {folders[tile] for tile in group}
        boxes = np.array([tiles[tile].box(move) for tile, move in group.items()])
        left = max(next_left[folder] for folder in its_folders) - boxes[:, 1].min() // block * block
        moves[list(group)] = list(group.values())
        moves[list(group), 1, 2] += left
        next_left |= dict.fromkeys(its_folders, (-(-(boxes[:, 3].max() + left) // block) + GAP_BLOCKS) * block)
    return moves


def _groups(tiles: Sequence[Landmarks]) -> Iterator[dict[int, Integers]]:
    """Tiles that are linked by overlaps, each with its move onto the first.

    Turned links come last, as a tile's padding may be a mirror of its neighbour's ground.
    """
    neighbours, grouped, order = likely_neighbours(tiles), set(), count()
    for first in range(len(tiles)):
        group: dict[int, Integers] = {}
        waiting = [(False, next(order), first, first, STILL)]
        while waiting:
            _, _, tile, other, move = heappop(waiting)
            if other not in grouped and (tile == other or tiles[tile].agrees_with(tiles[other], move)):
                group[other] = group.get(tile, STILL) @ move
                grouped.add(other)
                for further, step in neighbours[other]:
                    if further not in grouped:
                        heappush(waiting, (bool(step[:2, :2].trace() != 2), next(order), other, further, step))
        if group:
            yield group
