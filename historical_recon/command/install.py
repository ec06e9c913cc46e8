"""Copy the plugin from this package into a QGIS profile."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from ..errors import OutputError, SetupError
from ..geo.staging import publish_folder, staged, writing
from ..version import PROVIDER
from .processing import QgisProcess

PACKAGE = Path(__file__).parents[1]
SHIPPED_SUFFIXES = {".py", ".svg", ".html", ".onnx"}


def plugin_files() -> Iterator[tuple[Path, Path]]:
    """Each file, and its place in the plugin's folder."""
    for file in sorted(PACKAGE.rglob("*")):
        place = file.relative_to(PACKAGE)
        if file.suffix in SHIPPED_SUFFIXES and place.parts[0] not in ("command", "__main__.py"):
            yield file, place
    home = PACKAGE if (PACKAGE / "LICENSE").exists() else PACKAGE.parent  # of a wheel, or of a checkout
    for name in ("metadata.txt", "LICENSE"):
        yield home / name, Path(name)


def usual_profile() -> Path:
    data = {"win32": os.environ.get("APPDATA"), "darwin": "~/Library/Application Support"}.get(sys.platform)
    usual = Path(data or os.environ.get("XDG_DATA_HOME") or "~/.local/share", "QGIS", "QGIS3")
    return Path(os.environ.get("QGIS_CUSTOM_CONFIG_PATH") or usual, "profiles", "default")


def install(profile: Path, qgis: QgisProcess) -> str:
    """Returns what the user is to do next."""
    profile = profile.expanduser().absolute()
    if profile.parent.name != "profiles":
        raise OutputError(f"'{profile}' is no QGIS profile: see Settings > User Profiles > Open Active Profile Folder.")
    target = profile / "python" / "plugins" / PACKAGE.name
    if target.resolve() == PACKAGE.resolve():
        raise OutputError(f"'{target}' is this very package, so there is nothing to install.")
    with writing(target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
    with staged(target) as draft:
        for file, place in plugin_files():
            (draft / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, draft / place)
        publish_folder(draft, target)
    tick = "" if _enable(profile, qgis) else "tick it under Plugins > Manage and Install Plugins > Installed, and "
    return (
        f"The plugin is in '{target}'.\n"
        f"Start QGIS anew, {tick}run 'Install dependencies' ({PROVIDER}:installdependencies) from the Toolbox."
    )


def _enable(profile: Path, qgis: QgisProcess) -> bool:
    if profile.name != "default":  # the only one that qgis_process knows
        return False
    try:
        ended = qgis.call(["plugins", "enable", PACKAGE.name], QGIS_CUSTOM_CONFIG_PATH=str(profile.parents[1]))
    except SetupError:
        return False
    return not ended.returncode or "already enabled" in ended.stderr
