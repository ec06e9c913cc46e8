"""`warp` through qgis_process on a 15,000 px RGB scan, with its report, beside gdalwarp."""

import subprocess
import time
from pathlib import Path

from osgeo import gdal

from historical_recon.geo.geotiff import creation_options
from historical_recon.geo.grid import Window
from historical_recon.geo.raster import Layout
from historical_recon.progress import usable_cores
from synthetic.drawing import draw_sheet
from synthetic.styles import STYLES
from synthetic.town import make_town

from .georeference_points import GDALWARP_FLAGS, add_points, same_grid_as
from .georeference_running import FOLDER
from .measuring import command, measure
from .tables import heading, row

SIDE, PATTERN = 15_000, 1536
PATIENCE = 2  # gdalwarp takes minutes over a spline, and is stopped at this many times our time


def main() -> None:
    scan, ours, theirs = _large_scan(), FOLDER / "ours.tif", FOLDER / "theirs.tif"
    heading(f"A 15,000 px scan, bicubic; cores: {usable_cores()}", "Transform", "Points", "warp", "gdalwarp", "Ratio")
    for kind, count in (("polynomial2", 40), ("tps", 1000)):
        add_points(scan, SIDE, count)
        cost = measure(command("warp", INPUT=scan, TRANSFORM=kind, PIXEL_SIZE=1, OUTPUT=ours, REPORT=FOLDER / "r.html"))
        options = ["-q", "-overwrite", "-r", "cubic", *GDALWARP_FLAGS[kind].split(), *same_grid_as(ours)]
        options += [word for option in creation_options(Layout.picture(3)) for word in ("-co", option)]
        start, over = time.perf_counter(), ""
        try:
            limit = PATIENCE * cost.seconds if kind == "tps" else None
            subprocess.run(["gdalwarp", *options, scan, theirs], check=True, timeout=limit)
        except subprocess.TimeoutExpired:
            over = "over "
        seconds = time.perf_counter() - start
        row(kind, f"{count:,}", cost, f"{over}{seconds:.1f} s", f"{over}{seconds / cost.seconds:.1f}")
    for path in (scan, ours, theirs):
        path.unlink()


def _large_scan() -> Path:
    style, path = STYLES["topographic"], FOLDER / "large.tif"
    pattern = draw_sheet(make_town(1, PATTERN * style.pixel_m), style, 1).transpose(2, 0, 1)
    with gdal.GetDriverByName("GTiff").Create(str(path), SIDE, SIDE, 3, options=["TILED=YES"]) as file:
        for window in Window(0, 0, SIDE, SIDE).tiles(PATTERN, PATTERN):
            file.WriteArray(pattern[:, : window.height, : window.width], window.column, window.row)
            file.FlushCache()
    return path
