from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal

from historical_recon.geo.crs import Reprojector, epsg_wkt
from historical_recon.geo.raster import RasterSource, Scan
from historical_recon.georeference.point_files import qgis_points_text, read_point_file
from historical_recon.georeference.refinement import Ties
from historical_recon.georeference.scan_positions import locate
from historical_recon.version import VERSION
from synthetic.drawing import draw_sheet
from synthetic.fields import smooth_shift
from synthetic.files import EPSG, ORIGIN, save_sample
from synthetic.scans import bent, displaced, save_scan, with_film_border
from synthetic.styles import STYLES
from synthetic.town import make_town

from .encodings import reprojected
from .helpers import SHARED, copied, memory_layer, needs_shared, read_raster, refusal, run

SIZE_M, PIXEL_M, SIDE, MARGIN = 2400, 3, 640, 30
THEN = replace(STYLES["black_and_white"], pixel_m=PIXEL_M, displacement_m=0, road_m=16, block_fill=(170, 170, 170))
NOW = replace(STYLES["red_roads"], displacement_m=0, relief="none")
UTM = epsg_wkt(EPSG)
BEND = smooth_shift(np.random.default_rng(1), 700, 1.5)
NORTH_UP = (ORIGIN[0] + 150, PIXEL_M, 0, ORIGIN[1] + SIZE_M - 150, 0, -PIXEL_M)


def to_sheet(pixels):
    return pixels + 80 + BEND(pixels)


def truth(pixels):
    return ORIGIN + to_sheet(pixels - MARGIN) * [PIXEL_M, -PIXEL_M] + [0, SIZE_M]


def town(seed):
    return make_town(seed, SIZE_M, 90, old_share=0.8)


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    roads, sheet = save_sample(tmp_path_factory.mktemp("today"), town(3), NOW, 1)
    return {"raster": sheet, "roads": roads}


@pytest.fixture(scope="module")
def film():
    return with_film_border(bent(draw_sheet(town(3), THEN, 2)[..., 0], to_sheet, SIDE), MARGIN)


def placed(folder, image, shift=(0, 0), degrees=0, scale=1):
    terms = displaced(NORTH_UP, np.array(image.shape), np.array(shift), degrees, scale)
    return save_scan(folder / "frame.tif", image, terms, UTM)


def found(scan, reference, **settings):
    result = run("findgcps", INPUT=scan, REFERENCE=reference, OUTPUT=scan.with_suffix(".points"), **settings)
    points = read_point_file(scan.with_suffix(".points"), scan.name)
    return locate(points, Scan(RasterSource(str(scan)))), result.results


def assert_true(points, to_film=lambda pixels: pixels):
    errors = np.hypot(*(points.moved_to(UTM, Reprojector()).ground - truth(to_film(points.source))).T)
    assert len(errors) >= 30 and np.median(errors) < 0.7 * PIXEL_M and errors.max() < THEN.road_m
    assert np.ptp(points.source, axis=0).min() > 0.6 * SIDE


@pytest.mark.parametrize("reference", ["raster", "roads"])
def test_a_badly_placed_frame_is_registered(tmp_path, today, film, reference):
    assert_true(found(placed(tmp_path, film, (-210, 210), 10, 1.1), today[reference])[0])


def test_a_reference_in_degrees(tmp_path, today, film):
    assert_true(found(placed(tmp_path, film), reprojected(today["roads"], tmp_path / "roads.gpkg", "EPSG:4326"))[0])


def test_footprints_as_the_reference(tmp_path):
    random, image = np.random.default_rng(0), np.full((600, 600), 90, np.uint8)
    boxes = np.hstack([random.integers(0, 580, (400, 2)), random.integers(6, 18, (400, 2))])
    for column, row, width, height in boxes[:300]:  # the others were built later
        image[row : row + height, column : column + width] = 200
    rings = [[(x, -y), (x + w, -y), (x + w, -y - h), (x, -y - h), (x, -y)] for x, y, w, h in boxes]
    layer = memory_layer([f"Polygon(({', '.join(f'{x} {y}' for x, y in ring)}))" for ring in rings], "Polygon")
    points = found(save_scan(tmp_path / "a.tif", image, (ORIGIN[0] + 40, 1, 0, ORIGIN[1], 0, -1), UTM), layer)[0]
    assert np.median(np.hypot(*(points.ground - ORIGIN - points.source * [1, -1]).T)) < 0.5


@pytest.mark.parametrize(("count", "mirrored"), [(2, False), (3, True)])
def test_rough_points_place_an_unplaced_scan(tmp_path, today, film, count, mirrored):
    def to_film(pixels):
        return pixels[:, ::-1] if mirrored else len(film) - pixels

    scan = save_scan(tmp_path / "frame.tif", film.T if mirrored else film[::-1, ::-1])
    assert "give two or three rough control points" in refusal("findgcps", INPUT=scan, REFERENCE=today["raster"])
    pixels = np.array([[100, 120], [600, 560], [580, 90]])[:count]
    rough = truth(to_film(pixels)) + np.array([[40, -30], [-50, 20], [10, 45]])[:count]
    np.savetxt(tmp_path / "rough.csv", np.hstack([pixels, rough]), delimiter=",", header="col,row,x,y")
    assert_true(found(scan, today["raster"], GCPS=tmp_path / "rough.csv", CRS=f"EPSG:{EPSG}")[0], to_film)


