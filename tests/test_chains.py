"""The ready chains, and algorithms that feed each other."""

import json

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsProcessingFeedback, QgsProcessingModelAlgorithm, QgsProject

from historical_recon.plugin.chains.chain import Builder
from historical_recon.plugin.chains.ready import CHAINS
from historical_recon.plugin.jobs import copy_chain
from historical_recon.setup.store import Store
from scripts import demo

from .helpers import read_raster, refusal, run


@pytest.fixture
def scan(archive):
    files = {"scan": "scan.tif", "points": "scan.points", "roads": "roads.gpkg"}
    return {name: str(archive / file) for name, file in files.items()} | {"method": "paper"}


def test_the_demo_runs_both_chains_and_leaves_a_styled_project(tmp_path, capfd):
    demo.main(tmp_path)
    assert "synthetic" in capfd.readouterr().out and (tmp_path / "demo.jpg").stat().st_size > 50_000
    assert len(list(tmp_path.glob("*.html"))) == 6
    project = QgsProject()
    assert project.read(str(tmp_path / "demo.qgz"))
    layers = {layer.name(): layer for layer in project.mapLayers().values()}
    assert all(layer.isValid() for layer in layers.values())
    assert layers["Historical roads"].renderer().classAttribute() == "historical"
    assert layers["Building periods"].renderer().type() == "paletted"
    assert layers["Growth"].temporalProperties().isActive()
    roads = list(layers["Historical roads"].getFeatures())
    assert np.mean([road["historical"] == road["truth"] for road in roads]) > 0.9
    colours, mask = (read_raster(tmp_path / f"{name}_1950.tif") for name in ("colorized", "mask"))
    assert len(colours[0]) == 3 and colours[2] == mask[2] and 0.005 < (mask[0] == 1)[:, mask[1]].mean() < 0.1


def test_a_chain_gives_what_its_steps_give(scan, tmp_path):
    chained = run("roadsfromscan", **scan, historical_roads=tmp_path / "roads.gpkg", report=tmp_path / "roads.html")
    sheet = run("warp", INPUT=scan["scan"], GCPS=scan["points"]).results["OUTPUT"]
    stepwise = run("reconstructroads", ROADS=scan["roads"], MAPS=[sheet], METHOD="paper", METRICS=tmp_path / "m.json")
    assert [road["score"] for road in chained.features("historical_roads")] == stepwise["score"]
    kilometres = stepwise.results["HISTORICAL_KM"]
    assert json.loads((tmp_path / "m.json").read_text())["historical_km"] == pytest.approx(kilometres)
    assert f"the map draws {kilometres:,.1f} km" in (tmp_path / "roads.html").read_text()
    assert set(stepwise["sheet"]) == {"scan"} and "accuracy_report" not in chained.results


def test_a_failed_step_says_why(scan, tmp_path):
    (tmp_path / "none.points").write_text("")
    feedback = QgsProcessingFeedback()
    message = refusal("roadsfromscan", feedback=feedback, **scan | {"points": tmp_path / "none.points"})
    assert "'none.points' is empty" in message + feedback.textLog()


def test_no_step_writes_over_an_input_of_the_chain(scan, archive, tmp_path):
    before = (archive / "scan.tif").read_bytes()
    frame = {"frame": archive / "frame_1950.tif", "reference": archive / "scan.tif"}
    assert "would overwrite the input" in refusal("buildingsfromframe", **frame, colorized=archive / "scan.tif")
    assert "Two outputs" in refusal(
        "roadsfromscan", **scan, report=tmp_path / "a.html", placement_report=tmp_path / "a.html"
    )
    assert "folder does not exist" in refusal(
        "roadsfromscan", **scan, georeferenced=tmp_path / "a.tif", report=tmp_path / "no/a.html"
    )
    assert (archive / "scan.tif").read_bytes() == before and not list(tmp_path.iterdir())


