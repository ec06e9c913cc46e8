"""Dating buildings from masks with the faults of real ones."""

import numpy as np
import pytest
from osgeo import gdal
from pytest import approx

from benchmarks.growth_on_film import degraded
from synthetic.houses import NO_FAULTS, Faults, draw_mask, make_houses, save_footprints, save_raster

from .findings import box, exported, finding, loaded
from .helpers import SHARED, memory_layer, needs_shared, read_raster, refusal, run

YEARS = (1950, 1970, 1990, 2010)
HOUSES = make_houses(0, 1100, 900, len(YEARS))  # wider than a tile
TRUE_YEARS = np.array(YEARS)[HOUSES.first_epoch]
EVERY = np.ones(len(TRUE_YEARS), bool)
FILM = [Faults(0.1, 0.1, 1, (3, -2)), Faults(0.1, 0.1, -1, (-4, 1)), Faults(0.1, 0.1, 2, (0, 4)), Faults(0.03, 0.03)]


def save_masks(folder, masks, years=YEARS):
    return [
        save_raster(folder / f"mask_{year}.tif", mask, nodata=255) for year, mask in zip(years, masks, strict=False)
    ]


def town(faults=(NO_FAULTS,) * 4):
    return [draw_mask(HOUSES, HOUSES.first_epoch <= epoch, fault, epoch) for epoch, fault in enumerate(faults)]


@pytest.fixture(scope="module")
def footprints(tmp_path_factory):
    return save_footprints(tmp_path_factory.mktemp("today") / "footprints.gpkg", HOUSES.rings)


def date(folder, masks, **parameters):
    return finding("datebuildings", INPUTS=save_masks(folder, masks), DATED="TEMPORARY_OUTPUT", **parameters)


def dated(found, field):
    return np.array([feature[field] or np.nan for feature in found.features("DATED")], object)


def periods(found, name):
    return [period[name] for period in found.figures["periods"]]


def test_clean_masks_give_the_true_raster(tmp_path):
    masks = town()
    found = date(tmp_path, masks)
    (years,), valid, _ = read_raster(found.results["OUTPUT"])
    assert valid.all() and (years == np.select(list(map(np.bool_, masks)), YEARS, 0)).all()
    assert periods(found, "built_ha") == approx([mask.sum() / 1e4 for mask in masks], rel=1e-3)
    assert periods(found, "within_error") == [None, False, False, False]


def test_footprints_are_dated_despite_shifts_and_outlines(tmp_path, footprints):
    faults = [Faults(0, 0, fault.fatter, fault.shift) for fault in FILM]
    found = date(tmp_path, town(faults), FOOTPRINTS=footprints)
    assert (dated(found, "first_year") == TRUE_YEARS).all()
    assert (np.nan_to_num(dated(found, "last_absent").astype(float), nan=1930) == TRUE_YEARS - 20).all()
    assert [epoch["shift_m"] for epoch in found.figures["epochs"][1::2]] == approx([4.1, 0], abs=1.2)


@pytest.mark.parametrize("with_footprints", [True, False])
def test_noisy_masks_give_growth_within_its_stated_error(tmp_path, footprints, with_footprints):
    found = date(tmp_path, town(FILM), **{"FOOTPRINTS": footprints, "report": True} if with_footprints else {})
    quarter = town()[-1].sum() / 4e4
    for period in found.figures["periods"][1:4]:
        assert abs(period["new_ha"] - quarter) < period["error_ha"] and not period["within_error"]
    estimated, *measured = (epoch["detection_rate"] for epoch in found.figures["epochs"])
    assert measured == approx([0.9, 0.9, 0.97], abs=0.06) and 0.7 < estimated < 0.9
    if with_footprints:
        right, confidence = dated(found, "first_year") == TRUE_YEARS, dated(found, "confidence").astype(float)
        assert right.mean() > 0.88 and confidence.mean() == approx(right.mean(), abs=0.1)
        assert "known to stand" in found.text


