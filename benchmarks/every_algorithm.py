"""Every algorithm on a usual input and on one ten times as large, through qgis_process and through processing.run.

Name algorithms to run only those. Later rows use the outputs of earlier ones.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from historical_recon.version import PROVIDER
from scripts.standalone import start_qgis

from .finding_workloads import FOLDER as FINDINGS
from .findings import UNREPORTED, Run, finding_runs
from .imagery_running import FOLDER as IMAGERY
from .imagery_speed import photograph
from .measuring import SCRATCH, command, measure
from .tables import heading, row
from .workloads import SHEET_PIXELS, huge_sheet, many_sheets

FOLDER = SCRATCH / "every"
SCALES, PHOTO_PIXELS, FOOTPRINTS = (1, 10), 2240, 5000
LOADING = """
import time
from qgis.core import QgsApplication
application = QgsApplication([], False)
application.initQgis()
from processing.core.Processing import Processing
Processing.initialize()
start = time.perf_counter()
from historical_recon import classFactory
plugin = classFactory(None)
plugin.initProcessing()
print(time.perf_counter() - start, flush=True)
"""


def runs(scale: int) -> Iterator[Run]:
    def named(name: str) -> Path:
        return FOLDER / f"{scale}_{name}"

    work, scan = many_sheets(scale), huge_sheet(round(SHEET_PIXELS * scale**0.5)).sheets[0]
    photo, roads = photograph(round(PHOTO_PIXELS * scale**0.5)), {"ROADS": work.roads, "MAPS": work.sheets}
    scores, points, mask, colour = map(named, ("scores.gpkg", "found.points", "mask.tif", "colour.tif"))
    footprints = named("footprints.gpkg")
    yield "reconstructroads", "adaptive", {**roads, "OUTPUT": named("roads.gpkg")}
    yield "scoreroads", "paper", {**roads, "METHOD": "paper", "OUTPUT": scores}
    yield "binarize", "", {"INPUT": scores, "FIELD": "score", "OUTPUT": named("verdicts.gpkg")}
    yield "findneatline", "", {"INPUT": scan, "OUTPUT": named("neatline.gpkg")}
    yield "findgcps", "", {"INPUT": scan, "REFERENCE": work.sheets[0], "OUTPUT": points}
    yield "warp", "", {"INPUT": scan, "GCPS": points, "OUTPUT": named("warped.tif"), "REPORT": named("warp.html")}
    yield "mosaic", "", {"INPUTS": work.sheets, "OUTPUT": named("mosaic.tif")}
    yield "colorize", "", {"INPUT": photo, "OUTPUT": colour}
    yield "segmentbuildings", "with footprints", {"INPUT": photo, "OUTPUT": mask, "FOOTPRINTS": footprints}
    yield "picktiles", "", {"INPUT": photo, "OUTPUT": named("picks.gpkg")}
    yield "exporttiles", "", {"INPUT": photo, "FOOTPRINTS": footprints, "OUTPUT": named("tiles")}
    yield "validatebuildings", "", {"INPUT": mask, "REFERENCE": footprints, "REPORT": named("buildings.html")}
    yield "validatecolour", "", {"INPUT": colour, "REFERENCE": colour, "REPORT": named("colour.html")}
    for algorithm, words, inputs in finding_runs(scale, scale * FOOTPRINTS):
        report = {} if algorithm in UNREPORTED else {"REPORT": named(f"{algorithm}.html")}
        yield algorithm, words.lower() * (algorithm == "datebuildings"), inputs | report


def seconds_in_this_process(algorithm: str, inputs: dict[str, object]) -> float:
    import processing

    parameters, start = json.loads(json.dumps(inputs, default=str)), time.perf_counter()
    processing.run(f"{PROVIDER}:{algorithm}", parameters)
    return time.perf_counter() - start


def main(chosen: list[str]) -> None:
    for folder in (FOLDER, IMAGERY, FINDINGS):
        folder.mkdir(parents=True, exist_ok=True)
    rows: dict[str, list[object]] = {}
    for scale in SCALES:
        for algorithm, words, inputs in runs(scale):
            if algorithm in (chosen or [algorithm]):
                cells = [measure(command(algorithm, **inputs)), f"{seconds_in_this_process(algorithm, inputs):.1f} s"]
                rows.setdefault(f"`{algorithm}`{', ' * bool(words)}{words}", []).extend(cells)
    heading(
        "Every algorithm",
        "Algorithm",
        "Usual: `qgis_process`",
        "`processing.run`",
        "Ten times: `qgis_process`",
        "`processing.run`",
    )
    for name, cells in rows.items():
        row(name, *cells)
    loads = sorted(float(subprocess.run([sys.executable, "-c", LOADING], capture_output=True).stdout) for _ in range(5))
    print(f"\nLoading the plugin takes {loads[2]:.3f} s, as the median of five.")


if __name__ == "__main__":
    with start_qgis():
        main(sys.argv[1:])
