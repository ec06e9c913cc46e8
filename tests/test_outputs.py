"""Nothing is lost by writing, or by failing to."""

import gc
import json
import os
import shutil
import sqlite3
from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import (
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProject,
    QgsVectorLayer,
)

from historical_recon.geo.containers import feature_counts, readable_features
from historical_recon.version import VERSION

from .helpers import OFF_RULE, ON_RULE, RULED_SCORE, Run, memory_layer, refusal, ruled_sheet, run


@pytest.fixture
def ruled(tmp_path_factory):
    sheet = ruled_sheet(tmp_path_factory.mktemp("maps") / "ruled.tif")
    return {"ROADS": memory_layer([ON_RULE, OFF_RULE]), "MAPS": [sheet], "METHOD": "paper"}


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("suffix", ["gpkg", "GPKG", "shp", "geojson", "csv", "fgb", "xlsx", "gml"])
def test_formats_can_be_written_twice(ruled, tmp_path, suffix):
    for _ in range(2):
        result = run("reconstructroads", **ruled, OUTPUT=tmp_path / f"rues été.{suffix}")
        assert sorted(map(int, result["historical"])) == [0, 1]
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp", None])
def test_clashing_fields_are_all_kept(ruled, tmp_path, name):
    own = {"Score": [1.5, 2.5], "in_score": [3, 4], "historical_name": ["a", "b"], "status": ["open", "shut"]}
    own |= {"geom": ["x", "y"], "fid": ["p", "p"], "name": ["c", "d"], "NAME": ["e", "f"]}
    inputs = {**ruled, "ROADS": memory_layer([ON_RULE, OFF_RULE], **own)}
    result = run("reconstructroads", **inputs, OUTPUT=tmp_path / name if name else "memory:")
    assert (result["score"], result["historical"]) == ([RULED_SCORE, 0], [1, 0])
    written = [result[field] for field in result.layer().fields().names()]
    assert all(values in written for values in own.values())
    assert "'Score' is kept as 'in2_Score'" in result.log


def test_a_geopackages_keys_are_kept(ruled, tmp_path):
    inputs = {**ruled, "ROADS": memory_layer([ON_RULE, OFF_RULE], fid=[40, 70])}
    for _ in range(2):
        assert [road.id() for road in run("scoreroads", **inputs, OUTPUT=tmp_path / "out.gpkg").features()] == [40, 70]


@pytest.mark.parametrize("form", ["{}", "{}|layername=study", "ogr:dbname='{}' table=\"study\" (geom)"])
def test_a_geopackages_other_layers_are_kept(ruled, sample, tmp_path, form):
    study = Path(shutil.copy(sample["ROADS"], tmp_path / "study.gpkg"))
    before = feature_counts(study)
    for _ in range(2):
        result = run("reconstructroads", **ruled, OUTPUT=form.format(study))
        assert result["historical"] == [1, 0]
        assert feature_counts(study) == {**before, "study": 2}


def test_an_input_is_never_overwritten(paper, tmp_path):
    roads = Path(shutil.copy(paper["ROADS"], tmp_path / "in.gpkg"))
    (tmp_path / "link.gpkg").symlink_to(roads)
    before, inputs = roads.read_bytes(), {**paper, "ROADS": roads}
    for output in (roads, tmp_path / "link.gpkg", f"{roads}|layername=ROADS", paper["MAPS"][0]):
        assert "would overwrite the input" in refusal("scoreroads", **inputs, OUTPUT=output)
    assert roads.read_bytes() == before
    run("scoreroads", **inputs, OUTPUT=f"{roads}|layername=scored")
    assert feature_counts(roads).keys() == {"roads", "scored"}


def test_unwritable_outputs_are_named(ruled, tmp_path):
    (tmp_path / "folder.gpkg").mkdir()
    (tmp_path / "letter.gpkg").write_text("not a database")
    for name, words in (
        ("missing/out.gpkg", "folder does not exist"),
        ("folder.gpkg", "is a folder"),
        ("letter.gpkg", "cannot be opened"),
        ("out.abc", "vector format"),
        ("x" * 300 + ".gpkg", "cannot be written"),
    ):
        assert words in refusal("scoreroads", **ruled, OUTPUT=tmp_path / name)
    assert "Two outputs" in refusal(
        "scoreroads", **ruled, OUTPUT=tmp_path / "a.gpkg", CROSS_SECTIONS=tmp_path / "a.gpkg"
    )
    assert (tmp_path / "letter.gpkg").read_text() == "not a database"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp"])
