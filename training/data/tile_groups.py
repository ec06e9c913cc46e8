"""Which tiles with no georeferencing show one stretch of ground, and how each lies in it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

import cv2
import numpy as np

from historical_recon.arrays import Integers

from .landmarks import Landmarks, Link, likely_neighbours
from .scene import Bytes

STILL = np.eye(3, dtype=int)
REDUCTION = 4  # after which blur and grain hardly show
Group = dict[int, Integers]  # each tile's move onto the ground


@dataclass(frozen=True, eq=False)
class Look:
    name: str
    fine: Landmarks
    coarse: Landmarks  # these tell a copy of the whole tile, though it is blurred

    @classmethod
    def of(cls, name: str, bands: Bytes) -> Look:
        size = [max(1, side // REDUCTION) for side in bands.shape[1::-1]]
        reduced = cv2.resize(bands, size, interpolation=cv2.INTER_AREA)
        return cls(name, Landmarks.of(bands), Landmarks.of(np.atleast_3d(reduced)))


def groups_of(tiles: Sequence[Look]) -> Iterator[Group]:
    """The best supported links are taken first, as a tile's padding may be a mirror of other ground."""
    neighbours = likely_neighbours([tile.fine for tile in tiles])
    copies, grouped, order = _copies(tiles), set(), count()
    for first in range(len(tiles)):
        group: Group = {}
        waiting = [(False, 0, next(order), first, Link(first, STILL, 0))]
        while waiting:
            is_in_doubt, _, _, tile, (other, move, _) = heappop(waiting)
            if other in grouped or (is_in_doubt and not tiles[tile].fine.agrees_with(tiles[other].fine, move)):
                continue
            group[other] = group.get(tile, STILL) @ move
            grouped.add(other)
            for are_in_doubt, links in ((False, copies[other]), (True, neighbours[other])):
                for link in (link for link in links if link.other not in grouped):
                    support = _support(tiles[other], tiles[link.other], link)
                    heappush(waiting, (are_in_doubt, -support, next(order), other, link))
        if group:
            yield _upright(group, tiles)


def _support(tile: Look, other: Look, link: Link) -> int:
    """Two tiles' paddings can match as well as their ground does, but in a smaller overlap."""
    low, high = tile.fine.overlap(other.fine, link.move)
    return link.votes * int((high - low).prod())


def _copies(tiles: Sequence[Look]) -> list[list[Link]]:
    """For each tile, the links to those that cover just the same ground."""
    copies: list[list[Link]] = [[] for _ in tiles]
    for number, links in likely_neighbours([tile.coarse for tile in tiles]).items():
        tile = tiles[number]
        for link in links:
            other, move = tiles[link.other], link.move.copy()
            if (other.coarse.box(move) == tile.coarse.box(STILL)).all() and tile.coarse.agrees_with(other.coarse, move):
                move[:2, 2] -= other.fine.box(move)[:2]
                if (other.fine.box(move) == tile.fine.box(STILL)).all():
                    copies[number].append(link._replace(move=move))
    return copies


def _upright(group: Group, tiles: Sequence[Look]) -> Group:
    """In the commonest pose, from the first tile that has it. Copies have longer names, which settles a tie."""
    poses = {tile: group[tile][:2, :2].tobytes() for tile in sorted(group)}
    counts = Counter(poses.values())
    usual = poses[min(poses, key=lambda tile: (-counts[poses[tile]], len(tiles[tile].name)))]
    back = np.linalg.inv(group[next(tile for tile in poses if poses[tile] == usual)]).round().astype(int)
    return {tile: back @ move for tile, move in group.items()}
