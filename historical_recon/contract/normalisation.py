"""How a photograph's tones are brought to the scale that the networks know: the aerial paper's equation 2."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags

MIDDLE, SPREAD = 127.0, 50.0
LEAST_CONTRAST = 0.15  # of the mean, so that the grain of flat water is not stretched into detail
LEAST_COLOUR = 1.5  # the deviation across the line that the bands of a grey scan keep to
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
Bands = NDArray[np.float32]  # one band or three, first, from 0 to 255


def as_grey(bands: Bands) -> Bands:
    return bands if len(bands) == 1 else np.einsum("b,b...->...", LUMA, bands)[None]


def has_colour(pixels: Bands) -> bool:
    """`pixels` are bands by valid pixels. A grey scan may be stored as RGB, and may be tinted."""
    if len(pixels) == 1:
        return False
    covariance = np.cov(pixels, bias=True)
    return bool(np.sqrt(np.linalg.eigvalsh(covariance)[1].clip(0)) >= LEAST_COLOUR)


@dataclass(frozen=True, eq=False)
class Tone:
    """A mean for each band, which takes out a colour cast, and one deviation, which keeps colours in proportion."""

    means: Bands
    deviation: float

    @classmethod
    def of(cls, pixels: Bands) -> Tone:
        """`pixels` are bands by valid pixels."""
        if not pixels.size:
            return cls(np.full(len(pixels), MIDDLE, np.float32), SPREAD)
        grey = as_grey(pixels)
        deviation = max(float(grey.std(dtype=float)), LEAST_CONTRAST * abs(float(grey.mean(dtype=float))), 1e-6)
        return cls(pixels.mean(axis=1, dtype=float).astype(np.float32), deviation)

    @classmethod
    def of_image(cls, sample: Bands, is_in_colour: bool = False) -> Tone:
        """With one band, unless the image is known or seen to have colour."""
        return cls.of(sample if is_in_colour or has_colour(sample) else as_grey(sample))

    @property
    def has_colour(self) -> bool:
        return len(self.means) > 1

    def grey(self) -> Tone:
        return Tone(as_grey(self.means), self.deviation)


def normalise(bands: Bands, valid: Flags, tone: Tone) -> Bands:
    """From about 0 to 1, like an ordinary image divided by 255. Where there is no data, the middle."""
    scaled = (bands - tone.means[:, None, None]) * np.float32(SPREAD / tone.deviation / 255)
    return np.where(valid, scaled, np.float32(0)) + np.float32(MIDDLE / 255)
