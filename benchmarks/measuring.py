"""Time and peak memory of a whole process."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
REFERENCE = SHARED / "tools" / "reference_roi.py"
SCRATCH = ROOT / "build" / "bench"

# A child's peak starts from its parent's size, so a small process in between does the measuring.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""
# One process for all sheets, so that the reference pays for its start only once, as we do.
REFERENCE_LOOP = """
import runpy, sys
main = runpy.run_path(sys.argv[1])["main"]
for sheet, roads in zip(sys.argv[3::2], sys.argv[4::2]):
    main(sheet, roads, sys.argv[2])
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def command(algorithm: str, **inputs: object) -> list[str | Path]:
    """A list gives its parameter once for each item."""
    settings = [
        f"{name}={item}" for name, value in inputs.items() for item in (value if isinstance(value, list) else [value])
    ]
    return [ROOT / "scripts" / "qgis_process", "run", f"historical_recon:{algorithm}", "--", *settings]


def measure(arguments: list[str | Path]) -> Cost:
    run = subprocess.run([sys.executable, "-c", STOPWATCH, *map(str, arguments)], capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"{arguments[:3]} failed:\n{run.stderr}")
    seconds, peak = map(float, run.stdout.split())
    return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def measure_plugin(roads: Path, sheets: list[Path], method: str) -> Cost:
    output = SCRATCH / "result.gpkg"
    output.unlink(missing_ok=True)
    return measure(command("reconstructroads", ROADS=roads, MAPS=sheets, METHOD=method, OUTPUT=output))


def measure_reference(pairs: list[tuple[Path, Path]]) -> Cost | None:
    """`pairs` are sheets and their roads. None where the reference program is absent."""
    if not REFERENCE.exists():
        return None
    files = [file for pair in pairs for file in pair]
    return measure([sys.executable, "-c", REFERENCE_LOOP, REFERENCE, SCRATCH / "reference.csv", *files])
