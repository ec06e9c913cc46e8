"""Urban growth and exposure, on a town small enough to work by hand."""

import numpy as np
import pytest
from osgeo import gdal
from pytest import approx
from qgis.core import QgsDateTimeRange, QgsFeatureRequest, QgsVectorLayerTemporalContext
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from historical_recon.growth.periods import Series
from synthetic.files import ORIGIN
from synthetic.houses import save_raster

from .findings import box, exported, finding, loaded
from .helpers import memory_layer, read_raster, refusal, run


def near(expected):
    """A metre of the grid is 1.0003 m on the ground."""
    if isinstance(expected, list):
        return [None if item is None else near(item) for item in expected]
    return approx(expected, rel=2e-3, abs=1e-6)


@pytest.fixture(scope="module")
def periods(tmp_path_factory):
    """1200 by 400 m, of which 1950 lacks the eastern 100 m. One hectare stood by 1950 around (150, 200); half a hectare
    rose 400 m to the east by 1970, and a quarter 140 m to the north by 2000."""
    folder, masks = tmp_path_factory.mktemp("town"), np.zeros((3, 400, 1200), np.uint8)
    masks[:, 150:250, 100:200] = masks[1:, 150:250, 525:575] = masks[2:, 35:85, 125:175] = 1
    masks[0, :, 1100:], masks[2, 10:40, 1150:1180] = 255, 1
    inputs = [
        save_raster(folder / f"{year}.tif", mask, nodata=255)
        for year, mask in zip((1950, 1970, 2000), masks, strict=True)
    ]
    return run("datebuildings", INPUTS=inputs, OUTPUT=folder / "periods.tif").results["OUTPUT"]


def column(region, name):
    return [period[name] for period in region["periods"]]


def polygons(*shapes, **columns):
    return memory_layer(shapes, "Polygon", **columns)


def test_every_figure_of_a_town_worked_by_hand(periods):
    zones = polygons(box(0, 0, 300, 400), box(300, 200, 1100, 400), name=["<i>Old town", "East"])
    found = finding("urbangrowth", INPUT=periods, ZONES=zones, report=True)
    whole, (old, east) = found.figures, found.figures["zones"]
    assert (whole["ground_ha"], whole["built_ha"]) == near((44, 1.75)) and column(whole, "new_ha") == near(
        [1, 0.5, 0.25]
    )
    assert column(whole, "growth_percent") == near([None, 50, 100 / 6])
    assert column(whole, "ha_a_year") == near([None, 0.5 / 20, 0.25 / 30])
    assert column(old, "saturation") == near([1 / 12, 1 / 12, 1.25 / 12]) and column(old, "new_share") == near(
        [0.8, 0, 0.2]
    )
    assert column(east, "new_ha") == near([0, 0.25, 0]) == column(whole["outside_zones"], "new_ha")
    assert column(east, "growth_percent") == near([None, None, 0]) and not whole["warnings"]
    assert whole["centre"] == approx((ORIGIN + np.array([150, 200])).tolist())
    _, eastward, northward = whole["directions"]
    assert (eastward["ha"]["E"], northward["leading_sector"]) == (near(0.5), "N")
    assert eastward["mean_bearing"] == approx(90 - 0.65, abs=0.1)  # grid north lies 0.65° west of true north here
    assert found["built_ha"] == near([1, 0, 1, 0.25, 1.25, 0.25]) and found["year"] == [
        1950,
        1950,
        1970,
        1970,
        2000,
        2000,
    ]
    assert "<i>Old town" in found.text and "<i>" not in found.html


def test_one_sidedness_worked_by_hand(tmp_path):
    # Around the old centre: north and east by 1970, and two opposite corners by 1990.
    years = np.array([[1990, 1970, 0], [0, 1950, 1970], [0, 0, 1990]], "u2")
    directions = finding("urbangrowth", INPUT=save_raster(tmp_path / "years.tif", years, 100)).figures["directions"]
    assert [one["one_sidedness"] for one in directions[1:]] == approx([np.sqrt(2) / 2, 0], abs=0.005)


