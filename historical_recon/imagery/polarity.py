"""Tell a negative from a positive, by what a small network says of chips from all over a photograph."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from ..arrays import Flags
from ..contract.normalisation import Bands
from ..contract.polarity import CHIP, FAINTEST, RESOLUTION_M, standardised
from ..errors import InputError
from ..geo.grid import Window
from ..geo.ground import pixel_metres
from ..geo.raster import Raster
from ..geo.thumbnail import Grey, read_thumbnail
from ..progress import Progress, usable_cores
from ..setup.packages import require
from ..setup.runtime import start_session

MODEL = Path(__file__).parents[1] / "models" / "polarity_judge.onnx"
JUDGED, POSITIVE, NEGATIVE = POLARITIES = ("auto", "positive", "negative")
COARSEST_M = 3.0
CLEAR_SHARE, CLEAR_FILM = 0.02, 16  # the least that a border covers, and its usual grey in a positive
CHIPS_AT_ONCE, MOST_CHIPS, MOST_PLACES = 16, 192, 2000
# Of the lean. Parts of real positives, in snow above all, pass DOUBTFUL about twice in a thousand.
CLEARLY_POSITIVE, DOUBTFUL, SURE = -1.0, 1.8, 3.0


def is_negative(raster: Raster, name: str, progress: Progress) -> bool:
    lean = negative_lean(raster, progress)
    if DOUBTFUL < lean < SURE:
        raise InputError(
            f"'{name}' may be a negative, or else show snow or other unusual ground: set POLARITY to {POSITIVE} if its "
            f"shadows are dark, and to {NEGATIVE} if they are light."
        )
    return lean >= SURE


def negative_lean(raster: Raster, progress: Progress) -> float:
    """Each chip votes from -1, for a positive, to 1. Their sum over the root of their number asks more of a few."""
    session, chips = start_session(str(MODEL), usable_cores(), try_cuda=False), islice(_chips(raster), MOST_CHIPS)
    votes, lean = np.zeros(0), 0.0
    while lean > CLEARLY_POSITIVE and (batch := list(islice(chips, CHIPS_AT_ONCE))):
        progress.advance(len(votes) / MOST_CHIPS)
        votes = np.append(votes, np.tanh(session.run(None, {"chips": standardised(np.stack(batch))})[0] / 2))
        lean = float(votes.sum() / np.sqrt(len(votes)))
    return lean


def with_dark_border(inverted: Grey, valid: Flags) -> Grey:
    """An inverted thumbnail as a positive's would be: fogged film is dark, and the fill that turned white is black."""
    regions = require("cv2").connectedComponents((inverted == 255).view(np.uint8))[1]
    on_rim = np.concatenate([regions[[0, -1]].ravel(), regions[:, [0, -1]].ravel()])
    fog = max(0, int(np.quantile(inverted[valid], CLEAR_SHARE)) - CLEAR_FILM)
    return np.where(np.isin(regions, on_rim[on_rim > 0]), 0, inverted.clip(fog) - fog).astype(np.uint8)


def _chips(raster: Raster) -> Iterator[Bands]:
    """In a fixed, shuffled order. Blanks and those that touch nodata are passed over."""
    pixel_m = pixel_metres(raster.grid)
    factor = max(1, round(RESOLUTION_M / pixel_m))
    side = factor * CHIP
    rows, columns = raster.grid.height // side, raster.grid.width // side
    places = rows * columns if pixel_m <= COARSEST_M else 0
    for place in np.random.default_rng(0).choice(places, min(places, MOST_PLACES), replace=False).tolist():
        grey, valid = read_thumbnail(
            raster, Window(place % columns * side, place // columns * side, side, side), factor
        )
        if valid.all() and grey.std() > FAINTEST:
            yield grey[None].astype(np.float32)
