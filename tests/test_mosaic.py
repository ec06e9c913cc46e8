from dataclasses import replace

import cv2
import numpy as np
import pytest
from osgeo import gdal

from historical_recon.geo.crs import epsg_wkt, same_crs, spatial_reference
from synthetic.drawing import draw_sheet
from synthetic.files import EPSG, ORIGIN
from synthetic.scans import save_scan, with_collar, with_film_border
from synthetic.styles import STYLES
from synthetic.town import make_town

from .helpers import SHARED, needs_shared, read_raster, refusal, run

STYLE = replace(STYLES["topographic"], pixel_m=2)


def place(path, image, column=0, row=0):
    return str(save_scan(path, image, (ORIGIN[0] + 2 * column, 2, 0, ORIGIN[1] - 2 * row, 0, -2), epsg_wkt(EPSG)))


def mosaic(inputs, **settings):
    result = run("mosaic", INPUTS=inputs, **settings)
    return (*read_raster(result.results["OUTPUT"]), result.log)


@pytest.fixture(scope="module")
def ground():
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(600, 1400)), (0, 0), 3)
    return (120 + 22 * texture / texture.std()).astype(np.uint8)


def test_sheets_meet_at_their_neatlines_with_their_own_colours(tmp_path):
    whole = draw_sheet(make_town(1, 2400), STYLE, 1)[:600]
    sheets = [
        place(tmp_path / f"{at}.tif", with_collar(whole[:, at : at + 600], STYLE, 80), at - 80, -80) for at in (0, 600)
    ]
    values, valid, grid, log = mosaic(sheets)
    assert "as maps" in log and grid.size == pytest.approx([1200, 600], abs=2)
    column, row = grid.to_pixels(ORIGIN).round().astype(int)
    inner = np.s_[row + 2 : row + 598, column + 2 : column + 1198]
    assert valid[inner].all()
    differing = (values.transpose(1, 2, 0)[inner] != whole[2:598, 2:1198]).any(axis=(0, 2))
    assert set(np.flatnonzero(differing) + 2) <= {598, 599, 600, 601}  # the neatlines themselves
    assert mosaic(sheets, CUT=False)[2].width == 1360


def test_photographs_lose_their_borders_and_agree_in_tone(tmp_path, ground):
    pictures = {0: ground[:, :900], 500: (0.6 * ground[:, 500:] + 15).astype(np.uint8)}
    frames = [place(tmp_path / f"{at}.tif", with_film_border(part, 30), at - 30, -30) for at, part in pictures.items()]

    def unevenness(**settings):
        values, valid, grid, log = mosaic(frames, **settings)
        column, row = grid.to_pixels(ORIGIN).round().astype(int)
        inner = np.s_[row + 30 : row + 590, column + 10 : column + 1390]
        assert "as photographs" in log and valid[inner].all() and values[0][valid].min() > 15
        true, made = ground[30:590, 10:1390].ravel(), values[0][inner].ravel()
        return (made - np.polyval(np.polyfit(true, made, 1), true)).std()

    assert unevenness() < 1.5 and unevenness(MATCH_TONES=False) > 10


def test_vignetting_leaves_no_step_at_a_seam(tmp_path, ground):
    tilted = (ground[:, 500:] + np.linspace(-25, 25, 600)[:, None]).astype(np.uint8)
    values = mosaic([place(tmp_path / "a.tif", ground[:, :900]), place(tmp_path / "b.tif", tilted, 500)], FEATHER=0)[0]
    change = values[0].astype(float) - ground
    assert abs(change[60:140, 505:540].mean() - change[60:140, 700:735].mean()) < 12
    assert abs(change[200:240, 670:695].mean() - change[200:240, 705:730].mean()) < 2


def test_feathering(tmp_path):
    frames = [
        place(tmp_path / f"{at}.tif", np.full((800, 800), grey, np.uint8), at) for at, grey in ((0, 60), (500, 160))
    ]
    soft, hard = (
        mosaic(frames, KIND="photographs", MATCH_TONES=False, FEATHER=metres)[0][0, 400].astype(int)
        for metres in (100, 0)
    )
    assert (
        (soft[500], soft[800]) == (60, 160)
        and soft[650] == pytest.approx(110, abs=4)
        and np.abs(np.diff(soft)).max() <= 3
    )
    assert np.flatnonzero(np.diff(hard)) == pytest.approx([650], abs=3)