@pytest.mark.parametrize("blurred", [Faults(fatter=-1), Faults(fatter=2), Faults(0.3, 0.1, -1, (2, 2))])
@pytest.mark.parametrize("blurred_first", [True, False])
def test_a_sharper_picture_of_the_same_town_shows_no_growth(tmp_path, blurred, blurred_first):
    masks = [draw_mask(HOUSES, EVERY, blurred), draw_mask(HOUSES, EVERY)][:: 1 if blurred_first else -1]
    growth = date(tmp_path, masks).figures["periods"][1]
    assert growth["within_error"] and (blurred.missed or growth["new_ha"] == 0)


def test_known_old_buildings_tell_infill_from_misses(tmp_path):
    old = np.arange(len(EVERY)) % 2 == 0
    masks, known = (
        [draw_mask(HOUSES, old), draw_mask(HOUSES, EVERY)],
        save_footprints(tmp_path / "old.gpkg", HOUSES.rings[old][:60]),
    )
    assert periods(date(tmp_path, masks), "within_error")[1] is True
    measured = date(tmp_path, masks, STANDING=known)
    assert (measured.figures["epochs"][0]["detection_rate"], periods(measured, "within_error")[1]) == (1, False)


def test_one_poor_epoch_does_not_move_older_dates(tmp_path, footprints):
    found = date(tmp_path, town([Faults(), Faults(0.6), Faults(), Faults()]), FOOTPRINTS=footprints)
    assert (dated(found, "first_year") == TRUE_YEARS)[TRUE_YEARS != 1970].all()
    assert "'mask_1970.tif' shows only" in found.warnings and found.figures["demolished_ha"] == 0


@pytest.mark.parametrize(("epoch", "fill"), [(1, 0), (0, 1), (3, 0), (3, 1), (2, "blobs")])
def test_a_useless_epoch_is_left_out(tmp_path, epoch, fill):
    masks = town()
    good = [mask.sum() / 1e4 for at, mask in enumerate(masks) if at != epoch]
    masks[epoch][:] = draw_mask(HOUSES, EVERY, Faults(1, 5)) if fill == "blobs" else fill
    found = date(tmp_path, masks)
    assert YEARS[epoch] not in found.figures["years"] and "left out" in found.warnings
    assert periods(found, "built_ha") == approx(good, rel=1e-3)


def test_of_two_epochs_a_useless_first_shows_no_growth_and_a_useless_last_is_refused(tmp_path):
    noise, clean = draw_mask(HOUSES, EVERY, Faults(1, 5)), draw_mask(HOUSES, EVERY)
    found = date(tmp_path, [noise, clean])
    assert periods(found, "within_error")[1] and "hardly tells" in found.warnings
    assert "(1970) hardly tells" in refusal("datebuildings", INPUTS=save_masks(tmp_path, [clean, 0 * clean]))


