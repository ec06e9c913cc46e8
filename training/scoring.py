"""Score a model on blocks of scenes, each seen with its surroundings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from historical_recon.contract.colour import chroma_of, joined
from historical_recon.contract.description import BY_TILE, COLORIZED, COLORIZER, GREY, Description
from historical_recon.contract.metrics import Confusion, Likeness
from historical_recon.contract.normalisation import Bands, as_grey
from historical_recon.contract.prediction import Model

from .data.scene import BLOCK, BUILT, NO_DATA
from .data.split import Spot

MARGIN = 64
Figures = dict[str, float]


@dataclass(frozen=True, eq=False)
class Scored:
    sums: Confusion | Likeness
    loss: float  # BCE + Dice, or the L1 distance of the chroma
    pictures: list[Bands]  # the input, the answer and the truth


def margin_for(description: Description) -> int:
    """Tile statistics must come from a tile of the model's own size."""
    return max(0, description.tile - BLOCK) // 2 if description.normalisation == BY_TILE else MARGIN


def score_block(model: Model, spot: Spot, grey: bool = False) -> Scored:
    """With `grey`, a colour scene is shown to the model as grey."""
    (scene, key), margin = spot, margin_for(model.description)
    bands, labels = scene.around(key, margin)
    core = np.s_[..., margin : margin + BLOCK, margin : margin + BLOCK]
    valid, counted = labels != NO_DATA, np.zeros(labels.shape, bool)
    counted[core] = True
    if model.description.task == COLORIZER:
        answer = model.colorize(bands, valid, scene.tone)
        loss = np.abs(chroma_of(answer) - chroma_of(bands))[:, valid & counted].mean()
        pictures = [as_grey(bands)[core], answer[core], bands[core]]
        return Scored(Likeness.of(answer, bands, valid, counted), float(loss), pictures)
    grey = grey or model.description.input_kind in (GREY, COLORIZED)
    shown, tone = (as_grey(bands), scene.tone.grey()) if grey else (bands, scene.tone)
    probability, built = model.predict(shown, valid, tone)[0], labels == BUILT
    counted &= labels <= BUILT
    said, true = probability[counted], built[counted]
    entropy = -np.log(np.where(true, said, 1 - said).clip(1e-7)).mean()
    dice = 1 - (2 * said[true].sum() + 1) / (said.sum() + true.sum() + 1)
    truth = np.select([built, labels > BUILT], [255, 128], 0).astype(np.float32)
    sums = Confusion.of(probability >= model.description.threshold, built, counted)
    return Scored(sums, float(entropy + dice), [shown[core], 255 * probability[None][core], truth[None][core]])


def total(sums: Iterable[Confusion | Likeness]) -> Figures:
    first, *rest = sums
    return sum(rest, first).figures()


def colour_baselines(spots: list[Spot]) -> Figures:
    """What grey scores, and what the one chroma that is the truth's own mean does."""
    mean = chroma_of(spots[0][0].sample[:, None]).mean(axis=(1, 2), keepdims=True)
    figures: Figures = {}
    for name, chroma in (("grey", 0 * mean), ("constant", mean)):
        sums = []
        for scene, key in spots:
            bands, labels = scene.around(key, 8)
            answer = joined(as_grey(bands), np.broadcast_to(chroma, (2, *labels.shape)))
            sums.append(Likeness.of(answer, bands, labels != NO_DATA, np.pad(np.ones((BLOCK, BLOCK), bool), 8)))
        figures |= {f"{name}_{measure}": value for measure, value in total(sums).items()}
    return figures