@pytest.mark.parametrize("chain", CHAINS)
def test_a_copy_is_an_ordinary_model_and_keeps_the_earlier_one(chain, tmp_path, monkeypatch):
    monkeypatch.setattr(copy_chain, "profile_store", lambda: Store(tmp_path))
    paths = [run("copychain", CHAIN=chain.ID).results["MODEL"] for _ in range(2)]
    model, listed = (
        QgsProcessingModelAlgorithm(),
        QgsApplication.processingRegistry().algorithmById(f"historical_recon:{chain.ID}"),
    )
    assert len(set(paths)) == 2 and model.fromFile(paths[1]) and model.validate() == (True, [])
    assert model.displayName() == f"{listed.displayName()} (copy 2)"
    assert {one.name() for one in model.parameterDefinitions()} == {one.name() for one in listed.parameterDefinitions()}


def test_outputs_feed_the_next_step_of_a_users_model(archive, tmp_path):
    import processing

    model = QgsProcessingModelAlgorithm("mine")
    builder = Builder(model)
    old, new = (builder.step("segmentbuildings", name) for name in ("old", "new"))
    new.take("INPUT", old.ask("INPUT", "photo"))
    picks, tiles, check = builder.step("picktiles"), builder.step("exporttiles"), builder.step("validatebuildings")
    photo = picks.ask("INPUT", "same_photo")
    tiles.take("INPUT", photo)
    tiles.take("FOOTPRINTS", old.gives("FOOTPRINTS"))
    tiles.take("AREAS", picks.gives("OUTPUT"))
    tiles.gives("OUTPUT", "Tiles")
    check.take("INPUT", old.gives("OUTPUT"))
    check.take("REFERENCE", new.gives("PROBABILITY"))
    check.gives("METRICS", "Agreement")
    dates, growth, exposure = builder.step("datebuildings"), builder.step("urbangrowth"), builder.step("exposure")
    dates.take("INPUTS", old.gives("OUTPUT"), new.gives("PROBABILITY"))
    dates.ask("YEARS", "years")
    for step in (growth, exposure):
        step.take("INPUT", dates.gives("OUTPUT"))
    exposure.take("HAZARD", picks.gives("OUTPUT"))
    growth.gives("METRICS", "Growth")
    exposure.gives("REPORT", "Exposure")
    model.updateDestinationParameters()
    files = {"tiles": "tiles", "agreement": "a.json", "growth": "g.json", "exposure": "e.html"}
    inputs = dict.fromkeys(("photo", "same_photo"), str(archive / "photo_2020.tif")) | {"years": "1990 2020"}
    processing.run(model, inputs | {name: str(tmp_path / file) for name, file in files.items()})
    assert all((tmp_path / file).exists() for file in files.values())
    assert json.loads((tmp_path / "a.json").read_text())["iou"] > 0.99
    assert json.loads((tmp_path / "g.json").read_text())["periods"][1]["new_ha"] == pytest.approx(0, abs=0.05)


def test_road_outputs_feed_the_next_step_of_a_users_model(paper, tmp_path):
    import processing

    model = QgsProcessingModelAlgorithm("mine")
    builder = Builder(model)
    neatline, mosaic, scores, verdicts = map(builder.step, ("findneatline", "mosaic", "scoreroads", "binarize"))
    mosaic.take("INPUTS", neatline.ask("INPUT", "sheet"))
    scores.ask("ROADS", "roads")
    scores.ask("METHOD", "method")
    scores.take("MAPS", mosaic.gives("OUTPUT"))
    scores.take("COVERAGE", neatline.gives("OUTPUT"))
    verdicts.take("INPUT", scores.gives("OUTPUT"))
    sample, change = builder.step("sampleroads"), builder.step("roadchange")
    sample.take("INPUT", verdicts.gives("OUTPUT"))
    sample.gives("OUTPUT", "Sample")
    change.take("INPUTS", verdicts.gives("OUTPUT"), scores.gives("OUTPUT"))
    change.ask("YEARS", "years")
    change.gives("METRICS", "Change")
    model.updateDestinationParameters()
    inputs = {"sheet": paper["MAPS"][0], "roads": paper["ROADS"], "method": "paper", "years": "1900 1950"}
    results = processing.run(model, inputs | {"sample": "TEMPORARY_OUTPUT", "change": str(tmp_path / "c.json")})
    assert results["sample"].featureCount() > 50
    assert json.loads((tmp_path / "c.json").read_text())["changes"][0]["growth_percent"] == 0
