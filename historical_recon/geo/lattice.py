"""A smooth quantity at every pixel of a window, from its values at a few."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..setup.packages import require
from .grid import Window

STEP = 16


def lattice_nodes(window: Window) -> Floats:
    """Rows, columns and pixel position. They lie where OpenCV's enlargement expects them, and one beyond each side."""
    rows, columns = (np.arange(span.start - STEP / 2, span.stop + 2 * STEP, STEP) for span in window.slices)
    return np.stack(np.meshgrid(columns, rows), axis=-1)


def interpolated(at_nodes: Floats, window: Window) -> NDArray[np.float32]:
    cv2 = require("cv2")
    enlarged = cv2.resize(at_nodes.astype(np.float32), None, fx=STEP, fy=STEP, interpolation=cv2.INTER_LINEAR)
    return np.asarray(enlarged[Window(STEP, STEP, window.width, window.height).slices])
