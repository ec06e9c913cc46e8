"""The ground within a distance of each line, as thin strips, and a raster's sums over them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, expand
from ..setup.packages import require
from .lines import Lines
from .spans import Spans

STRIPS_PER_RADIUS = 10  # a buffer's area is then right to within 1%


def buffer_sums(lines: Lines, matrix: Floats, radius_m: float, images: Sequence[NDArray[Any]]) -> list[Floats]:
    """Each image's sum over each line's buffer, in which a pixel counts by the share of it that lies inside.

    The lines are in the images' pixel positions, and `matrix` turns a step in those into metres.
    """
    height, width = images[0].shape
    # Turned so that rows run along x, a buffer's circles are round and its strips still follow the rows.
    turned = np.linalg.qr(matrix)[1]
    turned *= np.sign(turned.diagonal())[:, None]
    (column_m, shear_m), row_m = turned[0], turned[1, 1]
    strips = int(np.ceil(height * row_m * STRIPS_PER_RADIUS / radius_m))
    spans = _strips(replace(lines, points=lines.points @ turned.T), radius_m, height * row_m / strips, strips).merged()
    top, bottom = spans.rows * (height / strips), (spans.rows + 1) * (height / strips)
    left, right = (((x - shear_m * (top + bottom) / 2) / column_m).clip(0, width) for x in (spans.starts, spans.ends))
    sums = []
    for image in images:
        if image.min() == image.max():
            amounts = float(image[0, 0]) * (right - left) * (bottom - top)
        else:
            # Interpolated, an integral image gives the exact sum over any rectangle.
            cv2, corners = require("cv2"), [[bottom, top, bottom, top], [right, right, left, left]]
            integral = cv2.integral(image, sdepth=cv2.CV_64F)
            amounts = [1, -1, -1, 1] @ require("scipy.ndimage").map_coordinates(
                integral, corners, order=1, mode="nearest"
            )
        sums.append(np.bincount(spans.owners, amounts, lines.count).astype(float))
    return sums


def _strips(lines: Lines, radius: float, thickness: float, count: int) -> Spans:
    """Where the middle of each strip enters and leaves each edge's buffer."""
    upper, lower = lines.downward_edges()
    first, last = (
        np.ceil(y / thickness - 0.5).clip(0, count).astype(int) for y in (upper[:, 1] - radius, lower[:, 1] + radius)
    )
    edge, place = expand(last - first)
    across, down = (lower - upper).T
    lean = (radius * across / np.maximum(np.hypot(across, down), 1e-9))[edge]
    rows, x, across, down = first[edge] + place, upper[edge, 0], across[edge], np.maximum(down, 1e-9)[edge]
    below = (rows + 0.5) * thickness - upper[edge, 1]

    def farthest(side: int) -> Floats:
        """Of the circles along the edge, the one whose radius to the strip is square to the edge reaches farthest."""
        along = ((below + side * lean) / down).clip(0, 1)
        return x + along * across + side * np.sqrt((radius**2 - (below - along * down) ** 2).clip(0))

    return Spans(lines.edge_owners[edge], rows, farthest(-1), farthest(1))
