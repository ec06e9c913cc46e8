"""Install what QGIS lacks with pip, and never another copy of what it has."""

import json
import re
import subprocess  # nosec B404
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path

from ..errors import SetupError
from ..progress import POLL_SECONDS, Progress, Stage
from .packages import ONNX_RUNTIME, PACKAGES
from .store import Store

GPU_RUNTIME = "onnxruntime-gpu[cuda,cudnn]"
PLAIN_VERSION = re.compile(r"\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?(\+[\w.]+)?")
PIP_OPTIONS = ("--disable-pip-version-check", "--no-input", "--only-binary=:all:", "--progress-bar=off")
Log = Callable[[str], None]


def python_executable() -> Path:
    """QGIS's Python. On Windows and macOS `sys.executable` is QGIS itself."""
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    prefix, running = Path(sys.exec_prefix), Path(sys.executable)
    candidates = [prefix / "python.exe", prefix / "bin" / name, running.parent / "bin" / name]
    candidates += [running.parent / "python", running.parent / name] if sys.platform == "darwin" else []
    candidates += [running] if running.name.lower().startswith("python") else []
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    raise SetupError(
        f"QGIS's Python was not found in '{prefix}': install the packages that 'Check setup' lists by hand."
    )


def versions_on(path: list[str]) -> dict[str, str]:
    """The distributions on an import path; of two copies, the one that is imported."""
    found: dict[str, str] = {}
    for distribution in metadata.distributions(path=path):
        if name := distribution.metadata["Name"]:
            found.setdefault(_canonical(name), distribution.version)
    return found


def wanted(store: Store, gpu: bool) -> list[str]:
    """The requirements that QGIS's own Python does not meet."""
    host = store.host_path()
    missing = [package for package in PACKAGES if PathFinder.find_spec(package.module, host) is None]
    if gpu and ONNX_RUNTIME not in missing and "onnxruntime-gpu" not in versions_on(host):
        raise SetupError(
            "QGIS's own Python has the CPU build of onnxruntime, which the plugin will not shadow: "
            "remove that package there, and run this again."
        )
    return [GPU_RUNTIME if gpu and package == ONNX_RUNTIME else package.distribution for package in missing]


def install(store: Store, gpu: bool, progress: Progress, log: Log) -> list[str]:
    """Returns what was installed, as name==version. A failure leaves the earlier installation as it was."""
    requirements = wanted(store, gpu)
    if not requirements:
        return []
    try:
        store.root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="unfinished-", dir=store.root, ignore_cleanup_errors=True) as folder:
            scratch = Path(folder)
            chosen = _resolve(requirements, versions_on(store.host_path()), scratch, Stage(progress, 0, 0.3), log)
            target = ["--no-deps", "--target", str(scratch / "packages")]
            _pip([*target, *chosen], scratch, Stage(progress, 0.3, 1), log)
            store.adopt(scratch / "packages")
    except OSError as error:
        raise SetupError(f"Packages cannot be installed in '{store.root}' ({error}): check that folder.") from error
    return chosen


def _resolve(requirements: list[str], host: dict[str, str], scratch: Path, progress: Progress, log: Log) -> list[str]:
    """Versions that suit QGIS's packages as they are. `pip --target` alone would bring its own numpy."""
    pins, report = scratch / "pins.txt", scratch / "report.json"
    pins.write_text(
        "".join(f"{name}=={version}\n" for name, version in host.items() if PLAIN_VERSION.fullmatch(version))
    )
    _pip(["--dry-run", "--report", report.name, "--constraint", pins.name, *requirements], scratch, progress, log)
    planned = [entry["metadata"] for entry in json.loads(report.read_text(encoding="utf-8"))["install"]]
    return [f"{entry['name']}=={entry['version']}" for entry in planned if _canonical(entry["name"]) not in host]


def _pip(arguments: Sequence[str], scratch: Path, progress: Progress, log: Log) -> None:
    """A list of arguments and no shell, which is why Bandit's notes are waived."""
    command = [str(python_executable()), "-X", "utf8", "-u", "-m", "pip", "install", *PIP_OPTIONS, *arguments]
    transcript, lines = scratch / "pip.log", list[str]()
    no_console = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    with transcript.open("wb") as sink, transcript.open(encoding="utf-8", errors="replace") as source:
        process = subprocess.Popen(  # nosec B603
            command, cwd=scratch, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, creationflags=no_console
        )
        try:
            while process.returncode is None:
                progress.advance(len(lines) / (len(lines) + 40))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
                for line in filter(None, map(str.strip, source.readlines())):
                    lines.append(line)
                    log(line)
        finally:
            process.kill()
            process.wait()
    if process.returncode:
        reason = next((line for line in lines if line.startswith("ERROR")), lines[-1] if lines else "no reason given")
        raise SetupError(
            f"pip could not install the packages ({reason.rstrip('.')}): check the internet connection, "
            "and that QGIS's Python has pip 23 or later."
        )


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
