"""One white for photographs of more than 8 bits. Their own highlights do not tell it as a sheet's paper does."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Integers, tiers_by
from ..geo.crs import Reprojector
from ..setup.packages import require
from .pieces import SKETCH_PIXELS, Piece

OTHER_SCALE = 8  # tiles of land seldom differ by so much, and 12 and 16 bits always do
SAME_SCALE = 1.25  # one stretch of sea in two tiles differs by less
FLAT = 1.15  # the light parts of open water over its dark ones
SAMPLES = 33  # along a side
REACH = 1 / SAMPLES  # of a side: tiles that meet have no pixel in common, and may end in nodata


def on_shared_scales(pieces: Sequence[Piece], reprojector: Reprojector) -> list[Piece]:
    """Equal stored values stay equal, in all that seem to be on one scale."""
    wide = {piece: piece.source.brightness for piece in pieces if piece.source.brightness}
    bright, whites = np.array([(own.bright, own.white) for own in wide.values()]).reshape(-1, 2).T
    scales = _scales_of(list(wide), bright, whites, reprojector)
    rescaled = {}
    for (piece, own), scale in zip(wide.items(), scales, strict=True):
        white = float(whites[scales == scale].max())
        source = replace(piece.source, brightness=replace(own, white=white))
        rescaled[piece] = replace(piece, source=source, sketch=piece.sketch * (own.white / white))
    return [rescaled.get(piece, piece) for piece in pieces]


def _scales_of(tiles: Sequence[Piece], bright: Floats, whites: Floats, reprojector: Reprojector) -> Integers:
    """Each tile's scale, from 0 for the brightest."""
    scales = tiers_by(bright, lambda dimmer, brighter: brighter > OTHER_SCALE * dimmer)
    # A tile of nothing but sea is as dim as one of fewer bits, but it runs on into its neighbours.
    waiting = list(range(len(tiles)))
    for light in waiting:
        for dim in np.flatnonzero(scales > scales[light]).tolist():
            if _continues(tiles[dim], tiles[light], whites[dim] / whites[light], reprojector):
                scales[dim] = scales[light]
                waiting.append(dim)
    # Flat tiles that meet none tell nothing of a scale of their own.
    for scale in np.unique(scales)[:0:-1]:
        if all(_is_flat(tiles[at]) for at in np.flatnonzero(scales == scale).tolist()):
            scales[scales == scale] = scales[scales < scale].max()
    return scales


def _is_flat(piece: Piece) -> bool:
    dark, light = np.quantile(piece.sketch.mean(axis=0)[piece.shown], (0.1, 0.9))
    return bool(light < FLAT * dark)


def _continues(piece: Piece, other: Piece, gain: float, reprojector: Reprojector) -> bool:
    """Whether their stored values agree where they meet. `gain` takes the one's sketch to the other's scale."""
    if not piece.is_near(other, REACH):
        return False
    pixels = np.stack(np.meshgrid(*[np.linspace(0, 1, SAMPLES)] * 2), axis=-1) * piece.grid.size
    theirs = other.pixels_of(piece.grid.to_map(pixels), piece.grid.crs, reprojector)
    on_other = (np.abs(theirs / other.grid.size - 0.5) < 0.5 + REACH).all(axis=-1)
    ratios = (gain * _grey_at(piece, pixels) / _grey_at(other, theirs))[on_other]
    ratios = ratios[np.isfinite(ratios)]
    return len(ratios) > SAMPLES / 4 and bool((np.abs(np.log(ratios)) < np.log(SAME_SCALE)).mean() > 0.5)


def _grey_at(piece: Piece, pixels: Floats) -> Floats:
    """NaN beyond the reach of its data."""
    grey = piece.sketch.mean(axis=0)
    away, nearest = require("scipy.ndimage").distance_transform_edt(grey == 0, return_indices=True)
    is_reached = (away <= REACH * SKETCH_PIXELS) & grey.any()
    return piece.sample(np.where(is_reached, grey[tuple(nearest)], np.float32("nan")), pixels)
