"""A gain and an offset for each frame and band, so that frames agree where they overlap."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..arrays import Floats
from ..geo.crs import Reprojector
from ..progress import Progress
from .pieces import Piece

LEAST_SHARED_PIXELS = 100
FLATTEST = 2.0  # grey levels: an overlap with less spread says nothing of contrast
MOST_GAIN = 2.5


def match_tones(
    pieces: Sequence[Piece], bands: int, reprojector: Reprojector, progress: Progress
) -> tuple[Floats, Floats]:
    """Gains and offsets, by piece and band. Each group of frames keeps its average tone.

    Means and spreads are matched, and not pixels: a regression would flatten frames that are a little out of line.
    """
    pairs, means, spreads, weights = [], [], [], []
    boxes = [(piece.outline.min(axis=0), piece.outline.max(axis=0)) for piece in pieces]
    for first, second in combinations(range(len(pieces)), 2):
        progress.advance(first / len(pieces))
        if (boxes[first][0] < boxes[second][1]).all() and (boxes[second][0] < boxes[first][1]).all():
            shared = _shared_values(pieces[first], pieces[second], bands, reprojector)
            if shared.shape[2] >= LEAST_SHARED_PIXELS:
                pairs.append((first, second))
                means.append(shared.mean(axis=2))
                spreads.append(np.maximum(shared.std(axis=2), FLATTEST))
                weights.append(np.sqrt(shared.shape[2]))
    if not pairs:
        return np.ones((len(pieces), bands)), np.zeros((len(pieces), bands))
    ends, weight = np.array(pairs), np.array(weights)[:, None]
    differences = np.zeros((len(pairs), len(pieces)))
    np.put_along_axis(differences, ends, np.array([[1, -1]]), axis=1)

    def levelled(values: Floats) -> Floats:
        """The least changes that make each pair's two values equal."""
        return np.linalg.lstsq(differences * weight, (values[:, 1] - values[:, 0]) * weight, rcond=None)[0]

    gains = np.exp(levelled(np.log(spreads))).clip(1 / MOST_GAIN, MOST_GAIN)
    own_means = np.array([np.broadcast_to(piece.sketch[:, piece.shown].mean(axis=1), bands) for piece in pieces])
    offsets = own_means * (1 - gains)  # contrast changes about each frame's own mean
    return gains, offsets + levelled(np.array(means) * gains[ends] + offsets[ends])


def _shared_values(first: Piece, second: Piece, bands: int, reprojector: Reprojector) -> Floats:
    """By piece, band and place."""
    rows, columns = np.nonzero(first.depth[::2, ::2] > 0)
    pixels = (2 * np.column_stack([columns, rows]) + 0.5) / first.shown.shape[::-1] * first.grid.size
    there = second.grid.to_pixels(reprojector.move(first.grid.to_map(pixels), first.grid.crs, second.grid.crs))
    on = second.grid.holds(*there.T)
    column, row = (there[on] / second.grid.size * second.shown.shape[::-1]).astype(int).T
    both = second.depth[row, column] > 0
    values = first.sketch[:, 2 * rows[on][both], 2 * columns[on][both]], second.sketch[:, row[both], column[both]]
    return np.array([np.broadcast_to(value, (bands, both.sum())) for value in values], float)
