"""Make frames agree in tone: a gain and an offset for each, and a smooth shading against vignetting."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats
from ..geo.crs import Reprojector
from ..progress import Progress
from ..setup.packages import require
from .pieces import Piece, overlaps_of

LEAST_SHARED = 20
FLATTEST = 1.0  # grey levels: an overlap with less spread says nothing of contrast
MOST_GAIN = 2.5
SHADING_BLUR = 2.5
EXTREMES = (0.001, 0.999)
Image = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Tone:
    gains: Image  # by band
    offsets: Image  # by band, a small image that covers the piece


@dataclass(frozen=True, eq=False)
class _View:
    """What one piece shows at the sample places of another, or at its own."""

    number: int
    values: Image  # band, row, column
    depth: Image  # 0 where it shows nothing


def match_tones(pieces: Sequence[Piece], bands: int, reprojector: Reprojector, progress: Progress) -> list[Tone]:
    views = []
    for number in range(len(pieces)):
        progress.advance(number / len(pieces))
        views.append(_views(pieces, number, bands, reprojector))
    gains, offsets = _within_range(pieces, *_levelled(views, bands))
    tones = []
    for seen in views:
        matched = [
            view.values * gains[view.number, :, None, None] + offsets[view.number, :, None, None] for view in seen
        ]
        own = seen[0]
        shading = _shading(matched, [view.depth for view in seen]) + offsets[own.number, :, None, None]
        tones.append(Tone(gains[own.number].astype(np.float32), shading.astype(np.float32)))
    return tones


def _views(pieces: Sequence[Piece], number: int, bands: int, reprojector: Reprojector) -> list[_View]:
    """The piece's own view comes first."""
    views = []
    for at, pixels, depth in overlaps_of(pieces, number, reprojector):
        values = np.array([pieces[at].sample(band, pixels) for band in pieces[at].as_positive(pieces[at].sketch)])
        views.append(_View(at, np.broadcast_to(values, (bands, *depth.shape)), depth))
    return views


def _levelled(views: list[list[_View]], bands: int) -> tuple[Floats, Floats]:
    """The least gains and offsets that give overlaps one mean and one spread.

    Matching pixel by pixel would flatten frames that are a little out of line.
    """
    overlaps: list[tuple[_View, _View, Flags]] = [
        (own, other, both)
        for own, *others in views
        for other in others
        if own.number < other.number and (both := (own.depth > 0) & (other.depth > 0)).sum() >= LEAST_SHARED
    ]
    if not overlaps:
        return np.ones((len(views), bands)), np.zeros((len(views), bands))
    ends = np.array([(own.number, other.number) for own, other, _ in overlaps])
    shared = [np.array([own.values[:, both], other.values[:, both]], float) for own, other, both in overlaps]
    weights = np.sqrt([[values.shape[2]] for values in shared])
    differences = np.zeros((len(ends), len(views)))
    np.put_along_axis(differences, ends, np.array([[1, -1]]), axis=1)

    def equalising(pairs: Floats) -> Floats:
        return np.linalg.lstsq(differences * weights, (pairs[:, 1] - pairs[:, 0]) * weights, rcond=None)[0]

    # Between neighbouring places, so that vignetting does not count as contrast.
    spreads = np.maximum([np.abs(np.diff(values)).mean(axis=2) for values in shared], FLATTEST)
    gains = np.exp(equalising(np.log(spreads))).clip(1 / MOST_GAIN, MOST_GAIN)
    own_means = np.array(
        [np.average(own.values, (1, 2), np.broadcast_to(own.depth + 1e-9, own.values.shape)) for own, *_ in views]
    )
    offsets = own_means * (1 - gains)  # contrast changes about each frame's own mean
    return gains, offsets + equalising(
        np.array([values.mean(axis=2) for values in shared]) * gains[ends] + offsets[ends]
    )


def _within_range(pieces: Sequence[Piece], gains: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """Flatten all alike, if some frame's highlights or shadows would otherwise be lost."""
    extremes = [
        np.quantile(piece.as_positive(piece.sketch[:, piece.shown]), EXTREMES, axis=1) * gain + offset
        for piece, gain, offset in zip(pieces, gains, offsets, strict=True)
    ]
    darkest, lightest = min(0, np.min(extremes)), max(255, np.max(extremes))
    squeeze = 255 / (lightest - darkest)
    return gains * squeeze, (offsets - darkest) * squeeze


def _shading(matched: Sequence[Floats], depths: list[Image]) -> Floats:
    """From the first view towards the mean of all by depth: half way at a seam, and nothing outside overlaps."""
    cv2 = require("cv2")
    shown = (depths[0] > 0).astype(float)
    pull = sum(depth * (values - matched[0]) for values, depth in zip(matched, depths, strict=True))
    pull = shown * pull / (np.sum(depths, axis=0) + 1e-9)
    weight, *totals = (cv2.GaussianBlur(image, (0, 0), SHADING_BLUR) for image in (shown, *pull))
    return np.asarray(np.array(totals) / (weight + 1e-6))
