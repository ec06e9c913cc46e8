import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import NULL, QgsProcessingContext, QgsProcessingFeedback, QgsProcessingOutputLayerDefinition, QgsProject

from historical_recon.geo.crs import epsg_wkt
from historical_recon.geo.grid import Window
from historical_recon.geo.ground import pixel_metres
from historical_recon.geo.raster import RasterSource, Scan
from historical_recon.geo.resampling import Resampler
from historical_recon.georeference.transforms import ORDERS, fit
from historical_recon.version import VERSION
from synthetic.fields import smooth_shift
from synthetic.files import EPSG, ORIGIN
from synthetic.scans import ramp, save_scan

from .helpers import memory_layer, read_raster, refusal, run

SIZE = np.array([600, 400])
CRS = f"EPSG:{EPSG}"
TURN = np.array([[1.9, 0.6], [0.6, -1.9]])
CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * SIZE


def scattered(count, bend=0.0, noise=0.0, seed=0):
    random = np.random.default_rng(seed)
    pixels = random.uniform(0, SIZE, (count, 2))
    moved = pixels + smooth_shift(random, 500, bend)(pixels) + random.normal(0, noise, pixels.shape)
    return pixels, ORIGIN + moved @ TURN


@pytest.fixture
def inputs(tmp_path):
    def make(pixels=CORNERS, ground=None, image=None, name="relevé.tif"):
        ground = ORIGIN + pixels @ TURN if ground is None else ground
        np.savetxt(tmp_path / "points.csv", np.hstack([pixels, ground]), delimiter=",", header="col,row,mapX,mapY")
        scan = save_scan(tmp_path / name, ramp(*SIZE) if image is None else image)
        return {"INPUT": scan, "GCPS": tmp_path / "points.csv", "CRS": CRS, "OUTPUT": tmp_path / "out.tif"}

    return make


def figures(**parameters):
    return json.loads(Path(run("warp", **parameters, METRICS="TEMPORARY_OUTPUT").results["METRICS"]).read_text())


def warped(**parameters):
    return read_raster(run("warp", **parameters).results["OUTPUT"])


@given(st.sampled_from(list(ORDERS)), st.integers(14, 30), st.integers(0, 1000))
def test_left_out_errors_are_those_of_a_fit_without_the_point(kind, count, seed):
    pixels, ground = scattered(count, 5, 1, seed)
    without = fit(kind, pixels[1:], ground[1:]).transform(pixels[:1])[0]
    assert fit(kind, pixels, ground).left_out_errors()[0] == pytest.approx(ground[0] - without, abs=1e-4)


@pytest.mark.parametrize("kind", ORDERS)
def test_it_agrees_with_gdalwarp_and_clips_nothing(inputs, kind):
    pixels, ground = scattered(40, 4, 0.5)
    given = inputs(pixels, ground)
    values, valid, grid = warped(**given, TRANSFORM=kind, RESAMPLING="bilinear")
    points = [gdal.GCP(*place, 0, *pixel) for place, pixel in zip(ground, pixels, strict=True)]
    source = gdal.Translate("", str(given["INPUT"]), format="MEM", GCPs=points, outputSRS=CRS)
    west, south, east, north = grid.to_map(np.array([[-9, grid.height + 9], [grid.width + 9, -9]])).ravel()
    options = f"-of MEM -et 0 -r bilinear -wo XSCALE=1 -wo YSCALE=1 -te {west} {south} {east} {north} "
    options += f"-ts {grid.width + 18} {grid.height + 18} {'-tps' if kind == 'tps' else f'-order {ORDERS[kind]}'}"
    theirs = gdal.Warp("", source, options=options).ReadAsArray()
    assert np.abs(values - theirs[:, 9:-9, 9:-9])[:, valid & (theirs[0, 9:-9, 9:-9] > 0)].max() < 0.1
    assert valid.sum() == pytest.approx((theirs[0] > 0).sum(), abs=40)


