"""The default method, on generated sheets with known truth and on real ones."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from qgis.core import QgsFeature, QgsGeometry, QgsProcessingFeedback
from sklearn.metrics import f1_score

from benchmarks.road_cases import real_case
from historical_recon.geo.wkb import read_lines, write_path
from historical_recon.roads.adaptive import method
from historical_recon.roads.adaptive.connectivity import with_network
from historical_recon.roads.adaptive.network import build_network
from synthetic.drawing import displacement, draw_sheet
from synthetic.files import ORIGIN, save_roads, save_sample, save_sheet
from synthetic.styles import STYLES
from synthetic.town import make_town

from .encodings import palette, reprojected, rotated, sixteen_bit
from .helpers import MAPS, memory_layer, needs_shared, refusal, run

STYLE = STYLES["topographic"]


def reconstruct(folder, town, style=STYLE, seed=5, **more):
    roads, sheet = save_sample(folder, town, style, seed)
    return run("reconstructroads", **{"ROADS": roads, "MAPS": [str(sheet)], **more})


def f1(result):
    return f1_score(result["truth"], np.nan_to_num(result.numbers("historical")))


def wkt(path):
    return f"LineString({', '.join(f'{x} {y}' for x, y in path)})"


@pytest.fixture(scope="module")
def plain(sample):
    return run("reconstructroads", **sample)


@pytest.mark.parametrize("name", STYLES)
def test_every_style_with_no_settings(tmp_path, name):
    assert f1(reconstruct(tmp_path, make_town(7, min(3000, 1200 * STYLES[name].pixel_m)), STYLES[name])) > 0.9


def test_scores_are_chances_and_runs_repeat(sample, plain):
    score, historical = plain.numbers("score"), plain.numbers("historical")
    assert np.nanmin(score) >= 0 and np.nanmax(score) <= 1
    assert plain.numbers("confidence") == pytest.approx(np.where(historical == 1, score, 1 - score), nan_ok=True)
    assert run("reconstructroads", **sample)["score"] == plain["score"]


def test_the_chain_equals_the_one_step(sample, plain):
    scored = run("scoreroads", **sample).layer()
    chained = run("binarize", INPUT=scored, RULE="threshold")
    assert [road.attributes() for road in chained.features()] == [road.attributes() for road in plain.features()]
    assert "use RULE=threshold" in run("binarize", INPUT=scored).log


@pytest.mark.parametrize("encode", [sixteen_bit, palette, rotated])
def test_other_encodings_and_degrees(sample, tmp_path, encode):
    roads = reprojected(sample["ROADS"], tmp_path / "roads.gpkg", "EPSG:4326")
    assert f1(run("reconstructroads", ROADS=roads, MAPS=[encode(sample["MAPS"][0], tmp_path / "sheet.tif")])) > 0.93


def test_a_sheet_in_degrees(sample, tmp_path):
    from osgeo import gdal

    gdal.Warp(
        str(tmp_path / "a.tif"), sample["MAPS"][0], dstSRS="EPSG:4326", dstAlpha=True, resampleAlg="cubic"
    ).Close()
    assert f1(run("reconstructroads", ROADS=sample["ROADS"], MAPS=[str(tmp_path / "a.tif")])) > 0.93


def test_a_far_displaced_sheet_is_found_and_measured(tmp_path):
    town, style = make_town(3, 3500), replace(STYLE, displacement_m=150)
    result = reconstruct(tmp_path, town, style, OFFSETS=True, ALIGNED="memory:")
    shifts, known = displacement(5, style), np.isfinite(result.numbers("score"))
    assert f1_score(town.old[known], result.numbers("historical")[known]) > 0.93
    true_offsets = np.hypot(*shifts(town.roads[:, 2]).T)
    assert np.nanmedian(np.abs(result.numbers("offset_m") - true_offsets)[town.old]) < 5
    moved = [road for road in result.features("ALIGNED") if road["truth"]]
    starts = np.array([(road.geometry().vertexAt(0).x(), road.geometry().vertexAt(0).y()) for road in moved]) - ORIGIN
    true_starts = town.roads[[road["seg_id"] for road in moved], 0]
    assert np.median(np.hypot(*(starts - true_starts - shifts(true_starts)).T)) < 6


@pytest.mark.parametrize(("share", "words"), [(0.07, "Nearly all roads are later"), (1, "Nearly all roads are old")])
def test_no_split_is_forced(tmp_path, share, words):
    result = reconstruct(tmp_path, make_town(2, 6000, old_share=share))
    assert np.nanmean(result.numbers("historical")) == pytest.approx(share, abs=0.03)
    assert words in result.log


def test_a_wrong_sheet_and_blank_paper_give_no_verdict(sample, tmp_path):
    save_sheet(tmp_path / "wrong.tif", draw_sheet(make_town(9, 2400), STYLE, 9), 2400)
    grain = np.random.default_rng(0).normal(225, 3, (600, 600, 1)).repeat(3, axis=2).astype(np.uint8)
    save_sheet(tmp_path / "blank.tif", grain, 2400)
    for name, status in (("wrong", "no match"), ("blank", "blank sheet")):
        result = run("reconstructroads", ROADS=sample["ROADS"], MAPS=[str(tmp_path / f"{name}.tif")])
        assert (set(result["historical"]), set(result["status"]), set(result["sheet"])) == ({None}, {status}, {name})
        assert "map and roads do not seem to match" in result.log


@pytest.mark.parametrize("count", [1, 2, 5, 12, 40])
def test_a_handful_of_roads_is_right_or_refused(sample, count):
    town = make_town(1, 2400)
    chosen = np.random.default_rng(count).permutation(len(town.roads))[:count]
    result = run("reconstructroads", ROADS=memory_layer(map(wkt, town.roads[chosen])), MAPS=sample["MAPS"])
    if set(result["historical"]) == {None}:
        assert "Too few roads" in result.log
    else:
        assert np.mean(result.numbers("historical") == town.old[chosen]) > 0.85


def test_a_new_street_gets_no_credit_for_the_old_one_beside_it(sample):
    town = make_town(1, 2400)
    main = town.roads[town.old & town.main][::3]
    along = main[:, -1] - main[:, 0]
    beside = main + 22 * (along[:, ::-1] * [-1, 1] / np.hypot(*along.T)[:, None])[:, None]
    result = run("reconstructroads", ROADS=memory_layer(map(wkt, [*town.roads, *beside])), MAPS=sample["MAPS"])
    assert np.nanmean(result.numbers("historical")[len(town.roads) :]) < 0.1


def test_whole_streets_are_scored_by_their_share_of_old_road(sample):
    town = make_town(1, 2400)
    roads = memory_layer(
        [f"MultiLineString({', '.join(wkt(p)[10:] for p in town.roads[side])})" for side in (town.old, ~town.old)],
        "MultiLineString",
    )
    assert run("scoreroads", ROADS=roads, MAPS=sample["MAPS"])["score"] == pytest.approx([1, 0], abs=0.12)


@pytest.mark.parametrize("name", ["adaptive", "paper"])
def test_roads_outside_the_coverage_are_not_later(sample, name):
    west = memory_layer(
        ["Polygon((0 0, 1400 0, 1400 2400, 0 2400, 0 0), (100 100, 700 100, 700 700, 100 700, 100 100))"], "Polygon"
    )
    status = np.array(run("reconstructroads", **sample, METHOD=name, COVERAGE=west)["status"])
    roads = make_town(1, 2400).roads
    assert set(status[(roads[..., 0] > 1480).all(axis=1) | (np.abs(roads - 400) < 220).all(axis=(1, 2))]) == {
        "not covered"
    }
    assert set(status[(np.abs(roads - [700, 1500]) < 600).all(axis=(1, 2))]) == {None}


def test_labels_are_kept_even_against_the_map(sample):
    town = make_town(1, 2400)
    marks = [None] * len(town.roads)
    old, later = np.flatnonzero(town.old)[5], np.flatnonzero(~town.old)[5]
    marks[old], marks[later] = " No", "1"
    roads = memory_layer(map(wkt, town.roads), mine=marks)
    result = run("reconstructroads", ROADS=roads, MAPS=sample["MAPS"], LABELS="mine")
    assert (result["historical"][old], result["historical"][later], sum(result["labelled"])) == (0, 1, 2)
    assert "has no LABELS" in refusal("scoreroads", ROADS=roads, MAPS=sample["MAPS"], LABELS="mine", METHOD="paper")
    assert "row 1 holds 'maybe'" in refusal(
        "scoreroads", ROADS=memory_layer([wkt(town.roads[0])], mine=["maybe"]), MAPS=sample["MAPS"], LABELS="mine"
    )


def test_gaps_close_and_islands_go():
    network = build_network(read_lines(write_path(np.array([[x, 0], [x + 90, 0]])) for x in range(0, 1800, 90)))
    own = np.array([0.99] * 4 + [0.05] + [0.99] * 5 + [0.01] * 4 + [0.97] + [0.01] * 5)
    assert (with_network(own, network, np.full(20, np.nan), 6, 1) >= 0.5).tolist() == [True] * 10 + [False] * 10


def test_a_large_sheet_in_panels_and_two_sheets_at_once(tmp_path, monkeypatch):
    town = make_town(4, 4000)
    image = draw_sheet(town, STYLE, 4)
    save_roads(
        tmp_path / "roads.gpkg",
        np.concatenate([town.roads + ORIGIN + [east, 0] for east in (0, 4000)]),
        np.tile(town.old, 2),
    )
    for east in (0, 4000):
        save_sheet(tmp_path / f"{east}.tif", image, 4000, ORIGIN + np.array([east, 0]))
    monkeypatch.setattr(method, "PANEL_PIXELS", 600)
    result = run(
        "reconstructroads", ROADS=tmp_path / "roads.gpkg", MAPS=[str(tmp_path / f"{east}.tif") for east in (0, 4000)]
    )
    assert f1(result) > 0.93 and set(result["sheet"]) == {"0", "4000"}


def test_cancelling(sample):
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda done: done > 20 and feedback.cancel())
    assert "Cancelled" in refusal("reconstructroads", feedback=feedback, **sample)


@needs_shared
@pytest.mark.parametrize("name", ["troy_1893", "solothurn_dufour", "rome_1882", "paris_1791"])
def test_real_sheets(name):
    f1, _, auc = real_case(name).outcome(method.AdaptiveMethod()).figures()
    assert f1 >= 0.8 and auc >= 0.9


@needs_shared
def test_solothurns_roads_do_not_match_troy():
    score, _ = real_case("solothurn_dufour").moved_onto(real_case("troy_1893")).scores(method.AdaptiveMethod())
    assert np.isnan(score).all()


@needs_shared
def test_hesperias_roads_are_nearly_all_later():
    folder = MAPS / "hesperia_1902"
    result = run("reconstructroads", ROADS=folder / "roads.gpkg", MAPS=[str(folder / "map.tif")])
    assert "Nearly all roads are later" in result.log and result.results["HISTORICAL_KM"] > 20


@pytest.mark.parametrize("drawn_as_roads", [False, True])
def test_section_lines_are_roads_only_if_drawn_as_roads(tmp_path, drawn_as_roads):
    town, style = make_town(6, 8000, old_share=0.15), replace(STYLE, pixel_m=5, displacement_m=0)
    places, steps = np.arange(500, 8000, 1000), np.linspace(200, 7800, 39)
    sides = np.array([np.linspace((x, a), (x, b), 5) for x in places for a, b in pairwise(steps)])
    sections = np.concatenate([sides, sides[..., ::-1]])
    image = draw_sheet(replace(town, vanished=sections) if drawn_as_roads else town, style, 6)
    if not drawn_as_roads:
        for line in places // 5:
            image[:, line - 1 : line + 1] = image[-line - 1 : -line + 1] = (120, 110, 95)
    save_sheet(tmp_path / "sheet.tif", image, 8000)
    roads = memory_layer(map(wkt, [*sections, *town.roads]))
    called = run("reconstructroads", ROADS=roads, MAPS=[str(tmp_path / "sheet.tif")]).numbers("historical")
    assert np.mean(called[: len(sections)] == drawn_as_roads) > 0.85
    assert f1_score(town.old, np.nan_to_num(called[len(sections) :])) > 0.85


def test_labels_teach_a_symbol_that_only_looks_like_a_road(tmp_path):
    """Some later roads follow canals, drawn as roads are but in green."""
    town = make_town(8, 5000, old_share=0.6)
    canal = town.old & (np.sin(town.roads[:, 2] / 400).prod(axis=1) > 0.15) & ~town.main
    plain_town = replace(town, built_up=np.zeros_like(town.old))
    roads_only = draw_sheet(replace(plain_town, old=town.old & ~canal), STYLE, 8)
    green = draw_sheet(
        replace(plain_town, old=canal, vanished=town.vanished[:0]), replace(STYLE, road_fill=(170, 205, 150)), 8
    )
    save_sheet(tmp_path / "sheet.tif", np.minimum(roads_only, green), 5000)
    truth, marked = town.old & ~canal, np.random.default_rng(0).random(len(canal)) < 0.15
    roads = memory_layer(map(wkt, town.roads), mine=np.where(marked, truth.astype(int), None).tolist())
    errors = [
        np.mean(
            (
                run("reconstructroads", ROADS=roads, MAPS=[str(tmp_path / "sheet.tif")], LABELS=field).numbers(
                    "historical"
                )
                != truth
            )[~marked]
        )
        for field in (None, "mine")
    ]
    assert errors[1] < errors[0] / 2


def test_a_road_barely_on_the_sheet_is_not_covered_and_the_world_covers_all(sample):
    world = memory_layer([], "Polygon", crs="EPSG:4326")
    everywhere = QgsFeature()
    everywhere.setGeometry(QgsGeometry.fromWkt("Polygon((-180 -90, 180 -90, 180 90, -180 90, -180 -90))"))
    world.dataProvider().addFeature(everywhere)
    roads = memory_layer([*map(wkt, make_town(1, 2400).roads), "LineString(2000 50, 90000 50)"])
    *town, stray = run("reconstructroads", ROADS=roads, MAPS=sample["MAPS"], COVERAGE=world)["status"]
    assert stray == "not covered" and town.count(None) > 0.98 * len(town)


def test_a_sheet_far_off_as_a_whole_is_found(tmp_path):
    town = make_town(3, 4000)
    save_roads(tmp_path / "roads.gpkg", town.roads + ORIGIN, town.old)
    save_sheet(tmp_path / "sheet.tif", draw_sheet(town, STYLE, 3), 4000, ORIGIN + np.array([-450, 200]))
    result = run("reconstructroads", ROADS=tmp_path / "roads.gpkg", MAPS=[str(tmp_path / "sheet.tif")], OFFSETS=True)
    assert f1(result) > 0.93
    assert np.nanmedian(result.numbers("offset_m")) == pytest.approx(492, abs=50)
