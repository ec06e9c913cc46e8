"""`historical-recon batch`, and its tables of jobs."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest
from qgis.core import QgsVectorLayer

from benchmarks.batch import kill_a_busy_worker
from historical_recon.command.jobs import read_jobs
from historical_recon.command.processing import Parameter, QgisProcess
from historical_recon.errors import ReconError

from .helpers import ROOT, SCRIPT, ruled_sheet, run

PARAMETERS = [
    Parameter("ROADS", "source", False, True),
    Parameter("MAPS", "multilayer", False, True),
    Parameter("SPACING", "number", False, False),
    Parameter("OUTPUT", "sink", True, False),
]
COMMON = ["ROADS=roads.gpkg", "OUTPUT=out/{MAPS}.gpkg"]


def jobs_of(tmp_path, content, settings=COMMON):
    (tmp_path / "jobs.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return [job.inputs for job in read_jobs(tmp_path / "jobs.csv", "scoreroads", PARAMETERS, settings)]


@pytest.mark.parametrize(
    "content",
    [
        "MAPS,SPACING\nold maps/Évreux.tif,12.5\nb.tif,\n",
        "\ufeffSheets of 1890\r\n\r\nmaps; Spacing;\r\nold maps/Évreux.tif; 12,5;\r\n;;\r\nb.tif\r\n",
        'SPACING\tMAPS\n12.5\t"old maps/Évreux.tif"\n\tb.tif'.encode("utf-16"),
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    assert jobs_of(tmp_path, content) == [
        {"ROADS": "roads.gpkg", "MAPS": ["old maps/Évreux.tif"], "SPACING": "12.5", "OUTPUT": "out/Évreux.gpkg"},
        {"ROADS": "roads.gpkg", "MAPS": ["b.tif"], "OUTPUT": "out/b.gpkg"},
    ]


def test_lists_own_columns_and_cells_that_win(tmp_path):
    (job,) = jobs_of(
        tmp_path, "Year,MAPS,MAPS,ROADS\n1893,a.tif,b.tif,own.gpkg", ["ROADS=all.gpkg", "OUTPUT={year}.gpkg"]
    )
    assert job == {"ROADS": "own.gpkg", "MAPS": ["a.tif", "b.tif"], "OUTPUT": "1893.gpkg"}
    assert jobs_of(tmp_path, "MAPS\n#12 Troy, NY.tif")[0]["MAPS"] == ["#12 Troy, NY.tif"]


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        ("MAPS,SPAICNG\na.tif,5", COMMON, "'SPAICNG' of 'jobs.csv' is no parameter"),
        ("MAPS;SPACING\na.tif;12,5\nb.tif;1.250", COMMON, "has a comma and '1.250' a point"),
        ("a.tif\nb.tif", COMMON, "has no jobs"),
        ("MAPS,SPACING\na.tif,12,5", COMMON, "under no heading"),
        ("MAPS\nÉvreux.tif".encode("cp1252"), COMMON, "not UTF-8"),
        ("MAPS\n1890/a.tif\n1920/a.tif", COMMON, "Rows 1 and 2 of 'jobs.csv' would both write"),
        ("MAPS\na.tif", ["ROADS=r.gpkg", "OUTPUT=r.gpkg|layername=old"], "would write the input"),
        ("MAPS\na.tif", ["ROADS=r.gpkg", "OUTPUT=out/{MAPS}"], "with its ending"),
        ("MAPS\na.tif", COMMON[:1], "no output is named"),
        ("MAPS\na.tif", COMMON[1:], "ROADS is missing"),
        ("MAPS\na.tif", [*COMMON, "SPACING={step}"], "no such column"),
        ("MAPS\na.tif", ["roads.gpkg"], "is not NAME=VALUE"),
    ],
)
def test_tables_that_cannot_serve(tmp_path, content, settings, cause):
    with pytest.raises(ReconError, match=cause):
        jobs_of(tmp_path, content, settings)


def batch(folder, *arguments):
    command = [sys.executable, "-m", "historical_recon", "batch", *arguments, "--qgis-process", str(SCRIPT)]
    paths = os.pathsep.join([str(ROOT), os.environ["PYTHONPATH"]])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, cwd=folder, env={**os.environ, "PYTHONPATH": paths}, **pipes)


def scores(path):
    return [road["score"] for road in QgsVectorLayer(str(path)).getFeatures()]


def test_a_batch_outlives_a_worker_and_a_bad_sheet_and_resumes(sample, tmp_path):
    sheets = [ruled_sheet(tmp_path / f"{number}.tif", 300 * number) for number in range(3)]
    whole = Path(sheets[1]).read_bytes()
    Path(sheets[1]).write_bytes(whole[:100])
    (tmp_path / "jobs.csv").write_text("MAPS\n0.tif\n1.tif\n2.tif\n")
    arguments = ["scoreroads", "jobs.csv", f"ROADS={sample['ROADS']}", "METHOD=paper", COMMON[1], "--workers", "2"]
    first = batch(tmp_path, *arguments)
    assert kill_a_busy_worker(first)
    said = first.communicate()[0]
    assert first.returncode == 1 and "1 failed" in said and "Traceback" not in said
    rows = list(csv.DictReader((tmp_path / "jobs.results.csv").read_text("utf-8-sig").splitlines()))
    assert [row["status"] for row in rows] == ["done", "failed", "done"]
    assert "1.tif" in rows[1]["message"] and rows[1]["message"] in said
    Path(sheets[1]).write_bytes(whole)
    (tmp_path / "out/2.gpkg").unlink()
    second = batch(tmp_path, *arguments)
    assert "1 of 3 jobs are done already" in second.communicate()[0] and second.returncode == 0
    for number, sheet in enumerate(sheets):
        run("scoreroads", ROADS=sample["ROADS"], MAPS=[sheet], METHOD="paper", OUTPUT=tmp_path / "single.gpkg")
        assert scores(tmp_path / "out" / f"{number}.gpkg") == scores(tmp_path / "single.gpkg")


def test_qgis_process_describes_a_chain_and_names_what_it_lacks():
    parameters = {one.name: one for one in QgisProcess(str(SCRIPT)).parameters("roadsfromscan")}
    assert parameters["scan"].is_required and parameters["report"].is_output and not parameters["method"].is_required
    with pytest.raises(ReconError, match="does not know historical_recon:roads "):
        QgisProcess(str(SCRIPT)).parameters("roads")
    with pytest.raises(ReconError, match="was not found"):
        QgisProcess("no_such_program").parameters("warp")
