"""Real photographs, from images to a growth report; and one against blurred, faded copies of itself.

The town is Montbard, or the folder of ../shared/data/film that is named. The reports stay in build/bench/film/.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from osgeo import gdal

from historical_recon.report.page import figure, percent

from .measuring import SCRATCH, SHARED, command, measure
from .tables import heading, row

gdal.UseExceptions()

BLURS_M, CONTRAST, PAPER = (1.0, 2.0), 0.5, 170


def segmented(image: Path) -> Path:
    mask = image.with_name(f"mask_{image.name}")
    measure(command("segmentbuildings", INPUT=image, OUTPUT=mask))
    return mask


def degraded(image: Path, blur_m: float) -> Path:
    copy = image.with_name(f"blurred_{blur_m:g}.tif")
    gdal.Translate(str(copy), str(image), creationOptions=["TILED=YES"]).Close()
    with gdal.Open(str(copy), gdal.GA_Update) as file:
        for number in range(1, file.RasterCount + 1):
            band = file.GetRasterBand(number)
            blurred = cv2.GaussianBlur(band.ReadAsArray().astype(np.float32), (0, 0), blur_m)
            band.WriteArray((PAPER + CONTRAST * (blurred - PAPER)).round())
    return copy


def growth(stem: Path, zones: Path, **inputs: object) -> dict[str, Any]:
    periods, metrics = stem.with_suffix(".tif"), stem.with_suffix(".json")
    measure(command("datebuildings", **inputs, OUTPUT=periods, REPORT=f"{stem}_dates.html"))
    outputs = {"OUTPUT": stem.with_suffix(".gpkg"), "REPORT": stem.with_suffix(".html"), "METRICS": metrics}
    measure(command("urbangrowth", INPUT=periods, ZONES=zones, **outputs))
    return json.loads(metrics.read_text())


def verdict(period: dict[str, Any]) -> str:
    return {None: "", True: "within the error", False: "growth"}[period["within_error"]]


def main(town: str = "montbard") -> None:
    if not (source := SHARED / "data" / "film" / town).exists():
        print(f"{source} is absent, so growth on film is not measured.")
        return
    (folder := SCRATCH / "film" / town).mkdir(parents=True, exist_ok=True)
    images = [Path(shutil.copyfile(image, folder / image.name)) for image in sorted(source.glob("*.tif"))]
    masks, zones = list(map(segmented, images)), source / "blocks.gpkg"
    ways = {"Footprints": {"FOOTPRINTS": source / "buildings_2021.gpkg"}, "Masks alone": {}}
    heading(town, "Outlines", "Period", "Mask (ha)", "Detected", "New (ha)", "Sum of zones", "Error (ha)", "")
    for way, more in ways.items():
        found = growth(folder / way.split()[0].lower(), zones, INPUTS=masks, **more)
        for at, (period, epoch) in enumerate(
            zip(found["periods"], [*found["epochs"], dict.fromkeys(("mask_ha", "detection_rate"))], strict=False)
        ):
            in_zones = sum(zone["periods"][at]["new_ha"] or 0 for zone in found["zones"])
            areas = (figure(value, 2) for value in (period["new_ha"], in_zones, period["error_ha"]))
            row(
                way,
                period["period"],
                figure(epoch["mask_ha"], 1),
                percent(epoch["detection_rate"]),
                *areas,
                verdict(period),
            )
    columns = ("Outlines", "Blur (m)", "Masks (ha)", "New (ha)", "Error (ha)", "", "Zones with growth")
    heading(f"A degraded copy of {images[-2].name}, and then that image itself", *columns)
    for blur_m in BLURS_M:
        pair = [segmented(degraded(images[-2], blur_m)), masks[-2]]
        for way, more in ways.items():
            found = growth(folder / "copy", zones, INPUTS=pair, YEARS="1900 1950", **more)
            period, marks = (
                found["periods"][1],
                [zone["periods"][1]["within_error"] for zone in found["zones"] if zone["built_ha"]],
            )
            mask_ha = ", ".join(figure(epoch["mask_ha"], 1) for epoch in found["epochs"])
            areas = (figure(period[name], 2) for name in ("new_ha", "error_ha"))
            row(way, f"{blur_m:g}", mask_ha, *areas, verdict(period), f"{marks.count(False)} of {len(marks)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
