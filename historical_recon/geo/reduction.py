"""A raster at a coarser resolution, averaged so that hairlines stay visible."""

import numpy as np

from ..progress import SILENT, Progress
from ..setup.packages import require
from .grid import Window
from .raster import Pixels, Raster

PIXELS_PER_READ = 2**21


def read_reduced(raster: Raster, window: Window, factor: int, progress: Progress = SILENT) -> Pixels:
    """Each pixel is the mean of the valid ones among `factor` by `factor`. A remainder at the far edges is dropped."""
    cv2 = require("cv2")
    rows, columns = window.height // factor, window.width // factor
    band_rows = max(1, PIXELS_PER_READ // (columns * factor**2))
    values, valid = np.empty((raster.band_count, rows, columns), np.float32), np.empty((rows, columns), bool)
    for top in range(0, rows, band_rows):
        progress.advance(top / rows)
        height = min(band_rows, rows - top)
        part = raster.read(Window(window.column, window.row + top * factor, columns * factor, height * factor))
        share = cv2.resize(part.valid.astype(np.float32), (columns, height), interpolation=cv2.INTER_AREA)
        valid[top : top + height] = share > 0.5
        for band, target in zip(part.values, values, strict=True):
            total = cv2.resize(band * part.valid, (columns, height), interpolation=cv2.INTER_AREA)
            target[top : top + height] = total / np.maximum(share, 1e-6)
    return Pixels(values, valid)
