"""Road change over time, and where its years come from."""

import numpy as np
import pytest
from pytest import approx

from historical_recon.errors import InputError
from historical_recon.growth.years import Named, year_in_name

from .findings import exported, finding, loaded, streets
from .helpers import memory_layer, refusal, run

# Table 4 of Uhl et al. (2022): kilometres by year for urban and rural roads, and the growth for all, urban and rural.
NY, CA = (1900, 1930, 1950), (1900, 1950)
TABLE_4 = [
    (NY, (2085, 3054, 3317), (2274, 3088, 3065), [40.9, 46.4, 3.9, 46.5, 59.1, 8.6, 35.8, 34.8, -0.7]),
    (NY, (2054, 3087, 3300), (2127, 2990, 2992), [45.3, 50.5, 3.5, 50.3, 60.7, 6.9, 40.6, 40.7, 0.1]),
    (CA, (8283, 11461), (6289, 7096), [27.4, 38.4, 12.8]),
    (CA, (8017, 11503), (6126, 7271), [32.7, 43.5, 18.7]),
]
# Its Table 5: not existent, persistent, newly built and disappeared, in kilometres and in percent.
TABLE_5 = [
    ((3625, 3756, 2522, 605), (34.50, 35.75, 24.00, 5.75)),
    ((3399, 5664, 825, 613), (32.36, 53.94, 7.86, 5.84)),
    ((3379, 3727, 2762, 633), (32.18, 35.49, 26.31, 6.03)),
    ((12966, 10544, 9253, 4578), (34.72, 28.24, 24.78, 12.26)),
    ((3317, 3772, 2277, 503), (33.61, 38.22, 23.07, 5.10)),
    ((3105, 5572, 716, 477), (31.46, 56.45, 7.25, 4.84)),
    ((3082, 3775, 2513, 501), (31.22, 38.25, 25.46, 5.08)),
    ((13026, 10142, 8097, 4096), (36.84, 28.68, 22.90, 11.58)),
]


def winding_epochs(kilometres, verdicts_by_epoch):
    """Each road runs to and fro a hundred times, so that thousands of kilometres fit into one UTM zone."""
    lines = [
        f"LineString({', '.join(f'{9 * row} {turn % 2 * km * 10}' for turn in range(101))})"
        for row, km in enumerate(kilometres)
    ]
    return [memory_layer(lines, historical=list(map(int, verdicts))) for verdicts in verdicts_by_epoch]


@pytest.mark.parametrize(("years", "urban", "rural", "growth"), TABLE_4)
def test_the_papers_table_4(years, urban, rural, growth):
    kilometres, owners = [], []
    shared = rural[0] / 2
    for totals, pieces in ((urban, 9), (rural, 1)):
        for owner, km in enumerate([shared, *(total - shared for total in totals)], -1):  # -1 is on every map
            kilometres += [km / pieces] * pieces
            owners += [owner] * pieces
    layers = winding_epochs(kilometres, [np.isin(owners, (-1, epoch)) for epoch in range(len(years))])
    figures = finding("roadchange", INPUTS=layers, YEARS=str(years)).figures
    assert [row["km"] for row in figures["lengths"]] == approx([*np.add(urban, rural), *urban, *rural], rel=1e-3)
    assert [row["growth_percent"] for row in figures["changes"]] == approx(growth, abs=0.1)


@pytest.mark.parametrize(("kilometres", "percentages"), TABLE_5)
def test_the_papers_table_5(kilometres, percentages):
    layers = winding_epochs(kilometres, [(0, 1, 0, 1), (0, 1, 1, 0)])
    change = finding("roadchange", INPUTS=layers, YEARS="1900 1950").figures["changes"][0]
    names = ("absent", "persistent", "new", "disappeared")
    assert [change[f"{name}_km"] for name in names] == approx(kilometres, rel=1e-3)
    assert [change[f"{name}_percent"] for name in names] == approx(percentages, abs=0.1)


