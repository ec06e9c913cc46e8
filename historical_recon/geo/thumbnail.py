"""A window of a raster as one small grey image, quickly and in bounded memory."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags
from ..progress import SILENT, Progress
from ..setup.packages import require
from .grid import Window
from .raster import Raster

PIXELS_PER_READ = 2**24
Grey = NDArray[np.uint8]


def read_thumbnail(raster: Raster, window: Window, factor: int, progress: Progress = SILENT) -> tuple[Grey, Flags]:
    """The mean of every `factor` by `factor` pixels, and where all of them are valid. A remainder is dropped."""
    cv2 = require("cv2")
    rows, columns = window.height // factor, window.width // factor
    grey, valid = np.zeros((rows, columns), np.uint8), np.ones((rows, columns), bool)
    band_rows = max(1, PIXELS_PER_READ // max(1, columns * factor**2))
    for top in range(0, rows if columns else 0, band_rows):
        progress.advance(top / rows)
        height = min(band_rows, rows - top)
        part = Window(window.column, window.row + top * factor, columns * factor, height * factor)
        bands, shown = raster.read_bytes(part)
        mean = bands[0]
        for count, band in enumerate(bands[1:], start=2):
            mean = cv2.addWeighted(mean, 1 - 1 / count, band, 1 / count, 0)
        grey[top : top + height], valid[top : top + height] = shrink(mean, shown, factor)
    return grey, valid


def shrink(grey: Grey, valid: Flags, factor: int) -> tuple[Grey, Flags]:
    """The same for an image in memory."""
    cv2 = require("cv2")
    if factor == 1:
        return grey, valid
    rows, columns = len(grey) // factor, grey.shape[1] // factor
    used = np.s_[: rows * factor, : columns * factor]
    whole_rows = np.logical_and.reduce([valid[used][start::factor] for start in range(factor)])
    whole = np.logical_and.reduce([whole_rows[:, start::factor] for start in range(factor)])
    return cv2.resize(grey[used], (columns, rows), interpolation=cv2.INTER_AREA), whole