def test_a_mapping_that_bends_within_a_pixel_is_followed(tmp_path):
    def to_source(pixels):
        return pixels + 5 + 0.5 * np.sin(pixels)

    scan = Scan(RasterSource(str(save_scan(tmp_path / "ramp.tif", ramp(60, 60)))))
    values, valid = Resampler(to_source, "bilinear", (1, 1)).render(scan, Window(0, 0, 41, 37), scan.read_values)
    assert valid.all() and np.abs(values.transpose(1, 2, 0) - to_source(ramp(41, 37))).max() < 0.02


@pytest.mark.parametrize(("bend", "expected"), [(0, "polynomial1"), (6, "tps")])
def test_the_default_follows_the_distortion(inputs, bend, expected):
    assert run("warp", **inputs(*scattered(60, bend, 0.3))).results["TRANSFORM_USED"] == expected


def test_a_transform_that_runs_wild_is_not_chosen_however_well_it_fits(inputs):
    pixels = scattered(30)[0] / 4
    found = figures(**inputs(pixels, ORIGIN + (pixels + 4e-6 * pixels**3) @ TURN))
    cubic = found["transforms"][2]
    assert cubic["leave_one_out_rmse_m"] < 0.01 and cubic["fault"] and found["transform"] != "polynomial3"


def test_a_named_transform_that_folds_is_reported(inputs):
    pixels, ground = scattered(12)
    ground[[3, 7]] = ground[[7, 3]]
    assert "folds the scan" in run("warp", **inputs(pixels, ground), TRANSFORM="tps").log


def test_blunders_are_named_and_gross_ones_left_out(inputs):
    pixels, ground = scattered(25, noise=0.3)
    ground[4] += [10, 0]
    ground[17] += [0, 40_000]  # a mistyped digit
    found = figures(**inputs(pixels, ground))
    assert found["suspected_blunders"] == [5, 18]
    assert [point["row"] for point in found["points"] if not point["used"]] == [18]
    assert found["points"][4]["leave_one_out_east_m"] == pytest.approx(10, abs=2)


@pytest.mark.parametrize("count", [3, 4, 6, 10, 50])
def test_honest_points_are_not_accused(inputs, count):
    assert figures(**inputs(*scattered(count, 3, 1)))["suspected_blunders"] == []


def test_errors_are_ground_metres_in_any_crs(inputs):
    given = inputs(*scattered(20, noise=1))
    errors = [
        run("warp", **given, TRANSFORM="polynomial1", TARGET_CRS=crs).results["ERROR_M"]
        for crs in (CRS, "EPSG:4326", "EPSG:3857")
    ]
    assert errors == pytest.approx([errors[0]] * 3, rel=0.02) and 2 < errors[0] < 4


def test_the_report(inputs, tmp_path):
    given = inputs(CORNERS / 2, name="R&D's.tif")
    assert figures(**given, REPORT=tmp_path / "r.html")["outside_hull"] == pytest.approx(0.75)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "R&amp;D&#39;s.tif" in page and "75%" in page and page.count("<circle") == 4
    assert "http" not in page and str(tmp_path) not in page and VERSION in page


@pytest.mark.parametrize(
    ("pixels", "settings", "cause"),
    [
        (CORNERS[:2], {}, "too few control points: 2"),
        (CORNERS[[0, 1, 1]], {}, "row 2 and the repeat in row 3 count as one"),
        (CORNERS, {"TRANSFORM": "polynomial2"}, "needs 6"),
        (np.linspace(0, SIZE, 5), {}, "rows 1, 2, 3, 4 and 5, are collinear"),
        (np.mgrid[:600:100, :400:300].reshape(2, -1).T, {"TRANSFORM": "polynomial2"}, "too few lines"),
        (CORNERS, {"CRS": None}, "does not say which CRS"),
        (CORNERS, {"CRS": "EPSG:4326"}, "impossible in 'WGS 84'"),
        (CORNERS, {"GCPS": NULL}, "no control points of its own"),
        (CORNERS, {"GCPS": "absent.points"}, "absent.points' cannot be read"),
        (CORNERS, {"PIXEL_SIZE": 0.001}, "far more than its source"),
    ],
)
def test_refusals(inputs, pixels, settings, cause):
    given = inputs(pixels)
    assert cause in refusal("warp", **{**given, **settings})
    assert not given["OUTPUT"].exists()