def three_epochs():
    """By road: always; from 1930; never; doubtfully only in 1900; unknown in 1930; unknown in all; missed in 1930."""
    scores = {
        1900: [0.9, 0.1, 0.1, 0.6, 0.1, None, 0.95],
        1930: [0.9, 0.9, 0.1, 0.1, None, None, 0.4],
        1950: [0.9, 0.9, 0.1, 0.1, 0.9, None, 0.9],
    }
    return [streets([1000] * 7, f"roads_{year}", score=values) for year, values in scores.items()]


def test_dates_are_intervals_and_unknown_is_not_absent():
    found = finding("roadchange", INPUTS=three_epochs()[::-1], report=True)
    assert found["opened"] == ["by 1900", "1900 to 1930", "after 1950", "by 1900", "1900 to 1950", "unknown", "by 1900"]
    assert found["first_year"] == [1900, 1930, None, 1900, 1950, None, 1900]
    assert found["last_absent"] == [None, 1900, 1950, None, 1900, None, None]
    assert found["disagree"] == [0, 0, 0, 1, 0, None, 1]
    assert [row["km"] for row in found.figures["lengths"][:3]] == approx([3, 2, 3], rel=1e-3)
    assert found.figures["changes"][0]["percent_a_year"] == approx(100 * ((2 / 3) ** (1 / 30) - 1))
    assert (found.figures["common_km"], found.figures["partly_covered_km"]) == approx((5, 1), rel=1e-3)
    counts = np.array(found.figures["score_histograms"][0]["counts"])
    assert (counts.sum(), counts[5, 45], counts[45, 5]) == (5, 1, 0)
    assert all(f"'roads_{year}' is {year}, inferred" in found.log for year in (1900, 1930, 1950))
    assert "Only surviving roads are counted" in found.text and "means that the maps disagree" in found.text


def test_a_single_date_weighs_the_epochs():
    found = finding("roadchange", INPUTS=three_epochs(), SINGLE_DATE=True)
    assert found["opened"] == [
        "by 1900",
        "1900 to 1930",
        "after 1950",
        "after 1950",
        "1900 to 1950",
        "unknown",
        "by 1900",
    ]
    # The second road's four dates have the odds 9 : 81 : 9 : 1.
    assert found["date_conf"][1] == approx(0.81)
    assert [
        found.figures["changes"][0]["disappeared_km"],
        found.figures["as_mapped"]["changes"][0]["disappeared_km"],
    ] == approx([0, 2], rel=1e-3)


def test_only_the_covered_part_of_a_road_counts():
    layers = [streets([1000, 1000], historical=[1, old], coverage=[part, 1.0]) for old, part in ((0, 0.25), (1, 1.0))]
    assert finding("roadchange", INPUTS=layers, YEARS="1900,1950").figures["changes"][0]["growth_percent"] == approx(
        400
    )


def test_score_histograms_of_short_and_long_roads():
    layers = [
        streets([10, 20, 30, 900], score=scores) for scores in ([0.11, 0.11, 0.91, 0.31], [0.91, 0.91, 0.91, 0.11])
    ]
    histograms = finding("roadchange", INPUTS=layers, YEARS="1900 1950").figures["score_histograms"]
    cells = {one["stratum"]: {at: n for at, n in np.ndenumerate(one["counts"]) if n} for one in histograms}
    short, long = {(5, 45): 2, (45, 45): 1}, {(15, 5): 1}  # 50 bins from 0 to 1
    assert cells == {"all": short | long, "short": short, "long": long}


def test_growth_from_nothing_has_no_rate():
    found = finding(
        "roadchange", INPUTS=[streets([90], historical=[old]) for old in (0, 1)], YEARS="1900,1950", report=True
    )
    assert (found.figures["changes"][0]["growth_percent"], found.figures["changes"][0]["new_percent"]) == (None, 100)


def test_epochs_can_be_clustered_anew():
    layers = [streets([90] * 4, score=[2.0, 12, 102, 112], sheet=list("aabb"), historical=[0] * 4)] * 2
    for scope, verdicts in (("as given", [0] * 4), ("per sheet", [0, 1, 0, 1]), ("whole area", [0, 0, 1, 1])):
        assert run("roadchange", INPUTS=layers, YEARS="1900,1950", VERDICTS=scope)["on_1900"] == verdicts


