"""The Processing algorithms, through `qgis_process`. Each run has its own process, so that a crash ends only that."""

import json
import os
import shutil
import subprocess  # nosec B404
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import SetupError
from ..progress import CORES_VARIABLE
from ..version import PROVIDER

DONE, FAILED = "done", "failed"
TRIES_AFTER_A_CRASH = 2
Inputs = dict[str, str | list[str]]


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    is_output: bool
    is_required: bool


@dataclass(frozen=True)
class Outcome:
    status: str
    seconds: float
    message: str  # why it failed, or its warnings
    results: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class QgisProcess:
    """It travels to the workers, so that they find relative paths where the user does."""

    program: str
    cores: int = 1
    folder: Path = field(default_factory=Path.cwd)

    def call(self, arguments: Sequence[str], text: str = "", **variables: str) -> subprocess.CompletedProcess[str]:
        program = shutil.which(self.folder / self.program if os.path.dirname(self.program) else self.program)
        if not program or not self.folder.is_dir():
            raise SetupError(
                f"'{self.program}' was not found from '{self.folder}': install QGIS, or give the program's path as "
                "--qgis-process. On a cluster, every worker needs both."
            )
        limits = dict.fromkeys((CORES_VARIABLE, "OMP_NUM_THREADS"), str(self.cores))
        return subprocess.run(  # nosec B603
            [program, *arguments],
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=self.folder,
            env={"QT_QPA_PLATFORM": "offscreen", **os.environ, **limits, **variables},
        )

    def parameters(self, algorithm: str) -> list[Parameter]:
        ended = self.call(["--json", "help", f"{PROVIDER}:{algorithm}"])
        if ended.returncode:
            raise SetupError(
                f"QGIS does not know {PROVIDER}:{algorithm} ({_reason(ended)}): check the name with "
                "'qgis_process list', and run 'historical-recon install' if the plugin is not in that list."
            )
        return [
            Parameter(
                name,
                one["raw_definition"]["parameter_type"],
                one["is_destination"],
                not (one["optional"] or one["is_destination"]) and one["default_value"] is None,
            )
            for name, one in json.loads(ended.stdout)["parameters"].items()
        ]

    def run(self, algorithm: str, inputs: Inputs) -> Outcome:
        start = time.perf_counter()
        for _ in range(TRIES_AFTER_A_CRASH):
            ended = self.call(["run", f"{PROVIDER}:{algorithm}", "-"], json.dumps({"inputs": inputs}))
            if not _crashed(ended):
                break
        seconds = round(time.perf_counter() - start, 1)
        if ended.returncode:
            return Outcome(FAILED, seconds, _reason(ended))
        said = json.loads(ended.stdout)
        return Outcome(DONE, seconds, " ".join(said["log"].get("warning", [])), said["results"])


def _crashed(ended: subprocess.CompletedProcess[str]) -> bool:
    return ended.returncode not in (0, 1)


def _reason(ended: subprocess.CompletedProcess[str]) -> str:
    if _crashed(ended):
        return f"QGIS crashed or was killed, with code {ended.returncode}: if memory ran out, use fewer workers."
    _, marked, errors = ended.stderr.partition("ERROR:")  # what comes before is Qt's chatter
    lines = errors.replace("ERROR:", "").splitlines() if marked else ended.stderr.strip().splitlines()[-1:]
    return " ".join(dict.fromkeys(filter(None, map(str.strip, lines))))
