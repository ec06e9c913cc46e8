"""The built-up fraction, and the spans that it and the growth figures rest on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal, ogr
from pytest import approx

from historical_recon.geo.buffers import buffer_sums
from historical_recon.geo.grid import Window
from historical_recon.geo.spans import Spans
from historical_recon.geo.wkb import read_lines, write_path
from historical_recon.growth.periods import SERIES_TAG
from synthetic.houses import save_raster

from .findings import box, exported
from .helpers import memory_layer, refusal, run

# The land west of x = 1000 is built up. The last road runs 60 m east of that edge, and one lies off the raster.
ROADS = ["LineString(300 500, 600 600)", "LineString(800 900, 1200 900)", "LineString(1500 500, 1700 500)"]
ROADS += ["LineString(9000 0, 9100 0)", "LineString(1060 500, 1060 1500)"]
CAP = 125**2 * np.arccos(60 / 125) - 60 * np.sqrt(125**2 - 60**2)
BESIDE = (65 * 1000 + CAP) / (250 * 1000 + np.pi * 125**2)
WEST = np.tile(np.arange(8) < 4, (8, 1))


def fractions(land, roads=None, **parameters):
    return run("builtupfraction", INPUT=roads or memory_layer(ROADS), BUILT_UP=land, **parameters)


@pytest.mark.parametrize(
    ("values", "parameters", "full"),
    [
        (WEST.astype("u1"), {}, 1),
        (WEST.astype("u1") * 255, {}, 1),
        (WEST.astype("f4") * 0.4, {}, 0.4),
        (WEST.astype("u2") * 17, {"VALUES": "presence"}, 1),
        (WEST.astype("u1") * 30, {"VALUES": "percent"}, 0.3),
        (WEST.astype("u2") * 12_500, {"VALUES": "square metres"}, 0.2),
        (np.where(WEST, 1895, 1930).astype("i2"), {"VALUES": "year", "YEAR": 1900}, 1),
    ],
)
def test_rasters_of_every_meaning(values, parameters, full, tmp_path):
    found = fractions(save_raster(tmp_path / "built.tif", values, 250), **parameters)
    assert found.numbers("built_up") == approx(full * np.array([1, 0.5, 0, np.nan, BESIDE]), abs=0.003, nan_ok=True)
    assert (
        found["built_up"][2] == 0
        and found["built_cov"] == [1, 1, 1, 0, 1]
        and "1 segments have no fraction" in found.log
    )


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "ESRI:54009"])
def test_distances_are_ground_metres_in_any_crs(crs, tmp_path):
    fine = save_raster(tmp_path / "fine.tif", np.kron(WEST, np.ones((50, 50))).astype("u1"), 5, nodata=255)
    gdal.Warp(str(tmp_path / "warped.tif"), fine, dstSRS=crs).Close()
    roads = exported(memory_layer(ROADS), tmp_path / "roads.gpkg", "EPSG:4326", "$id")
    assert fractions(tmp_path / "warped.tif", roads)["built_up"][4] == approx(BESIDE, abs=0.01)


def test_overlapping_polygons_count_once(tmp_path):
    land = exported(memory_layer([box(0, 0, 1000, 2000), box(200, 0, 1000, 1700)], "Polygon"), tmp_path / "land.shp")
    found = fractions(land)
    assert found["built_up"] == approx([1, 0.5, 0, 0, BESIDE], abs=0.007)
    assert "2 segments lie wholly beyond" in found.log


def test_nodata_is_not_unbuilt(tmp_path):
    holed = save_raster(tmp_path / "holed.tif", np.where(WEST, 1, 9).astype("u1"), 250, nodata=9)
    assert fractions(holed)["built_up"][::2] == [1, None, None]
    assert fractions(holed, NODATA_IS_UNBUILT=True)["built_up"][:4] == approx([1, 0.5, 0, None], abs=0.003)


def test_dated_buildings_count_until_they_are_demolished(tmp_path):
    # Bands of equal width: standing, gone by 1990, possibly demolished, and unbuilt.
    codes = np.tile(np.array([1950, -1990, -1, 0], "i2"), (100, 25))
    with gdal.Open(periods := save_raster(tmp_path / "periods.tif", codes, 10), gdal.GA_Update) as file:
        file.SetMetadataItem(SERIES_TAG, '{"years": [1950, 1970, 1990], "has_after": false, "doubts": null}')
    road = memory_layer(["LineString(300 500, 700 500)"])
    for year, expected in ((1950, (2 / 3, 3 / 4)), (1989, (2 / 3, 3 / 4)), (1990, (1 / 4, 1))):
        found = fractions(periods, road, VALUES="year", YEAR=year)
        assert (*found["built_up"], *found["built_cov"]) == approx(expected, abs=0.01)
    assert "from 1950 on" in refusal("builtupfraction", INPUT=road, BUILT_UP=periods, VALUES="year", YEAR=1945)


def test_what_builtupfraction_refuses(tmp_path):
    cases = {
        "NODATA_IS_UNBUILT": save_raster(tmp_path / "zero.tif", WEST.astype("u1"), 250, nodata=0),
        "values from 0 to 4000": save_raster(tmp_path / "ghsl.tif", WEST.astype("u2") * 4000, 250),
        "No road of": save_raster(tmp_path / "far.tif", WEST.astype("u1"), 250, east_m=50_000),
        "No polygon of": memory_layer([box(0, 90_000, 10, 90_010)], "Polygon"),
    }
    for cause, land in cases.items():
        assert cause in refusal("builtupfraction", INPUT=memory_layer(ROADS), BUILT_UP=land)


@given(st.integers(0, 10**6))
def test_buffers_have_the_area_that_geos_gives(seed):
    random = np.random.default_rng(seed)
    path, matrix = random.uniform(40, 60, (random.integers(2, 7), 2)), np.diag([9, -11]) + random.uniform(-3, 3, (2, 2))
    ((pixels,),) = buffer_sums(read_lines([write_path(path)]), matrix, 125, [np.ones((100, 100))])
    true = ogr.CreateGeometryFromWkb(write_path(path @ matrix.T)).Buffer(125, 64).Area()
    assert pixels * abs(np.linalg.det(matrix)) == approx(true, rel=0.01)


@given(st.integers(0, 10**6))
def test_spans_hold_the_pixels_whose_centres_are_in_a_polygon(seed):
    random = np.random.default_rng(seed)
    discs = [
        ogr.CreateGeometryFromWkt("POINT({} {})".format(*random.uniform(0, 24, 2))).Buffer(r, 2) for r in (9, 6, 3)
    ]
    shape, window = discs[0].Union(discs[1]).Difference(discs[2]), Window(3, 2, 14, 12)
    spans = Spans.of_rings(read_lines([bytes(shape.ExportToIsoWkb(ogr.wkbNDR))]), window)
    inside = [
        [shape.Contains(ogr.CreateGeometryFromWkt(f"POINT({x + 3.5} {y + 2.5})")) for x in range(14)] for y in range(12)
    ]
    image = random.integers(0, 4, (12, 14), np.uint8)
    assert spans.mask(image.shape).tolist() == inside and spans.sums(image).sum() == image[np.array(inside)].sum()
    runs = Spans.of_labels(image + 1)
    _, crossed, lengths = Spans.joined([spans, spans]).merged().crossed_with(runs)
    kinds = runs.owners[crossed]
    assert np.bincount(kinds, lengths, 4).tolist() == np.bincount(image[np.array(inside)], minlength=4).tolist()
