import cv2
import numpy as np
import pytest

from historical_recon.geo.crs import epsg_wkt
from historical_recon.geo.polygons import ring_mask
from historical_recon.geo.raster import RasterSource, Scan
from historical_recon.georeference.neatline import find_rings
from synthetic.aerial import make_aerial
from synthetic.drawing import draw_sheet
from synthetic.files import EPSG, ORIGIN
from synthetic.scans import save_scan, with_collar, with_film_border
from synthetic.styles import STYLES
from synthetic.town import make_town

from .helpers import MAPS, SHARED, needs_shared, refusal, run

SIDE, MARGIN = 700, 90
CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (SIDE - 1) + MARGIN + 0.5


def sheet(name="topographic"):
    return draw_sheet(make_town(2, SIDE * STYLES[name].pixel_m), STYLES[name], 2)


def area_of(path):
    return find_rings(Scan(RasterSource(str(path)))).innermost


@pytest.fixture
def area(tmp_path):
    return lambda image: area_of(save_scan(tmp_path / "scan.tif", image))


def worst_miss(ring, corners):
    return np.linalg.norm(ring[:, None] - corners, axis=2).min(axis=0).max()


@pytest.mark.parametrize("name", STYLES)
def test_a_collar_is_cut_and_a_bare_sheet_is_not(area, name):
    image = sheet(name)
    assert area(image) is None
    for outer_frame in (0, 14):
        assert worst_miss(area(with_collar(image, STYLES[name], MARGIN, outer_frame)), CORNERS) < 2


@pytest.mark.parametrize(("degrees", "masked"), [(2, False), (35, True)])
def test_a_sheet_that_lies_askew(area, degrees, masked):
    image = with_collar(sheet(), STYLES["topographic"], MARGIN).mean(axis=2, dtype=np.float32)
    side = 1300 if masked else 940
    turn = cv2.getRotationMatrix2D((440, 440), degrees, 1) + np.array([0, 0, side / 2 - 440])
    ring = area(cv2.warpAffine(image, turn, (side, side), borderValue=np.nan if masked else 25))
    assert worst_miss(ring, (CORNERS - 0.5) @ turn[:, :2].T + turn[:, 2] + 0.5) < 2


@pytest.mark.parametrize("name", STYLES)
def test_a_rectangle_on_the_map_is_no_neatline(area, name):
    assert area(cv2.rectangle(sheet(name), (70, 80), (620, 640), STYLES[name].ink, 2)) is None


def test_a_grid_on_blank_paper_is_no_neatline(area):
    image = np.full((600, 600), 240, np.uint8)
    image[50::100] = image[:, 50::100] = 30
    assert area(image) is None


@pytest.mark.parametrize("shape", [(1, 1), (3, 3000), (120, 120), (500, 500)])
@pytest.mark.parametrize("value", [0, 255, np.nan])
def test_blank_and_tiny_rasters(area, shape, value):
    assert area(np.full(shape, value, np.float32)) is None


def test_a_film_border_is_cut_and_dark_ground_is_not(area):
    picture = sheet("black_and_white")[..., 0]
    picture[250:400, :200] = 8  # a lake that reaches the edge
    kept = ring_mask(area(with_film_border(picture, 40)), (SIDE + 80,) * 2)
    assert kept.sum() == kept[40:-40, 40:-40].sum() > 0.97 * SIDE**2
    assert not kept[50, 390] and kept[290:440, 80:240].all()


def test_a_film_border_within_black_fill_is_cut_too(area):
    frame = np.pad(with_film_border(sheet("black_and_white")[..., 0], 40), 40)
    kept = ring_mask(area(frame), frame.shape)
    assert kept.sum() == kept[80:-80, 80:-80].sum() > 0.97 * SIDE**2


@pytest.mark.parametrize("kind", ["negative", "print", "print with film border"])
def test_a_light_border_is_cut(area, kind):
    picture = make_aerial(3, SIDE).image[..., 1].clip(30, 215)
    frame = {
        "negative": 255 - with_film_border(picture, 40),
        "print": np.pad(picture, 40, constant_values=238),
        "print with film border": np.pad(with_film_border(picture, 20), 20, constant_values=238),
    }[kind]
    kept = ring_mask(area(frame), frame.shape)
    assert kept.sum() == kept[40:-40, 40:-40].sum() > 0.97 * SIDE**2


def test_a_map_keeps_its_blank_paper(area):
    town = np.full((SIDE, SIDE), 255, np.uint8)
    town[60:-60, 60:-60] = 120
    town[200:500, 150:550] = 255
    assert area(town) is None
    assert area(255 - shore(0, 15, 0.7) // 2 - (shore(0, 15, 0.7) > 0) * np.uint8(60)) is None


def test_light_ground_behind_a_straight_edge_is_kept(area):
    land = make_aerial(3, SIDE).image[..., 1].clip(30, 150)
    assert area(np.pad(land, (0, 150), constant_values=170)) is None
    assert area(np.pad(land[:200, :200], (0, 56), constant_values=235)) is None


def test_vignetted_corners_are_kept(area):
    ground = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(SIDE, SIDE)), (0, 0), 2)
    outward = np.hypot(*(np.indices(ground.shape) - SIDE / 2)) / (SIDE / 2**0.5)
    picture = 6 + (180 - 172 * outward) * (1 + 0.4 * ground / ground.std())
    kept = ring_mask(area(with_film_border(picture.clip(6, 255).astype(np.uint8), 40)), (SIDE + 80,) * 2)
    assert kept.sum() == kept[40:-40, 40:-40].sum() and kept[65:-50, 50:-50].all()