@pytest.mark.parametrize("suffix", ["shp", "geojson", "gpkg"])
def test_the_key_survives_splitting_and_export(suffix, tmp_path):
    pieces = ["LineString(0 0, 100 0)", "LineString(100 0, 200 0)", "LineString(0 0, 50 50)", "LineString(0 50, 50 0)"]
    backwards = [pieces[0], "MultiLineString((200 0, 150 0, 100 0))", *pieces[2:]]
    early = memory_layer(backwards, "MultiLineString", seg_id=[7] * 4, historical=[0, 1, 1, 0])
    late = memory_layer([*pieces, None], seg_id=[7] * 5, historical=[1, 1, 1, 1, None])
    layers = [exported(early, tmp_path / f"early.{suffix}"), late]
    assert run("roadchange", INPUTS=layers, YEARS="1900, 1950")["on_1900"] == [0, 1, 1, 0, None]


def test_what_roadchange_refuses():
    whole, other = (
        streets([200, 300], "a_1900", historical=[1, None]),
        streets([200, 300], "b_1950", historical=[None, 1]),
    )
    cases = {
        "1 segments are only in the first and 1 only": {
            "INPUTS": [whole, streets([200, 305], "c_1950", historical=[1, 1])]
        },
        "0 segments are only in the first and 1 only": {"INPUTS": [whole, streets([200], "c_1950", historical=[1])]},
        "has a verdict in every epoch (1 in 1900, 1 in 1950)": {"INPUTS": [whole, other]},
        "are both of 1900": {"INPUTS": [whole, other], "YEARS": "1900, 1900"},
        "there are 2 inputs": {"INPUTS": [whole, other], "YEARS": "1900"},
        "the only epoch": {"INPUTS": [whole]},
        "holds no year": {"INPUTS": [whole, streets([1], historical=[1])]},
        "was not found": {"INPUTS": [whole, "absent_1950.gpkg"]},
    }
    for cause, parameters in cases.items():
        assert cause in refusal("roadchange", **parameters)


def test_years_from_a_table(tmp_path):
    old, new = (
        exported(streets([90], historical=[at]), tmp_path / f"{name}.gpkg") for at, name in enumerate(("old", "new"))
    )
    (table := tmp_path / "years.csv").write_text(
        "Sheets;\nFile;Year\nNEW;1 950\nold.gpkg;13/07/1893\n", encoding="utf-8-sig"
    )
    assert run("roadchange", INPUTS=[new, old], YEAR_TABLE=table)["opened"] == ["1893 to 1950"]
    table.write_text("file,year\nold,1893\nrévisé,1950\n", encoding="cp1252")
    assert "CSV UTF-8" in refusal("roadchange", INPUTS=[new, old], YEAR_TABLE=table)
    table.write_text("file,year\nold,1893\n")
    assert "has no row for 'new.gpkg'" in refusal("roadchange", INPUTS=[new, old], YEAR_TABLE=table)


@pytest.mark.parametrize(
    ("path", "year"),
    [
        ("mask_1954.tif", 1954),
        ("C:\\study 2024\\1968-07-13_EPSG2056_2000px.tif", 1968),
        ("troy_1893/roads.gpkg", 1893),
        ("tile_2154_1920x1850_1990.tif", 1990),
        ("change_1900_1950.tif", None),
        ("scan_119540.tif", None),
        ("1950s.tif", None),
        ("thesis_2024/roads_1950s.gpkg", None),
        ("thesis_2024/mask_19540713.tif", None),
        ("thesis_2024/mask_13071954.tif", None),
        ("work_2025/mask_1954_S.tif", None),
    ],
)
def test_only_plain_years_are_read_from_names(path, year):
    if year:
        assert year_in_name(Named(path, "layer", path), "YEARS")[0] == year
    else:
        with pytest.raises(InputError, match="YEARS"):
            year_in_name(Named(path, "layer", path), "YEARS")


def test_dated_roads_load_with_their_periods_in_order():
    categories = loaded("roadchange", "OUTPUT", INPUTS=three_epochs()).renderer().categories()
    assert [one.label() for one in categories] == ["by 1900", "1900 to 1930", "1900 to 1950", "after 1950", "unknown"]
