"""The tiles most worth labelling: one for each kind of ground, and more kinds where there seem to be buildings."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from ..contract.description import SIDE_STEP
from ..contract.normalisation import Bands, as_grey, normalise
from ..contract.prediction import Model
from ..errors import InputError
from ..geo.geotiff import rendered
from ..geo.grid import Window
from ..geo.shapes import Shapes
from ..progress import Progress
from ..setup.packages import require
from .models import TILES_AT_ONCE
from .photograph import View

LEAST_COVER = 0.8
MOST_CANDIDATE_PIXELS = 2**27
COUNTRY_WEIGHT = 0.03  # against a tile's built share
TEXTURE_SCALES = (1, 3, 9)


@dataclass(frozen=True)
class Pick:
    window: Window
    built_share: float  # as the model sees it
    stands_for: int  # candidates, itself among them


def pick_tiles(view: View, model: Model, areas: Shapes | None, side: int, count: int, progress: Progress) -> list[Pick]:
    """Those that stand for the most buildings come first."""
    windows = [window for window in view.grid.window.tiles(side, side) if window.width == window.height == side]
    windows = [window for window in windows if not areas or len(areas.near(view.grid, window))]
    most = max(4 * count, MOST_CANDIDATE_PIXELS // side**2)
    windows = [windows[index] for index in np.sort(np.random.default_rng(0).permutation(len(windows))[:most])]

    def describe(window: Window) -> Floats | None:
        picture = view.read(window)
        if not picture or (picture[1] & (areas.mask(view.grid, window) if areas else True)).mean() < LEAST_COVER:
            return None
        usable = np.s_[..., : side // SIDE_STEP * SIDE_STEP, : side // SIDE_STEP * SIDE_STEP]
        bands, valid, tone = picture[0][usable].astype(np.float32), picture[1][usable], view.photograph.tone
        return _traits(normalise(as_grey(bands), valid, tone.grey())[0], valid, model.predict(bands, valid, tone)[0])

    described = {window: row for window, row in rendered(describe, windows, progress, TILES_AT_ONCE) if row is not None}
    if not described:
        raise InputError(
            f"No tile of {side} pixels fits on the ground of '{view.photograph.name}': choose a smaller size."
        )
    windows, traits = list(described), np.array(list(described.values()))
    built = traits[:, 0] ** 2
    traits = require("sklearn.preprocessing").scale(traits)
    kinds = require("sklearn.cluster").KMeans(min(count, len(np.unique(traits, axis=0))), n_init=3, random_state=0)
    distances = kinds.fit_transform(traits, sample_weight=built + COUNTRY_WEIGHT)
    groups = [np.flatnonzero(kinds.labels_ == kind) for kind in np.unique(kinds.labels_)]
    groups.sort(key=lambda group: -built[group].sum())
    nearest = [group[distances[group, kinds.labels_[group]].argmin()] for group in groups]
    return [Pick(windows[index], float(built[index]), len(group)) for index, group in zip(nearest, groups, strict=True)]


def _traits(grey: Bands, valid: Flags, probability: Bands) -> Floats:
    """The root of the built share; the model's doubt; the size of the buildings; tones; and texture at each scale."""
    cv2 = require("cv2")
    built = (probability > 0.5) & valid
    inner = cv2.erode(built.view(np.uint8), np.ones((9, 9), np.uint8)).sum() / (built.sum() + 100)
    doubt = np.minimum(probability, 1 - probability)[valid].mean()
    blurs = [grey, *(cv2.GaussianBlur(grey, (0, 0), scale) for scale in TEXTURE_SCALES)]
    texture = np.log(np.abs(np.diff(blurs, axis=0))[:, valid].mean(axis=1) + 1e-3)
    tones = np.quantile(grey[valid], [0.1, 0.9])
    return np.array([np.sqrt(built[valid].mean()), np.sqrt(doubt), inner, *tones, *texture], float)
