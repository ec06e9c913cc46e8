"""Open an ONNX model: one of ours, or a segmenter made for Deepness."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..contract.description import COLORIZED, COLORIZER, KEY, SEGMENTER, SIDE_STEP, Description
from ..contract.normalisation import Bands
from ..contract.prediction import Model
from ..errors import InputError, ReconError, SetupError
from ..progress import usable_cores
from ..setup.runtime import CUDA, start_session
from .deepness import adapt_deepness

STARTERS = {task: Path(__file__).parents[1] / "models" / f"{task}.onnx" for task in (COLORIZER, SEGMENTER)}
AUTO, ON_CPU, ON_GPU = DEVICES = ("auto", "cpu", "gpu")
TILES_AT_ONCE = 2  # one is read or written while the other is in the network; more would only take memory
WORDS = {COLORIZER: "colorizes photographs", SEGMENTER: "finds buildings"}


@dataclass(frozen=True)
class Loaded:
    model: Model
    name: str
    provider: str
    free_size: bool = True  # takes any multiple of SIDE_STEP


def load_model(path: Path | None, task: str, device: str, colorizer: Path | None = None) -> Loaded:
    """With no path, the starter model. `colorizer` serves a segmenter that asks for colorized input."""
    path = path or STARTERS[task]
    if not path.is_file():
        raise InputError(f"The model '{path}' was not found: check its name and folder.")
    loaded = _open_on(path, device)
    description = loaded.model.description
    if description.task != task:
        raise InputError(
            f"The model '{path.name}' {WORDS.get(description.task, 'does something else')}, and one that "
            f"{WORDS[task]} is needed: choose another, or none for the starter model."
        )
    if description.input_kind != COLORIZED:
        return loaded
    painter = load_model(colorizer, COLORIZER, device).model
    description.check_colorizer(painter.description, description.resolution_m, "choose that one as COLORIZER")
    return replace(loaded, model=replace(loaded.model, colorizer=painter))


def _open_on(path: Path, device: str) -> Loaded:
    if device == ON_CPU:
        return _open(path, try_cuda=False)
    try:
        loaded = _open(path, try_cuda=True)
    except ReconError:
        loaded = _open(path, try_cuda=False)  # raises again, unless the GPU was at fault
    if device == ON_GPU and loaded.provider != CUDA:
        raise SetupError(
            "The GPU was asked for, but CUDA does not run here: set DEVICE to auto, or run 'Install dependencies' "
            "with the GPU option and then 'Check setup'."
        )
    return loaded


def _open(path: Path, try_cuda: bool) -> Loaded:
    """The model has run once."""
    problem = f"'{path.name}' is not an ONNX model that can be opened"
    with _runtime_errors(problem, "choose the .onnx file that training wrote"):
        session = start_session(str(path), max(1, usable_cores() - TILES_AT_ONCE + 1), try_cuda)
    run, metadata = _runner(session, path.name), session.get_modelmeta().custom_metadata_map
    provider = session.get_providers()[0]
    if KEY not in metadata:
        return Loaded(adapt_deepness(session, run, path.name), path.name, provider, free_size=False)
    description = Description.from_metadata(metadata, path.name)
    run(np.zeros((description.bands, 2 * SIDE_STEP, 2 * SIDE_STEP), np.float32))
    return Loaded(Model(description, run), path.name, provider)


def _runner(session: Any, name: str) -> Callable[[Bands], Bands]:
    def run(tile: Bands) -> Bands:
        with _runtime_errors(f"The model '{name}' failed on a tile", "try a smaller TILE_SIZE, or export it again"):
            answer = session.run([session.get_outputs()[0].name], {session.get_inputs()[0].name: tile[None]})[0][0]
        if not np.isfinite(answer).all():
            raise InputError(f"The model '{name}' gives values that are not numbers: train or export it again.")
        return answer

    return run


@contextmanager
def _runtime_errors(problem: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except ReconError:
        raise
    except Exception as error:  # ONNX Runtime's errors have no root of their own
        reason = " ".join(str(error).split()).rpartition(" : ")[2][-200:].rstrip(". ")
        raise InputError(f"{problem} ({reason}): {remedy}.") from error
