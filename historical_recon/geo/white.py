"""Which stored value is white. Types wider than a byte often hold 8 or 12 bits, or 0 to 1, without saying so."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

LEVELS = (1, 255, 1023, 4095, 16383, 32767, 65535)
OVERSHOOT = 1.25  # of cubic resampling
BRIGHT, BELOW_GLINTS = 0.9, 0.999  # quantiles
OTHER_SCALE = 8  # sea and town differ by less, and 12 and 16 bits by more


@dataclass(frozen=True)
class Brightness:
    """In stored values."""

    white: float
    bright: float

    @classmethod
    def of(cls, values: NDArray[Any]) -> Brightness:
        lit = values[values > 0]  # black may be fill
        bright, highlights, most = np.quantile(lit, (BRIGHT, BELOW_GLINTS, 1)) if lit.size else (0, 0, 0)
        level = next((level for level in LEVELS if most <= OVERSHOOT * level), most)
        # A sensor that uses a small part of its range would leave only a few of 8 bits.
        return cls(float(highlights if 0 < highlights < level / 2 else level), float(bright))


def shared_whites(rasters: Sequence[Brightness]) -> list[float]:
    """One white for all the rasters that seem to be on one scale, so that equal values stay equal."""
    bright, whites = np.array([(raster.bright, raster.white) for raster in rasters]).reshape(-1, 2).T
    ordered = np.sort(bright)
    above_a_gap = ordered[1:][ordered[1:] > OTHER_SCALE * ordered[:-1]]
    scales = (bright[:, None] >= above_a_gap).sum(axis=1)
    return [float(whites[scales == scale].max()) for scale in scales]
