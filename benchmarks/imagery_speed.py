"""From a grey file to a building mask: beside the paper's pipeline, beside bare ONNX Runtime, and at any size."""

import sys
import time
from pathlib import Path

import numpy as np
from osgeo import gdal

from historical_recon.contract.description import SEGMENTER
from historical_recon.geo.geotiff import write_geotiff
from historical_recon.geo.grid import Grid
from historical_recon.geo.raster import Layout, Raster, RasterSource
from historical_recon.imagery.engine import Options, tiling_for
from historical_recon.imagery.models import ON_CPU, STARTERS, load_model
from historical_recon.progress import usable_cores
from historical_recon.setup.packages import require
from synthetic.aerial import make_aerial
from synthetic.files import ORIGIN, crs

from .imagery_running import FOLDER, TRAINING_PYTHON
from .measuring import Cost, command, measure
from .tables import heading, row

PATCH, SCAN_PIXEL_M = 1024, 0.25
USUAL_SIDE, LARGEST_SIDE = 5000, 31_623


def photograph(side: int) -> Path:
    """A suburb from edge to edge, with about 600 houses a km²."""
    path, grid = FOLDER / f"town_{side}.tif", Grid(side, side, (ORIGIN[0], 1, 0, ORIGIN[1], 0, -1), crs().ExportToWkt())
    if not path.exists():
        patches = [make_aerial(seed, PATCH).image.mean(axis=2).astype(np.uint8) for seed in range(3)]
        tiles = (
            (part, (patches[number % 3][None, : part.height, : part.width], np.ones((part.height, part.width), bool)))
            for number, part in enumerate(grid.window.tiles(PATCH, PATCH))
        )
        write_geotiff(path, grid, Layout.picture(1), tiles, nodata=0)
    return path


def bare_seconds(image: Path, segmenter: Path, colorizer: Path | None = None) -> float:
    """The networks alone, on tiles of the same sizes, in ONNX Runtime as it comes."""
    loaded, runtime = load_model(segmenter, SEGMENTER, ON_CPU, colorizer), require("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, seconds = usable_cores(), 0.0
    for path in filter(None, (colorizer, segmenter)):
        session = runtime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        for window in tiling_for(Raster(RasterSource(str(image))).grid, loaded, Options()).windows():
            tile = np.full((1, session.get_inputs()[0].shape[1], window.height, window.width), 0.5, np.float32)
            start = time.perf_counter()
            session.run(None, {"image": tile})
            seconds += time.perf_counter() - start
    return seconds


def segment(image: Path, **options: object) -> Cost:
    return measure(command("segmentbuildings", INPUT=image, OUTPUT=FOLDER / "mask.tif", DEVICE=ON_CPU, **options))


def against_the_paper() -> None:
    image, pipeline = photograph(USUAL_SIDE), [str(TRAINING_PYTHON), "-m", "benchmarks.paper_pipeline"]
    models = {name: FOLDER / f"paper_{name}.onnx" for name in ("segmenter", "colorizer")}
    if not all(path.exists() for path in models.values()):
        measure([*pipeline, "export", FOLDER])
    heading("Grey file to building mask, 25 km²", "Run", "Cost", "Times as fast", "Bare ONNX Runtime")
    baseline = measure([*pipeline, "run", image, FOLDER / "baseline.tif"])
    row("The paper's pipeline in eager PyTorch", baseline, "1", "")
    for name, paths in (("The paper's networks", list(models.values())), ("Defaults", [STARTERS[SEGMENTER]])):
        cost = segment(image, **dict(zip(("MODEL", "COLORIZER"), paths, strict=False)))
        row(name, cost, f"{baseline.seconds / cost.seconds:.1f}", f"{bare_seconds(image, *paths):.1f} s")


def by_size() -> None:
    heading(
        "With the starter models",
        "Million pixels",
        "Mask, probability and footprints, at 1 m",
        f"colorize, at {SCAN_PIXEL_M} m",
    )
    for side in (1000, USUAL_SIDE, LARGEST_SIDE):
        image, footprints, scan = photograph(side), FOLDER / "footprints.gpkg", FOLDER / "scan.vrt"
        footprints.unlink(missing_ok=True)
        buildings = segment(image, PROBABILITY=FOLDER / "probability.tif", FOOTPRINTS=footprints)
        bounds = [ORIGIN[0], ORIGIN[1], ORIGIN[0] + side * SCAN_PIXEL_M, ORIGIN[1] - side * SCAN_PIXEL_M]
        gdal.Translate(str(scan), str(image), outputBounds=bounds).Close()
        colours = measure(command("colorize", INPUT=scan, OUTPUT=FOLDER / "colour.tif", DEVICE=ON_CPU))
        row(f"{side**2 / 1e6:,.0f}", buildings, colours)


if __name__ == "__main__":
    gdal.UseExceptions()
    FOLDER.mkdir(parents=True, exist_ok=True)
    parts = {part.__name__: part for part in (against_the_paper, by_size)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
