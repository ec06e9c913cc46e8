import json

import numpy as np
import pytest
from osgeo import gdal

from .helpers import read_raster, refusal, run, save_like
from .imagery import boxes, save_photograph

SIDE = 1100
# A match across four windows, a building that is missed, and two houses that touch.
TRUE = ((1000, 1000, 1040, 1040), (100, 100, 120, 110), (300, 300, 310, 310), (310, 300, 320, 310))
# That match, shifted; a false building; the two houses; and a speck.
SAID = ((1010, 1000, 1050, 1040), (500, 500, 510, 510), (300, 300, 320, 310), (700, 700, 702, 702))
FOUND, FALSE, MISSED = 1200 + 200, 400 + 100 + 4, 400 + 200


def save_mask(path, corners, value=1):
    mask = np.zeros((SIDE, SIDE), np.uint8)
    for left, top, right, bottom in corners:
        mask[top:bottom, left:right] = value
    return save_photograph(path, mask)


def figures_of(folder, reference, **parameters):
    parameters.setdefault("INPUT", save_mask(folder / "said.tif", SAID))
    run("validatebuildings", REFERENCE=reference, METRICS=folder / "figures.json", **parameters)
    return json.loads((folder / "figures.json").read_text())


def finer_in_web_mercator(folder):
    gdal.Warp(str(folder / "warped.tif"), save_mask(folder / "true.tif", TRUE), dstSRS="EPSG:3857", xRes=0.4, yRes=0.4)
    return str(folder / "warped.tif")


@pytest.mark.parametrize(
    "reference",
    [
        lambda _: boxes(*TRUE, side=SIDE),
        lambda folder: save_mask(folder / "true.tif", TRUE, 255),
        finer_in_web_mercator,
    ],
)
def test_every_figure_by_hand(tmp_path, reference):
    figures = figures_of(tmp_path, reference(tmp_path), OUTPUT=tmp_path / "errors.tif", REPORT=tmp_path / "report.html")
    iou, right = FOUND / (FOUND + FALSE + MISSED), SIDE**2 - FALSE - MISSED
    expected = {
        "iou": iou,
        "miou": (iou + (right - FOUND) / (SIDE**2 - FOUND)) / 2,
        "accuracy": right / SIDE**2,
        "precision": FOUND / (FOUND + FALSE),
        "recall": FOUND / (FOUND + MISSED),
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert figures["buildings"] == pytest.approx(
        {"found": 2, "false": 1, "missed": 1} | dict.fromkeys(("precision", "recall", "f1"), 2 / 3)
    )
    assert np.bincount(read_raster(tmp_path / "errors.tif")[0].ravel())[1:4].tolist() == [FOUND, FALSE, MISSED]
    assert f"{iou:.3f}" in (tmp_path / "report.html").read_text()


def test_only_ground_with_data_inside_the_areas_counts(tmp_path):
    said = save_mask(tmp_path / "plain.tif", SAID)
    probability = read_raster(said)[0] * np.float32(0.5) + np.float32(0.1)
    probability[0, :200] = -1
    inputs = {
        "INPUT": save_like(tmp_path / "p.tif", said, probability, nodata=-1),
        "AREAS": boxes((0, 0, 600, 600), side=SIDE),
    }
    figures = figures_of(tmp_path, boxes(*TRUE, side=SIDE), **inputs)
    assert (figures["iou"], figures["recall"], figures["compared_ha"]) == pytest.approx((2 / 3, 1, 24), rel=0.002)


def test_ground_with_no_building_has_no_iou(tmp_path):
    figures = figures_of(
        tmp_path, boxes(*TRUE, side=SIDE), AREAS=boxes((0, 0, 50, 50), side=SIDE), REPORT=tmp_path / "r.html"
    )
    assert figures["iou"] is None and figures["accuracy"] == 1 and "no building" in figures["warnings"][0]


def test_inputs_that_cannot_serve(tmp_path):
    said = save_mask(tmp_path / "said.tif", SAID)
    assert "not 0 to 1" in refusal(
        "validatebuildings", INPUT=said, REFERENCE=save_mask(tmp_path / "classes.tif", TRUE, 7)
    )
    assert "No polygon" in refusal("validatebuildings", INPUT=said, REFERENCE=boxes((5000, 0, 5010, 10), side=SIDE))
    far = save_photograph(tmp_path / "far.tif", np.ones((9, 9), np.uint8), origin=np.array([5e5, 4e6]))
    assert "no ground in common" in refusal("validatebuildings", INPUT=said, REFERENCE=far)
