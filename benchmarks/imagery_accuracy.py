"""The starter models on the modern test sites and on the film benchmark, and how steady their answers are."""

from collections.abc import Callable

import numpy as np
from osgeo import gdal

from .imagery_running import DATA, FOLDER, evaluate, figures_of, local, run
from .tables import heading, row

FILM_BENCHMARK = (("montbard", 1990), ("saint_mande", 1977), ("saint_mande", 1991))
CUT_MARGIN = 64  # pixels, in which a cut file shows the network less of the surroundings


def blocks(site: str, split: str) -> str:
    return f"{DATA / 'film' / site / 'blocks.gpkg'}|subset=split='{split}'"


def film_figures(site: str, year: int, **model: object) -> list[float]:
    """Building IoU and two-class mIoU in the test blocks."""
    folder = DATA / "film" / site
    mask = run("segmentbuildings", f"{site}_{year}_{len(model)}_mask.tif", INPUT=local(folder / f"{year}.tif"), **model)
    reference = folder / "buildings_2021.gpkg"
    figures = figures_of("validatebuildings", INPUT=mask, REFERENCE=reference, AREAS=blocks(site, "test"))
    return [figures["iou"], figures["miou"]]


def modern() -> None:
    heading(
        "Buildings on modern imagery", "Site", "IoU, grey", "mIoU", "IoU, colour", "mIoU", "IoU, grey, by `evaluate`"
    )
    rows = []
    for site in sorted((DATA / "modern" / "test").iterdir()):
        colour, grey, footprints = local(site / "image.tif"), FOLDER / f"{site.name}_grey.tif", site / "buildings.gpkg"
        with gdal.Translate(str(grey), str(colour), bandList=[1], colorInterpretation=["gray"]) as file:
            file.WriteArray(np.einsum("b,bij->ij", [0.299, 0.587, 0.114], gdal.Open(str(colour)).ReadAsArray()).round())
        cells = []
        for image in (grey, colour):
            figures = figures_of(
                "validatebuildings", INPUT=run("segmentbuildings", "mask.tif", INPUT=image), REFERENCE=footprints
            )
            cells += [figures["iou"], figures["miou"]]
        rows.append([*cells, evaluate(run("exporttiles", site.name, INPUT=grey, FOOTPRINTS=footprints))["iou"]])
        row(site.name, *rows[-1])
    row("mean", *np.mean(rows, axis=0).tolist())


def colours() -> None:
    heading("Colour", "Site", "PSNR", "Constant chroma", "Grey", "Gain", "SSIM", "Constant chroma", "Grey")
    for site in sorted((DATA / "modern" / "test").iterdir()):
        colorized = run("colorize", "colorized.tif", INPUT=FOLDER / f"{site.name}_grey.tif")
        figures = figures_of("validatecolour", INPUT=colorized, REFERENCE=local(site / "image.tif"))
        decibels = (f"{figures[name]:.2f}" for name in ("psnr", "constant_psnr", "grey_psnr", "gain_db"))
        row(site.name, *decibels, figures["ssim"], figures["constant_ssim"], figures["grey_ssim"])


def film() -> None:
    heading("Buildings on film, as shipped", "Photograph", "IoU", "mIoU")
    rows = []
    for site, year in FILM_BENCHMARK:
        rows.append(film_figures(site, year))
        row(f"{site} {year}", *rows[-1])
    row("mean", *np.mean(rows, axis=0).tolist())


def steadiness() -> None:
    changes: dict[str, Callable[[str, str], object]] = {
        "degrees": lambda path, source: gdal.Warp(path, source, dstSRS="EPSG:4326", resampleAlg="cubic", dstAlpha=True),
        "Web Mercator": lambda path, source: gdal.Warp(
            path, source, dstSRS="EPSG:3857", resampleAlg="cubic", dstAlpha=True
        ),
        "16-bit": lambda path, source: gdal.Translate(
            path, source, outputType=gdal.GDT_UInt16, scaleParams=[[0, 255, 0, 65535]]
        ),
    }
    moves = ("Other tiles", "File cut by 13 and 7 px", "Away from the cut", "Placed 13 and 7 m off")
    heading("Building pixels that change, and the change in built area", "Photograph", *moves, *changes)
    for site, year in FILM_BENCHMARK[:2]:
        source, changed = str(local(DATA / "film" / site / f"{year}.tif")), str(FOLDER / "changed.tif")

        def built(path: str, **options: object) -> np.ndarray:
            return gdal.Open(str(run("segmentbuildings", "mask.tif", INPUT=path, **options))).ReadAsArray() == 1

        usual, (west, _, _, north, _, _) = built(source), gdal.Open(source).GetGeoTransform()
        side, cells = len(usual), [(built(source, TILE_SIZE=608, OVERLAP=160) != usual).sum()]
        gdal.Translate(changed, source, srcWin=[13, 7, side - 13, side - 7])
        differs = built(changed) != usual[7:, 13:]
        inner = np.s_[CUT_MARGIN:, CUT_MARGIN:]
        cells += [differs.sum(), differs[inner].sum() * usual.sum() / usual[7:, 13:][inner].sum()]
        gdal.Translate(changed, source, outputBounds=[west + 13, north + 7, west + 13 + side, north + 7 - side])
        cells.append((built(changed) != usual).sum())
        areas = []
        for change in changes.values():
            change(changed, source)
            areas.append(built(changed).sum() / usual.sum() - 1)
        row(f"{site} {year}", *(f"{count / usual.sum():.2%}" for count in cells), *(f"{share:+.1%}" for share in areas))


if __name__ == "__main__":
    gdal.UseExceptions()
    if DATA.exists():
        modern()
        colours()
        film()
        steadiness()
    else:
        print(f"{DATA} is absent, so the starter models are not measured.")