def test_order_crs_and_bands_may_differ(tmp_path, ground):
    grey, colour = place(tmp_path / "a.tif", ground[:, :800]), tmp_path / "b.tif"
    east = place(tmp_path / "east.tif", np.dstack([ground[:, 600:]] * 3), 600)
    gdal.Warp(str(colour), east, dstSRS="EPSG:4326", dstAlpha=True, resampleAlg="cubic").Close()
    first, second = (
        mosaic(inputs, SNAP_TO=place(tmp_path / "all.tif", ground), SAME_EXTENT=True)
        for inputs in ([grey, str(colour)], [str(colour), grey, grey])
    )
    assert (first[0] == second[0]).all() and len(first[0]) == 3
    assert first[1].mean() > 0.99 and np.abs(first[0] - ground.astype(int))[:, first[1]].mean() < 1.5


def test_an_input_that_others_hide_is_named(tmp_path, ground):
    inputs = [place(tmp_path / "west.tif", ground[:, :900]), place(tmp_path / "east.tif", ground[:, 300:], 300)]
    log = mosaic([*inputs, place(tmp_path / "inset.tif", ground[200:400, 100:300], 100, 200)])[3]
    assert "'inset.tif' lies within other inputs" in log and log.count("lies within") == 1


@pytest.mark.parametrize("kind", ["maps", "photographs"])
def test_a_sharper_input_lies_on_top(tmp_path, kind):
    def square(name, grey, side, pixel_m, corner_m):
        terms = (ORIGIN[0] + corner_m, pixel_m, 0, ORIGIN[1] - corner_m, 0, -pixel_m)
        return str(save_scan(tmp_path / name, np.full((side, side), grey, np.uint8), terms, epsg_wkt(EPSG)))

    inputs = [
        square("wide.tif", 60, 300, 4, 0),
        square("inset.tif", 160, 300, 1, 400),
        square("dot.tif", 9, 8, 16, 480),
    ]
    values, valid, _, log = mosaic(inputs, KIND=kind, MATCH_TONES=False)
    across = values[0, 550].astype(int)
    assert valid.all() and set(across[420:680]) == {160} and {*across[:400], *across[700:]} == {60}
    assert (np.abs(np.diff(across)).max() == 100) == (kind == "maps")
    assert "'dot.tif' lies within" in log and log.count("lies within") == 1


def test_a_gap_between_inputs_is_masked(tmp_path, ground):
    values, valid, _, _ = mosaic([place(tmp_path / f"{at}.tif", ground[:, :200], at) for at in (0, 3000)])
    assert (values[0, :, 3000:] == ground[:, :200]).all() and valid.sum() == 2 * 600 * 200


def test_sixteen_bits_are_scaled_and_the_log_says_so(tmp_path, ground):
    values, _, _, log = mosaic([place(tmp_path / "a.tif", ground.astype(np.uint16) * 257)])
    assert (values[0] == ground).all() and "8-bit" in log


def test_tiles_of_one_sensor_share_a_scale_and_lose_nothing(tmp_path, ground):
    counts = 4 * ground.astype(np.uint16)
    counts[100:110, 100:110] = 12_000  # a glint, in one tile alone
    values, valid, _, log = mosaic([place(tmp_path / f"{at}.tif", counts[:, at : at + 700], at) for at in (0, 700)])
    gains = (values[0] / ground)[200:]
    assert valid.all() and "is cut off 0" in log and (values[0, 100:110, 100:110] == 255).all()
    assert gains[:, :700].mean() == pytest.approx(gains[:, 700:].mean(), rel=0.005) and gains.mean() > 0.9


@pytest.mark.parametrize("overlap", [0, 100])
def test_tiles_of_nothing_but_sea_stay_dark(tmp_path, ground, overlap):
    counts = ground * np.uint16(16)
    counts[:, 300:] = 100 + ground[:, 300:] // 4
    tiles = [place(tmp_path / f"{at}.tif", counts[:, at : at + 400 + overlap], at) for at in (0, 400, 800)]
    values, valid, _, _ = mosaic(tiles)
    assert valid.all() and np.abs(values[0] - counts[:, : 1200 + overlap] * (255 / 4095)).max() < 2


def test_open_sea_that_meets_no_tile_stays_dark(tmp_path, ground):
    land, sea = ground[:, :400] * np.uint16(16), 100 + ground[:, :400].astype(np.uint16) // 4
    values = mosaic([place(tmp_path / "land.tif", land), place(tmp_path / "sea.tif", sea, 600)])[0][0]
    assert np.abs(values[:, 600:] - sea * (255 / 4095)).max() < 2


def test_land_of_twelve_bits_beside_sea_of_sixteen(tmp_path, ground):
    coast = ground[:, :400] * np.uint16(257)
    coast[:, 330:] = 1300
    values = mosaic([place(tmp_path / "a.tif", coast), place(tmp_path / "b.tif", ground * np.uint16(16), 400)])[0][0]
    assert np.abs(values[:, 400:] - ground.astype(int)).max() < 2


