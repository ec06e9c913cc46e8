"""Run the plugin and the training command on the shared photographs."""

import json
import shutil
from pathlib import Path
from typing import Any

from .measuring import ROOT, SCRATCH, SHARED, Cost, command, measure

DATA, FOLDER = SHARED / "data", SCRATCH / "imagery"
TRAINING_PYTHON = ROOT / "scripts" / "training_python"


def local(path: Path) -> Path:
    """A copy, since QGIS writes statistics beside a raster."""
    copy = FOLDER / "_".join(path.parts[-2:])
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not copy.exists():
        shutil.copyfile(path, copy)
    return copy


def run(algorithm: str, output: str, **inputs: object) -> Path:
    measure(command(algorithm, **inputs, OUTPUT=FOLDER / output))
    return FOLDER / output


def figures_of(algorithm: str, **inputs: object) -> dict[str, Any]:
    path = FOLDER / f"{Path(str(inputs['INPUT'])).stem}.json"
    measure(command(algorithm, **inputs, METRICS=path))
    return json.loads(path.read_text())


def train(kind: str, tiles: Path, name: str, *options: object) -> tuple[Path, Cost]:
    """On one thread, so that its time is its CPU time."""
    shutil.rmtree(FOLDER / name, ignore_errors=True)
    arguments = ["-m", "training", kind, tiles, "--out", FOLDER / name, "--device", "cpu", *map(str, options)]
    return FOLDER / name, measure(["env", "OMP_NUM_THREADS=1", TRAINING_PYTHON, *map(str, arguments)])


def evaluate(tiles: Path, *options: object) -> dict[str, float]:
    path = FOLDER / f"{tiles.name}_evaluated.json"
    measure([TRAINING_PYTHON, "-m", "training", "evaluate", tiles, "--json", path, *map(str, options)])
    return json.loads(path.read_text())["mean"]
