"""What the georeferencing benchmarks share: their folder, their tables, and running an algorithm."""

import subprocess
from pathlib import Path

from .measuring import ROOT, SCRATCH

FOLDER = SCRATCH / "georeference"
DATA = FOLDER / "data"


def command(algorithm: str, **inputs: object) -> list[str | Path]:
    settings = [f"{name}={value}" for name, value in inputs.items()]
    return [ROOT / "scripts" / "qgis_process", "run", f"historical_recon:{algorithm}", "--", *settings]


def refusal(algorithm: str, **inputs: object) -> str:
    """The message, or nothing if the run succeeds."""
    run = subprocess.run(command(algorithm, **inputs), capture_output=True, text=True)
    return run.stderr.rpartition("ERROR:\t")[2].strip() if run.returncode else ""


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
