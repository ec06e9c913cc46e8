"""Find the tiles under a folder: ours, FLAIR #1's or FLAIR-HUB's."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from historical_recon.contract.tile_folder import IMAGES, MASKS, Manifest
from historical_recon.errors import InputError

from .tile_files import SUFFIXES

FLAIR_1_IMAGE = re.compile(r"IMG_(\d+)\.tif")
FLAIR_HUB_IMAGE = re.compile(r"(D\w+-\w+)_AERIAL_RGBI_(.+)\.tif")
FLAIR_CREDIT = "FLAIR, IGN, Licence Ouverte 2.0"
TEST_FOLDER = re.compile(r"(^|[_-])test($|[_-])")
Pair = tuple[Path, Path | None]  # an image and its mask


@dataclass(frozen=True)
class Listing:
    """The tiles of one image, or of one of FLAIR's zones."""

    name: str
    folder: Path
    pairs: list[Pair]
    manifest: Manifest | None = None
    flair_building: int | None = None  # the class, where these are FLAIR's labels

    @property
    def credit(self) -> str:
        return FLAIR_CREDIT if self.flair_building is not None else self.manifest.credit if self.manifest else ""


def find_listings(folder: Path, departments: Sequence[str], for_testing: bool) -> list[Listing]:
    """Below a FLAIR folder, its test set alone is taken `for_testing`, and otherwise all the rest."""
    if not folder.is_dir():
        raise InputError(f"The folder '{folder}' was not found: check its name.")
    every = (Path(parent, name) for parent, _, names in os.walk(folder, followlinks=True) for name in names)
    files = sorted(path for path in every if path.suffix.lower() in SUFFIXES)
    # Hidden files are other programs' notes, such as the `._` copies that macOS leaves.
    files = [path for path in files if not any(part.startswith(".") for part in path.relative_to(folder).parts)]
    listings = _tile_folders(files)
    tests = {path for path in files if any(map(TEST_FOLDER.search, path.relative_to(folder).parts[:-1]))}
    zones = _flair_zones([path for path in files if (path in tests) == (for_testing and bool(tests))])
    wanted = {department.upper().removeprefix("D").zfill(3) for department in departments}
    if zones and (absent := wanted - {zone.name[1:4] for zone in zones}):
        present = ", ".join(sorted({zone.name[:4] for zone in zones}))
        raise InputError(f"'{folder}' has no tile of department D{min(absent)}: choose among {present}.")
    listings += [zone for zone in zones if not wanted or zone.name[1:4] in wanted]
    if not listings:
        raise InputError(
            f"'{folder}' holds no tiles: give a folder made by 'Export training tiles', one with the folders "
            f"'{IMAGES}' and '{MASKS}', or FLAIR's."
        )
    return listings


def _tile_folders(files: Sequence[Path]) -> list[Listing]:
    found: dict[Path, dict[str, dict[str, Path]]] = defaultdict(lambda: {IMAGES: {}, MASKS: {}})
    for path in files:
        if (kind := path.parent.name.lower()) in (IMAGES, MASKS):
            other = found[path.parents[1]][kind].setdefault(path.stem.lower(), path)
            if other != path:
                raise InputError(f"'{other}' and '{path.name}' are the same tile: remove one of them.")
    listings = []
    for folder, kinds in found.items():
        images, masks = kinds[IMAGES], kinds[MASKS]
        if strays := masks.keys() - images.keys():
            raise InputError(f"The mask '{masks[min(strays)]}' has no image of the same name: add it, or remove this.")
        pairs: list[Pair] = [(path, masks.get(stem)) for stem, path in images.items()]
        listings.append(Listing(folder.resolve().name, folder, pairs, Manifest.read(folder)))
    return listings


def _flair_zones(files: Sequence[Path]) -> list[Listing]:
    by_name = {path.name: path for path in files}
    zones: dict[tuple[str, Path, int], list[Pair]] = defaultdict(list)
    for path in files:
        if path.parent.name == "img" and (match := FLAIR_1_IMAGE.fullmatch(path.name)):
            name = f"{path.parents[2].name}/{path.parents[1].name}"
            zones[name, path.parent, 1].append((path, by_name.get(f"MSK_{match[1]}.tif")))
        elif match := FLAIR_HUB_IMAGE.fullmatch(path.name):
            mask = by_name.get(f"{match[1]}_AERIAL_LABEL-COSIA_{match[2]}.tif")
            zones[f"{match[1]}/{path.parent.name}", path.parent, 0].append((path, mask))
    return [Listing(name, folder, pairs, None, building) for (name, folder, building), pairs in zones.items()]
