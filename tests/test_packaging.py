"""The plugin as other processes meet it."""

import ast
import configparser
import json
import os
import subprocess
import sys
from enum import Enum
from zipfile import ZipFile

from qgis import core
from qgis.PyQt import QtCore, QtGui

from historical_recon.imagery.models import STARTERS
from historical_recon.plugin.provider import ALGORITHMS
from historical_recon.setup.packages import PACKAGES
from historical_recon.version import VERSION
from scripts.make_zip import make_zip

from .helpers import ROOT


def command(*arguments, **options):
    return subprocess.run(list(map(str, arguments)), capture_output=True, text=True, **options)


def test_the_zip_loads_in_a_qgis_that_lacks_our_packages(tmp_path):
    with ZipFile(make_zip(tmp_path)) as packed:
        assert {name.split("/")[0] for name in packed.namelist()} == {"historical_recon"}
        packed.extractall(tmp_path / "profiles/default/python/plugins")
        metadata = configparser.ConfigParser()
        metadata.read_string(packed.read("historical_recon/metadata.txt").decode())
        assert b"GNU GENERAL PUBLIC LICENSE" in packed.read("historical_recon/LICENSE")
    assert dict(metadata["general"])["version"] == VERSION
    (tmp_path / "sitecustomize.py").write_text(
        f"import sys; sys.modules.update(dict.fromkeys({[p.module for p in PACKAGES]}))"
    )
    paths = os.pathsep.join([str(tmp_path), *os.environ["PYTHONPATH"].split(os.pathsep)])
    clean = {"env": {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path), "PYTHONPATH": paths}, "cwd": tmp_path}
    assert command("qgis_process", "plugins", "enable", "historical_recon", **clean).returncode == 0
    listed = command("qgis_process", "list", **clean).stdout
    assert all(f"historical_recon:{algorithm.ID}" in listed for algorithm in ALGORITHMS)
    report = json.loads(command("qgis_process", "--json", "run", "historical_recon:checksetup", **clean).stdout)
    assert report["results"]["MISSING"] == ", ".join(package.distribution for package in PACKAGES)


def test_the_package_imports_without_qgis():
    script = "import sys; sys.modules['qgis'] = None; import historical_recon.roads.scoring"
    assert command(sys.executable, "-c", script, cwd=ROOT).returncode == 0


def test_bad_input_ends_qgis_process_with_one_sentence(sample, tmp_path):
    inputs = [f"ROADS={sample['ROADS']}", f"MAPS={sample['MAPS'][0]}", f"OUTPUT={tmp_path}/missing/out.gpkg"]
    run = command(ROOT / "scripts/qgis_process", "run", "historical_recon:reconstructroads", "--", *inputs)
    assert run.returncode and "its folder does not exist" in run.stderr
    assert "Traceback" not in run.stderr + run.stdout


def test_install_puts_the_zips_files_in_a_profile_and_enables_them(tmp_path):
    plugin = tmp_path / "profiles/default/python/plugins/historical_recon"
    plugin.mkdir(parents=True)
    (plugin / "of_an_earlier_release.py").touch()
    clean = {"env": {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}}
    for _ in range(2):
        installed = command(sys.executable, "-m", "historical_recon", "install", cwd=ROOT, **clean)
        assert installed.returncode == 0 and "tick it" not in installed.stdout
    with ZipFile(make_zip(tmp_path)) as packed:
        files = (
            str(file.relative_to(plugin.parent)) for file in plugin.rglob("*.*") if "__pycache__" not in file.parts
        )
        assert {*files, "historical_recon/LICENSE"} == set(packed.namelist())
    assert "historical_recon:roadsfromscan" in command("qgis_process", "list", cwd=tmp_path, **clean).stdout
    refused = command(sys.executable, "-m", "historical_recon", "install", "--profile", tmp_path, cwd=ROOT)
    assert "is no QGIS profile" in refused.stderr


def test_the_zip_and_the_starter_models_are_small_enough(tmp_path):
    assert make_zip(tmp_path).stat().st_size <= 25_000_000
    assert sum(path.stat().st_size for path in STARTERS.values()) <= 20_000_000


def test_loading_the_plugin_imports_no_algorithms_work():
    script = "import sys, historical_recon.plugin.lifecycle; print(*sys.modules)"
    loaded = command(sys.executable, "-c", script, cwd=ROOT).stdout.split()
    assert "historical_recon.plugin.provider" in loaded
    assert not [name for name in loaded if name.startswith(("historical_recon.plugin.jobs", "historical_recon.report"))]


def test_every_enum_is_scoped_as_qt6_needs():
    """QGIS's own migration script sees the enums of QGIS only in a Qt6 build."""
    classes = {
        name: value for module in (QtCore, QtGui, core) for name, value in vars(module).items() if name[0] == "Q"
    }
    named = {}
    for path in (ROOT / "historical_recon").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in classes:
                named[ast.unparse(node)] = getattr(classes[node.value.id], node.attr)
    assert "Qgis.WkbType" in named
    assert not [name for name, value in named.items() if isinstance(value, (int, Enum)) and type(value) is not int]