def test_an_assumed_datum_is_stated(inputs):
    given = inputs(ground=CORNERS * [1e-4, -1e-4] + [2, 48])
    given["GCPS"].write_text(given["GCPS"].read_text().replace("mapX,mapY", "lon,lat"))
    for crs, assumed in ((None, True), (CRS, True), ("EPSG:4326", False), ("EPSG:4230", False)):
        assert ("taken as WGS 84" in run("warp", **{**given, "CRS": crs}).log) == assumed


def test_an_extent_that_misses_the_scan_is_named(inputs, tmp_path):
    terms = (ORIGIN[0] + 50_000, 3, 0, ORIGIN[1], 0, -3)
    model = save_scan(tmp_path / "model.tif", np.zeros((50, 70), np.uint8), terms, epsg_wkt(EPSG))
    assert "wholly outside 'model.tif'" in refusal("warp", **inputs(), SNAP_TO=model, SAME_EXTENT=True)


def test_conflicting_points_are_named(inputs):
    pixels, ground = scattered(9)
    pixels[6] = pixels[2]
    assert "rows 3 and 7 give one place on the scan" in refusal("warp", **inputs(pixels, ground), TRANSFORM="tps")


def test_swapped_coordinates_are_refused_unless_the_scan_is_mirrored(inputs):
    given = inputs(CORNERS, ORIGIN + (CORNERS @ TURN)[:, ::-1])
    assert "would mirror" in refusal("warp", **given)
    assert warped(**given, ALLOW_MIRROR=True)[1].any()


@pytest.mark.parametrize("crs", [CRS, "EPSG:4326", "EPSG:3857", "+proj=tmerc +lon_0=2 +datum=WGS84 +units=ft"])
def test_pixel_size_is_ground_metres(inputs, crs):
    _, valid, grid = warped(**inputs(), TARGET_CRS=f"PROJ:{crs}" if "+" in crs else crs, PIXEL_SIZE=5)
    assert pixel_metres(grid) == pytest.approx(5, rel=0.002)
    assert 25 * valid.sum() == pytest.approx(SIZE.prod() * abs(np.linalg.det(TURN)), rel=0.01)


def test_snapping(inputs, tmp_path):
    terms = (ORIGIN[0] + 301.25, 3, 0, ORIGIN[1] + 0.5, 0, -3)
    model = save_scan(tmp_path / "model.tif", np.zeros((50, 70), np.uint8), terms, epsg_wkt(EPSG))
    grid = warped(**inputs(), SNAP_TO=model)[2]
    assert grid.width > 70 and (grid.origin - terms[::3]) % 3 == pytest.approx([0, 0]) and grid.geotransform[1] == 3
    grid = warped(**inputs(), SNAP_TO=model, SAME_EXTENT=True)[2]
    assert (grid.width, grid.height, grid.geotransform) == (70, 50, terms)


@pytest.mark.parametrize(
    ("dtype", "bands", "value"), [("u1", 3, 0), ("u1", 1, 255), ("u2", 5, 40_000), ("f4", 1, -0.5)]
)
def test_values_are_kept_and_the_outside_is_masked(inputs, dtype, bands, value):
    values, valid, _ = warped(**inputs(image=np.full((400, 600, bands), value, dtype)))
    assert (values.dtype, len(values)) == (dtype, bands)
    assert values[:, valid] == pytest.approx(value) and 0.5 < valid.mean() < 0.7 and not valid[0, 0]


