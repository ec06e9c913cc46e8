"""segmentbuildings, and the engine under it."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import QgsProcessingFeedback

from historical_recon.contract.description import Description
from historical_recon.contract.normalisation import Tone
from historical_recon.contract.prediction import network_input
from historical_recon.geo.crs import epsg_wkt
from historical_recon.geo.grid import Grid
from historical_recon.imagery import models
from historical_recon.imagery.tiling import Tiling
from historical_recon.setup.packages import require
from synthetic.aerial import make_aerial

from .helpers import read_raster, refusal, run, save_like
from .imagery import boxes, bright_finder, deepness, described, save_model, save_photograph

TOWN = make_aerial(3, 640)
GREY = TOWN.image.mean(axis=2).astype(np.uint8)


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return save_photograph(tmp_path_factory.mktemp("town") / "vue aérienne.tif", GREY)


def segment(path, **parameters):
    return run("segmentbuildings", INPUT=path, **parameters)


def mask_of(path, **parameters):
    values, valid, _ = read_raster(segment(path, **parameters).results["OUTPUT"])
    return (values[0] == 1) & valid


def bright(mask):
    return np.where(mask, 220, 60).astype(np.uint8)


@given(
    st.integers(1, 700),
    st.integers(1, 700),
    st.sampled_from([(128, 32), (128, 64), (256, 96), (100, 15), (64, 0)]),
    st.floats(-1e6, 1e6),
)
def test_blending_gives_back_what_every_tile_agrees_on(width, height, sizes, west):
    grid = Grid(width, height, (west, 1, 0, 77, 0, -1), "")
    tiling = Tiling.over(grid, *sizes, trims=sizes[0] % 32 == 0)

    def ramp(window):
        rows, columns = np.indices((window.height, window.width), np.float32)
        return (rows + window.row + 2 * (columns + window.column))[None]

    seen = np.zeros((height, width), int)
    for window, blended in tiling.blend((window, ramp(window)) for window in tiling.windows()):
        assert np.allclose(blended, ramp(window), atol=0.01)
        if part := window.within(grid.window):
            seen[part.slices] += 1
    assert (seen == 1).all()


def test_tiles_that_disagree_leave_no_step():
    tiling = Tiling.over(Grid(896, 64, (0, 1, 0, 0, 0, -1), ""), 512, 128, trims=True)
    parts = tiling.blend(
        (window, np.full((1, 64, 512), number, np.float32)) for number, window in enumerate(tiling.windows())
    )
    steps = np.diff(np.concatenate([blended[0, 0] for _, blended in parts]))
    assert steps.min() >= 0 and steps.max() < 0.02 and steps.sum() == pytest.approx(1)


@pytest.mark.parametrize("image", [GREY, TOWN.image])
def test_the_starter_finds_houses_in_grey_and_in_colour(tmp_path, image):
    found = mask_of(save_photograph(tmp_path / "town.tif", image))
    assert (found & TOWN.built).sum() / (found | TOWN.built).sum() > 0.55


def test_the_tiles_and_the_files_edge_do_not_matter(town, tmp_path):
    usual = mask_of(town)
    assert (mask_of(town, TILE_SIZE=384, OVERLAP=128) != usual).sum() < 0.01 * usual.sum()
    gdal.Translate(str(tmp_path / "cut.tif"), town, srcWin=[13, 7, 627, 633])
    inner = np.s_[100:, 100:]
    assert (mask_of(tmp_path / "cut.tif")[inner] != usual[7:, 13:][inner]).sum() < 0.01 * usual[inner].sum()


@pytest.mark.parametrize(
    "change",
    [
        lambda path, source: gdal.Warp(path, source, dstSRS="EPSG:4326", dstAlpha=True, resampleAlg="cubic"),
        lambda path, source: gdal.Warp(path, source, dstSRS="EPSG:3857", dstAlpha=True, resampleAlg="cubic"),
        lambda path, source: gdal.Translate(path, source, outputType=gdal.GDT_UInt16, scaleParams=[[0, 255, 0, 65535]]),
        lambda path, source: gdal.Translate(path, source, outputType=gdal.GDT_UInt16, scaleParams=[[0, 255, 0, 5600]]),
        lambda path, source: gdal.Translate(path, source, widthPct=250, heightPct=250, resampleAlg="cubic"),
    ],
)
def test_the_same_scene_has_the_same_built_area(town, tmp_path, change):
    change(str(tmp_path / "changed.tif"), town)
    assert segment(tmp_path / "changed.tif").results["BUILT_M2"] == pytest.approx(
        segment(town).results["BUILT_M2"], rel=0.03
    )


@pytest.mark.parametrize(("level", "grain"), [(25, 3), (120, 8), (200, 0)])
def test_grain_on_flat_water_is_no_building(tmp_path, level, grain):
    water = np.random.default_rng(0).normal(level, grain, (400, 400)).clip(0, 255).astype(np.uint8)
    result = segment(save_photograph(tmp_path / "water.tif", water), FOOTPRINTS="TEMPORARY_OUTPUT")
    assert result.results["BUILT_M2"] == 0 and not result.features("FOOTPRINTS")


@pytest.mark.parametrize("tint", [(1, 1, 1), (1.1, 1, 0.8)])
def test_grey_film_in_three_bands_is_still_grey(tmp_path, tint):
    grey = (0.8 * TOWN.image[:320, :320, 1]).astype(np.uint8)
    one = mask_of(save_photograph(tmp_path / "one.tif", grey))
    three = mask_of(
        save_photograph(tmp_path / "three.tif", (grey[..., None] * np.array(tint)).round().astype(np.uint8))
    )
    assert (one != three).sum() < 0.02 * one.sum()


def test_no_data_is_neither_open_ground_nor_part_of_the_tone(town, tmp_path):
    image = bright(TOWN.built)
    image[:, :400] = 0
    holed = save_like(tmp_path / "holed.tif", town, image[None], nodata=0)
    results = segment(holed, MODEL=bright_finder(tmp_path), PROBABILITY=tmp_path / "p.tif").results
    (mask, valid, _), (probability, known, _) = read_raster(results["OUTPUT"]), read_raster(results["PROBABILITY"])
    assert np.array_equal(valid, image > 0) and np.array_equal(known, valid) and (mask[0, :, :400] == 255).all()
    assert np.array_equal(mask[0] == 1, image == 220) and np.array_equal(probability[0] >= 0.5, image == 220)


def test_an_area_of_interest_is_that_part_of_the_whole(town):
    values, valid, _ = read_raster(segment(town, AREAS=boxes((100, 50, 300, 200), side=640)).results["OUTPUT"])
    assert valid.sum() == valid[50:200, 100:300].sum() == 30_000
    assert np.array_equal((values[0] == 1)[valid], mask_of(town)[valid])
    assert "No polygon" in refusal("segmentbuildings", INPUT=town, AREAS=boxes((900, 0, 950, 50), side=640))


def test_a_film_border_is_no_ground(tmp_path):
    framed = np.pad(GREY.clip(60), 40, constant_values=8)
    result = segment(save_photograph(tmp_path / "frame.tif", framed))
    valid = read_raster(result.results["OUTPUT"])[1]
    assert "film border" in result.log and not valid[:38].any() and valid[50:-50, 50:-50].all()


def test_footprints_are_whole_valid_and_without_specks(tmp_path):
    built = np.zeros((2100, 2100), bool)
    built[1000:1050, 1000:1060] = built[10:30, 500:2080] = built[300:302, 300:303] = True
    built[1010:1030, 1015:1035] = built[15:17, 600:602] = False  # a courtyard where four windows meet, and a pinhole
    built[500:510, 500:510] = built[510:520, 510:520] = True
    path = save_photograph(tmp_path / "blocks.tif", bright(built))
    features = segment(path, MODEL=bright_finder(tmp_path), FOOTPRINTS=tmp_path / "out.gpkg").features("FOOTPRINTS")
    assert sorted(round(feature.geometry().area()) for feature in features) == [100, 100, 2600, 31_600]
    for feature in features:
        assert feature.geometry().isGeosValid() and feature["confidence"] == 1
        assert feature["area_m2"] == pytest.approx(feature.geometry().area(), rel=0.002)


@pytest.mark.parametrize("square", [False, True])
def test_footprints_of_a_ragged_mask_are_valid(tmp_path, square):
    noise = require("cv2").GaussianBlur(np.random.default_rng(0).normal(size=(200, 200)), (0, 0), 0.8) > 0.12
    options = {"MODEL": bright_finder(tmp_path), "FOOTPRINTS": "TEMPORARY_OUTPUT", "SQUARE": square, "MIN_AREA": 0}
    features = segment(save_photograph(tmp_path / "noise.tif", bright(noise)), **options).features("FOOTPRINTS")
    assert len(features) == require("scipy.ndimage").label(noise)[1]
    assert all(feature.geometry().isGeosValid() and feature["area_m2"] > 0 for feature in features)


def test_squared_footprints_have_right_angles(tmp_path):
    path = save_photograph(tmp_path / "houses.tif", bright(TOWN.built))
    features = segment(path, MODEL=bright_finder(tmp_path), FOOTPRINTS="TEMPORARY_OUTPUT", SQUARE=True).features(
        "FOOTPRINTS"
    )
    walls = [
        np.diff([(point.x(), point.y()) for point in feature.geometry().asPolygon()[0]], axis=0) for feature in features
    ]
    assert len(features) == len(TOWN.houses)
    assert (
        np.mean([len(sides) == 4 and np.abs((sides * np.roll(sides, 1, 0)).sum(1)).max() < 1e-4 for sides in walls])
        > 0.95
    )
    assert sum(feature["area_m2"] for feature in features) == pytest.approx(TOWN.built.sum(), rel=0.03)


def test_flips_and_the_threshold(tmp_path):
    lopsided = np.zeros((1, 3, 3, 3))
    lopsided[0, 0, 1, 0] = 100
    model = save_model(tmp_path / "left.onnx", lopsided, [-70], described())
    path = save_photograph(tmp_path / "houses.tif", bright(TOWN.built))
    left, right = np.roll(TOWN.built, 1, 1), np.roll(TOWN.built, -1, 1)
    assert np.array_equal(mask_of(path, MODEL=model), left)
    assert np.array_equal(mask_of(path, MODEL=model, FLIPS=True, THRESHOLD=0.75), left & right)
    assert np.array_equal(mask_of(path, MODEL=model, FLIPS=True, THRESHOLD=0.25), left | right)


def test_an_upright_model_sees_the_south_mirrored(town, tmp_path):
    southern = save_like(
        tmp_path / "south.tif", town, GREY[None, ::-1].copy(), (4e5, 1, 0, 6e6, 0, -1), epsg_wkt(32731)
    )
    assert np.array_equal(mask_of(southern)[::-1], mask_of(town))


def test_a_model_of_colorized_input_gets_its_colorizers_colours(tmp_path):
    painter = described("colorizer", "grey", identity="reds")
    colorizer = save_model(tmp_path / "red.onnx", [[100], [0]], [-50, 0], painter, "Identity")
    model = save_model(
        tmp_path / "chain.onnx", [[100, -100, 0]], [-10], described(input_kind="colorized", colorizer="reds")
    )
    built = np.zeros((300, 300), bool)
    built[100:200, 100:200] = True
    path = save_photograph(tmp_path / "block.tif", np.where(built, 150, 80).astype(np.uint8))
    assert (mask_of(path, MODEL=model, COLORIZER=colorizer) != built).sum() < 50
    assert "another colorizer" in refusal("segmentbuildings", INPUT=path, MODEL=model)


RED = [[-20, 20, 0], [20, -20, 0]]
CENTRE = np.pad(np.array(RED)[..., None, None], ((0, 0), (0, 0), (4, 4), (4, 4)))


@pytest.mark.parametrize(
    "model",
    [
        {"weights": RED, "bias": [0, 0], "metadata": deepness(), "ending": "Softmax", "side": 200},
        {"weights": RED[1:], "bias": [0], "metadata": deepness(class_names={"0": "Buildings"}, tile_size=128)},
        {"weights": CENTRE, "bias": [0, 0], "metadata": deepness(), "ending": "Identity", "side": 200, "pad": False},
        {
            "weights": [*RED[::-1], [0, 0, 0]],
            "bias": [0, 0, -1],
            "ending": "Softmax",
            "metadata": deepness(class_names={"0": "building", "1": "not_building", "2": "water"}),
        },
        {
            "weights": [[1, 0, 0]],
            "bias": [0],
            "metadata": deepness(standardization_mean=[0.5] * 3, standardization_std=[0.1] * 3),
        },
    ],
)
def test_models_made_for_deepness(tmp_path, model):
    image = np.where(TOWN.built[..., None], (200, 90, 70), (80, 120, 60)).astype(np.uint8)
    image[..., 2] = GREY
    path = save_photograph(tmp_path / "red.tif", image)
    assert np.array_equal(mask_of(path, MODEL=save_model(tmp_path / "deepness.onnx", **model)), TOWN.built)


def test_models_that_cannot_serve(town, tmp_path):
    def message(*model, **options):
        return refusal("segmentbuildings", INPUT=town, MODEL=save_model(tmp_path / "m.onnx", *model, **options))

    (tmp_path / "notes.onnx").write_text("no model")
    assert "'notes.onnx' is not an ONNX model" in refusal("segmentbuildings", INPUT=town, MODEL=tmp_path / "notes.onnx")
    assert "was not found" in refusal("segmentbuildings", INPUT=town, MODEL=tmp_path / "absent.onnx")
    assert "one that finds buildings" in refusal("segmentbuildings", INPUT=town, MODEL=models.STARTERS["colorizer"])
    assert "one that colorizes" in refusal("colorize", INPUT=town, MODEL=models.STARTERS["segmenter"])
    assert "does not describe itself" in message(RED, [0, 0], {})
    assert "does not describe itself" in message(RED, [0, 0], deepness(model_type="Detector"))
    assert "but field, road" in message(RED, [0, 0], deepness(class_names={"0": "field", "1": "road"}))
    assert "'resolution'" in message(RED, [0, 0], deepness(resolution=None))
    assert "needs colour" in message(RED, [0, 0], deepness())
    assert "later release" in message(RED, [0, 0], {"historical_recon": '{"contract": 3}'})


def test_photographs_that_cannot_serve(town, tmp_path):
    gdal.GetDriverByName("GTiff").Create(str(tmp_path / "scan.tif"), 50, 50).Close()
    for algorithm in ("segmentbuildings", "colorize"):
        assert "not georeferenced" in refusal(algorithm, INPUT=tmp_path / "scan.tif")
        assert "holds no data" in refusal(
            algorithm, INPUT=save_like(tmp_path / "void.tif", town, 0 * GREY[None], nodata=0)
        )
    assert "no house can be seen" in refusal("segmentbuildings", INPUT=save_photograph(tmp_path / "far.tif", GREY, 10))
    assert "over half of a tile" in refusal("segmentbuildings", INPUT=town, TILE_SIZE=256, OVERLAP=200)


def test_the_provider_is_logged_and_an_absent_gpu_is_an_error(town):
    assert "runs on CPUExecutionProvider" in segment(town, DEVICE="cpu").log
    if models.CUDA not in require("onnxruntime").get_available_providers():
        assert "CUDA does not run here" in refusal("segmentbuildings", INPUT=town, DEVICE="gpu")


def test_a_failed_tile_or_a_cancel_leaves_the_earlier_result(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "mask.tif").write_bytes(b"earlier")
    outputs = {"OUTPUT": folder / "mask.tif", "PROBABILITY": folder / "p.tif", "FOOTPRINTS": folder / "f.gpkg"}
    path = save_photograph(tmp_path / "houses.tif", bright(TOWN.built))
    failing = save_model(tmp_path / "root.onnx", [[-1, 0, 0]], [0.7], described(), "Sqrt")
    assert "not numbers" in refusal("segmentbuildings", INPUT=path, MODEL=failing, **outputs)
    for percent in (30, 94):
        feedback = QgsProcessingFeedback()
        feedback.progressChanged.connect(
            lambda done, feedback=feedback, percent=percent: done > percent and feedback.cancel()
        )
        assert "Cancelled" in refusal(
            "segmentbuildings", feedback=feedback, INPUT=path, MODEL=bright_finder(tmp_path), **outputs
        )
    assert [(file.name, file.read_bytes()) for file in folder.iterdir()] == [("mask.tif", b"earlier")]


@pytest.mark.parametrize(("softening", "bands", "is_blurred"), [(0, 1, False), (0.7, 1, True), (0.7, 3, False)])
def test_a_model_may_ask_for_softened_grey(softening, bands, is_blurred):
    stored = json.loads(described()["historical_recon"])
    del stored["softening"]  # as in the contract's first version
    stored |= {"softening": softening} if softening else {"contract": 1}
    description = Description.from_metadata({"historical_recon": json.dumps(stored)}, "model")
    stripes = np.tile(np.float32([77, 177]), (bands, 32, 16))
    given = network_input(description, stripes, np.ones((32, 32), bool), Tone.of(stripes.reshape(bands, -1)))
    assert np.ptp(given) * 255 == pytest.approx(18 if is_blurred else 100, abs=1)
