"""What a scoring method takes and gives for one sheet."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from ..arrays import Floats
from ..geo.lines import Lines
from ..geo.raster import Raster
from ..progress import Progress


class Status(str, Enum):
    """Why a road has no verdict. Users filter on these texts."""

    NOT_A_ROAD = "not a road"
    NO_GEOMETRY = "no geometry"
    UNCOVERED = "not covered"
    TOO_FEW_SCORES = "too few scores"


@dataclass(frozen=True, eq=False)
class Evidence:
    """One value per line."""

    score: Floats  # NaN where the sheet cannot tell
    coverage: Floats  # the share of the line that the sheet shows


class Method(Protocol):
    def examine(self, raster: Raster, lines: Lines, progress: Progress) -> Evidence:
        """Score `lines`, which are in the raster's CRS."""
