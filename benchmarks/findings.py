"""Every finding through qgis_process, on 300,000 segments or 200,000 footprints over five epochs.

Name algorithms to run only those. Later rows use the outputs of earlier ones.
"""

import resource
import sys
from collections.abc import Iterator

from .finding_workloads import FOLDER, road_files, town_files
from .measuring import command, measure
from .tables import heading, row

Run = tuple[str, str, dict[str, object]]  # the algorithm, the work in words, and the parameters
UNREPORTED = ("sampleroads", "builtupfraction")


def finding_runs(sheets: int, footprints: int) -> Iterator[Run]:
    roads, town = road_files(sheets), town_files(footprints)
    latest, result = roads.epochs[-1], FOLDER / "result.gpkg"
    with_fractions, periods = FOLDER / "with_fractions.gpkg", FOLDER / "periods.tif"
    yield "sampleroads", "100 of each stratum", {"INPUT": latest, "OUTPUT": result}
    yield "builtupfraction", "250 m cells", {"INPUT": latest, "BUILT_UP": roads.built_up, "OUTPUT": with_fractions}
    yield (
        "validateroads",
        "Labels, lines, six thresholds, patches",
        {"INPUT": with_fractions, "LABEL_FIELD": "label", "LINES": roads.digitised, "MAPS": roads.sheets},
    )
    yield "roadchange", "Single dates", {"INPUTS": roads.epochs, "SINGLE_DATE": True, "OUTPUT": result}
    yield "roadsensitivity", "16 sets, on up to 15,000 segments", {"ROADS": roads.roads, "MAPS": roads.sheets}
    yield "datebuildings", "Masks alone", {"INPUTS": town.masks, "OUTPUT": periods}
    yield (
        "datebuildings",
        "With footprints",
        {"INPUTS": town.masks, "FOOTPRINTS": town.footprints, "OUTPUT": periods, "DATED": result},
    )
    yield "urbangrowth", "400 zones", {"INPUT": periods, "ZONES": town.zones, "OUTPUT": result}
    yield "exposure", "Depths and vegetation", {"INPUT": periods, "HAZARD": town.depths, "VEGETATION": town.vegetation}


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(chosen: list[str]) -> None:
    heading("Whole processes", "Algorithm", "Work", "Time (s)", "CPU time (s)", "Peak memory (MB)", "Report (MB)")
    for algorithm, work, inputs in finding_runs(40, 200_000):
        if chosen and algorithm not in chosen:
            continue
        report, reports = FOLDER / f"{algorithm}.html", algorithm not in UNREPORTED
        (FOLDER / "result.gpkg").unlink(missing_ok=True)
        outputs = {"REPORT": report, "METRICS": report.with_suffix(".json")} if reports else {}
        before = processor_seconds()
        cost = measure(command(algorithm, **inputs, **outputs))
        times = (f"{seconds:.0f}" for seconds in (cost.seconds, processor_seconds() - before))
        row(
            f"`{algorithm}`",
            work,
            *times,
            f"{cost.megabytes:,.0f}",
            f"{report.stat().st_size / 1e6:.1f}" if reports else "",
        )


if __name__ == "__main__":
    main(sys.argv[1:])