def test_the_georeferencer_can_open_the_result(tmp_path, today, film):
    """It takes a north-up scan's map units, and cannot take a rotated scan at all."""
    scan = placed(tmp_path, film)
    points, results = found(scan, today["raster"])
    written = read_point_file(tmp_path / "frame.points", scan.name).source
    assert (written - NORTH_UP[::3]) / [PIXEL_M, -PIXEL_M] == pytest.approx(points.source)
    assert results["REVIEW_RASTER"] == str(scan) and not list(tmp_path.glob("*.vrt"))
    points, results = found(placed(tmp_path, film, degrees=5), today["raster"])
    assert read_point_file(tmp_path / "frame.points", scan.name).source * [1, -1] == pytest.approx(points.source)
    assert str(tmp_path) not in (tmp_path / "frame.unplaced.vrt").read_text(encoding="utf-8")  # the folder may move
    with gdal.Open(results["REVIEW_RASTER"]) as copy:
        assert copy.GetGeoTransform(can_return_null=True) is None and (copy.ReadAsArray() == film).all()
    assert read_raster(run("warp", INPUT=scan, GCPS=results["OUTPUT"]).results["OUTPUT"])[1].mean() > 0.9


def test_the_points_record_their_making_in_the_line_that_qgis_skips(tmp_path, today, film):
    found(placed(tmp_path, film), today["raster"], SEARCH_DISTANCE=400)
    crs, header, *rows = (tmp_path / "frame.points").read_text(encoding="utf-8").splitlines()
    assert crs.startswith("#CRS: ") and np.loadtxt(rows, delimiter=",").shape[1] == 8
    assert all(part in header for part in (VERSION, "INPUT=frame.tif", today["raster"].name, "SEARCH_DISTANCE=400"))


def test_odd_names_in_that_record_do_not_disturb_reading(tmp_path):
    text = qgis_points_text(np.array([[1, -2]]), np.array([[3, 4]]), UTM, 'INPUT=a, "b";\tx;y\né.tif')
    (tmp_path / "a.points").write_text(text, encoding="utf-8")
    points = read_point_file(tmp_path / "a.points", "a.tif")
    assert (points.source.tolist(), points.ground.tolist()) == ([[1, -2]], [[3, 4]])


def test_coarse_ties_that_the_finest_contradict_and_twins_are_dropped():
    fine = np.random.default_rng(0).permutation(np.indices((5, 5)).reshape(2, -1).T * 100.0)
    places = np.vstack([fine, [[700, 0], [0, 700]], fine[:1] + 3])
    rough = places + np.vstack([0 * fine, [[4, 0], [30, 0], [0, 0]]])
    kept = Ties(places, rough, np.array([1.0] * 25 + [3, 3, 1])).confirmed().thinned(16)
    assert kept.places.tolist() == places[:26].tolist()


def test_the_same_input_gives_the_same_points(tmp_path, today, film):
    first, second = (found(placed(tmp_path, film), today["raster"])[0] for _ in range(2))
    assert (first.ground == second.ground).all()


@pytest.mark.parametrize("seed", [4, 5])
@pytest.mark.parametrize("reference", ["raster", "roads"])
def test_another_town_is_refused(tmp_path, today, seed, reference):
    scan = placed(tmp_path, draw_sheet(town(seed), THEN, 2)[:700, :700, 0])
    assert "No true match" in refusal("findgcps", INPUT=scan, REFERENCE=today[reference], OUTPUT=tmp_path / "a.points")
    assert not (tmp_path / "a.points").exists()


@pytest.mark.parametrize("distance", [None, 120])
def test_a_pattern_that_fits_in_several_places_is_refused(tmp_path, film, distance):
    image = np.tile(film[300:400, 300:400], (7, 7))
    reference = save_scan(tmp_path / "reference.tif", image, NORTH_UP, UTM)
    scan = placed(tmp_path, image, (200, 0))
    assert "No true match" in refusal("findgcps", INPUT=scan, REFERENCE=reference, SEARCH_DISTANCE=distance)


def test_a_short_search_distance_bounds_the_answer(tmp_path, today, film):
    scan = placed(tmp_path, film, (-210, 210))
    assert "beyond 100 m" in refusal("findgcps", INPUT=scan, REFERENCE=today["raster"], SEARCH_DISTANCE=100)
    assert_true(found(scan, today["raster"], SEARCH_DISTANCE=400)[0])


def test_blank_and_distant_scans_are_refused(tmp_path, today, film):
    assert "No true match" in refusal("findgcps", INPUT=placed(tmp_path, film * 0 + 200), REFERENCE=today["raster"])
    for reference in today.values():
        assert "check both CRSs" in refusal("findgcps", INPUT=placed(tmp_path, film, (20_000, 0)), REFERENCE=reference)


@needs_shared
def test_real_film(tmp_path):
    site = SHARED / "data" / "film" / "saint_mande"
    points, results = found(copied(tmp_path, site / "raw" / "1921.jpg"), copied(tmp_path, site / "2011.tif"))
    assert len(points) >= 30 and results["ERROR_M"] < 2
