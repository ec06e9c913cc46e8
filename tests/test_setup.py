"""Checking and installing packages. pip is pointed at wheels that the tests make."""

import os
import sys
from zipfile import ZipFile

import numpy as np
import pytest
import tomllib

from historical_recon.errors import SetupError
from historical_recon.plugin.jobs import install_dependencies
from historical_recon.setup import installer
from historical_recon.setup.packages import PACKAGES, Package
from historical_recon.setup.store import Store

from .helpers import ROOT, refusal, run


def make_wheel(folder, name, version, requires=""):
    with ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info"
        needs = f"Requires-Dist: {requires}\n" if requires else ""
        wheel.writestr(f"{name}/__init__.py", f"VERSION = '{version}'")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def store(tmp_path, monkeypatch):
    store, wheels = Store(tmp_path / "Zoë's profile"), tmp_path / "wheels"
    wheels.mkdir()
    make_wheel(wheels, "numpy", "99")
    make_wheel(wheels, "mapkit", "2", "numpy>=99")
    make_wheel(wheels, "mapkit", "1", "numpy")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheels))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(installer, "PACKAGES", (*PACKAGES, Package("mapkit", "mapkit")))
    monkeypatch.setattr(install_dependencies, "profile_store", lambda: store)
    yield store
    sys.modules.pop("mapkit", None)


def test_installing_fits_qgis_packages_and_shadows_none(store):
    assert run("installdependencies").results == {"INSTALLED": "mapkit==1", "RESTART": False}
    (folder,) = store.root.iterdir()
    assert sys.path[-1] == str(folder)
    assert {path.name for path in folder.iterdir()} == {"mapkit", "mapkit-1.dist-info"}
    assert __import__("mapkit").VERSION == "1"
    assert run("installdependencies").results["RESTART"]
    assert folder.exists()


def test_a_failed_installation_keeps_the_earlier_one(store, tmp_path):
    run("installdependencies")
    (tmp_path / "wheels" / "mapkit-1-py3-none-any.whl").unlink()
    assert "pip could not install" in refusal("installdependencies")
    assert [path.name for path in store.root.iterdir()] == ["1"]


def test_the_gpu_runtime_replaces_ours_and_never_that_of_qgis(store, monkeypatch):
    with pytest.raises(SetupError, match="will not shadow"):
        installer.wanted(store, gpu=True)
    monkeypatch.setattr(Store, "host_path", lambda self: [])
    wanted = installer.wanted(store, gpu=True)
    assert installer.GPU_RUNTIME in wanted and "onnxruntime" not in wanted


def test_python_is_found_when_the_executable_is_qgis(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/opt/qgis/qgis-bin")
    assert installer.python_executable().name.startswith("python")


def test_check_setup():
    results = run("checksetup").results
    assert results["READY"] and results["PROVIDER"].endswith("ExecutionProvider")
    assert f"numpy {np.__version__}" in results["VERSIONS"]


def test_a_missing_package_is_named(paper, monkeypatch):
    monkeypatch.setitem(sys.modules, "ckwrap", None)
    assert run("checksetup").results["MISSING"] == "ckwrap"
    message = refusal("reconstructroads", **paper)
    assert "ckwrap is not installed" in message and "installdependencies" in message


def test_pip_users_get_the_same_packages():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert extras["plugin"] == [package.distribution for package in PACKAGES]


def test_onnx_runtimes_telemetry_is_off(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    run("checksetup")
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
