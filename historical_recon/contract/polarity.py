"""What the polarity judge, a small network, takes and gives.

It takes chips of grey ground as NCHW, each `standardised`. It gives each chip's log odds of being from a negative, and
exactly the opposite odds for the chip inverted.
"""

import numpy as np

from .normalisation import Bands

CHIP = 96  # pixels
RESOLUTION_M = 1.0  # it also knows pixels of half and twice that size
FAINTEST = 2.0  # grey levels of deviation, so that the noise of a blank is not stretched


def standardised(chips: Bands) -> Bands:
    """The last two axes are a chip's rows and columns."""
    centred = chips - chips.mean(axis=(-2, -1), keepdims=True)
    return np.asarray(centred / np.maximum(centred.std(axis=(-2, -1), keepdims=True), FAINTEST), np.float32)
