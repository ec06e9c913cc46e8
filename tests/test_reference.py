"""METHOD=paper against the reference program, on the real sheets."""

import runpy

import numpy as np
import pytest
from scipy.stats import spearmanr

from .encodings import ENCODINGS, reprojected
from .helpers import MAPS, SHARED, needs_shared, run

pytestmark = needs_shared
SHEETS = "berlin_1867 cluj_1869 hesperia_1902 paris_1791 rome_1882 solothurn_dufour troy_1893".split()


@pytest.fixture(scope="module", params=SHEETS)
def case(request, tmp_path_factory):
    sheet, roads = (str(MAPS / request.param / name) for name in ("map.tif", "roads.gpkg"))
    table = tmp_path_factory.mktemp("reference") / "scores.csv"
    runpy.run_path(str(SHARED / "tools" / "reference_roi.py"))["main"](sheet, roads, str(table))
    return sheet, roads, np.genfromtxt(table, delimiter=",", names=True)


def assert_agrees(sheet, roads, expected):
    result = run("reconstructroads", ROADS=roads, MAPS=[sheet], METHOD="paper", CUT_COLLARS=False)
    score, scored = result.numbers("score"), np.isfinite(expected["score"])
    assert result["seg_id"] == expected["seg_id"].tolist()
    assert np.mean(np.isfinite(score) == scored) > 0.999
    assert spearmanr(score, expected["score"], nan_policy="omit").statistic >= 0.99
    assert np.mean((result.numbers("historical") == expected["historical"])[scored]) >= 0.98
    assert np.nanmedian(np.abs(score - expected["score"])) < 0.01


def test_as_shipped(case):
    assert_agrees(*case)


@pytest.mark.parametrize("encode", ENCODINGS)
def test_reencoded(case, encode, tmp_path):
    sheet, roads, expected = case
    assert_agrees(encode(sheet, tmp_path / "sheet.tif"), roads, expected)
    (tmp_path / "sheet.tif").unlink(missing_ok=True)


def test_roads_in_degrees(case, tmp_path):
    sheet, roads, expected = case
    assert_agrees(sheet, reprojected(roads, tmp_path / "roads.gpkg", "EPSG:4326"), expected)
