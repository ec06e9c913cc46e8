"""Pack the plugin for QGIS's 'Install from ZIP'."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from historical_recon.version import VERSION

ROOT = Path(__file__).parents[1]
PLUGIN = ROOT / "historical_recon"
SHIPPED_SUFFIXES = {".py", ".svg", ".html", ".onnx"}


def make_zip(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / f"{PLUGIN.name}-{VERSION}.zip"
    with ZipFile(archive, "w", ZIP_DEFLATED) as packed:
        for file in sorted(PLUGIN.rglob("*")):
            if file.suffix in SHIPPED_SUFFIXES:
                packed.write(file, file.relative_to(ROOT))
        for name in ("metadata.txt", "LICENSE"):
            packed.write(ROOT / name, f"{PLUGIN.name}/{name}")
    return archive


if __name__ == "__main__":
    print(make_zip(ROOT / "dist"))
