"""Pack the plugin for QGIS's 'Install from ZIP'."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from historical_recon.command.install import PACKAGE, plugin_files
from historical_recon.version import VERSION

ROOT = Path(__file__).parents[1]


def make_zip(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / f"{PACKAGE.name}-{VERSION}.zip"
    with ZipFile(archive, "w", ZIP_DEFLATED) as packed:
        for file, place in plugin_files():
            packed.write(file, PACKAGE.name / place)
    return archive


if __name__ == "__main__":
    print(make_zip(ROOT / "dist"))
