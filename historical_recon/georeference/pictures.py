"""Grey images in memory, and the direction of their edges, which outlasts decades and changes of medium."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats
from ..geo.grid import Window
from ..geo.lattice import interpolated, lattice_nodes
from ..geo.polygons import ring_mask
from ..geo.raster import Raster
from ..geo.resampling import Mapping
from ..geo.thumbnail import Grey, read_thumbnail, shrink
from ..progress import Progress
from ..setup.packages import require

EDGE_BLUR_PX, CONTRAST_BLUR_PX = 0.8, 8
GRAIN = 4.0  # gradients this weak are noise
Field = NDArray[np.float32]  # rows, columns, and the cosine and sine of twice the edge's angle


@dataclass(frozen=True, eq=False)
class Picture:
    grey: Grey
    valid: Flags

    @property
    def size(self) -> tuple[int, int]:
        return self.grey.shape[1], self.grey.shape[0]

    def shrunk(self, factor: int) -> Picture:
        return Picture(*shrink(self.grey, self.valid, max(1, min(factor, *self.size))))

    def seen_through(self, to_mine: Mapping, size: tuple[int, int]) -> Picture:
        """A picture of `size` (columns, rows), whose pixel positions `to_mine` turns into this one's."""
        cv2 = require("cv2")
        nodes = lattice_nodes(Window(0, 0, *size))
        places = interpolated((to_mine(nodes.reshape(-1, 2)) - 0.5).reshape(nodes.shape), Window(0, 0, *size))
        grey = cv2.remap(self.grey, places, None, cv2.INTER_LINEAR)
        return Picture(grey, cv2.remap(self.valid.view(np.uint8), places, None, cv2.INTER_NEAREST) > 0)

    def edge_field(self) -> Field:
        """Doubling the angle makes dark on light the same as light on dark. It is zero where there is no data."""
        cv2 = require("cv2")
        smooth = cv2.GaussianBlur(self.grey.astype(np.float32), (0, 0), EDGE_BLUR_PX)
        inner = cv2.erode(self.valid.view(np.uint8), np.ones((9, 9), np.uint8))
        x, y = (cv2.Sobel(smooth, cv2.CV_32F, *order) * inner for order in ((1, 0), (0, 1)))
        strength = cv2.magnitude(x, y)
        usual = cv2.blur(strength, (4 * CONTRAST_BLUR_PX + 1,) * 2) + GRAIN
        weight = 1 / (strength * strength + usual * usual)
        return np.asarray(cv2.merge([(x * x - y * y) * weight, 2 * x * y * weight]))


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Part of a raster, at a coarser resolution."""

    picture: Picture
    corner: Floats
    factor: int

    @classmethod
    def read(cls, raster: Raster, window: Window, factor: int, area: Floats | None, progress: Progress) -> Excerpt:
        """Only what lies in the ring `area` is valid."""
        factor = max(1, min(factor, window.width, window.height))
        grey, valid = read_thumbnail(raster, window, factor, progress)
        corner = np.array([window.column, window.row], float)
        if area is not None:
            valid &= ring_mask((area - corner) / factor, valid.shape)
        return cls(Picture(grey, valid), corner, factor)

    def from_raster(self, pixels: Floats) -> Floats:
        return np.asarray((pixels - self.corner) / self.factor)

    def to_raster(self, pixels: Floats) -> Floats:
        return np.asarray(pixels * self.factor + self.corner)


def without_trend(field: Field, valid: NDArray[Any], width: int) -> Field:
    """A street grid's prevailing direction would match at every shift."""
    cv2 = require("cv2")
    return np.asarray((field - cv2.blur(field, (width, width))) * valid[..., None], np.float32)
