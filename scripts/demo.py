"""Generate a synthetic town, reconstruct its roads through qgis_process, and draw the result."""

import subprocess
from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from osgeo import gdal, ogr

from synthetic.files import save_sample
from synthetic.styles import STYLES
from synthetic.town import make_town

ROOT = Path(__file__).parents[1]
SEED = 1


def draw(sheet: Path, result: Path, picture: Path) -> float:
    """Returns the share of the segments whose verdict is the truth."""
    with gdal.Open(str(sheet)) as raster, ogr.Open(str(result)) as layers:
        image, (west, size, _, north, _, _) = raster.ReadAsArray().transpose(1, 2, 0), raster.GetGeoTransform()
        roads = [(road.GetGeometryRef().GetPoints(), road["historical"], road["truth"]) for road in layers.GetLayer()]
    figure = Figure(figsize=(12, 6.4), layout="constrained")
    before, after = figure.subplots(1, 2)
    for axes, title, opacity in ((before, "A synthetic old sheet", 1), (after, "Today's roads, dated from it", 0.45)):
        axes.imshow(image, extent=(west, west + size * image.shape[1], north - size * len(image), north), alpha=opacity)
        axes.set(title=title, xticks=[], yticks=[])
    wrong = [path for path, found, truth in roads if found is not None and found != truth]
    after.add_collection(LineCollection(wrong, colors="#ffd700", linewidths=6, label="wrong verdict"))
    for verdict, label, colour, width in ((0, "later", "#0072b2", 0.9), (1, "historical", "#d7191c", 1.6)):
        paths = [path for path, found, _ in roads if found == verdict]
        after.add_collection(LineCollection(paths, colors=colour, linewidths=width, label=label))
    after.legend(loc="lower right")
    figure.savefig(picture, dpi=110)
    return float(np.mean([found == truth for _, found, truth in roads]))


def main(folder: Path = ROOT / "build" / "demo") -> None:
    roads, sheet = save_sample(folder, make_town(SEED), STYLES["topographic"], SEED)
    result, picture = folder / "historical_roads.gpkg", folder / "historical_roads.png"
    job = ["run", "historical_recon:reconstructroads", "--", f"ROADS={roads}", f"MAPS={sheet}", f"OUTPUT={result}"]
    subprocess.run([str(ROOT / "scripts" / "qgis_process"), *job], check=True)
    print(
        f"\nThe town and its sheet are synthetic. {draw(sheet, result, picture):.0%} of the verdicts match its truth."
    )
    print(f"Result:  {result}\nPicture: {picture}")


if __name__ == "__main__":
    main()