@pytest.mark.parametrize("percent", [1, 50, 85, 99])
def test_a_cancelled_run_leaves_the_earlier_result(ruled, paper, tmp_path, name, percent):
    run("reconstructroads", **ruled, OUTPUT=tmp_path / name)
    before, feedback = contents(tmp_path), QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda done: done >= percent and feedback.cancel())
    outputs = {"OUTPUT": tmp_path / name, "CROSS_SECTIONS": tmp_path / "sections.gpkg"}
    assert "Cancelled" in refusal("reconstructroads", feedback=feedback, **paper, **outputs)
    assert contents(tmp_path) == before


def test_a_locked_sidecar_leaves_the_earlier_shapefile(ruled, paper, tmp_path, monkeypatch):
    run("scoreroads", **ruled, OUTPUT=tmp_path / "out.shp")
    before, replace = contents(tmp_path), os.replace

    def locked(source, target):
        if Path(source) == tmp_path / "out.shx":
            raise PermissionError(13, "The file is in use")
        replace(source, target)

    monkeypatch.setattr(os, "replace", locked)
    assert "close it in other programs" in refusal("scoreroads", **paper, OUTPUT=tmp_path / "out.shp")
    assert contents(tmp_path) == before


def test_a_locked_geopackage_keeps_the_earlier_layer(ruled, paper, tmp_path):
    run("scoreroads", **ruled, OUTPUT=tmp_path / "out.gpkg")
    other_program = sqlite3.connect(tmp_path / "out.gpkg")
    other_program.execute("BEGIN IMMEDIATE")
    with gdal.config_option("SQLITE_BUSY_TIMEOUT", "10"):
        assert "close it in other programs" in refusal("scoreroads", **paper, OUTPUT=tmp_path / "out.gpkg")
    other_program.close()
    assert feature_counts(tmp_path / "out.gpkg") == {"out": 2}


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp", None])
def test_outputs_record_how_they_were_made(paper, tmp_path, name):
    for spacing in (30, 40):
        layer = run("scoreroads", **paper, SPACING=spacing, OUTPUT=tmp_path / name if name else "memory:").layer()
        if name == "out.shp":
            layer.loadDefaultMetadata()
        record = layer.metadata().abstract()
        for fact in (
            VERSION,
            "ROADS=synthetic_roads.gpkg",
            "MAPS=synthetic_sheet.tif",
            "METHOD=paper",
            f"SPACING={spacing}",
        ):
            assert fact in record
        assert str(Path(paper["ROADS"]).parent) not in record


def test_names_stay_text_in_csv(ruled, tmp_path):
    roads = memory_layer([ON_RULE, OFF_RULE], name=["=1+1", "-1"])
    assert run("scoreroads", **{**ruled, "ROADS": roads}, OUTPUT=tmp_path / "out.csv")["name"] == ["'=1+1", "-1"]


@pytest.mark.parametrize("name", ["out.gpkg", None])
@pytest.mark.parametrize(("algorithm", "field"), [("reconstructroads", "historical"), ("scoreroads", "score")])
def test_results_load_styled(paper, tmp_path, name, algorithm, field, monkeypatch):
    import processing

    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    QgsProject.instance().clear()
    output = str(tmp_path / name) if name else "TEMPORARY_OUTPUT"
    processing.runAndLoadResults(f"historical_recon:{algorithm}", {**paper, "OUTPUT": output})
    (layer,) = QgsProject.instance().mapLayers().values()
    assert isinstance(layer, QgsVectorLayer) and layer.renderer().classAttribute() == field


def test_a_model_of_both_steps_equals_the_one_step(paper):
    import processing

    source, model = QgsProcessingModelChildParameterSource, QgsProcessingModelAlgorithm("chain")
    steps = {
        "scoreroads": {name: source.fromStaticValue(value) for name, value in paper.items()},
        "binarize": {
            "INPUT": source.fromChildOutput("scoreroads", "OUTPUT"),
            "GROUP_FIELD": source.fromStaticValue("sheet"),
        },
    }
    for name, inputs in steps.items():
        child = QgsProcessingModelChildAlgorithm(f"historical_recon:{name}")
        child.setChildId(name)
        for parameter, value in inputs.items():
            child.addParameterSources(parameter, [value])
        if name == "binarize":
            output = QgsProcessingModelOutput("result")
            output.setChildId(name)
            output.setChildOutputName("OUTPUT")
            child.setModelOutputs({"result": output})
        model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    key = model.destinationParameterDefinitions()[0].name()
    chained = Run({"OUTPUT": processing.run(model, {key: "TEMPORARY_OUTPUT"})[key]}, "")
    direct = run("reconstructroads", **paper)
    assert [road.attributes() for road in chained.features()] == [road.attributes() for road in direct.features()]


