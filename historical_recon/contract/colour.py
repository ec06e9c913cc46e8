"""CIELAB: a colorizer predicts a* and b*, its chroma, and the photograph keeps its own lightness."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..setup.packages import require
from .normalisation import Bands

MEDIAN_PIXELS = 7
LEVELS_PER_UNIT = 2  # stored chroma reaches 63, beyond any roof or field
FADE_LIGHTNESS = 8  # near black and white, full chroma would leave the gamut and change the lightness


def _convert(bands: Bands, code: str) -> Bands:
    cv2 = require("cv2")
    return cv2.cvtColor(np.ascontiguousarray(bands.transpose(1, 2, 0)), getattr(cv2, code)).transpose(2, 0, 1)


def chroma_of(rgb: Bands) -> Bands:
    return _convert(rgb / np.float32(255), "COLOR_RGB2Lab")[1:]


@cache
def _lightness_of_greys() -> Bands:
    return _convert(np.tile(np.linspace(0, 1, 256, dtype=np.float32), (3, 1, 1)), "COLOR_RGB2Lab")[0, 0]


def joined(grey: Bands, chroma: Bands) -> Bands:
    """Red, green and blue with the lightness of `grey`."""
    lightness = _lightness_of_greys().take((grey + 0.5).clip(0, 255).astype(np.uint8))
    fade = (np.minimum(lightness, 100 - lightness) / FADE_LIGHTNESS).clip(0, 1)
    return _convert(np.concatenate([lightness, chroma * fade]), "COLOR_Lab2RGB") * np.float32(255)


def packed(chroma: Bands) -> NDArray[np.uint8]:
    return (chroma * LEVELS_PER_UNIT + 128.5).clip(0, 255).astype(np.uint8)


def smoothed(levels: NDArray[np.uint8], pixels: int = MEDIAN_PIXELS) -> Bands:
    """Packed chroma after the paper's median filter, which takes out dots of colour."""
    cv2 = require("cv2")
    filtered = np.stack([cv2.medianBlur(np.ascontiguousarray(band), pixels) for band in levels])
    return np.divide(filtered - np.float32(128), LEVELS_PER_UNIT, dtype=np.float32)
