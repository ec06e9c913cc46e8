"""The tiles most worth labelling: one for each kind of ground, and more kinds where there seem to be buildings."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..contract.description import SIDE_STEP
from ..contract.normalisation import Bands, as_grey, normalise
from ..contract.prediction import Model
from ..errors import InputError
from ..geo.geotiff import rendered
from ..geo.grid import Window
from ..geo.shapes import Shapes
from ..progress import Progress, Stage
from ..setup.packages import require
from .models import TILES_AT_ONCE
from .photograph import View

LEAST_COVER = 0.8
MOST_CANDIDATE_PIXELS = 2**27
COUNTRY_WEIGHT = 0.03  # against a tile's built share
LOOKS_PER_PICK = 5
FEW_KINDS = 300  # with more, further starts of k-means are slow and change little
TEXTURE_SCALES = (3, 11, 31)
TONE_STEP = 7


@dataclass(frozen=True)
class Pick:
    window: Window
    built_share: float  # as the model sees it
    stands_for: int  # candidates, itself among them


def pick_tiles(view: View, model: Model, areas: Shapes | None, side: int, count: int, progress: Progress) -> list[Pick]:
    """Those that stand for the most buildings come first. The model is slow, so it sees one tile of each look."""
    windows = [window for window in view.grid.window.tiles(side, side) if window.width == window.height == side]
    windows = [window for window in windows if not areas or len(areas.near(view.grid, window))]
    most, tone = max(LOOKS_PER_PICK * count, MOST_CANDIDATE_PIXELS // side**2), view.photograph.tone
    windows = [windows[index] for index in np.sort(np.random.default_rng(0).permutation(len(windows))[:most])]

    def read(window: Window) -> tuple[Bands, Flags] | None:
        picture = view.read(window)
        if not picture or (picture[1] & (areas.mask(view.grid, window) if areas else True)).mean() < LEAST_COVER:
            return None
        usable = np.s_[..., : side // SIDE_STEP * SIDE_STEP, : side // SIDE_STEP * SIDE_STEP]
        return picture[0][usable].astype(np.float32), picture[1][usable]

    def look(window: Window) -> Floats | None:
        picture = read(window)
        return _look(normalise(as_grey(picture[0]), picture[1], tone.grey())[0], picture[1]) if picture else None

    def buildings(window: Window) -> Floats | None:
        picture = read(window)
        return _buildings(model.predict(*picture, tone)[0], picture[1]) if picture else None

    looks = {window: row for window, row in rendered(look, windows, Stage(progress, 0, 0.3)) if row is not None}
    if not looks:
        raise InputError(
            f"No tile of {side} pixels fits on the ground of '{view.photograph.name}': choose a smaller size."
        )
    windows, traits = list(looks), np.array(list(looks.values()))
    roughness = np.exp(traits[:, -len(TEXTURE_SCALES) :]).prod(axis=1)  # towns are rough, and need the most looks
    alike = _kinds(traits, roughness, LOOKS_PER_PICK * count)
    windows, sizes = [windows[index] for index in alike], np.array([len(members) for members in alike.values()])
    seen = np.array([row for _, row in rendered(buildings, windows, Stage(progress, 0.3, 1), TILES_AT_ONCE)])
    built = seen[:, 0] ** 2
    kinds = _kinds(np.hstack([seen, traits[list(alike)]]), sizes * (built + COUNTRY_WEIGHT), count)
    ranked = sorted(kinds, key=lambda index: -(sizes * built)[kinds[index]].sum())
    return [Pick(windows[index], float(built[index]), int(sizes[kinds[index]].sum())) for index in ranked]


def _kinds(traits: Floats, weights: Floats, count: int) -> dict[int, Integers]:
    """The members of each cluster, by the one that is nearest its centre."""
    traits = require("sklearn.preprocessing").scale(traits)
    distinct, labels = np.unique(traits, axis=0, return_inverse=True)
    centres = distinct
    if count < len(distinct):
        starts = 3 if count <= FEW_KINDS else 1
        kinds = (
            require("sklearn.cluster").KMeans(count, n_init=starts, random_state=0).fit(traits, sample_weight=weights)
        )
        centres, labels = kinds.cluster_centers_, kinds.labels_
    labels = labels.ravel()
    distances = np.linalg.norm(traits - centres[labels], axis=1)
    groups = (np.flatnonzero(labels == kind) for kind in np.unique(labels))
    return {int(group[distances[group].argmin()]): group for group in groups}


def _look(grey: Bands, valid: Flags) -> Floats:
    """Dark and light tones, and texture at each scale."""
    blurs = [grey, *(require("cv2").blur(grey, (scale, scale)) for scale in TEXTURE_SCALES)]
    texture = [np.abs(coarse - fine).mean(where=valid) for fine, coarse in pairwise(blurs)]
    return np.array([*np.quantile(grey[valid][::TONE_STEP], [0.1, 0.9]), *np.log(np.add(texture, 1e-3))], float)


def _buildings(probability: Bands, valid: Flags) -> Floats:
    """The root of the built share, the model's doubt, and the size of the buildings."""
    built = (probability > 0.5) & valid
    inner = require("cv2").erode(built.view(np.uint8), np.ones((9, 9), np.uint8)).sum() / (built.sum() + 100)
    doubt = np.minimum(probability, 1 - probability)[valid].mean()
    return np.array([np.sqrt(built[valid].mean()), np.sqrt(doubt), inner], float)
