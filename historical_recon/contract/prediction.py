"""From a tile of a photograph to a model's answer, whatever runs the network."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Flags
from ..setup.packages import require
from .colour import joined, packed, smoothed
from .description import ANY, BY_TILE, GREY, SEGMENTER, UNCHANGED, Description
from .normalisation import Bands, Tone, as_grey, normalise

ROWS, COLUMNS = 1, 2


def _mirrored(network: Callable[[Bands], Bands], axes: tuple[int, ...], tile: Bands) -> Bands:
    return np.flip(network(np.flip(tile, axes).copy()), axes)


def network_input(description: Description, bands: Bands, valid: Flags, tone: Tone) -> Bands:
    """`tone` is the whole image's."""
    if description.input_kind == GREY or (description.input_kind == ANY and not tone.has_colour):
        bands, tone = as_grey(bands), tone.grey()
    if description.normalisation == UNCHANGED:
        scaled = bands * valid / np.float32(255)
    else:
        scaled = normalise(bands, valid, Tone.of(bands[:, valid]) if description.normalisation == BY_TILE else tone)
    if description.softening and len(scaled) == 1:
        scaled = require("cv2").GaussianBlur(scaled[0], (0, 0), description.softening)[None]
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
        """With `flips`, the mean answer over the tile's mirror images: two for an upright model, and else four."""
        if self.description.task == SEGMENTER and not any(
            band.max(where=valid, initial=0) > band.min(where=valid, initial=255) for band in bands
        ):
            return np.zeros((1, *valid.shape), np.float32)  # not every model has been taught what a blank is
        tile = self.prepare(bands, valid, tone)
        if not flips:
            return self.network(tile)
        mirrors = [(), (COLUMNS,)] + [(ROWS,), (ROWS, COLUMNS)] * (not self.description.upright)
        return np.mean([_mirrored(self.network, axes, tile) for axes in mirrors], axis=0)

    def south_of_equator(self) -> Model:
        """For north-up tiles in which shadows fall towards the bottom."""
        network = partial(_mirrored, self.network, (ROWS,)) if self.description.upright else self.network
        return Model(self.description, network, self.colorizer and self.colorizer.south_of_equator())

    def colorize(self, bands: Bands, valid: Flags, tone: Tone) -> Bands:
        return joined(as_grey(bands), smoothed(packed(self.predict(bands, valid, tone))))
