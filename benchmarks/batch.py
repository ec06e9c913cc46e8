"""A batch of 40 sheets, with one sheet corrupt and one worker killed, beside single runs; and the rate of a batch."""

import csv
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from osgeo import ogr

from historical_recon.progress import usable_cores

from .measuring import ROOT, SCRATCH, command, measure
from .tables import heading, row
from .workloads import many_sheets

FOLDER = SCRATCH / "batch"
SHEETS, CORRUPT, KILLED_AFTER, ADAPTIVE_SHEETS, NATIONAL_SHEETS = 40, 17, 10, 4, 190_000


def kill_a_busy_worker(process: subprocess.Popen[str]) -> bool:
    """False if the batch ended first."""
    while process.poll() is None:
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if child.name() == "qgis_process" and "run" in child.cmdline():
                    child.parent().kill()
                    child.kill()
                    return True
        time.sleep(0.05)
    return False


def run_batch(method: str, pairs: list[tuple[Path, Path]], kill_after: int | None = None) -> tuple[list[str], float]:
    """Each job's status, and the seconds of the whole."""
    table, start = FOLDER / f"{method}.csv", time.perf_counter()
    table.write_text("".join(["MAPS,ROADS\n", *(f"{sheet},{roads}\n" for sheet, roads in pairs)]))
    settings = [f"METHOD={method}", f"OUTPUT={FOLDER / method}/{{MAPS}}.gpkg"]
    program = ["--qgis-process", str(ROOT / "scripts" / "qgis_process")]
    arguments = [sys.executable, "-m", "historical_recon", "batch", "reconstructroads", str(table), *settings, *program]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            if line.startswith(f"[{kill_after}/") and not kill_a_busy_worker(process):
                sys.exit("No worker was killed.")
    with table.with_suffix(".results.csv").open(encoding="utf-8-sig") as results:
        return [job["status"] for job in csv.DictReader(results)], time.perf_counter() - start


def features(path: Path) -> list[str]:
    with ogr.Open(str(path)) as file:
        return [feature.ExportToJson() for feature in file.GetLayer()]


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    work = many_sheets(SHEETS)
    pairs = list(zip(work.sheets, work.roads_by_sheet, strict=True))
    (FOLDER / "corrupt.tif").write_bytes(work.sheets[CORRUPT].read_bytes()[:300_000])
    pairs[CORRUPT] = (FOLDER / "corrupt.tif", pairs[CORRUPT][1])
    statuses, seconds = run_batch("paper", pairs, KILLED_AFTER)
    same, single_seconds = 0, 0.0
    for sheet, roads in pairs[:CORRUPT] + pairs[CORRUPT + 1 :]:
        single = FOLDER / sheet.with_suffix(".gpkg").name
        single_seconds += measure(
            command("reconstructroads", ROADS=roads, MAPS=sheet, METHOD="paper", OUTPUT=single)
        ).seconds
        same += features(single) == features(FOLDER / "paper" / single.name)
    print(f"{statuses.count('done')} done and {statuses.count('failed')} failed; {same} are the same as single runs.")
    print(f"The batch took {seconds:.0f} s, and the single runs in turn {single_seconds:.0f} s.")
    heading("Rates", "Method", "Sheets", "Core seconds a sheet", f"Core hours for {NATIONAL_SHEETS:,} sheets")
    adaptive_seconds = run_batch("adaptive", pairs[:ADAPTIVE_SHEETS])[1]
    for method, count, total in (("paper", SHEETS, seconds), ("adaptive", ADAPTIVE_SHEETS, adaptive_seconds)):
        each = total * usable_cores() / count
        row(method, count, f"{each:.1f}", f"{each * NATIONAL_SHEETS / 3600:,.0f}")


if __name__ == "__main__":
    main()
