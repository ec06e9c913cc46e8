"""`evaluate`: a model's figures on each folder, and their mean."""

from argparse import Namespace
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from historical_recon.contract.description import COLORIZER, RGB, SEGMENTER
from historical_recon.contract.prediction import Model
from historical_recon.errors import InputError

from .commands import colorizer_for
from .data.loading import Sources, load_scenes
from .data.scene import Scene
from .data.split import spots_of
from .fitting import Hardware
from .output import write_json
from .scoring import Figures, colour_baselines, score_block, total
from .weights import STARTERS, Trained


def evaluate(options: Namespace) -> None:
    trained = Trained.load(options.weights or STARTERS[SEGMENTER])
    description = trained.description
    colorizer = colorizer_for(description, options.colorizer, description.resolution_m)
    for network in filter(None, (trained, colorizer)):
        network.network.to(Hardware(options.device).accelerator())
    sources = Sources(options.data, options.department, description.resolution_m, options.resolution)
    scenes = load_scenes(sources, labelled=description.task != COLORIZER, for_testing=True)
    figures = evaluate_scenes(trained.model(colorizer), scenes, options.grey)
    mean = {name: _mean([row[name] for row in figures.values()]) for name in next(iter(figures.values()))}
    width = max(map(len, [*figures, "mean"]))
    print(" " * width, *(f"{name:>{max(9, len(name))}}" for name in mean))
    for scene, row in [*figures.items(), ("mean", mean)]:
        print(f"{scene:<{width}}", *(f"{value:{max(9, len(name))}.3f}" for name, value in row.items()))
    grounds = [scene.names_of(key) for scene, key in spots_of(scenes, labelled=True)] if trained.seen else []
    if trained_on := sum(any(map(trained.seen.get, names)) for names in grounds):
        print(f"The model was trained on {trained_on} of these {len(grounds)} blocks, which flatters its figures.")
    if options.json:
        write_json(options.json, {"scenes": figures, "mean": mean})


def evaluate_scenes(model: Model, scenes: Sequence[Scene], grey: bool) -> dict[str, Figures]:
    labelled = model.description.task != COLORIZER
    figures: dict[str, Figures] = {}
    for scene in scenes:
        if model.description.input_kind == RGB and (grey or not scene.tone.has_colour):
            raise InputError(f"The segmenter takes RGB, and cannot be scored on '{scene.name}' in grey.")
    for (_, name), its_scenes in groupby(scenes, lambda scene: (scene.folder, scene.name)):
        if spots := spots_of(list(its_scenes), labelled):
            name = f"{name} ({len(figures) + 1})" if name in figures else name
            figures[name] = total(score_block(model, spot, grey).sums for spot in spots)
            figures[name] |= {} if labelled else colour_baselines(spots)
    return figures


def _mean(values: Sequence[float]) -> float:
    """A scene with no building, true or found, has no IoU."""
    known = [value for value in values if not np.isnan(value)]
    return float(np.mean(known)) if known else np.nan
