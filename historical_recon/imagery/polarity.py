"""Tell a negative from a positive, by what a small network says of chips from all over a photograph."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..contract.normalisation import Bands
from ..contract.polarity import CHIP, FAINTEST, RESOLUTION_M, standardised
from ..errors import InputError
from ..geo.grid import Window
from ..geo.ground import pixel_metres
from ..geo.raster import Raster, RasterSource
from ..geo.thumbnail import read_thumbnail
from ..georeference.neatline import find_rings
from ..progress import Progress, Stage, map_in_threads, usable_cores
from ..setup.runtime import start_session

MODEL = Path(__file__).parents[1] / "models" / "polarity_judge.onnx"
JUDGED, POSITIVE, NEGATIVE = POLARITIES = ("auto", "positive", "negative")
COARSEST_M = 3.0
CHIPS_AT_ONCE, MOST_CHIPS, MOST_PLACES = 16, 192, 2000
# Of the lean. Parts of real positives, in snow above all, pass DOUBTFUL about twice in a thousand.
CLEARLY_POSITIVE, DOUBTFUL, SURE = -2.0, 1.8, 3.0
FLAT_WITHIN = 0.1  # of a chip's deviation
ENOUGH_TO_TELL = 60  # chips: with so many, ground in leaf is clearly positive or clearly not
MOST_IN_DOUBT = 0.2  # of a set of photographs that passes for positives


def are_negatives(
    sources: Sequence[RasterSource], names: Sequence[str], polarity: str, progress: Progress
) -> list[bool]:
    """Beside a negative, only a clear positive is believed. Among positives, a few in doubt are taken for such."""
    if polarity != JUDGED:
        return [polarity == NEGATIVE] * len(sources)
    session = start_session(str(MODEL), max(1, usable_cores() // len(sources)), try_cuda=False)
    judged = map_in_threads(lambda source, its_own: _judge(Raster(source), session, its_own), sources, progress)
    leans, suspect = map(np.array, zip(*judged, strict=True))
    is_sure = leans >= SURE
    in_doubt = ~is_sure & (leans > CLEARLY_POSITIVE) if is_sure.any() else suspect
    if in_doubt.mean() > (0 if is_sure.any() else MOST_IN_DOUBT):
        raise InputError(
            f"'{names[int(in_doubt.argmax())]}' may be a negative, or else a print, or snow or other unusual ground: "
            f"set POLARITY to {POSITIVE} if its shadows are dark, and to {NEGATIVE} if they are light."
        )
    return list(map(bool, is_sure))


def noted_as_negative(provenance: str, is_negative: bool) -> str:
    return f"{provenance}; read as a negative" if is_negative else provenance


def _judge(raster: Raster, session: Any, progress: Progress) -> tuple[float, bool]:
    """Its lean, and whether anything speaks for a negative. In winter only the clear border does."""
    lean, voters = poll(raster, session, Stage(progress, 0, 0.5))
    if CLEARLY_POSITIVE < lean <= DOUBTFUL and voters >= ENOUGH_TO_TELL:
        return lean, find_rings(raster, Stage(progress, 0.5, 1)).light is not None
    return lean, lean > DOUBTFUL


def poll(raster: Raster, session: Any, progress: Progress) -> tuple[float, int]:
    """The lean, and how many chips voted, each from -1 for a positive to 1.

    The lean is their sum over the root of their number, which asks more of a few.
    """
    chips, votes, lean = filter(_is_all_ground, islice(_chips(raster), MOST_CHIPS)), np.zeros(0), 0.0
    while lean > CLEARLY_POSITIVE and (batch := list(islice(chips, CHIPS_AT_ONCE))):
        progress.advance(len(votes) / MOST_CHIPS)
        votes = np.append(votes, np.tanh(session.run(None, {"chips": np.stack(batch)})[0] / 2))
        lean = float(votes.sum() / np.sqrt(len(votes)))
    return lean, len(votes)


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
            yield standardised(grey[None].astype(np.float32))


def _is_all_ground(chip: Bands) -> bool:
    """A film's border turns the vote the wrong way. It shows as a side that is mostly the darkest or lightest grey."""
    darkest, lightest = np.quantile(chip, (0.01, 0.99))
    sides = np.median([*chip[0, [0, -1]], *chip[0].T[[0, -1]]], axis=1)
    return bool(darkest + FLAT_WITHIN < sides.min() and sides.max() < lightest - FLAT_WITHIN)
