"""Sheets as people have them."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsRasterLayer, QgsRasterRange

from historical_recon.geo import raster
from synthetic.files import EPSG, ORIGIN

from .encodings import ENCODINGS
from .helpers import OFF_RULE, ON_RULE, RULED_SCORE, memory_layer, refusal, ruled_sheet, run, save_like


def ruled_scores(sheet, **more):
    roads = memory_layer([ON_RULE, OFF_RULE, "LineString(700 800, 900 800)"])
    return run("scoreroads", ROADS=roads, MAPS=[sheet], METHOD="paper", **more)["score"]


@pytest.fixture
def ruled(tmp_path):
    sheet = ruled_sheet(tmp_path / "ruled.tif")
    return sheet, gdal.Open(sheet).ReadAsArray()


@pytest.mark.parametrize("encode", ENCODINGS)
def test_encodings_give_the_same_scores(paper, encode, tmp_path):
    other = run("scoreroads", **{**paper, "MAPS": [encode(paper["MAPS"][0], tmp_path / "other.tif")]})
    same = np.isclose(other.numbers("score"), run("scoreroads", **paper).numbers("score"), atol=0.1, equal_nan=True)
    assert same.mean() > 0.99


def test_small_windows_give_the_same_scores(paper, monkeypatch):
    whole = run("scoreroads", **paper)["score"]
    monkeypatch.setattr(raster, "WINDOW_BYTES", 30_000)
    assert run("scoreroads", **paper)["score"] == whole


def test_one_bit(ruled, tmp_path):
    sheet, rgb = ruled
    bits = save_like(tmp_path / "bits.tif", sheet, (rgb[:1] > 100).astype(np.uint8), options=["NBITS=1"])
    assert ruled_scores(bits) == [RULED_SCORE * 255 / 200, 0, 0]


def test_a_pixel_is_nodata_only_if_all_its_bands_are(ruled, tmp_path):
    sheet, rgb = ruled
    rgb[2] = 0
    rgb[:, :60] = 0
    assert ruled_scores(save_like(tmp_path / "holed.tif", sheet, rgb, nodata=0)) == pytest.approx(
        [RULED_SCORE * 2 / 3, 0, None]
    )


def test_nodata_set_on_the_layer_wins(ruled, tmp_path):
    sheet, rgb = ruled
    rgb[:, :60] = 7
    layer = QgsRasterLayer(save_like(tmp_path / "wrong.tif", sheet, rgb, nodata=255))
    for band in (1, 2, 3):
        layer.dataProvider().setUseSourceNoDataValue(band, False)
        layer.dataProvider().setUserNoDataValue(band, [QgsRasterRange(5, 9)])
    assert ruled_scores(layer) == [RULED_SCORE, 0, None]


def test_crs_set_on_the_layer_wins(ruled, tmp_path):
    layer = QgsRasterLayer(save_like(tmp_path / "wrong.tif", *ruled, crs="EPSG:3857"))
    layer.setCrs(QgsCoordinateReferenceSystem(f"EPSG:{EPSG}"))
    assert ruled_scores(layer) == [RULED_SCORE, 0, 0]


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:4807"])
def test_sections_are_ground_metres_in_any_crs(ruled, tmp_path, crs):
    gdal.Warp(str(tmp_path / "warped.tif"), ruled[0], dstSRS=crs).Close()
    roads = memory_layer([ON_RULE, "LineString(500 100, 500 400)", "LineString(600 100, 840 280)"])
    result = run(
        "scoreroads", ROADS=roads, MAPS=[str(tmp_path / "warped.tif")], METHOD="paper", CROSS_SECTIONS="memory:"
    )
    lengths = [section.geometry().length() for section in result.features("CROSS_SECTIONS")]
    assert lengths == pytest.approx([100] * 36, rel=0.007)


def test_a_scan_placed_by_its_own_control_points(ruled, tmp_path):
    corners = [gdal.GCP(*np.add(ORIGIN, (5 * x, 1000 - 5 * y)), 0, x, y) for x in (0, 200) for y in (0, 200)]
    gdal.Translate(str(tmp_path / "scan.tif"), ruled[0], GCPs=corners, outputSRS=f"EPSG:{EPSG}").Close()
    assert ruled_scores(str(tmp_path / "scan.tif")) == [RULED_SCORE, 0, 0]


@pytest.mark.parametrize("suffix", ["tif", "jpg", "png"])
@pytest.mark.parametrize("share", [0.0001, 0.5])
def test_a_truncated_raster_is_named(paper, tmp_path, suffix, share):
    cut = tmp_path / f"cut.{suffix}"
    gdal.Translate(str(cut), paper["MAPS"][0]).Close()
    cut.write_bytes(cut.read_bytes()[: int(cut.stat().st_size * share)])
    message = refusal("reconstructroads", **{**paper, "MAPS": [str(cut)]}, OUTPUT=tmp_path / "out.gpkg")
    assert cut.name in message and "cut short" in message
    assert not (tmp_path / "out.gpkg").exists()


def test_a_missing_sheet_among_good_ones_is_named(paper):
    assert "'gone.tif' was not found" in refusal("scoreroads", **{**paper, "MAPS": [*paper["MAPS"], "gone.tif"]})


@pytest.mark.parametrize(("geotransform", "words"), [(None, "not georeferenced"), ((0, 5, 0, 0, 0, -5), "has no CRS")])
def test_an_unplaced_raster_is_named(paper, tmp_path, geotransform, words):
    with gdal.GetDriverByName("GTiff").Create(str(tmp_path / "scan.tif"), 10, 10) as file:
        if geotransform:
            file.SetGeoTransform(geotransform)
    message = refusal("scoreroads", **{**paper, "MAPS": [str(tmp_path / "scan.tif")]})
    assert "scan.tif" in message and words in message


def test_a_nodata_value_that_is_the_papers_colour_is_named(paper, tmp_path):
    bits = (gdal.Open(paper["MAPS"][0]).ReadAsArray()[:1] > 170).astype(np.uint8) * 255
    holed = save_like(tmp_path / "holed.tif", paper["MAPS"][0], bits, nodata=255)
    assert "full of holes" in refusal("scoreroads", **{**paper, "MAPS": [holed]})
