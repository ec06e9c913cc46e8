"""What the georeferencing benchmarks share: their folder, the raw frames, and the message of a refused run."""

import subprocess
from pathlib import Path

from .measuring import SCRATCH, command

FOLDER = SCRATCH / "georeference"
DATA = FOLDER / "data"
COLOUR_IMAGES = {"montbard": "2010.tif", "saint_mande": "2011.tif"}


def raw_frames() -> list[tuple[Path, Path]]:
    """Each with its site's colour image."""
    frames = sorted(DATA.glob("film/*/raw/*.jpg"))
    return [(path, path.parents[1] / COLOUR_IMAGES[path.parents[1].name]) for path in frames]


def title(frame: Path) -> str:
    return f"{frame.parents[1].name} {frame.stem}"


def refusal(algorithm: str, **inputs: object) -> str:
    """The message, or nothing if the run succeeds."""
    run = subprocess.run(command(algorithm, **inputs), capture_output=True, text=True)
    return run.stderr.rpartition("ERROR:\t")[2].strip() if run.returncode else ""