def test_the_error_of_growth_worked_by_hand():
    # A fifth of 10,000 m², and three times the root of 0.2 * 0.8 * 10,000 * 100.
    m2 = np.array([0, 0, 0, 0, 7000, 3000, 0])
    assert Series([1950, 1970], False, [0.2]).error_m2(m2, 100 * m2)[1] == approx(2000 + 3 * 400)


def test_a_factory_does_not_hide_a_new_estate(tmp_path):
    masks = np.zeros((2, 200, 900), np.uint8)
    houses = np.tile(np.pad(np.ones((10, 10), np.uint8), 5), (10, 10))
    masks[:, :, :200], masks[1, :, 700:], masks[:, 20:120, 350:450] = houses, houses, 1
    masks[0, :, :200] *= np.kron(
        np.indices((10, 10)).sum(axis=0) % 5 > 0, np.ones((20, 20), np.uint8)
    )  # misses a fifth
    inputs = [save_raster(tmp_path / f"{year}.tif", mask) for year, mask in zip((1950, 1970), masks, strict=True)]
    periods = run("datebuildings", INPUTS=inputs).results["OUTPUT"]
    found = finding("urbangrowth", INPUT=periods, ZONES=polygons(box(0, 0, 200, 200), box(700, 0, 900, 200)))
    assert found["new_ha"][2:] == near([0.2, 1]) and found["in_error"][2:] == [1, 0]


@pytest.mark.parametrize("size", [None, 170])
def test_hexagons_add_up(periods, size):
    found = finding("urbangrowth", INPUT=periods, HEXAGON_SIZE=size, CENTRE="401000,4000200 [EPSG:32631]")
    figures, width = found.figures, size or found.figures["hexagon_m"]
    assert np.sum([column(zone, "new_ha") for zone in figures["zones"]], axis=0) == approx(column(figures, "new_ha"))
    assert (
        sum(zone["ground_ha"] for zone in figures["zones"]) == approx(figures["ground_ha"])
        and not figures["outside_zones"]
    )
    assert [sum(rose["ha"].values()) for rose in figures["directions"]] == approx(column(figures, "new_ha"))
    assert found.features()[0].geometry().area() == near(width**2 * np.sqrt(3) / 2)
    assert figures["directions"][1]["leading_sector"] == "W"


def test_partly_covered_overlapping_and_distant_zones(periods, tmp_path):
    shapes = [box(-200, 0, 200, 400), box(100, 100, 200, 300), box(1000, 0, 1200, 400), box(9000, 0, 9100, 99)]
    zones = exported(polygons(*shapes, name=list("abcd")), tmp_path / "zones.gpkg", order="name")
    found = finding("urbangrowth", INPUT=periods, ZONES=zones)
    assert [zone["coverage"] for zone in found.figures["zones"]] == near([0.5, 1, 0.5, 0])
    assert found["saturation"][:4] == near([1 / 8, 1 / 2, 0, None]) and found["built_ha"][3] is None
    assert all(part in found.warnings for part in ("'a' (50%), 'c' (50%)", "no figures for 'd'", "overlap on 2.0 ha"))
    assert "No polygon" in refusal("urbangrowth", INPUT=periods, ZONES=polygons(box(1110, 0, 1200, 400)))