def test_an_sqlite_files_other_layers_are_kept(ruled, tmp_path):
    for name in ("First", "Second", "First"):
        assert run("reconstructroads", **ruled, OUTPUT=f"{tmp_path}/a.sqlite|layername={name}")["historical"] == [1, 0]
    assert feature_counts(tmp_path / "a.sqlite") == {"First": 2, "Second": 2}


def test_an_inputs_sidecars_and_sources_are_kept(paper, tmp_path):
    roads, sheet, virtual = tmp_path / "roads.gpkg", tmp_path / "sheet.bil", tmp_path / "roads.vrt"
    shutil.copy(paper["ROADS"], roads)
    gdal.Translate(str(sheet), paper["MAPS"][0], format="EHdr").Close()
    layer = f'<OGRVRTLayer name="roads"><SrcDataSource>{roads}</SrcDataSource></OGRVRTLayer>'
    virtual.write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
    (tmp_path / "roads.qmd").write_text("<qgis/>")
    inputs = {"ROADS": virtual, "MAPS": [str(sheet)], "METHOD": "paper"}
    for output in (roads, tmp_path / "sheet.shp"):
        assert "would overwrite the input" in refusal("scoreroads", **inputs, OUTPUT=output)
    run("scoreroads", **inputs, OUTPUT=tmp_path / "roads.geojson")
    assert (tmp_path / "roads.qmd").read_text() == "<qgis/>"
    for name in ("first", "second"):
        run("scoreroads", **{**inputs, "ROADS": roads}, OUTPUT=f"{roads}|layername={name}")
    assert feature_counts(roads).keys() == {"roads", "first", "second"}


def test_formats_that_would_lose_something_are_refused(ruled, tmp_path):
    run("scoreroads", **ruled, OUTPUT=f"{tmp_path}/book.xlsx|layername=notes")
    for output in (f"{tmp_path}/book.xlsx|layername=roads", tmp_path / "book.xlsx"):
        assert "would delete its layer 'notes'" in refusal("scoreroads", **ruled, OUTPUT=output)
    for name in ("out.tab", "out.dxf", "out.json"):
        assert "keeps every field" in refusal("scoreroads", **ruled, OUTPUT=tmp_path / name)


@pytest.mark.parametrize("suffix", ["geojson", "shp", "csv", "fgb", "sqlite"])
def test_nested_attributes_and_empty_lines_can_be_written(tmp_path, suffix):
    line = {"type": "LineString", "coordinates": [[0, 0], [1, 1]]}
    rows = [({"score": 1, "tags": {"é": [1]}}, line), ({"score": 5, "tags": None}, None)]
    features = [{"type": "Feature", "properties": own, "geometry": shape} for own, shape in rows]
    (tmp_path / "in.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    tags, blank = run("binarize", INPUT=tmp_path / "in.geojson", OUTPUT=tmp_path / f"out.{suffix}")["tags"]
    assert (json.loads(tags) if isinstance(tags, str) else tags) == {"é": [1]} and not blank


@pytest.mark.parametrize(("name", "cut"), [("out.shp", "out.dbf"), ("out.fgb", "out.fgb")])
def test_a_file_cut_short_by_a_full_disk_is_not_published(paper, tmp_path, monkeypatch, name, cut):
    def after_losing_its_end(draft):
        os.truncate(draft.with_name(cut), draft.with_name(cut).stat().st_size // 2)
        return readable_features(draft)

    monkeypatch.setattr("historical_recon.plugin.writing.readable_features", after_losing_its_end)
    assert "check that the disk has room" in refusal("scoreroads", **paper, OUTPUT=tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_refused_run_lets_go_of_its_inputs():
    def open_sources():
        gc.collect()
        return sum(type(thing).__name__ == "QgsProcessingFeatureSource" for thing in gc.get_objects())

    before = open_sources()
    refusal("binarize", INPUT=memory_layer([ON_RULE], score=[1.0]), FIELD="score")
    assert open_sources() == before
