import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import CRS, Geod, Transformer
from qgis.core import QgsGeometry

from historical_recon.geo.grid import Grid
from historical_recon.geo.ground import ground_lengths
from historical_recon.geo.lines import stations_along
from historical_recon.geo.wkb import read_lines, write_path
from historical_recon.roads.junctions import cut_path

paths = st.lists(st.tuples(st.integers(-500, 500), st.integers(-500, 500)), min_size=2, max_size=6).map(
    lambda points: np.array(points, float)
)


def length(path):
    return np.hypot(*np.diff(path, axis=0).T).sum()


@given(st.lists(paths, min_size=1, max_size=4), st.floats(20, 300))
def test_stations_are_where_qgis_interpolates_them(vertices, spacing):
    lines = read_lines(map(write_path, vertices))
    stations = stations_along(lines, np.hypot(*lines.steps().T), spacing)
    for number, path in enumerate(vertices):
        line, count = QgsGeometry(), max(1, round(length(path) / spacing)) if length(path) else 0
        line.fromWkb(write_path(path))
        expected = [line.interpolate((k + 0.5) * length(path) / count).asPoint() for k in range(count)]
        found = stations.points[stations.lines == number]
        assert found == pytest.approx(np.array([[p.x(), p.y()] for p in expected]).reshape(-1, 2), abs=1e-6)


@given(paths, st.sets(st.integers(1, 99), max_size=4))
def test_cut_pieces_join_up(path, percents):
    pieces = cut_path(path, np.array(sorted(percents)) / 100 * (len(path) - 1))
    assert len(pieces) == len(percents) + 1
    assert sum(map(length, pieces)) == pytest.approx(length(path))


@given(st.floats(0, 6.28), paths)
def test_pixels_and_map_are_inverses(angle, points):
    cos, sin = 3 * np.cos(angle), 3 * np.sin(angle)
    grid = Grid(10, 10, (100, cos, sin, 200, sin, -cos), "")
    assert grid.to_pixels(grid.to_map(points)) == pytest.approx(points, abs=1e-6)


@given(st.sampled_from([4326, 3857, 3035, 4807]), st.floats(-10, 30), st.floats(35, 70), st.floats(0, 360))
def test_lengths_are_geodesic(code, longitude, latitude, bearing):
    east, north, _ = Geod(ellps="WGS84").fwd(longitude, latitude, bearing, 2000)
    ends = Transformer.from_crs(4326, code, always_xy=True).transform([longitude, east], [latitude, north])
    lines = read_lines([write_path(np.array(ends).T)])
    assert ground_lengths(lines, CRS(code).to_wkt()) == pytest.approx([2000], rel=4e-4)
