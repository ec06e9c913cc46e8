"""The film benchmark's tiles: each photograph's `train` blocks alone, and its `test` blocks with their surroundings."""

from pathlib import Path

from .measuring import SCRATCH, SHARED, command, measure

FILM = SHARED / "data" / "film"
BENCHMARK = (("montbard", 1990), ("saint_mande", 1977), ("saint_mande", 1991))


def photograph(site: str, year: int) -> Path:
    """A link to it, since QGIS writes statistics beside a raster."""
    link = SCRATCH / "film" / f"{site}_{year}.tif"
    link.parent.mkdir(parents=True, exist_ok=True)
    if not link.exists():
        link.symlink_to(FILM / site / f"{year}.tif")
    return link


def blocks(site: str, split: str) -> str:
    return f"{FILM / site / 'blocks.gpkg'}|subset=split='{split}'"


def tiles(site: str, year: int, split: str) -> Path:
    folder = SCRATCH / "film" / split / f"{site}_{year}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    inputs = {"INPUT": photograph(site, year), "FOOTPRINTS": FILM / site / "buildings_2021.gpkg"}
    if not folder.exists():
        measure(
            command("exporttiles", **inputs, AREAS=blocks(site, split), SURROUNDINGS=split == "test", OUTPUT=folder)
        )
    return folder
