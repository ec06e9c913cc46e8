"""Sampling roads, and judging them against labels, lines and built-up land."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from osgeo import gdal
from pytest import approx
from qgis.core import QgsProcessingFeedback, QgsVectorLayer, edit

from historical_recon.validation.sensitivity import PUBLISHED, Sweep, Trial

from .findings import exported, finding, loaded, streets
from .helpers import MAPS, OFF_RULE, ON_RULE, copied, memory_layer, needs_shared, refusal, ruled_sheet, run

# Three true old (100, 200, 300 m), one false old (1000), two false later (50, 150), two true later (400, 600).
LENGTHS = [100, 200, 300, 1000, 50, 150, 400, 600]
WORKED = {
    "seg_id": [1, 2, 3, 4, 5, 6, 1007, 1008],
    "label": [1, 1, 1, 0, 1, 1, 0, 0],
    "historical": [1, 1, 1, 1, 0, 0, 0, 0],
    "score": [0.9, 0.8, 0.6, 0.7, 0.4, 0.2, 0.3, 0.2],
    "sheet": list("aabbabab"),
}
CLEAN = "seg_id,label\n1,1\n2,1\n3,1\n4,0\n5,1\n6,1\n1007,0\n1008,0\n"


def worked(**changes):
    return streets(LENGTHS, **WORKED | changes)


def validate(layer, **parameters):
    return finding("validateroads", INPUT=layer, **{"LABEL_FIELD": "label"} | parameters)


def test_every_metric_of_a_case_worked_by_hand():
    found = validate(worked(), PERCENTILE=50)
    main = found.figures["references"][0]
    overall, short, long = main["strata"]
    # Of the 15 pairs of an old and a later road, the old one scores higher in 3 + 3 + 2 + 2, and ties in one.
    by_count = {"precision": 3 / 4, "recall": 3 / 5, "f1": 2 / 3, "auc": 10.5 / 15, "baseline_f1": 10 / 13}
    assert {name: found.figures[name] for name in by_count} == approx(by_count)
    assert (found.results["F1"], found.results["AUC"]) == approx((2 / 3, 0.7))
    assert (overall["by_count"]["best_f1"], overall["by_count"]["best_threshold"]) == approx((0.8, 0.4))
    # Length-weighted F1 is of the length-weighted precision and recall: 0.5, and not the 2/3 of the counts.
    auc = (300 * 2000 + 350 * 1000 + 150 * 600 / 2) / (800 * 2000)
    by_length = {"precision": 600 / 1600, "recall": 600 / 800, "f1": 0.5, "auc": auc, "baseline_f1": 1600 / 3600}
    assert {name: overall["by_length"][name] for name in by_length} == approx(by_length, abs=1e-4)
    # Wilson's limits for 3 of 4, 3 of 5, and 3 of 6 turned into F1.
    assert overall["by_count"]["precision_interval"] == approx([0.3006, 0.9544], abs=1e-4)
    assert overall["by_count"]["recall_interval"] == approx([0.2307, 0.8824], abs=1e-4)
    assert overall["by_count"]["f1_interval"] == approx([2 * 0.1876 / 1.1876, 2 * 0.8124 / 1.8124], abs=1e-4)
    assert (short["by_count"]["recall"], short["by_count"]["auc"], long["by_count"]["precision"]) == (0.5, None, 0.5)
    assert {sheet["name"]: sheet["by_count"]["f1"] for sheet in main["sheets"]} == approx({"a": 0.8, "b": 0.5})
    assert main["curves"]["all"]["f1"] == approx([0, 1 / 3, 4 / 7, 1 / 2, 2 / 3, 4 / 5, 8 / 11, 10 / 13])
    assert [(error["row"], error["outcome"]) for error in found.figures["worst_errors"]] == [
        (4, "false old"),
        (6, "false later"),
        (5, "false later"),
    ]
    assert found["outcome"][2:5] == ["true old", "false old", "false later"]


def test_blank_taught_and_unjudged_segments_are_left_out():
    layer = worked(label=[1, 1, 1, None, 1, 1, 0, 0], labelled=[1] + [0] * 7, historical=[1, 1, 1, 1, None, 0, 0, 0])
    figures = validate(layer).figures
    assert figures["references"][0]["left_out"] == {"blank": 1, "given_as_labels": 1, "no_verdict": 1}
    assert (figures["segments"], figures["precision"], figures["recall"]) == approx((5, 1, 2 / 3))
    assert "8 were given to the method as LABELS" in refusal(
        "validateroads", INPUT=worked(labelled=[1] * 8), LABEL_FIELD="label"
    )


@pytest.mark.parametrize(("label", "verdict", "f1"), [(1, 1, 1), (0, 0, None), (0, 1, 0)])
def test_one_class_has_no_auc_and_says_so(label, verdict, f1):
    found = validate(worked(label=[label] * 8, historical=[verdict] * 8), report=f1 is None)
    assert (found.figures["f1"], found.figures["auc"]) == (f1, None) and "one class only" in found.warnings


def test_layers_with_only_scores_or_only_verdicts():
    assert validate(streets(LENGTHS, label=WORKED["label"], score=WORKED["score"])).figures["f1"] == approx(2 / 3)
    found = validate(streets(LENGTHS, label=WORKED["label"], historical=WORKED["historical"]), report=True)
    assert (found.figures["f1"], found.figures["auc"]) == (approx(2 / 3), None)
    assert "neither the field" in refusal("validateroads", INPUT=streets([5], label=[1]), LABEL_FIELD="label")
    assert "nothing to compare" in refusal("validateroads", INPUT=worked())


def test_clustering_per_sheet_against_the_whole_area():
    scores = [1.0, 2, 11, 12, 101, 102, 111, 112]
    layer = worked(score=scores, sheet=list("aaaabbbb"), label=[0, 0, 1, 1] * 2)
    figures = validate(layer).figures
    overall = {
        row["scope"]: row["by_count"]["f1"] for row in figures["references"][0]["clustering"] if row["name"] == "all"
    }
    assert overall == {"per sheet": 1, "whole area": 0.5} and figures["clustering"]["same_share"] == 0.5
    # On each sheet, a score lies 1 from its fellow, and on average 10.5 or 9.5 from the other two.
    assert figures["clustering"]["scopes"][0]["mean_silhouette"] == approx(1 - (1 / 10.5 + 1 / 9.5) / 2)


SAVED = {
    "semicolons.csv": CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode.csv": CLEAN.replace(",", "\t").encode("utf-16"),
    "titled.csv": f"Étiquettes,\n,\n{CLEAN.replace('seg_id,label', 'Seg ID, Label ')},\n,\n".encode("cp1252"),
    "comments.csv": f"# seg_id, label\n# old; label\n{CLEAN}# checked\n".encode(),
    "hashes.csv": ("#," + CLEAN.replace("\n", "\n#N/A,")).encode(),
    "formatted.csv": b"seg_id;label\n1,0;TRUE\n002;yes\n3.00;1,0\n4;FAUX\n 5 ;1.00\n6;1E+00"
    b'\n"1,007";no\n1 008;0\n1;1\n9;\n',
}


@pytest.mark.parametrize("name", [*SAVED, "book.xlsx", "book.ods"])
def test_label_tables_as_spreadsheets_save_them(name, tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN)
    if name in SAVED:
        (tmp_path / name).write_bytes(SAVED[name])
    else:
        gdal.VectorTranslate(str(tmp_path / name), str(tmp_path / "clean.csv")).Close()
    figures = validate(worked(label=[0] * 8), LABEL_TABLE=tmp_path / name).figures
    assert (figures["segments"], figures["f1"], figures["auc"], figures["unmatched_labels"]) == approx(
        (8, 2 / 3, 0.7, 0)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seg_id,label\n77,1\n78,0\n", "2 of the 2 labels in 'labels.csv' match no road"),
        ("seg_id,label\n1,1\n1,0\n", "labels '1' both old and later"),
        ("seg_id,label\n1,\n2,\n", "is empty"),
        ("seg_id,label\n,\n1007,maybe\n", "the row of '1007' holds 'maybe'"),
        ("seg_id,label\n1.1E+11,1\n", "shortened a key"),
        ("street,label\n1,1\n", "KEY_FIELD"),
        ("seg_id,old\n1,1\n", "no column 'label'"),
    ],
)
def test_tables_that_cannot_be_joined(text, cause, tmp_path):
    (tmp_path / "labels.csv").write_text(text)
    assert cause in refusal("validateroads", INPUT=worked(), LABEL_TABLE=tmp_path / "labels.csv")


def test_accents_that_are_not_utf8_stop_the_run_only_where_they_are_used(tmp_path):
    table, layer = tmp_path / "labels.csv", worked(rue=["Église", *"bcdefgh"], catégorie=["a"] * 8)
    for text, field in (("seg_id;Présente\n1;1\n", "Présente"), ("rue;label\nÉglise;1\nb;0\n", "label")):
        table.write_text(text, encoding="cp1252")
        assert "CSV UTF-8" in refusal("validateroads", INPUT=layer, LABEL_TABLE=table, TABLE_FIELD=field)
    table.write_text("seg_id;label;catégorie;labelé\n1;1;allée;é\n4;0;;\n", encoding="cp1252")
    assert validate(layer, LABEL_TABLE=table).figures["precision"] == 0.5


def test_some_unmatched_keys_are_counted(tmp_path):
    (tmp_path / "labels.csv").write_text(CLEAN.replace("seg_id,label", "road,old") + "99,1\n")
    found = validate(
        worked(), LABEL_TABLE=tmp_path / "labels.csv", KEY_FIELD="seg_id", TABLE_KEY="road", TABLE_FIELD="old"
    )
    assert (found.figures["segments"], found.figures["unmatched_labels"]) == (8, 1) and "('99')" in found.warnings


def test_built_up_thresholds_other_methods_and_the_report(tmp_path):
    layer = worked(built_up=[0.9, 0.6, 0.2, 0.0, 0.05, None, 0.1, 0.0], sheet=["<b>$a$", "b"] * 4)
    other = exported(
        worked(historical=WORKED["label"], score=list(map(float, WORKED["label"]))), tmp_path / "other.shp"
    )
    found = validate(layer, THRESHOLDS="0; 0,5", COMPARE=[other], report=True)
    low, high = (row["strata"][0] for row in found.figures["built_up_thresholds"])
    assert (low["segments"], low["old"], low["by_count"]["recall"]) == (7, 5, 0.6)
    assert (high["by_count"]["precision"], high["by_count"]["auc"]) == (0.5, 1)
    assert found.figures["labels_against_built_up"][0]["auc"] == approx(11 / 12)
    assert [method["by_count"]["f1"] for method in found.figures["references"][0]["methods"]] == approx([2 / 3, 1])
    assert "<b>$a$" in found.text and "<b>$a$" not in found.html
    assert found.text.index("F1 is 0.67") < found.text.index("Methods compared") < found.text.index("THRESHOLDS=")
    assert "do not hold the same roads" in refusal("validateroads", INPUT=layer, COMPARE=[streets([7], historical=[1])])


def test_digitised_lines_label_what_they_cover(tmp_path):
    # Beside all of rows 0 and 3, beside two thirds of row 2, and nowhere near the rows above.
    drawn = memory_layer(["LineString(0 8, 100 8)", "LineString(0 100, 190 100)", "LineString(0 141, 1000 141)"])
    found = finding("validateroads", INPUT=worked(), LINES=exported(drawn, tmp_path / "drawn.geojson"))
    assert found["reference"] == [1, 0, None, 1, None, None, None, None]
    assert "comes within 12 m" in refusal(
        "validateroads", INPUT=worked(), LINES=memory_layer(["LineString(0 9000, 9 9000)"])
    )


def test_a_cancelled_run_leaves_the_earlier_report(tmp_path):
    (report := tmp_path / "report.html").write_text("earlier")
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda percent: percent > 62 and feedback.cancel())
    outputs = {"REPORT": report, "METRICS": tmp_path / "figures.json", "OUTPUT": tmp_path / "roads.gpkg"}
    assert "Cancelled" in refusal("validateroads", INPUT=worked(), LABEL_FIELD="label", feedback=feedback, **outputs)
    assert [file.name for file in tmp_path.iterdir()] == ["report.html"] and report.read_text() == "earlier"


@pytest.fixture
def network():
    """90 short roads, all rightly called old, and 10 long ones, all wrongly. Two more cannot be drawn."""
    lengths = [*range(101, 191), *range(1001, 1011), 5000, 5000]
    return streets(lengths, historical=[1] * 101 + [None], labelled=[0] * 100 + [1, 0], score=[0.9] * 102)


def test_a_sample_is_stratified_seeded_and_blind(network, tmp_path):
    sample = run("sampleroads", INPUT=network, SIZE=12, OUTPUT=tmp_path / "sample.gpkg")
    strata = list(zip(sample["stratum"], sample["stratum_n"], strict=True))
    assert strata == [("short", 90), ("long", 10)] * 10 + [("short", 90)] * 2 and set(sample["label"]) == {None}
    assert run("sampleroads", INPUT=network, SIZE=12)["segment"] == sample["segment"]
    assert run("sampleroads", INPUT=network, SIZE=12, SEED=1)["segment"] != sample["segment"]
    for layer in (QgsVectorLayer(str(tmp_path / "sample.gpkg")), loaded("sampleroads", "OUTPUT", INPUT=network)):
        widgets = {field.name(): field.editorWidgetSetup().type() for field in layer.fields()}
        assert (widgets["score"], widgets["historical"], widgets["label"]) == ("Hidden", "Hidden", "ValueMap")
        assert {"score", "historical"} <= {
            column.name for column in layer.attributeTableConfig().columns() if column.hidden
        }
    assert "fill them in first" in refusal("validateroads", INPUT=tmp_path / "sample.gpkg")
    assert len(run("sampleroads", INPUT=network, SIZE=2, OUTPUT=tmp_path / "sample.gpkg").features()) == 4
    names = run("sampleroads", INPUT=network, OUTPUT=tmp_path / "sample.csv").layer().fields().names()
    assert names == ["label", "segment", "stratum", "stratum_n"]


@pytest.mark.parametrize("route", ["the sample itself", "by shape", "by key"])
def test_a_labelled_sample_is_weighted_back(network, route, tmp_path):
    sample = run("sampleroads", INPUT=network, SIZE=6, OUTPUT=tmp_path / "sample.gpkg").layer()
    with edit(sample):
        for feature in list(sample.getFeatures())[:-1]:  # one long road stays blank
            sample.changeAttributeValue(
                feature.id(), sample.fields().lookupField("label"), int(feature["stratum"] == "short")
            )
    if route == "the sample itself":
        assert "holds labels" in refusal("sampleroads", INPUT=network, OUTPUT=tmp_path / "sample.gpkg")
        figures = finding("validateroads", INPUT=sample).figures
    else:
        table = exported(sample, tmp_path / ("labels.geojson" if route == "by shape" else "labels.csv"))
        figures = finding("validateroads", INPUT=network, LABEL_TABLE=table).figures
    assert figures["precision"] == approx(6 / 11)
    assert figures["references"][0]["weighted"]["by_count"]["precision"] == approx(0.9)


def test_weighted_back_figures_worked_by_hand():
    # Each short road stands for 10 and each long one for 2: 22 true old, 2 false old and 20 false later.
    strata = ["short" if length <= 200 else "long" for length in LENGTHS]
    layer = worked(stratum=strata, stratum_n=[40 if stratum == "short" else 8 for stratum in strata])
    weighted = validate(layer).figures["references"][0]["weighted"]["by_count"]
    # The old roads, by weight, outscore 3, 3, 2, 2 and a half of the three later ones.
    auc = (10 * 3 + 10 * 3 + 2 * 2 + 10 * 2 + 10 * 0.5) / (42 * 3)
    assert (weighted["recall"], weighted["f1"], weighted["auc"]) == approx((22 / 42, 44 / 66, auc))


def test_the_sweeps_agreement_worked_by_hand():
    segments = SimpleNamespace(name="roads", length_m=np.array([100.0, 200, 300, 700]))
    trials = [
        Trial(PUBLISHED, np.array(scores, float), (np.array(scores) > 2).astype(float))
        for scores in ([1, 2, 3, 4], [1, 3, 2, 4])
    ]
    other = Sweep(segments, np.full(4, np.nan), trials, [], False).figures(has_labels=False)["trials"][1]
    # The first and the last agree. Spearman's is 1 - 6 * 2 / (4 * 15).
    assert (other["agreement_by_length"], other["rank_correlation"]) == approx((800 / 1300, 0.8), abs=1e-4)


def sample_table(path, roads, **parameters):
    """A sample as CSV, with every road labelled old."""
    run("sampleroads", INPUT=roads, OUTPUT=path, **parameters)
    path.write_text(re.sub(r"(?m)(^|,),s", r"\g<1>1,s", path.read_text()))
    return path


def test_long_is_what_the_sample_calls_long(tmp_path):
    roads = streets(range(100, 200), historical=[1, 0] * 50)
    table = sample_table(tmp_path / "sample.csv", roads, SIZE=10, PERCENTILE=50)
    figures = finding("validateroads", INPUT=roads, LABEL_TABLE=table).figures
    assert [row["segments"] for row in figures["network"]] == [100, 50, 50]
    assert figures["long_from_m"] == approx(150, abs=0.1)


def test_roads_with_their_own_segment_field_rejoin_their_sample(tmp_path):
    roads = streets([100, 200, 300], historical=[1, 1, 0], segment=[11, 12, 13])
    figures = finding("validateroads", INPUT=roads, LABEL_TABLE=sample_table(tmp_path / "sample.csv", roads)).figures
    assert (figures["segments"], figures["recall"]) == approx((3, 2 / 3))


def test_the_sweep_agrees_with_single_runs(paper):
    lists = {"LENGTHS": "50", "SPACINGS": "50", "WIDTHS": "20", "HEIGHTS": "40"}
    found = finding(
        "roadsensitivity", ROADS=paper["ROADS"], MAPS=paper["MAPS"], LABEL_FIELD="truth", **lists, report=True
    )
    published, short, tall = found.figures["trials"]
    usual, other = (
        run("reconstructroads", **paper, **more) for more in ({}, {"LENGTH": 50, "SPACING": 50, "SAMPLES": 10})
    )
    verdicts, changed, truth = usual.numbers("historical"), other.numbers("historical"), usual.numbers("truth")
    same, chance = (
        np.mean(verdicts == changed),
        verdicts.mean() * changed.mean() + (1 - verdicts.mean()) * (1 - changed.mean()),
    )
    assert (short["agreement"], short["kappa"]) == approx((same, (same - chance) / (1 - chance))) and same < 1
    assert (published["historical_km"], tall["agreement"]) == approx((usual.results["HISTORICAL_KM"], 1))
    assert published["accuracy"]["f1"] == approx(2 * (verdicts * truth).sum() / (verdicts + truth).sum())
    assert found.numbers("old_share") == approx((2 * verdicts + changed) / 3)
    subset = finding("roadsensitivity", ROADS=paper["ROADS"], MAPS=paper["MAPS"], **lists, MOST_SEGMENTS=50)
    assert subset.figures["segments"] == 50 and "MOST_SEGMENTS" in subset.warnings


def test_the_sweep_says_when_labels_are_of_no_use(tmp_path):
    lines = [ON_RULE, OFF_RULE, "LineString(500 500, 900 500)", "LineString(5000 0, 5100 0)"]
    inputs = {"MAPS": [ruled_sheet(tmp_path / "sheet.tif")], "LABEL_FIELD": "old", "LENGTHS": "50", "SPACINGS": "50"}
    inputs |= {"WIDTHS": "20", "HEIGHTS": "20"}
    missed = finding("roadsensitivity", ROADS=memory_layer(lines, old=[None, None, None, 1]), **inputs, report=True)
    assert "No scored segment has a label" in missed.text and "Give LABEL_FIELD" not in missed.text
    warnings = finding("roadsensitivity", ROADS=memory_layer(lines, old=[1, None, 1, 0]), **inputs).warnings
    assert "1 of the 3 labelled segments" in warnings and "one class only" in warnings


@needs_shared
def test_the_troy_report_shows_both_methods(tmp_path):
    troy, sheet = MAPS / "troy_1893", str(copied(tmp_path, MAPS / "troy_1893" / "map.tif"))
    adaptive, paper = (
        run(
            "reconstructroads",
            ROADS=troy / "roads.gpkg",
            MAPS=[sheet],
            METHOD=method,
            OUTPUT=tmp_path / f"{method}.gpkg",
        )
        for method in ("adaptive", "paper")
    )
    inputs = {"LABEL_TABLE": troy / "labels.csv", "COMPARE": [paper.results["OUTPUT"]], "MAPS": [sheet]}
    found = validate(adaptive.results["OUTPUT"], **inputs, report=True)
    ours, theirs = (method["by_count"] for method in found.figures["references"][0]["methods"])
    assert (theirs["f1"], theirs["auc"]) == approx((0.61, 0.70), abs=0.01) and ours["f1"] > 0.85
    assert f"F1 is {ours['f1']:.2f}" in found.text and f"(paper method) has F1 {theirs['f1']:.2f}" in found.text
    assert found.html.count("data:image/jpeg") == 2