def test_sea_is_known_across_nodata_and_takes_no_other_tile_along(tmp_path, ground):
    counts = ground * np.float32(257)
    counts[:, 300:] /= 16
    margin = [(0, 0), (40, 40)]
    tiles = [
        place(tmp_path / f"{at}.tif", np.pad(counts[:, at : at + 400], margin, constant_values=np.nan), at - 40)
        for at in (0, 400)
    ]
    values = mosaic([*tiles, place(tmp_path / "twelve.tif", ground[:, :400] * np.uint16(16), 1000)])[0][0, :, 40:]
    assert np.abs(values[:, :800] - counts[:, :800] / 257).max() < 2
    assert np.abs(values[:, 1000:] - ground[:, :400].astype(int)).max() < 2


def test_inputs_of_other_depths_keep_their_own_scales(tmp_path, ground):
    kinds = [ground, ground.astype(np.uint16) * 16, ground.astype(np.uint16) * 257, ground / np.float32(255)]
    values = mosaic([place(tmp_path / f"{at}.tif", kind[:, :200], 200 * at) for at, kind in enumerate(kinds)])[0]
    assert np.abs(values[0] - np.tile(ground[:, :200], 4).astype(int)).max() <= 1


def test_sheets_of_twelve_and_fourteen_bits_match(tmp_path):
    grey = draw_sheet(make_town(1, 1200), STYLE, 1)[..., 1].astype(np.uint16)
    values = mosaic([place(tmp_path / f"{at}.tif", grey * gain, at) for at, gain in ((0, 16), (600, 64))])[0][0]
    assert np.abs(values - np.tile(grey, 2).astype(int)).max() <= 1


@pytest.mark.parametrize(
    ("kind", "white", "fill"),
    [(np.uint16, 4095, 65535), (np.int16, 4095, -9999), (np.float32, 1, 255), (np.float32, 255, -3.4e38)],
)
def test_fill_that_the_file_does_not_declare(tmp_path, ground, kind, white, fill):
    stored = (ground * (white / 255)).astype(kind)
    stored[:, :200] = fill
    values, valid, _, _ = mosaic([place(tmp_path / "a.tif", stored)])
    assert valid.sum() == ground[:, 200:].size and np.abs(values[0] - ground.astype(int))[valid].max() <= 1


def test_a_tie_of_crss_does_not_depend_on_names(tmp_path, ground):
    projected = place(tmp_path / "m.tif", ground)
    for name in ("a.tif", "z.tif"):
        gdal.Warp(str(tmp_path / name), projected, dstSRS="EPSG:4326", dstAlpha=True, width=3000).Close()
        _, _, grid, log = mosaic([projected, str(tmp_path / name)])
        assert same_crs(grid.crs, epsg_wkt(EPSG)) and spatial_reference(grid.crs).GetName() in log


@needs_shared
@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("film/montbard/1954.tif", "photographs"),
        ("film/montbard/1990.tif", "photographs"),
        ("maps/solothurn_dufour/map.tif", "maps"),
        ("maps/berlin_1867/map.tif", "maps"),
    ],
)
def test_real_quarters_are_known_for_what_they_are(tmp_path, path, kind):
    whole = gdal.Open(str(SHARED / "data" / path))
    width, height = whole.RasterXSize // 2, whole.RasterYSize // 2
    for column in (0, width):
        for row in (0, height):
            gdal.Translate(str(tmp_path / f"{row}.tif"), whole, srcWin=[column, row, width, height]).Close()
        assert f"as {kind}" in mosaic([str(tmp_path / f"{row}.tif") for row in (0, height)])[3]


def test_an_input_behind_two_virtual_rasters_is_kept(tmp_path, ground):
    scan, inner, outer = place(tmp_path / "scan.tif", ground), str(tmp_path / "a.vrt"), str(tmp_path / "b.vrt")
    gdal.BuildVRT(inner, [scan]).Close()
    gdal.BuildVRT(outer, [inner]).Close()
    assert "would overwrite the input 'scan.tif'" in refusal("mosaic", INPUTS=[outer], OUTPUT=scan)


def test_an_unplaced_input_is_named(tmp_path, ground):
    inputs = [place(tmp_path / "a.tif", ground), str(save_scan(tmp_path / "raw.tif", ground))]
    assert "raw.tif' is not georeferenced" in refusal("mosaic", INPUTS=inputs)


def test_a_crs_with_heights_snaps_to_one_without(tmp_path, ground):
    frame = str(save_scan(tmp_path / "a.tif", ground, (700_000, 1, 0, 6_600_000, 0, -1), epsg_wkt(5698)))
    assert (mosaic([frame], SNAP_TO=frame, TARGET_CRS="EPSG:2154")[0][0] == ground).all()