def test_nodata_stays_out_and_a_palette_becomes_colours(inputs):
    image = np.ones((400, 600), np.uint8)
    image[:, 200:400], image[:, 400:] = 3, 9
    given, colours = inputs(image=image), gdal.ColorTable()
    for index, colour in {1: (200, 0, 50), 2: (0, 255, 0), 3: (100, 0, 50), 9: (0, 255, 0)}.items():
        colours.SetColorEntry(index, colour)
    whole = warped(**given)[1].sum()
    with gdal.Open(str(given["INPUT"]), gdal.GA_Update) as file:
        file.GetRasterBand(1).SetColorTable(colours)
        file.GetRasterBand(1).SetNoDataValue(9)
    values, valid, _ = warped(**given)
    assert valid.sum() == pytest.approx(whole * 2 / 3, rel=0.01) and (values[1:, valid].T == [0, 50]).all()


@pytest.mark.parametrize("pixel_m", [2, 40])
def test_a_large_striped_scan_has_no_seams(inputs, pixel_m):
    values, valid, grid = warped(
        **inputs(CORNERS * 4, image=ramp(2400, 1900)), PIXEL_SIZE=pixel_m, RESAMPLING="bilinear"
    )
    true = (grid.to_map(ramp(grid.width, grid.height).astype(float)) - ORIGIN) @ np.linalg.inv(TURN)
    inner = ((true > pixel_m) & (true < np.array([2400, 1900]) - pixel_m)).all(axis=2)
    assert valid[inner].all() and np.abs(values.transpose(1, 2, 0) - true)[inner].max() < 0.01 * pixel_m


def test_a_layers_points_and_a_rasters_own_give_the_same_result(inputs, tmp_path):
    given = inputs()
    expected = warped(**given)[0]
    places, (columns, rows) = CORNERS @ TURN, CORNERS.T.tolist()
    layer = memory_layer([f"Point({x} {y})" for x, y in places], "Point", Col=columns, Row=rows)
    points = [gdal.GCP(*(ORIGIN + place), 0, *pixel) for place, pixel in zip(places, CORNERS.tolist(), strict=True)]
    gdal.Translate(str(tmp_path / "own.tif"), str(given["INPUT"]), GCPs=points, outputSRS=CRS).Close()
    for other in ({"INPUT": given["INPUT"], "GCP_LAYER": layer}, {"INPUT": tmp_path / "own.tif"}):
        assert np.abs(warped(**other)[0] - expected).max() < 1e-3


def test_no_input_is_overwritten(inputs, tmp_path):
    given = inputs()
    gdal.Translate(str(tmp_path / "view.vrt"), str(given["INPUT"])).Close()
    for clash in (
        {"OUTPUT": given["INPUT"]},
        {"REPORT": given["GCPS"]},
        {"INPUT": tmp_path / "view.vrt", "OUTPUT": given["INPUT"]},
    ):
        assert "would overwrite the input" in refusal("warp", **{**given, **clash})
    assert "does not end in .tif" in refusal("warp", **{**given, "OUTPUT": tmp_path / "out.png"})


def test_cancelling_leaves_the_earlier_output(inputs, tmp_path):
    given, feedback = inputs(), QgsProcessingFeedback()
    given["OUTPUT"].write_bytes(b"earlier")
    feedback.progressChanged.connect(lambda percent: percent > 20 and feedback.cancel())
    assert "Cancelled" in refusal("warp", feedback=feedback, **given, PIXEL_SIZE=0.5, REPORT=tmp_path / "r.html")
    assert given["OUTPUT"].read_bytes() == b"earlier" and not [*tmp_path.glob(".*"), *tmp_path.glob("*.html")]


def test_the_result_is_handed_to_the_project(inputs):
    from processing.core.Processing import Processing

    given, context = {name: str(value) for name, value in inputs().items()}, QgsProcessingContext()
    output = QgsProcessingOutputLayerDefinition(given["OUTPUT"], QgsProject.instance())
    Processing.runAlgorithm("historical_recon:warp", {**given, "OUTPUT": output}, context=context)
    assert list(context.layersToLoadOnCompletion()) == [given["OUTPUT"]]
