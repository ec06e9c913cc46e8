"""The manual's commands run, and its names and links are real."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from qgis.core import Qgis, QgsApplication

from historical_recon.command.cli import make_parser
from scripts.make_reference import REFERENCE, reference

from .helpers import ROOT, SCRIPT
from .manual import PAGES, blocks_of, commands_of


@pytest.mark.skipif(Qgis.versionInt() < 34400, reason="the page is written with QGIS 3.44")
def test_the_reference_is_up_to_date():
    assert REFERENCE.read_text("utf-8") == reference(), "run `make reference`"


def test_every_command_names_real_algorithms_and_parameters():
    commands = [shlex.split(command) for page in PAGES for command in commands_of(page)]
    runs = [words for words in commands if words[0].endswith("qgis_process") and words[1] == "run"]
    assert len(runs) > 10
    for words in runs:
        algorithm = QgsApplication.processingRegistry().algorithmById(words[2])
        assert {word.partition("=")[0] for word in words[4:]} <= {
            one.name() for one in algorithm.parameterDefinitions()
        }
    for words in commands:
        if words[0] == "historical-recon":
            make_parser().parse_args(words[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    ("page", "made"), [("tutorial-roads.md", "batch/scan.gpkg"), ("tutorial-photographs.md", "my_growth.html")]
)
def test_the_tutorials_run(page, made, archive, tmp_path):
    folder, programs = shutil.copytree(archive, tmp_path / "demo"), tmp_path / "bin"
    programs.mkdir()
    # The script finds the real qgis_process first, as it activates the environment.
    for name, command in (("qgis_process", [SCRIPT]), ("historical-recon", [sys.executable, "-m", "historical_recon"])):
        (programs / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        (programs / name).chmod(0o755)
    paths = {"PATH": f"{programs}:{os.environ['PATH']}", "PYTHONPATH": f"{ROOT}:{os.environ['PYTHONPATH']}"}
    script = "\n".join(blocks_of(ROOT / "docs" / page))
    ran = subprocess.run(["bash", "-ec", script], cwd=folder, env=os.environ | paths, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert (folder / made).exists()
