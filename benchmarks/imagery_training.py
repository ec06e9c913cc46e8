"""What fine-tuning gains on film, what it does with later estates, and whether colorizing first helps.

Each part is an argument. All three take about two and a half hours, most of it for the last.
"""

import json
import sys
from itertools import product

import numpy as np
from osgeo import gdal

from .imagery_accuracy import FILM_BENCHMARK, blocks, film_figures
from .imagery_running import DATA, FOLDER, evaluate, local, run, train
from .measuring import ROOT, measure
from .tables import heading, row

# Left, top, right and bottom in the pixels of Montbard 1954: meadows that were built on later, and the old town.
# They are model-labelled, from the photograph and today's footprints alone.
MEADOWS = (
    (620, 1490, 1160, 1680),
    (1790, 1100, 1900, 1250),
    (1830, 1270, 2160, 1385),
    (1200, 40, 1370, 250),
    (1560, 1775, 1720, 1860),
    (235, 975, 330, 1035),
)
OLD_TOWN = ((1400, 750, 1750, 1100),)
SHORT_RUN = ("--epochs", 1, "--steps", 1000, "--crop", 128)
SEEDS = (0, 1, 2)  # one seed moves the IoU as much as the input does


def finetuning() -> None:
    heading("Buildings on film, after `finetune` on the train blocks", "Photograph", "IoU", "mIoU", "CPU minutes")
    rows = []
    for site, year in FILM_BENCHMARK:
        folder, name = DATA / "film" / site, f"{site}_{year}"
        inputs = {"INPUT": local(folder / f"{year}.tif"), "FOOTPRINTS": folder / "buildings_2021.gpkg"}
        tuned, cost = train(
            "finetune", run("exporttiles", f"{name}_train", **inputs, AREAS=blocks(site, "train")), name
        )
        rows.append(film_figures(site, year, MODEL=tuned / "model.onnx"))
        row(f"{site} {year}", *rows[-1], f"{cost.seconds / 60:.1f}")
    row("mean", *np.mean(rows, axis=0).tolist(), "")


def estates() -> None:
    folder = DATA / "film" / "montbard"
    image, footprints = local(folder / "1954.tif"), str(folder / "buildings_2021.gpkg")
    tiles = run("exporttiles", "montbard_1954_all", INPUT=image, FOOTPRINTS=footprints)
    with gdal.Translate("", str(image), format="MEM", scaleParams=[[0, 1, 0, 0]]) as burnt:
        gdal.Rasterize(burnt, footprints, burnValues=[1])
        today = burnt.ReadAsArray() == 1
    columns = (
        "Later footprints painted",
        "Rest of their meadows painted",
        "Old town found",
        "Old town IoU",
        "Left out",
    )
    heading("Montbard 1954, adapted on the whole photograph with the footprints of 2021", "Model", *columns)
    tuned, _ = train("finetune", tiles, "montbard_1954")
    left_out = json.loads((tuned / "report.json").read_text())["doubted_share"]
    for name, model, doubted in (("starter", {}, 0), ("fine-tuned", {"MODEL": tuned / "model.onnx"}, left_out)):
        built = gdal.Open(str(run("segmentbuildings", "1954_mask.tif", INPUT=image, **model))).ReadAsArray() == 1
        meadows, town = (_inside(boxes, today.shape) for boxes in (MEADOWS, OLD_TOWN))
        shares = [built[ground].mean() for ground in (meadows & today, meadows & ~today, town & today)]
        iou = (built & today)[town].sum() / (built | today)[town].sum()
        row(name, *(f"{share:.1%}" for share in shares), float(iou), f"{doubted:.0%}")


def _inside(boxes: tuple[tuple[int, ...], ...], shape: tuple[int, ...]) -> np.ndarray:
    inside = np.zeros(shape, bool)
    for left, top, right, bottom in boxes:
        inside[top:bottom, left:right] = True
    return inside


def colorizing() -> None:
    """On validation ground and the film's train blocks, since the result chooses a default."""
    measure([ROOT / "scripts" / "starter_tiles.sh", DATA, FOLDER / "tiles"])
    (FOLDER / "film").mkdir(exist_ok=True)
    for site, year in FILM_BENCHMARK:
        inputs = {
            "INPUT": local(DATA / "film" / site / f"{year}.tif"),
            "FOOTPRINTS": DATA / "film" / site / "buildings_2021.gpkg",
        }
        run("exporttiles", f"film/{site}_{year}", **inputs, AREAS=blocks(site, "train"), SURROUNDINGS=True)
    heading("Short runs that differ in their input alone", "Seed", "Input", "IoU, modern validation", "IoU, film")
    for seed, kind in product(SEEDS, ("grey", "colorized")):
        options = ("--input", kind, "--seed", seed, *SHORT_RUN)
        trained, _ = train("segmenter", FOLDER / "tiles" / "train", f"from_{kind}_{seed}", *options)
        validation = json.loads((trained / "report.json").read_text())["best"]["iou"]
        row(str(seed), kind, validation, evaluate(FOLDER / "film", "--weights", trained)["iou"])


if __name__ == "__main__":
    gdal.UseExceptions()
    parts = {part.__name__: part for part in (finetuning, estates, colorizing)}
    if not DATA.exists():
        print(f"{DATA} is absent, so training is not measured.")
    for chosen in (sys.argv[1:] or parts) if DATA.exists() else ():
        parts[chosen]()
