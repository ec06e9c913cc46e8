"""Sheets that cross 180°."""

import json

import numpy as np
import pytest

from historical_recon.geo.crs import Reprojector, epsg_wkt
from synthetic.scans import save_scan

from .helpers import read_raster, run

WEST, NORTH, STEP = 179.99, -16.8, 0.00005


def wrapped(longitude):
    return (longitude + 180) % 360 - 180


def place(path, image, west):
    return str(save_scan(path, image, (west, STEP, 0, NORTH, 0, -STEP), epsg_wkt(4326)))


@pytest.fixture(scope="module")
def paper():
    image = np.random.default_rng(0).integers(225, 235, (200, 400), np.uint8)
    image[99:102] = 30
    return image


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:3460"])
def test_a_warped_sheet_has_roads_on_both_sides(tmp_path, paper, crs):
    corners = [f"{x},{y},{wrapped(WEST + x * STEP)},{NORTH - y * STEP}" for x in (0, 400) for y in (0, 200)]
    (tmp_path / "a.csv").write_text("\n".join(["col,row,lon,lat", *corners]))
    scan = save_scan(tmp_path / "a.tif", paper)
    sheet = run("warp", INPUT=scan, GCPS=tmp_path / "a.csv", TARGET_CRS=crs).results["OUTPUT"]
    assert read_raster(sheet)[2].width < 450
    y, ends = NORTH - 100.5 * STEP, [(179.992, 179.996), (179.998, -179.998), (-179.996, -179.992)]
    lines = [{"type": "LineString", "coordinates": [[x, y] for x in pair]} for pair in ends]
    features = [{"type": "Feature", "geometry": line, "properties": {}} for line in lines]
    roads = tmp_path / "roads.geojson"
    roads.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    scored = run("scoreroads", ROADS=roads, MAPS=[sheet], METHOD="paper")
    assert scored["coverage"] == [1, 1, 1] and scored["score"] == pytest.approx([scored["score"][0]] * 3, rel=0.3)


@pytest.mark.parametrize("settings", [{}, {"TARGET_CRS": "EPSG:32760"}])
@pytest.mark.parametrize("east", [180, -180])
def test_a_mosaic_keeps_both_sides(tmp_path, paper, east, settings):
    halves = [place(tmp_path / "w.tif", paper[:, :200], WEST), place(tmp_path / "e.tif", paper[:, 200:], east)]
    _, valid, grid = read_raster(run("mosaic", INPUTS=halves, **settings).results["OUTPUT"])
    places = np.array([[179.995, NORTH - 0.005], [-179.995, NORTH - 0.005]])
    columns, rows = grid.to_pixels(Reprojector().move(places, epsg_wkt(4326), grid.crs)).astype(int).T
    assert grid.width < 450 and valid.mean() > 0.9 and valid[rows, columns].all()
