"""Lay out tiles that do not say where they lie. Those that overlap are joined, so that no ground is held twice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from historical_recon.arrays import Flags, Integers

from .landmarks import moved
from .scene import BLOCK, Key
from .tile_groups import Look, groups_of

GAP_BLOCKS = 4
NEAREST = 12  # of the tiles around one, only so many can have a nearer centre to any of its pixels
NAMED_ONE_IN = 16  # of the landmarks, where tiles are not reduced: about 40 in a block


@dataclass(frozen=True, eq=False)
class Berth:
    """Where a tile is put."""

    turn: Integers  # a matrix, for steps in rows and columns
    box: Integers  # top, left, bottom and right
    rivals: Integers  # the boxes of the nearest tiles of its folder that overlap it
    covers: Integers  # if it is turned, those of the upright ones: what it shares with them may be its mirrored padding
    names: list[tuple[int, int, str]]  # the rows, columns and names of a few landmarks, by which its ground is known

    def turned(self, layer: np.ndarray) -> np.ndarray:
        down, across = self.turn.sum(axis=1)
        return (layer if self.turn[0, 0] else layer.swapaxes(0, 1))[::down, ::across]

    def own_pixels(self) -> Flags:
        """Those nearer to its centre than to a rival's. Slicing scripts often pad each tile with black or a mirror."""
        top, left, bottom, right = self.box
        own = np.ones((bottom - top, right - left), bool)
        for first_row, first_column, end_row, end_column in (self.covers - [top, left, top, left]).clip(0):
            own[first_row:end_row, first_column:end_column] = False
        for rival in self.rivals:
            low, high = np.maximum(rival[:2], self.box[:2]), np.minimum(rival[2:], self.box[2:])
            rows, columns = np.ogrid[low[0] : high[0], low[1] : high[1]]
            mine, theirs = ((box[:2] + box[2:] - 1) / 2 for box in (self.box, rival))
            (down, across), (row, column) = theirs - mine, (theirs + mine) / 2
            shared = np.s_[low[0] - top : high[0] - top, low[1] - left : high[1] - left]
            own[shared] &= (rows - row) * down <= (column - columns) * across
        return own


def lay_out(looks: Sequence[Look], folders: Sequence[int], factor: int) -> Iterator[Berth]:
    """`factor` of the tiles' pixels lie along one of the scene's."""
    moves, owners, tiles = _moves(looks, folders, BLOCK * factor), np.array(folders), [look.fine for look in looks]
    are_upright = moves[:, 0, 0] + moves[:, 1, 1] == 2
    boxes = np.array([tile.box(move) for tile, move in zip(tiles, moves, strict=True)])
    tops, lefts, bottoms, rights = boxes.T.copy()
    for tile, move, box, owner, is_upright in zip(tiles, moves, boxes, owners, are_upright, strict=True):
        meets = (tops < box[2]) & (lefts < box[3]) & (bottoms > box[0]) & (rights > box[1]) & (owners == owner)
        others = np.flatnonzero(meets)[(boxes[meets] != box).any(axis=1)]
        rivals = np.unique(boxes[others[are_upright[others] == is_upright]], axis=0)
        nearest = rivals[np.square(rivals - box).sum(axis=1).argsort()[:NEAREST]]
        covers = boxes[others[are_upright[others] > is_upright]]
        named = tile.digests % (NAMED_ONE_IN * factor**2) == 0
        places, digests = moved(tile.spots[named], move).tolist(), tile.digests[named].tolist()
        names = [(at[0], at[1], f"{digest:x}") for at, digest in zip(places, digests, strict=True)]
        yield Berth(move[:2, :2], box, nearest, covers, names)


def names_by_block(berths: Sequence[Berth], factor: int, is_mirrored: bool) -> dict[Key, set[str]]:
    names, block = defaultdict(set), BLOCK * factor
    for berth in berths:
        for row, column, name in berth.names:
            names[(-1 - row if is_mirrored else row) // block, column // block].add(name)
    return dict(names)


def _moves(tiles: Sequence[Look], folders: Sequence[int], block: int) -> Integers:
    """The groups of each folder stand in a row, far apart, and start on whole blocks."""
    moves = np.zeros((len(tiles), 3, 3), int)
    next_left: dict[int, int] = defaultdict(int)
    for group in groups_of(tiles):
        its_folders = {folders[tile] for tile in group}
        boxes = np.array([tiles[tile].fine.box(move) for tile, move in group.items()])
        left = max(next_left[folder] for folder in its_folders) - boxes[:, 1].min() // block * block
        moves[list(group)] = list(group.values())
        moves[list(group), 1, 2] += left
        next_left |= dict.fromkeys(its_folders, (-(-(boxes[:, 3].max() + left) // block) + GAP_BLOCKS) * block)
    return moves
