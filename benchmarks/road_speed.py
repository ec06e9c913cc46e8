"""`reconstructroads` through qgis_process, GeoPackage to GeoPackage, beside the reference program."""

from .measuring import REFERENCE, SCRATCH, SHARED, measure_plugin, measure_reference
from .tables import heading, row
from .workloads import Workload, huge_sheet, many_sheets

METHODS = ("paper", "adaptive")
MOST_ADAPTIVE_SHEETS = 4  # more would only repeat the same work for minutes


def real_sheets() -> list[Workload]:
    folders = sorted((SHARED / "data" / "maps").glob("*"))
    return [Workload(f.name, f / "roads.gpkg", [f / "map.tif"], [f / "roads.gpkg"]) for f in folders]


def main() -> None:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    if not REFERENCE.exists():
        print(f"{REFERENCE} is absent, so there is no baseline.")
    workloads = [*real_sheets(), many_sheets(4), many_sheets(40), huge_sheet()]
    heading("Whole processes; in brackets, how many times as fast as the reference", "Work", "Reference", *METHODS)
    for work in workloads:
        pairs = list(zip(work.sheets, work.roads_by_sheet, strict=False))
        reference = measure_reference(pairs) if pairs else None
        cells = [work.title, str(reference or "not run")]
        for method in METHODS:
            if method == "adaptive" and len(work.sheets) > MOST_ADAPTIVE_SHEETS:
                cells.append("not run")
                continue
            cost = measure_plugin(work.roads, work.sheets, method)
            cells.append(f"{cost} ({reference.seconds / cost.seconds:.2g}x)" if reference else str(cost))
        row(*cells)


if __name__ == "__main__":
    main()
