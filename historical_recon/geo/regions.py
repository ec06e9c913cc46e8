"""The connected regions of a mask that is seen one window at a time. Pixels connect by their sides."""

from __future__ import annotations

import numpy as np

from ..arrays import Flags, Integers
from ..setup.packages import require
from .grid import Window


def label_pieces(mask: Flags) -> tuple[Integers, int]:
    """Each pixel's piece, from 1, and how many there are."""
    count, labels = require("cv2").connectedComponents(np.ascontiguousarray(mask).view(np.uint8), connectivity=4)
    return labels, count - 1


class Regions:
    """Takes the windows of `Window.tiles` in their order, and numbers all their pieces from 0."""

    def __init__(self) -> None:
        self.pieces = 0
        self._right_edges: dict[tuple[int, int], Integers] = {}  # by the corner of the window that they touch
        self._lower_edges: dict[tuple[int, int], Integers] = {}
        self._links: list[Integers] = [np.zeros((2, 0), int)]

    def add(self, window: Window, labels: Integers, count: int) -> int:
        """Returns the number that its first piece gets."""
        first, corner = self.pieces, (window.column, window.row)

        def numbered(edge: Integers) -> Integers:
            return np.where(edge > 0, edge.astype(int) + first - 1, -1)

        for edges, own in ((self._right_edges, labels[:, 0]), (self._lower_edges, labels[0])):
            if (theirs := edges.pop(corner, None)) is not None:
                pairs = np.stack([theirs, numbered(own)])
                self._links.append(np.unique(pairs[:, (pairs >= 0).all(axis=0)], axis=1))
        self._right_edges[window.column + window.width, window.row] = numbered(labels[:, -1])
        self._lower_edges[window.column, window.row + window.height] = numbered(labels[-1])
        self.pieces += count
        return first

    def of_pieces(self) -> Integers:
        """Each piece's region, from 0."""
        links = np.concatenate(self._links, axis=1)
        graph = require("scipy.sparse").coo_matrix((np.ones(links.shape[1]), tuple(links)), (self.pieces,) * 2)
        return require("scipy.sparse.csgraph").connected_components(graph, directed=False)[1]
