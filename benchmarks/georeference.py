"""Accuracy and speed of warp, findgcps and findneatline. It takes several minutes."""

import shutil

from osgeo import gdal

from . import (
    georeference_checks,
    georeference_gauge,
    georeference_matching,
    georeference_neatlines,
    georeference_points,
    georeference_speed,
)
from .georeference_running import DATA, FOLDER
from .measuring import SHARED


def main() -> None:
    gdal.UseExceptions()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    georeference_points.agreement()
    if (SHARED / "data").exists():
        for name in ("film", "gcps", "maps"):  # QGIS writes statistics beside the rasters that it opens
            shutil.copytree(SHARED / "data" / name, DATA / name, copy_function=shutil.copyfile)
        georeference_points.real_files()
        georeference_neatlines.main()
        georeference_matching.main()
        georeference_gauge.main()
        georeference_checks.main()
    else:
        print(f"\n{SHARED} is absent, so nothing is measured on real data.")
    georeference_speed.main()


if __name__ == "__main__":
    main()
