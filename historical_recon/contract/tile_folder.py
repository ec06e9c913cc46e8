"""A folder of training tiles: `images/` and `masks/` with files of the same names, and a manifest."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import InputError

IMAGES, MASKS, MANIFEST = "images", "masks", "tiles.json"
FORMAT = 1
OPEN_GROUND, UNLABELLED, BUILDING = 0, 128, 255


def is_southern(degrees: tuple[float, ...]) -> bool:
    return bool(degrees) and degrees[1] + degrees[3] < 0


@dataclass(frozen=True)
class Manifest:
    resolution_m: float
    crs: str
    degrees: tuple[float, ...]  # west, south, east, north; none for a CRS that is not on the globe
    drawn_on_image: bool  # or the footprints are of a later date
    source: str
    credit: str
    provenance: str
    digest: str  # of the tiles, by which a folder that nobody has edited is known

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=2, ensure_ascii=False)
        (folder / MANIFEST).write_text(text, encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Manifest | None:
        """None for a folder that was put together in another way."""
        path = folder / MANIFEST
        if not path.is_file():
            return None
        try:
            stored = json.loads(path.read_bytes())
            if stored.pop("format") > FORMAT:
                raise InputError(f"'{path}' was made by a later release: update Historical Reconstruction.")
            return cls(**stored | {"degrees": tuple(stored["degrees"])})
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"'{path}' is damaged ({error}): export the tiles again.") from error
