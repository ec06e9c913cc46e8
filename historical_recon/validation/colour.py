"""A colorized image against a true colour one, beside what grey and one constant chroma would score."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags
from ..contract.colour import chroma_of, joined
from ..contract.metrics import SSIM_SIDE, Likeness
from ..contract.normalisation import Bands, as_grey
from ..geo.geotiff import rendered
from ..geo.grid import Grid, Window
from ..progress import Progress, Stage

SIDE = 512
Pair = tuple[Bands, Bands, Flags]  # the colorized image, the true one, and where both count
COLORIZED, CONSTANT, GREY = "colorized", "constant", "grey"


@dataclass(frozen=True, eq=False)
class ColourComparison:
    likeness: dict[str, Likeness]
    constant_chroma: list[float]
    sample: dict[str, NDArray[np.uint8]]  # of the most varied window: each candidate, and the truth


def compare_colours(grid: Grid, read: Callable[[Window], Pair | None], progress: Progress) -> ColourComparison | None:
    """The baselines take the truth's own grey and its mean chroma, which no real photograph would give them."""
    windows = grid.window.tiles(SIDE, SIDE)

    def survey(window: Window) -> list[float]:
        if not (pair := read(window)) or not pair[2].any():
            return [0, 0, 0, 0]
        chroma = chroma_of(pair[1])[:, pair[2]]
        return [chroma.shape[1], *chroma.sum(axis=1, dtype=float), chroma.std(axis=1).sum() * chroma.shape[1]]

    rows = np.array([row for _, row in rendered(survey, windows, Stage(progress, 0, 0.2))])
    if not rows[:, 0].any():
        return None
    mean = (rows[:, 1:3].sum(axis=0) / rows[:, 0].sum()).astype(np.float32)

    def candidates(image: Bands, true: Bands) -> dict[str, Bands]:
        grey = as_grey(true)
        constant = joined(grey, np.broadcast_to(mean[:, None, None], (2, *grey.shape[1:])))
        return {COLORIZED: image, CONSTANT: constant, GREY: np.repeat(grey, 3, axis=0)}

    def score(window: Window) -> dict[str, Likeness]:
        if not (pair := read(window.grown(SSIM_SIDE // 2))):
            return {}
        image, true, valid = pair
        core = np.pad(np.ones((window.height, window.width), bool), SSIM_SIDE // 2)
        return {name: Likeness.of(shown, true, valid, core) for name, shown in candidates(image, true).items()}

    totals = dict.fromkeys((COLORIZED, CONSTANT, GREY), Likeness())
    with closing(rendered(score, windows, Stage(progress, 0.2, 1))) as scores:
        for _, scored in scores:
            totals = {name: total + scored.get(name, Likeness()) for name, total in totals.items()}
    sample = {}
    if pair := read(windows[int(rows[:, 3].argmax())]):
        pictures = candidates(*pair[:2]) | {"true": pair[1]}
        sample = {name: np.where(pair[2], bands, 255).astype(np.uint8) for name, bands in pictures.items()}
    return ColourComparison(totals, mean.tolist(), sample)
