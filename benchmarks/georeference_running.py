"""What the georeferencing benchmarks share: their folder, and the message of a refused run."""

import subprocess

from .measuring import SCRATCH, command

FOLDER = SCRATCH / "georeference"
DATA = FOLDER / "data"


def refusal(algorithm: str, **inputs: object) -> str:
    """The message, or nothing if the run succeeds."""
    run = subprocess.run(command(algorithm, **inputs), capture_output=True, text=True)
    return run.stderr.rpartition("ERROR:\t")[2].strip() if run.returncode else ""