def farms_and_town(farms):
    """Three houses and a row of 100 m² farms; and 500 houses, which are those three and none of the farms."""
    houses = make_houses(0, 900, 500, 2)
    rural = draw_mask(houses, np.arange(500) < 3)
    for farm in range(farms):
        row, column = 40 + 20 * (farm % 40), 878 + 12 * (farm // 40)
        rural[row : row + 10, column : column + 10] = 1
    return rural, draw_mask(houses, np.ones(500, bool))


@pytest.mark.parametrize("farms", [15, 80])
def test_a_clearance_does_not_make_perfect_masks_useless(tmp_path, farms):
    rural, built = farms_and_town(farms)
    found = date(tmp_path, [rural, rural, built])
    assert found.figures["years"] == [1950, 1970, 1990] and "hardly tells" not in found.warnings
    assert periods(found, "built_ha")[2] == approx(built.sum() / 1e4, rel=1e-3)
    assert periods(found, "demolished_ha")[2] == approx(farms / 100, rel=1e-3)
    assert periods(found, "within_error")[2] is False


def test_false_blobs_in_a_rural_first_epoch_do_not_count_against_the_others(tmp_path):
    (blobs, built), (rural, _) = farms_and_town(15), farms_and_town(0)
    assert "hardly tells" not in date(tmp_path, [blobs, built]).warnings
    found = date(tmp_path, [blobs, rural, built])
    assert "hardly tells" not in found.warnings and periods(found, "within_error")[2] is False


def test_a_town_with_no_room_between_its_houses(tmp_path):
    rows = np.tile(np.pad(np.ones((10, 10), np.uint8), 3), (8, 8))
    assert periods(date(tmp_path, [rows * (np.arange(128) < 64), rows]), "new_ha") == approx([0.32, 0.32], rel=1e-3)


def blocks(*histories):
    """Masks with a 10 m house for each history of 1, 0 and ? (no data), 40 m apart."""
    masks = np.zeros((len(histories[0]), 60, 40 * len(histories)), np.uint8)
    for number, history in enumerate(histories):
        for mask, state in zip(masks, history, strict=True):
            mask[20:30, 40 * number + 10 : 40 * number + 20] = state == "1"
            mask[:, 40 * number : 40 * number + 40] |= np.uint8(255 * (state == "?"))
    return masks


def test_demolition_is_shown_apart(tmp_path):
    found = date(tmp_path, blocks("1111", "1100", "1011", "0100", "0011", "1?11", *["1111"] * 6))
    (values,), valid, _ = read_raster(found.results["OUTPUT"])
    assert values[25, 15:200:40].tolist() == [1950, -1990, 1950, -1, 1990] and not valid[:, 200:240].any()
    assert periods(found, "new_ha") == approx([0.08, 0, 0.01, 0], abs=1e-4)
    assert periods(found, "demolished_ha") == approx([None, None, 0.01, 0], abs=1e-4)


def test_demolition_between_two_epochs_is_unknown_and_shown_as_possible(tmp_path):
    found = date(tmp_path, blocks("10", *["11"] * 6))
    assert found.figures["demolished_ha"] is None and found.figures["not_in_footprints_ha"] is None
    zone = memory_layer([box(0, 0, 280, 60)], "Polygon")
    growth = finding("urbangrowth", INPUT=found.results["OUTPUT"], ZONES=zone, report=True)
    assert growth["gone_ha"] == [None, None] and "0.01 ha were possibly demolished" in growth.text


def test_the_false_alarm_rate_worked_by_hand(tmp_path):
    # Of nine plots of 8 m, the house and its margin take the middle one. The first mask marks two of the others.
    masks = np.zeros((2, 24, 24), np.uint8)
    masks[:, 11:13, 11:13] = masks[0, :8, :16] = 1
    house = memory_layer([box(11, 11, 13, 13)], "Polygon")
    epochs = date(tmp_path, masks, FOOTPRINTS=house, TOLERANCE=0).figures["epochs"]
    assert [epoch["false_alarm_rate"] for epoch in epochs] == [2 / 8, 0]


def test_footprints_that_epochs_lack_or_never_show(tmp_path):
    histories = ["1111", "0?11", "0000", "????", "?111", "1100", "1111", *["1111"] * 8]
    shapes = [box(40 * at + 10, 30, 40 * at + 20, 40) for at in range(len(histories))]
    shapes[6], shapes[7] = box(9000, 0, 9010, 10), box(292.1, 32.1, 292.3, 32.3)
    layer = exported(memory_layer([*shapes, None], "Polygon"), tmp_path / "today.gpkg", order="$id")
    found = date(tmp_path, blocks(*histories), FOOTPRINTS=layer)
    built = ["by 1950", "1950 to 1990", "after 2010", "unknown", "by 1970", "by 1950", "unknown", "by 1950"]
    assert dated(found, "built")[:8].tolist() == built and dated(found, "built")[-1] == "unknown"
    assert dated(found, "status")[1:6].tolist() == [
        "not in every epoch",
        "never seen",
        "not covered",
        "not in every epoch",
        "possibly rebuilt",
    ]
    assert read_raster(found.results["OUTPUT"])[0][0, 25, [95, 255]].tolist() == [9999, -2]


def test_probabilities_on_other_grids_give_the_same_dates(tmp_path):
    first, second, last = blocks("111", "011", "001", "111")
    faint = save_raster(tmp_path / "faint.tif", (0.1 + 0.3 * first).astype("f4"), nodata=-1)
    gdal.Warp(str(tmp_path / "1950.tif"), faint, dstSRS="EPSG:4326").Close()
    fine = save_raster(tmp_path / "1970.tif", np.kron(second, np.full((4, 4), 255, np.uint8)), 0.25)
    wide = save_raster(tmp_path / "wide.tif", np.pad(last, ((0, 0), (0, 2100))))
    with gdal.Translate(str(tmp_path / "1990.tif"), wide, creationOptions=["NBITS=1"]) as striped:
        assert striped.GetRasterBand(1).GetColorTable()
    found = finding("datebuildings", INPUTS=[str(tmp_path / "1950.tif"), fine, str(tmp_path / "1990.tif")])
    assert periods(found, "new_ha") == approx([0.02, 0.01, 0.01], abs=1e-4)


def test_what_datebuildings_refuses(tmp_path):
    early, late = blocks("11", "01")
    good = save_raster(tmp_path / "good_2010.tif", late)
    cases = {
        "No ground has data in all": save_raster(tmp_path / "far_1950.tif", early, east_m=5000),
        "leave out the one that lies apart": save_raster(tmp_path / "void_1950.tif", early * 0 + 255, nodata=255),
        "are both of 2010": save_raster(tmp_path / "again_2010.tif", early),
        "has 3 bands": save_raster(tmp_path / "photo_1950.tif", np.stack([early] * 3)),
        "values from 40 to 140": save_raster(tmp_path / "film_1950.tif", early * 100 + 40),
        "nodata value of 'zero_1950.tif' is 0": save_raster(tmp_path / "zero_1950.tif", early, nodata=0),
    }
    for cause, bad in cases.items():
        assert cause in refusal("datebuildings", INPUTS=[bad, good], OUTPUT=tmp_path / "out.tif")
    far = memory_layer([box(0, 9000, 9, 9009)], "Polygon")
    assert "No polygon" in refusal("datebuildings", INPUTS=[good, good], YEARS="1950, 2010", FOOTPRINTS=far)
    assert "shows a building" in refusal("datebuildings", INPUTS=save_masks(tmp_path, blocks("00")))
    assert "would overwrite" in refusal("datebuildings", INPUTS=[good, good], OUTPUT=good)
    assert not (tmp_path / "out.tif").exists() and not list(tmp_path.glob(".*"))


def test_an_empty_first_epoch_is_not_taken_at_its_word(tmp_path):
    found = date(tmp_path, blocks("01", "01"), report=True)
    assert periods(found, "within_error")[1] and "too few buildings" in found.warnings


def test_periods_load_with_a_legend(tmp_path):
    layer = loaded("datebuildings", "OUTPUT", tmp_path / "periods.tif", INPUTS=save_masks(tmp_path, blocks("11", "01")))
    legend = {entry.value: entry.label for entry in layer.renderer().classes()}
    assert legend == {
        1950: "by 1950",
        1970: "1950 to 1970",
        -1970: "demolished 1950 to 1970",
        -1: "possibly demolished",
    }


@needs_shared
def test_real_film_against_a_blurred_and_faded_copy_shows_no_growth(tmp_path):
    town_folder, sharp = SHARED / "data" / "film" / "montbard", tmp_path / "1990.tif"
    gdal.Translate(str(sharp), str(town_folder / "1990.tif"), srcWin=[1200, 600, 640, 640]).Close()
    masks = [run("segmentbuildings", INPUT=image).results["OUTPUT"] for image in (degraded(sharp, 1.5), sharp)]
    for more in ({}, {"FOOTPRINTS": town_folder / "buildings_2021.gpkg"}):
        found = finding("datebuildings", INPUTS=masks, YEARS="1950, 1990", **more)
        first, second, *_ = found.figures["periods"]
        assert "hardly tells" not in found.warnings and second["error_ha"] < second["built_ha"]
        assert first["new_ha"] > 1 and second["within_error"]
