"""Several sheets in one run."""

import numpy as np
import pytest
from osgeo import gdal

from historical_recon.roads.sheets import unique_names
from synthetic.drawing import draw_sheet
from synthetic.files import ORIGIN, save_sheet
from synthetic.scans import with_collar
from synthetic.styles import STYLES
from synthetic.town import make_town

from .helpers import OFF_RULE, ON_RULE, RULED_SCORE, memory_layer, refusal, ruled_sheet, run, save_like


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["/a/troy.tif", "/a/albany.tif"], ["troy", "albany"]),
        (["/a/west/map.tif", "/a/east/map.tif", "/a/x.tif"], ["west/map", "east/map", "x"]),
        (["/a/1900/s/map.tif", "/a/1901/s/map.tif"], ["1900/s/map", "1901/s/map"]),
        (["/a/map.tif", "/a/map.jpg"], ["map.tif", "map.jpg"]),
        (["/a/map.tif", "/a/map.tif"], ["map.tif (1)", "map.tif (2)"]),
    ],
)
def test_names_are_unique(paths, names):
    assert unique_names(paths) == names


@pytest.mark.parametrize("order", [1, -1])
def test_a_road_is_scored_once_on_the_sheet_with_most_of_it(tmp_path, order):
    sheets = [ruled_sheet(tmp_path / "west" / "map.tif"), ruled_sheet(tmp_path / "east" / "map.tif", 1000, ink=155)]
    roads = memory_layer(["LineString(700 500, 1100 500)", "LineString(900 500, 1300 500)", "LineString(0 -90, 9 -90)"])
    result = run("scoreroads", ROADS=roads, MAPS=sheets[::order], METHOD="paper")
    assert result["sheet"] == ["west/map", "east/map", None]
    assert result["score"] == [RULED_SCORE, RULED_SCORE / 2, None]
    assert result["coverage"] == pytest.approx([0.75, 0.75, 0])
    assert result["status"] == [None, None, "not covered"]


def test_each_sheet_has_its_own_crs_and_its_own_clusters(tmp_path):
    faint = ruled_sheet(tmp_path / "faint.tif", 1000, ink=240)
    gdal.Warp(str(tmp_path / "degrees.tif"), faint, dstSRS="EPSG:4326", dstAlpha=True, width=600, height=600).Close()
    roads = memory_layer([ON_RULE, OFF_RULE, "LineString(1100 500, 1400 500)", "LineString(1100 200, 1400 200)"])
    sheets = [ruled_sheet(tmp_path / "bold.tif"), str(tmp_path / "degrees.tif")]
    result = run("reconstructroads", ROADS=roads, MAPS=sheets, METHOD="paper")
    assert result["sheet"] == ["bold", "bold", "degrees", "degrees"]
    assert result["historical"] == [1, 0, 1, 0]
    assert run("binarize", INPUT=result.layer())["historical"] == [1, 0, 0, 0]


def test_editions_are_refused_unless_allowed(tmp_path):
    inputs = {"ROADS": memory_layer([ON_RULE, OFF_RULE]), "METHOD": "paper"}
    inputs["MAPS"] = [ruled_sheet(tmp_path / "1893.tif"), ruled_sheet(tmp_path / "1928.tif", east=90)]
    assert "'1893' lies on '1928'" in refusal("scoreroads", **inputs)
    assert run("scoreroads", **inputs, ALLOW_OVERLAP=True)["sheet"] == ["1893", "1893"]


def test_masked_halves_and_a_repeated_file_are_not_editions(tmp_path):
    sheet, halves = ruled_sheet(tmp_path / "whole.tif"), []
    for name, hidden in (("west", slice(100, None)), ("east", slice(100))):
        rgb = gdal.Open(sheet).ReadAsArray()
        rgb[:, :, hidden] = 0
        halves.append(save_like(tmp_path / f"{name}.tif", sheet, rgb, nodata=0))
    roads = memory_layer([ON_RULE, "LineString(450 500, 900 500)"])
    assert run("scoreroads", ROADS=roads, MAPS=[*halves, halves[0]], METHOD="paper")["sheet"] == ["west", "east"]


def test_a_sheet_with_one_road_gives_it_no_verdict(tmp_path):
    sheets = [ruled_sheet(tmp_path / "west.tif"), ruled_sheet(tmp_path / "east.tif", 1000)]
    roads = memory_layer([ON_RULE, OFF_RULE, "LineString(1100 500, 1400 500)"])
    result = run("reconstructroads", ROADS=roads, MAPS=sheets, METHOD="paper")
    assert result["historical"] == [1, 0, None]
    assert result["status"][2] == "too few scores"
    assert "'east' has fewer than two distinct scores" in result.log


def test_no_overlap_is_refused(paper, tmp_path):
    assert "No road of" in refusal("scoreroads", **{**paper, "MAPS": [ruled_sheet(tmp_path / "far.tif", 50_000)]})


def test_blank_paper_is_refused(paper, tmp_path):
    blank = ruled_sheet(tmp_path / "blank.tif", ink=255)
    assert "fewer than two distinct scores" in refusal("reconstructroads", **{**paper, "MAPS": [blank]})


def test_roads_on_a_collar_are_uncovered_or_go_to_the_neighbour(tmp_path):
    style = STYLES["topographic"]
    image = with_collar(draw_sheet(make_town(1, 2400), style, 1), style, 75)  # 300 m of collar on each side
    sheets = [str(tmp_path / f"{name}.tif") for name in ("west", "east")]
    for sheet, east in zip(sheets, (0, 2400), strict=True):
        save_sheet(sheet, image, 3000, ORIGIN + np.array([east - 300, -300]))
    roads = memory_layer(["LineString(900 -150, 1200 -150)", "LineString(2500 900, 2500 1200)", ON_RULE])
    inputs = {"ROADS": roads, "METHOD": "paper"}
    assert run("scoreroads", **inputs, MAPS=sheets)["sheet"] == [None, "east", "west"]
    assert run("scoreroads", **inputs, MAPS=sheets[:1])["status"] == ["not covered", "not covered", None]
    assert run("scoreroads", **inputs, MAPS=sheets[:1], CUT_COLLARS=False)["sheet"] == ["west"] * 3
