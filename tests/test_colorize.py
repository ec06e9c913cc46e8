"""colorize and validatecolour."""

import json
import math

import numpy as np
import pytest

from historical_recon.contract.colour import chroma_of
from historical_recon.setup.packages import require
from synthetic.aerial import make_aerial

from .helpers import read_raster, refusal, run, save_like
from .imagery import boxes, described, save_model, save_photograph

TOWN = make_aerial(4, 640)
GREY = TOWN.image.mean(axis=2).astype(np.uint8)


def colorized(path, **parameters):
    return read_raster(run("colorize", INPUT=path, **parameters).results["OUTPUT"])


def lightness(bands):
    rgb = np.broadcast_to(bands, (3, *bands.shape[1:])).transpose(1, 2, 0) / np.float32(255)
    return require("cv2").cvtColor(np.ascontiguousarray(rgb), require("cv2").COLOR_RGB2Lab)[..., 0]


def reddener(folder):
    """The lighter, the redder."""
    return save_model(folder / "red.onnx", [[40], [0]], [-20, 10], described("colorizer", "grey"), "Identity")


@pytest.mark.parametrize("pixel_m", [0.3, 1, 2.5])
def test_the_photograph_keeps_its_grid_and_its_lightness(tmp_path, pixel_m):
    path = save_photograph(tmp_path / "grey.tif", GREY, pixel_m)
    bands, valid, grid = colorized(path)
    assert grid == read_raster(path)[2] and valid.all()
    assert np.quantile(np.abs(lightness(bands) - lightness(GREY[None])), 0.999) < 1
    assert np.abs(chroma_of(bands.astype(np.float32))).mean() > 2


@pytest.mark.parametrize("geotransform", [(4e5, 1, 0, 4e6, 0, -1), (4e5, 0.4, 0.3, 4e6, 0.3, -0.4)])
def test_colour_lies_where_it_was_predicted_without_its_dots(tmp_path, geotransform):
    image = np.full((1, 1200, 1200), 80, np.uint8)
    image[0, 900:1100, 300:700], image[0, 100, 100] = 160, 160
    image[0, :50] = 0
    plain = save_photograph(tmp_path / "plain.tif", image[0])
    bands, valid, _ = colorized(
        save_like(tmp_path / "in.tif", plain, image, geotransform, nodata=0), MODEL=reddener(tmp_path)
    )
    chroma = chroma_of(bands.astype(np.float32))
    red = (chroma[0] > (chroma[0, 1000, 500] + chroma[0, 500, 500]) / 2) & valid
    assert np.array_equal(valid, image[0] > 0) and not red[100, 100]
    assert np.argwhere(red).mean(axis=0) == pytest.approx([999.5, 499.5], abs=0.3)
    assert chroma[1, 500, 500] == pytest.approx(10, abs=0.7)


def test_no_grid_shows(tmp_path):
    path = save_photograph(tmp_path / "grey.tif", GREY)
    difference = np.subtract(
        *(chroma_of(colorized(path, TILE_SIZE=side)[0].astype(np.float32)) for side in (384, 1024))
    )
    steps = np.abs(np.diff(difference, axis=2)).mean(axis=(0, 1))[:-32]  # no seam lies at the picture's edge
    assert np.abs(difference).mean() < 2 and steps.max() < 0.5  # the eye tells colours apart from about 2


@pytest.mark.parametrize(("level", "grain"), [(40, 3), (120, 8)])
def test_grain_on_flat_water_makes_no_blotches(tmp_path, level, grain):
    water = np.random.default_rng(0).normal(level, grain, (600, 600)).astype(np.uint8)
    bands = colorized(save_photograph(tmp_path / "water.tif", water))[0]
    assert chroma_of(bands.astype(np.float32))[:, 100:-100, 100:-100].std(axis=(1, 2)).max() < 1.5


def figures_of(tmp_path, **parameters):
    run("validatecolour", REPORT=tmp_path / "report.html", METRICS=tmp_path / "figures.json", **parameters)
    return json.loads((tmp_path / "figures.json").read_text())


def test_psnr_and_ssim_by_hand(tmp_path):
    true = TOWN.image.clip(0, 240)
    image = true.copy()
    image[:, :320] += 10
    paths = {
        "INPUT": save_photograph(tmp_path / "<b>.tif", image),
        "REFERENCE": save_photograph(tmp_path / "true.tif", true),
    }
    figures = figures_of(tmp_path, **paths)
    assert figures["psnr"] == pytest.approx(10 * math.log10(255**2 / 50))
    grey = true @ [0.299, 0.587, 0.114]
    assert figures["grey_psnr"] == pytest.approx(10 * math.log10(255**2 / np.square(true - grey[..., None]).mean()))
    assert figures["grey_psnr"] < figures["constant_psnr"]
    assert "&lt;b&gt;.tif" in (tmp_path / "report.html").read_text()

    left = figures_of(tmp_path, **paths, AREAS=boxes((0, 0, 320, 640), side=640))
    mean = require("scipy.ndimage").gaussian_filter(true.astype(float), (1.5, 1.5, 0), radius=5)[5:-5, 5:315]
    assert left["ssim"] == pytest.approx((1 - 100 / (mean**2 + (mean + 10) ** 2 + 2.55**2)).mean(), abs=1e-4)
    assert figures_of(tmp_path, **paths, AREAS=boxes((320, 0, 640, 640), side=640))["psnr"] is None


def test_references_that_cannot_serve(tmp_path):
    colour = save_photograph(tmp_path / "colour.tif", TOWN.image)
    assert "is grey" in refusal("validatecolour", INPUT=colour, REFERENCE=save_photograph(tmp_path / "grey.tif", GREY))
    far = save_photograph(tmp_path / "far.tif", TOWN.image, origin=np.array([5e5, 4e6]))
    assert "no ground in common" in refusal("validatecolour", INPUT=colour, REFERENCE=far)