def test_the_temporal_controller_shows_one_period(periods):
    layer = loaded("urbangrowth", "OUTPUT", INPUT=periods, ZONES=polygons(box(0, 0, 1100, 400)))
    timing, context = layer.temporalProperties(), QgsVectorLayerTemporalContext()
    context.setLayer(layer)
    for year, built in ((1950, [1]), (1969, [1]), (1970, [1.5]), (2000, [1.75]), (1949, [])):
        start, end = (QDateTime(QDate(at, 1, 1), QTime(0, 0), Qt.TimeSpec.UTC) for at in (year, year + 1))
        shown = QgsFeatureRequest().setFilterExpression(
            timing.createFilterString(context, QgsDateTimeRange(start, end, True, False))
        )
        assert [feature["built_ha"] for feature in layer.getFeatures(shown)] == near(built)
    assert timing.isActive() and "Growth within the error" in [
        rule.label() for rule in layer.renderer().rootRule().children()
    ]


def test_any_raster_of_years_will_do_but_a_mask_will_not(tmp_path):
    years = save_raster(tmp_path / "years.tif", np.array([[1985, 1985], [2005, 0]], "u2"), 100)
    found = finding("urbangrowth", INPUT=years, report=True)
    assert column(found.figures, "new_ha") == near([2, 1]) and column(found.figures, "within_error") == [None, None]
    assert "(1985, 2005)" in found.warnings
    assert found.figures["demolished_ha"] is found.figures["possibly_demolished_ha"] is None
    assert "no period" in refusal("urbangrowth", INPUT=save_raster(tmp_path / "mask.tif", np.eye(4, dtype="u1")))


def test_hazard_polygons_by_class(periods):
    zones = polygons(box(0, 0, 150, 400), box(0, 100, 150, 400), box(125, 0, 550, 200), risk=["high", "high", "low"])
    hazard = finding("exposure", INPUT=periods, HAZARD=zones, CLASS_FIELD="risk").figures["hazard"]
    assert {one["name"]: column(one, "new_ha") for one in hazard["classes"]} == {
        "high": near([0.5, 0, 0.125]),
        "low": near([0.375, 0.125, 0]),
    }
    assert column(hazard["exposed"], "share_of_all") == near([0.75, 0.25, 0.5]) and hazard["exposed_share"] == near(
        1 / 1.75
    )
    assert hazard["elsewhere"][0]["built_ha"] == near(0.75)


def test_depth_classes_and_vegetation(periods, tmp_path):
    depths = np.zeros((8, 11), "f4")  # 50 m cells, reaching to the middle of the eastern block
    depths[:, 2], depths[:, 3] = 1, 1.2
    index = np.full((400, 1200), -0.1, "f4")
    index[:200, 300:700] = index[150:160, 100:200] = 0.6
    inputs = {
        "HAZARD": save_raster(tmp_path / "depth.tif", depths, 50),
        "VEGETATION": save_raster(tmp_path / "ndvi_1950.tif", index),
    }
    found = finding("exposure", INPUT=periods, **inputs, LOSS=tmp_path / "loss.tif", report=True)
    hazard, green = found.figures["hazard"], found.figures["vegetation"]
    built = {one["name"]: one["built_ha"] for one in hazard["classes"] + hazard["elsewhere"]}
    expected = {"depth 0 to 0.5": 0, "depth 0.5 to 1": 0.625, "depth 1 to 2": 0.625, "depth over 2": 0}
    assert built == near(expected | {"dry": 0.25, "no depth given": 0.25}) and "no depth for 50%" in found.warnings
    assert (green["vegetation_ha"], green["lost_ha"], green["green_on_standing_buildings"]) == near((8.1, 0.25, 0.1))
    assert column(green, "share_on_vegetation") == near([0.5, 0]) and "is 1950, inferred" in found.log
    (loss,), valid, _ = read_raster(tmp_path / "loss.tif")
    assert ((loss == 1970).sum(), (loss == 1).sum(), valid[:, 1100:].any()) == (2500, 77_500, False)


