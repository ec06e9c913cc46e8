"""Sheets that cross 180°."""

import json

import numpy as np
import pytest
from qgis.core import QgsFeature, QgsGeometry, QgsPointXY, QgsRectangle, QgsVectorLayer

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


# West, north, east and south, in pixels. 180° is at 200, where maps of the world cut a building in two.
HOUSES = [(40, 40, 60, 60), (190, 100, 200, 120), (200, 100, 210, 120), (300, 150, 320, 170)]


def houses_mask(path, code, houses=HOUSES):
    mask = np.zeros((200, 400), np.uint8)
    for west, north, east, south in houses:
        mask[north:south, west:east] = 1
    corner, inner = Reprojector().move(np.array([[WEST, NORTH], [180, NORTH - 0.01]]), epsg_wkt(4326), epsg_wkt(code))
    across, down = (inner - corner) / 200
    return str(save_scan(path, mask, (corner[0], across, 0, corner[1], 0, down), epsg_wkt(code)))


def footprints(code, houses=HOUSES):
    layer = QgsVectorLayer(f"Polygon?crs=EPSG:{code}", "houses", "memory")
    for west, north, east, south in houses:
        degrees = np.array([(west, north), (east, north), (east, south), (west, south)]) * [STEP, -STEP] + [WEST, NORTH]
        degrees = degrees.round(8)
        ring = Reprojector().move(
            degrees - np.outer((degrees[:, 0] > 180) | (west >= 200), [360, 0]), epsg_wkt(4326), epsg_wkt(code)
        )
        feature = QgsFeature()
        feature.setGeometry(QgsGeometry.fromPolygonXY([[QgsPointXY(*point) for point in ring]]))
        layer.dataProvider().addFeature(feature)
    return layer


@pytest.mark.parametrize(("raster", "vector"), [(4326, 4326), (4326, 3460), (3857, 4326), (4326, 3857)])
def test_footprints_count_on_both_sides(tmp_path, raster, vector):
    today, houses = houses_mask(tmp_path / "1990.tif", raster), footprints(vector)
    errors = read_raster(run("validatebuildings", INPUT=today, REFERENCE=houses).results["OUTPUT"])[0]
    assert np.bincount(errors.ravel()).tolist() == [80_000 - 1200, 1200]
    masks = [houses_mask(tmp_path / "1950.tif", raster, HOUSES[:3]), today]
    dated = run("datebuildings", INPUTS=masks, FOOTPRINTS=houses, DATED="TEMPORARY_OUTPUT").features("DATED")
    assert [house["first_year"] for house in dated] == [1950, 1950, 1950, 1990]


@pytest.mark.parametrize("code", [4326, 3857])
def test_a_ring_whose_sides_jump_across_180(tmp_path, code):
    whole = [(190, 100, 210, 120)]
    masks, house = (
        [houses_mask(tmp_path / f"{year}.tif", code, whole) for year in (1950, 1990)],
        footprints(code, whole),
    )
    errors = read_raster(run("validatebuildings", INPUT=masks[0], REFERENCE=house).results["OUTPUT"])[0]
    assert np.bincount(errors.ravel()).tolist() == [80_000 - 400, 400]
    dated = run("datebuildings", INPUTS=masks, FOOTPRINTS=house, DATED="TEMPORARY_OUTPUT").features("DATED")
    assert dated[0]["first_year"] == 1950


@pytest.mark.parametrize("code", [4326, 3793])
def test_a_layer_that_counts_on_past_180(tmp_path, code):
    """As New Zealand's do for the Chatham Islands."""
    box = Reprojector().move(np.array([[-176.55, -43.95], [-176.54, -43.96]]), epsg_wkt(4326), epsg_wkt(code))
    across, down = (box[1] - box[0]) / 100
    mask = np.pad(np.ones((20, 20), np.uint8), 40)
    terms = (box[0, 0], across, 0, box[0, 1], 0, down)
    masks = [str(save_scan(tmp_path / f"{year}.tif", mask, terms, epsg_wkt(code))) for year in (1950, 1990)]
    layer, house = QgsVectorLayer("Polygon?crs=EPSG:4326", "houses", "memory"), QgsFeature()
    house.setGeometry(QgsGeometry.fromRect(QgsRectangle(183.454, -43.956, 183.456, -43.954)))
    layer.dataProvider().addFeature(house)
    errors = read_raster(run("validatebuildings", INPUT=masks[0], REFERENCE=layer).results["OUTPUT"])[0]
    assert np.bincount(errors.ravel()).tolist() == [9600, 400]
    dated = run("datebuildings", INPUTS=masks, FOOTPRINTS=layer, DATED="TEMPORARY_OUTPUT").features("DATED")
    assert dated[0]["first_year"] == 1950


def test_a_polygon_round_the_world_covers_hawaii(tmp_path):
    layer, world = QgsVectorLayer("Polygon?crs=EPSG:4326", "world", "memory"), QgsFeature()
    world.setGeometry(QgsGeometry.fromRect(QgsRectangle(-179.99, -80, 179.99, 80)))
    layer.dataProvider().addFeature(world)
    mask = place(tmp_path / "a.tif", np.ones((50, 50), np.uint8), -157.8)
    assert (read_raster(run("validatebuildings", INPUT=mask, REFERENCE=layer).results["OUTPUT"])[0] == 1).all()
