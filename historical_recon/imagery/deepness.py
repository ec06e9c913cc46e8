"""A segmentation model made for the Deepness plugin, under our contract."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ..contract.description import GREY, RGB, SEGMENTER, UNCHANGED, Description
from ..contract.normalisation import Bands
from ..contract.prediction import Model
from ..errors import InputError

BUILDING_NAME = re.compile(r"build|house|roof|b[aâ]ti|geb[aä]u|budyn|edifi", re.IGNORECASE)
NEGATION = re.compile(r"no[nt]?[ _-]", re.IGNORECASE)
USUAL_TILE, LEAST_OVERLAP_PERCENT = 512, 15


def adapt_deepness(session: Any, run: Callable[[Bands], Bands], name: str) -> Model:
    metadata, shape = session.get_modelmeta().custom_metadata_map, session.get_inputs()[0].shape

    def setting(key: str, usual: Any = None) -> Any:
        try:
            return ast.literal_eval(metadata[key]) if key in metadata else usual  # JSON, or Python's own notation
        except (ValueError, SyntaxError) as error:
            raise InputError(f"The model '{name}' has a '{key}' that cannot be read: write it as JSON.") from error

    if str(setting("model_type")).lower() != "segmentor":
        raise InputError(
            f"The model '{name}' does not describe itself as a colorizer or a segmenter: export it with "
            "historical-recon-train, or give it Deepness's metadata with the model_type 'Segmentor'."
        )
    if len(shape) != 4 or shape[1] not in (1, 3):
        raise InputError(f"The model '{name}' takes the shape {shape}: choose one for one band or three, bands first.")
    if not setting("resolution"):
        raise InputError(f"The model '{name}' does not state its 'resolution': add that, in centimetres a pixel.")
    bands, side = shape[1], shape[2] if isinstance(shape[2], int) else int(setting("tile_size", USUAL_TILE))
    mean, deviation = (
        np.array(setting(f"standardization_{key}", [usual] * bands), np.float32)[:bands, None, None]
        for key, usual in (("mean", 0), ("std", 1))
    )

    def classes_of(tile: Bands) -> Bands:
        answer = run((tile[:bands] - mean) / deviation)
        return answer.reshape(-1, *answer.shape[-2:])

    trial = classes_of(np.random.default_rng(0).random((3, side, side), np.float32))
    building = _building_class(setting("class_names", setting("names", {})), len(trial), name)
    are_shares, margin = trial.min() >= 0 and trial.max() <= 1, (side - trial.shape[-1]) // 2
    if not 0 <= margin < side / 4:
        raise InputError(f"The model '{name}' answers at another scale than it is asked in: choose another model.")

    def network(tile: Bands) -> Bands:
        # Unpadded convolutions answer for the middle alone.
        edges = (margin, side - trial.shape[-1] - margin)
        classes = classes_of(np.pad(tile, ((0, 0), edges, edges), "reflect"))
        if len(classes) == 1:
            return classes
        # Above a half exactly where Deepness would choose the class.
        ours, rival = classes[building], np.delete(classes, building, axis=0).max(axis=0)
        return (ours / np.maximum(ours + rival, 1e-9) if are_shares else (1 + np.tanh((ours - rival) / 2)) / 2)[None]

    tile = int(trial.shape[-1])
    overlap = min(50, max(LEAST_OVERLAP_PERCENT, int(setting("tiles_overlap", 0)))) * tile // 100
    threshold = float(setting("seg_thresh") or 0.5) if len(trial) == 1 else 0.5
    kind, resolution_m = RGB if bands == 3 else GREY, float(setting("resolution")) / 100
    return Model(Description(SEGMENTER, kind, UNCHANGED, resolution_m, tile, overlap, threshold), network)


def _building_class(names: Any, count: int, model: str) -> int:
    """A model with no names and two classes is taken at its word."""
    if isinstance(names, list):
        names = names[0] if names and isinstance(names[0], dict) else dict(enumerate(names))
    for number, name in names.items():
        if BUILDING_NAME.search(name) and not NEGATION.match(name) and (int(number) < count or count == 1):
            return int(number)
    if not names and count <= 2:
        return count - 1
    raise InputError(
        f"The model '{model}' has no class of buildings, but {', '.join(names.values()) or f'{count} with no names'}: "
        "choose another, or call that class 'building' in its 'class_names'."
    )