def test_finer_depths_and_vegetation_count_by_their_share_of_a_pixel(tmp_path):
    years = save_raster(tmp_path / "years.tif", np.array([[1985, 1985], [2005, 2005]], "u2"), 30)
    depths = np.zeros((60, 60), "f4")
    depths[:, :3], depths[:, 3:9], depths[:, 48:] = 3, 0.2, -1
    inputs = {
        "HAZARD": save_raster(tmp_path / "depth.tif", depths, nodata=-1),
        "VEGETATION": save_raster(tmp_path / "green_1985.tif", (depths > 0).astype("u1")),
    }
    figures = finding("exposure", INPUT=years, **inputs).figures
    built = [one["built_ha"] for one in figures["hazard"]["classes"] + figures["hazard"]["elsewhere"]]
    assert built == near([60 * metres / 1e4 for metres in (6, 0, 0, 3, 39, 12)])
    assert figures["vegetation"]["lost_ha"] == near(9 * 30 / 1e4)


def test_footprints_do_not_admit_vegetation_from_after_the_last_epoch(tmp_path):
    years = save_raster(tmp_path / "years.tif", np.array([[1950, 1970], [9999, 0]], "i2"), 30)
    green = save_raster(tmp_path / "ndvi_2024.tif", np.ones((2, 2), "u1"), 30)
    assert "the last epoch is 1970" in refusal("exposure", INPUT=years, VEGETATION=green)


def photograph(path, green, grey):
    """The western half in one colour and the rest in another, under uneven light."""
    light = np.random.default_rng(0).uniform(0.5, 1.5, (80, 240))
    colours = np.where(np.arange(240) < 110, np.reshape(green, (3, 1, 1)), np.reshape(grey, (3, 1, 1)))
    return save_raster(path, (light * colours).astype("u1"), 5)


def test_vegetation_from_real_colour_and_never_from_invented(periods, tmp_path):
    real = photograph(tmp_path / "colour_1950.tif", (70, 110, 60), (120, 115, 110))
    assert finding("exposure", INPUT=periods, VEGETATION=real).figures["vegetation"]["lost_ha"] == near(0.5)
    mark = "TIFFTAG_IMAGEDESCRIPTION=Made by Historical Reconstruction 0.1.0, colorize: INPUT=1950.tif"
    gdal.Translate(invented := str(tmp_path / "invented_1950.tif"), real, metadataOptions=[mark]).Close()
    gdal.BuildVRT(joined := str(tmp_path / "joined_1950.vrt"), [invented]).Close()
    corners = np.array([[0, 0], [240, 0], [0, 80], [240, 80]])
    points = np.hstack([corners, ORIGIN + corners * [5, -5] + [0, 400]])
    np.savetxt(tmp_path / "points.csv", points, delimiter=",", header="col,row,mapX,mapY")
    warped = run("warp", INPUT=invented, GCPS=tmp_path / "points.csv", CRS="EPSG:32631").results["OUTPUT"]
    cases = [
        ("invented by 'colorize'", invented),
        ("invented by 'colorize'", warped),
        ("invented by 'colorize'", run("mosaic", INPUTS=[real, warped]).results["OUTPUT"]),
        ("invented by 'colorize'", joined),
        ("grey or of one tint", photograph(tmp_path / "grey_1950.tif", (60, 60, 60), (120, 120, 120))),
        ("grey or of one tint", photograph(tmp_path / "sepia_1950.tif", (70, 60, 40), (140, 120, 80))),
        ("grey photograph", save_raster(tmp_path / "film_1950.tif", np.full((9, 9), 90, "u1"), 50)),
        ("the last epoch is 2000", save_raster(tmp_path / "green_2000.tif", np.ones((9, 9), "u1"), 50)),
        ("no data on the ground", save_raster(tmp_path / "far_1950.tif", np.ones((9, 9), "u1"), east_m=9000)),
    ]
    for cause, raster in cases:
        assert cause in refusal("exposure", INPUT=periods, VEGETATION=raster)
    assert "no data on the ground" in refusal("exposure", INPUT=periods, HAZARD=cases[-1][1])
    assert "nothing to measure" in refusal("exposure", INPUT=periods)
