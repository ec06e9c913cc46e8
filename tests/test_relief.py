import cv2
import numpy as np
import pytest

from historical_recon.geo.crs import epsg_wkt
from historical_recon.geo.raster import RasterSource, Scan
from historical_recon.georeference import matching
from historical_recon.georeference.camera import Camera
from historical_recon.georeference.point_files import read_point_file
from historical_recon.georeference.refinement import Ties
from historical_recon.georeference.scan_positions import locate
from historical_recon.georeference.transforms import SPLINE, fit
from synthetic.fields import smooth_shift
from synthetic.files import EPSG, ORIGIN
from synthetic.scans import bent, save_scan

from .helpers import run

SIDE = 1400
MIDDLE, NADIR, SUMMIT = np.full(2, SIDE / 2), np.array([660, 730]), np.array([1150, 280])
PLACES = np.random.default_rng(0).uniform(0, SIDE, (150, 2))


def hill(pixels):
    return np.exp(-((pixels - SUMMIT) ** 2).sum(axis=-1, keepdims=True) / (2 * 170**2))


def to_ground(pixels):
    """Rolling ground, and a hill whose top is shown 18 px too far out."""
    rises = 0.008 * np.sin(pixels[..., :1] / 170) * np.cos(pixels[..., 1:] / 200) + 0.028 * hill(pixels)
    return pixels - (pixels - NADIR) * rises


def ties_of(rough, places):
    return Ties(places, rough, np.ones(len(places)))


def test_the_nadir_is_found_from_the_direction_of_the_misses():
    ties = ties_of(PLACES, to_ground(PLACES) @ [[1.02, 0.1], [-0.08, 0.97]] + [30, -50])
    camera = Camera.fitted(ties, MIDDLE, SIDE)
    assert np.hypot(*(camera.nadir - NADIR)) < 20 and camera.sees_relief(ties)
    assert np.abs(camera.misses(ties)[1]).max() < 0.3


def test_a_cutting_far_from_the_nadir_shows_relief():
    rises = 0.006 * np.sin(PLACES[:, :1] / 90) * np.cos(PLACES[:, 1:] / 110)
    ties = ties_of(PLACES, PLACES - (PLACES + 300) * rises + np.random.default_rng(1).normal(0, 0.5, PLACES.shape))
    camera = Camera.fitted(ties, MIDDLE, SIDE)
    assert camera.sees_relief(ties) and not camera.is_central


def test_rounding_errors_do_not_move_the_camera():
    places = to_ground(PLACES) + np.random.default_rng(1).normal(0, 1, PLACES.shape)
    one, other = (Camera.fitted(ties_of(PLACES + error, places), MIDDLE, SIDE) for error in (0, 1e-9))
    assert (one.rays(PLACES) == other.rays(PLACES)).all()


def passes_for_relief(seed, span, bend, noise):
    generator = np.random.default_rng(seed)
    shifts = smooth_shift(generator, span, bend)(PLACES) + generator.normal(0, noise, PLACES.shape)
    ties = ties_of(PLACES, PLACES + shifts)
    return Camera.fitted(ties, MIDDLE, SIDE).sees_relief(ties)


@pytest.mark.parametrize("bend", [0, 4, 12])
@pytest.mark.parametrize("seed", range(4))
def test_a_plain_or_a_bent_map_has_no_relief(seed, bend):
    assert not passes_for_relief(seed, 500, bend, 0.5)


def test_a_broad_bend_seldom_passes_for_relief():
    """A few are just what a tilted camera would give."""
    assert sum(passes_for_relief(seed, 2000, 6, 1) for seed in range(30)) <= 3


def landscape(seed):
    generator, image = np.random.default_rng(seed), np.full((SIDE, SIDE), 128, np.uint8)
    for x, y, length, width, turn, tone in generator.random((5000, 6)):
        corners = cv2.boxPoints(((SIDE * x, SIDE * y), (8 + 40 * length, 4 + 14 * width), 180 * turn))
        cv2.fillConvexPoly(image, np.int32(16 * corners), int(40 + 180 * tone), cv2.LINE_AA, shift=4)
    return image


def test_points_climb_a_hill_that_has_changed(tmp_path, monkeypatch):
    """Only some lanes are left on it, and a window on one lane can slide along it."""
    then = landscape(0)
    now = np.where(hill(np.indices((SIDE, SIDE)).T)[..., 0] > 0.1, landscape(1), then)
    for offset in range(-900, 900, 130):
        for image in (then, now):
            cv2.line(image, (offset + 500, 0), (offset + 1100, 600), 235, 3, cv2.LINE_AA)
    terms, crs = (ORIGIN[0], 1, 0, ORIGIN[1], 0, -1), epsg_wkt(EPSG)
    reference = save_scan(tmp_path / "now.tif", now, terms, crs)
    scan = save_scan(tmp_path / "then.tif", bent(then, to_ground, SIDE), terms, crs)
    probes = SUMMIT + np.random.default_rng(3).uniform(-150, 150, (200, 2))

    def error_on_the_hill():
        run("findgcps", INPUT=scan, REFERENCE=reference, OUTPUT=tmp_path / "a.points")
        points = locate(read_point_file(tmp_path / "a.points", scan.name), Scan(RasterSource(str(scan))))
        placed = fit(SPLINE, points.source, (points.ground - ORIGIN) * [1, -1]).transform(probes)
        return np.median(np.hypot(*(placed - to_ground(probes)).T))

    with_relief = error_on_the_hill()
    monkeypatch.setattr(matching, "with_relief", lambda pair, ties, *_: ties)
    assert with_relief < 4 and error_on_the_hill() > 10