@pytest.mark.parametrize("dimming", [2, 4, 8])
def test_a_dim_picture_loses_its_border_and_no_ground(area, dimming):
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(SIDE, SIDE)), (0, 0), 1)
    picture = np.pad(np.full((SIDE - 120,) * 2, 150), 60, constant_values=70) + 3 * texture / texture.std()
    assert area((picture / dimming).astype(np.uint8)) is None  # a square of fields in a wood
    kept = ring_mask(area(with_film_border(picture.astype(np.uint8), 40) // dimming), (SIDE + 80,) * 2)
    assert kept.sum() == kept[40:-40, 40:-40].sum() > 0.97 * SIDE**2


def test_a_fogged_border_of_a_dim_frame(area):
    frame = with_film_border(sheet("black_and_white")[..., 0], 40)
    kept = ring_mask(area((33 + frame / 3).astype(np.uint8)), (SIDE + 80,) * 2)
    assert kept.sum() == kept[40:-40, 40:-40].sum() > 0.97 * SIDE**2


def test_an_island_in_a_dark_sea_keeps_its_sea(area):
    assert area(cv2.circle(np.full((600, 600), 10, np.uint8), (300, 300), 260, 150, -1)) is None


def shore(sea, wave, mean):
    """Land, with flat water to the right of a wavy line."""
    rows, columns = np.indices((SIDE, SIDE))
    coast = mean * SIDE + wave * (np.sin(rows / 45) + 0.5 * np.sin(rows / 17))
    return np.where(columns > coast, sea, sheet("black_and_white")[..., 0]).astype(np.uint8)


def test_a_coast_is_no_border_but_a_straight_edge_and_fill_are(area):
    assert area(shore(20, 15, 0.47)) is None
    for image in (shore(20, 0, 0.47), shore(0, 15, 0.47)):
        assert area(image)[:, 0].max() == pytest.approx(0.47 * SIDE, abs=25)


def test_a_frame_of_a_coast_loses_its_border(area):
    kept = ring_mask(area(with_film_border(shore(8, 15, 0.7), 40)), (SIDE + 80,) * 2)
    assert kept.sum() == kept[40:-40, 40:-40].sum() and kept[70:-50, 50:480].all()


def test_a_sheet_that_is_torn_all_round(area):
    rows, columns = np.indices((SIDE, SIDE))
    outward = np.maximum(
        np.abs(rows - SIDE / 2) + 20 * np.sin(columns / 23), np.abs(columns - SIDE / 2) + 20 * np.sin(rows / 23)
    )
    kept = ring_mask(area(np.where(outward < 300, sheet()[..., 0], np.uint8(18))), outward.shape)
    assert kept[outward < 285].all() and not kept[outward > 320].any()


def test_a_sheet_photographed_aslant_on_a_dark_table(area):
    corners = np.float32([[90, 60], [800, 110], [850, 800], [40, 860]])
    view = cv2.getPerspectiveTransform(np.float32(CORNERS - MARGIN), corners)
    assert worst_miss(area(cv2.warpPerspective(sheet(), view, (900, 900), borderValue=(25,) * 3)), corners) < 12


def test_the_polygon(tmp_path):
    image, terms = sheet(), (ORIGIN[0], 4, 0, ORIGIN[1], 0, -4)
    collared = with_collar(image, STYLES["topographic"], MARGIN)
    placed = run("findneatline", INPUT=save_scan(tmp_path / "a.tif", collared, terms, epsg_wkt(EPSG)))
    assert placed["found"] == [1] and placed.layer().crs().authid() == f"EPSG:{EPSG}"
    assert placed.features()[0].geometry().area() == pytest.approx((4 * SIDE) ** 2, rel=0.01)
    bare = run("findneatline", INPUT=save_scan(tmp_path / "b.tif", image), OUTPUT=tmp_path / "b.gpkg")
    assert (bare["found"], bare["share"]) == ([0], [1])
    assert bare.layer().extent().toString(0) == f"0,-{SIDE} : {SIDE},0"


def test_formats_that_cannot_hold_the_polygon_say_so(tmp_path):
    scan = save_scan(tmp_path / "a.tif", sheet())
    assert "attributes alone" in run("findneatline", INPUT=scan, OUTPUT=tmp_path / "a.csv").log
    for name in ("a.kml", "a.geojsonl"):
        assert "has no CRS" in refusal("findneatline", INPUT=scan, OUTPUT=tmp_path / name)


@needs_shared
def test_real_sheets_and_frames():
    corners = np.loadtxt(MAPS / "hesperia_1902" / "corners.csv", delimiter=",", skiprows=1)[:, 2:]
    assert worst_miss(area_of(MAPS / "hesperia_1902" / "scan.jpg"), corners) < 5
    assert [path.parent.name for path in MAPS.glob("*/map.tif") if area_of(path) is not None] == ["hesperia_1902"]
    for path in SHARED.glob("data/film/*/raw/*.jpg"):
        scan = Scan(RasterSource(str(path)))
        kept = ring_mask(area_of(path) / scan.grid.size * 500, (500, 500))
        assert kept.mean() > 0.75 and (scan.overview(500).grey()[kept] < 10).mean() < 0.005
