"""What the road finder, a small network, takes and gives.

It takes `as_ink` divided by 255, as NCHW with sides that are multiples of SIDE_STEP. It gives, for each pixel of a
grid STRIDE times as coarse and for each of DIRECTIONS directions, the log odds that a road's centre line runs there.
"""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats, Integers
from ..setup.packages import require

DIRECTIONS = 12
STRIDE = 2
SIDE_STEP = 16

PAPER_CELL = 32  # pixels
LEAST_CONTRAST = 0.15  # so that the grain of blank paper is not stretched into ink
GAMMA = 0.6  # lifts hairlines


def direction_of(headings: Floats) -> Integers:
    """The nearest direction, for headings given as right and down."""
    return np.round(np.arctan2(headings[..., 1], headings[..., 0]) / np.pi * DIRECTIONS).astype(int) % DIRECTIONS


def as_ink(bands: NDArray[np.float32], valid: Flags) -> NDArray[np.uint8]:
    """Rows, columns, and how much red, green and blue the ink takes from the paper. Overwrites `bands`."""
    cv2 = require("cv2")
    for band in bands:
        band *= valid
        band /= _paper(band)
        np.subtract(1, band, out=band)
        band *= valid
    shown = bands[:, ::3, ::3].mean(axis=0)[valid[::3, ::3]]
    darkest = max(LEAST_CONTRAST, float(np.quantile(shown, 0.99))) if shown.size else 1
    curve = np.round(255 * np.linspace(0, 1, 256) ** GAMMA).astype(np.uint8)
    inks = [cv2.LUT(cv2.convertScaleAbs(band.clip(0, out=band), alpha=200 / darkest), curve) for band in bands]
    return cv2.merge(inks * (3 // len(inks)))


def _paper(band: Floats) -> Floats:
    """The tone of bare paper around each pixel, which stains and pasted joins change."""
    cv2 = require("cv2")
    lightest = cv2.dilate(cv2.blur(band, (2, 2))[::2, ::2], np.ones((PAPER_CELL // 2,) * 2, np.uint8))
    cells = np.ascontiguousarray(lightest[:: PAPER_CELL // 2, :: PAPER_CELL // 2])
    cells = cv2.blur(cv2.dilate(cells, np.ones((3, 3), np.uint8)), (3, 3))
    return cv2.resize(np.maximum(cells, 1), band.shape[::-1], interpolation=cv2.INTER_LINEAR)
