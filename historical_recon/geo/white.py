"""Which stored value is white. Types wider than a byte often hold 8 or 12 bits, or 0 to 1, without saying so."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

LEVELS = (1, 255, 1023, 4095, 16383, 32767, 65535)
OVERSHOOT = 1.25  # of cubic resampling
BRIGHT, BELOW_GLINTS = 0.9, 0.999  # quantiles
LEAST_TONES = 32  # a drawing has fewer, and its paper may be one lone value


@dataclass(frozen=True)
class Brightness:
    """In stored values."""

    white: float
    bright: float
    fills: tuple[float, ...]  # such as -9999, where the file does not call them nodata

    @classmethod
    def of(cls, values: NDArray[Any]) -> Brightness:
        fills = _fills(values)
        lit = values[(values > 0) & ~np.isin(values, fills)]  # black may be fill too
        bright, highlights, most = np.quantile(lit, (BRIGHT, BELOW_GLINTS, 1)) if lit.size else (0, 0, 0)
        level = next((level for level in LEVELS if most <= OVERSHOOT * level), most)
        # A sensor that uses a small part of its range would leave only a few of 8 bits.
        return cls(float(highlights if 0 < highlights < level / 2 else level), float(bright), fills)


def _fills(values: NDArray[Any]) -> tuple[float, ...]:
    """The lowest and the highest, if they lie far from all the others. A glint is too small for fill."""
    tones = np.unique(values).astype(float)
    if len(tones) < LEAST_TONES:
        return ()
    low = tones[0] < min(0, tones[1]) - tones[-2] / 4
    high = tones[-1] > 3 * tones[-2] and (values < tones[-1]).mean() < BELOW_GLINTS
    return tuple(tones[[0, -1]][[low, high]].tolist())
