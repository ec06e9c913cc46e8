"""Synthetic inputs at the scale of real studies. They are generated once and kept."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from osgeo import gdal

from synthetic.drawing import draw_sheet
from synthetic.files import ORIGIN, save_roads, save_sheet
from synthetic.styles import STYLES
from synthetic.town import make_town

from .measuring import SCRATCH

SHEET_M, SHEET_PIXELS, SEGMENTS_PER_SHEET = 20_000, 4000, 7500
DISTINCT_SHEETS, SHEETS_PER_ROW = 4, 8
JPEG = ["COMPRESS=JPEG", "PHOTOMETRIC=YCBCR"]  # as the USGS archive has them


@dataclass(frozen=True)
class Workload:
    title: str
    roads: Path
    sheets: list[Path]
    roads_by_sheet: list[Path]  # for the reference program, which takes one sheet at a time


def many_sheets(count: int) -> Workload:
    folder = SCRATCH / f"{count}_sheets"
    sheets = [folder / f"sheet_{number}.tif" for number in range(count)]
    title = f"{count * SEGMENTS_PER_SHEET:,} segments, {count} sheets of {SHEET_PIXELS:,} px"
    workload = Workload(title, folder / "roads.gpkg", sheets, [sheet.with_suffix(".gpkg") for sheet in sheets])
    if workload.roads.exists():
        return workload
    folder.mkdir(parents=True, exist_ok=True)
    style, roads, old = replace(STYLES["topographic"], pixel_m=SHEET_M / SHEET_PIXELS), [], []
    for seed in range(min(count, DISTINCT_SHEETS)):
        town = make_town(seed, SHEET_M, block_m=160)
        image = draw_sheet(town, style, seed)
        chosen = np.sort(np.random.default_rng(seed).permutation(len(town.roads))[:SEGMENTS_PER_SHEET])
        for number in range(seed, count, DISTINCT_SHEETS):
            origin = ORIGIN + SHEET_M * np.array(divmod(number, SHEETS_PER_ROW)[::-1])
            roads.append(town.roads[chosen] + origin)
            old.append(town.old[chosen])
            save_sheet(sheets[number], image, SHEET_M, origin, JPEG)
            save_roads(workload.roads_by_sheet[number], roads[-1], old[-1])
    save_roads(workload.roads, np.concatenate(roads), np.concatenate(old))
    return workload


def huge_sheet(pixels: int = 40_000) -> Workload:
    """One sheet scanned ten times as finely."""
    small, sheet = many_sheets(DISTINCT_SHEETS), SCRATCH / f"{pixels}_px.tif"
    if not sheet.exists():
        draft = sheet.with_suffix(".draft.tif")
        gdal.Translate(
            str(draft), str(small.sheets[0]), width=pixels, height=pixels, creationOptions=["TILED=YES", *JPEG]
        )
        draft.rename(sheet)
    return Workload(
        f"{SEGMENTS_PER_SHEET:,} segments, one sheet of {pixels:,} px", small.roads_by_sheet[0], [sheet], []
    )
