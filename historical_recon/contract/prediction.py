"""From a tile of a photograph to a model's answer, whatever runs the network."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags
from .colour import joined, packed, smoothed
from .description import BY_TILE, GREY, UNCHANGED, Description
from .normalisation import Bands, Tone, as_grey, normalise


def network_input(description: Description, bands: Bands, valid: Flags, tone: Tone) -> Bands:
    """`tone` is the whole image's."""
    if description.input_kind == GREY:
        bands, tone = as_grey(bands), tone.grey()
    if description.normalisation == UNCHANGED:
        scaled = bands * valid / np.float32(255)
    else:
        scaled = normalise(bands, valid, Tone.of(bands[:, valid]) if description.normalisation == BY_TILE else tone)
    return np.repeat(scaled, description.bands // len(scaled), axis=0)


@dataclass(frozen=True)
class Model:
    description: Description
    network: Callable[[Bands], Bands]  # one tile, without the batch's axis
    colorizer: Model | None = None  # for a segmenter of colorized input

    def prepare(self, bands: Bands, valid: Flags, tone: Tone) -> Bands:
        if self.colorizer:
            bands, tone = self.colorizer.colorize(bands, valid, tone), tone.grey()
        return network_input(self.description, bands, valid, tone)

    def predict(self, bands: Bands, valid: Flags, tone: Tone, flips: bool = False) -> Bands:
        """With `flips`, the mean answer over the tile's four mirror images."""
        tile = self.prepare(bands, valid, tone)
        if not flips:
            return self.network(tile)
        answers = [np.flip(self.network(np.flip(tile, axes).copy()), axes) for axes in ((), (1,), (2,), (1, 2))]
        return np.mean(answers, axis=0)

    def colorize(self, bands: Bands, valid: Flags, tone: Tone) -> Bands:
        return joined(as_grey(bands), smoothed(packed(self.predict(bands, valid, tone))))
