"""The plugin as other processes meet it."""

import configparser
import json
import os
import subprocess
import sys
from zipfile import ZipFile

from historical_recon.plugin.provider import ALGORITHMS
from historical_recon.setup.packages import PACKAGES
from historical_recon.version import VERSION
from scripts import demo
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


def test_the_demo(tmp_path, capfd):
    demo.main(tmp_path)
    said = capfd.readouterr().out
    assert "synthetic" in said and str(tmp_path / "historical_roads.png") in said
    assert (tmp_path / "historical_roads.png").read_bytes().startswith(b"\x89PNG")
