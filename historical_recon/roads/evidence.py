"""What a scoring method takes and gives for one sheet."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import ClassVar, Protocol

from ..arrays import Floats, Texts
from ..geo.areas import Area
from ..geo.lines import Lines
from ..geo.raster import Raster
from ..progress import Progress


class Status(str, Enum):
    """Why a road has no verdict. Users filter on these texts."""

    NOT_A_ROAD = "not a road"
    NO_GEOMETRY = "no geometry"
    UNCOVERED = "not covered"
    TOO_FEW_SCORES = "too few scores"
    TOO_FEW_ROADS = "too few roads"
    BLANK = "blank sheet"
    NO_MATCH = "no match"


@dataclass(frozen=True, eq=False)
class Case:
    raster: Raster
    area: Area  # where the sheet is a map
    lines: Lines  # in the raster's CRS
    labels: Floats  # the user's 1 or 0 for each line, or NaN


@dataclass(frozen=True, eq=False)
class Evidence:
    """One value per line, but for `moved`."""

    score: Floats  # NaN where the sheet cannot tell
    coverage: Floats  # the share of the line that the sheet shows
    status: Texts | None = None  # why a line on the sheet has no score
    offset_m: Floats | None = None
    moved: Floats | None = None  # each vertex where the sheet has it


class Method(Protocol):
    MOST_AT_ONCE: ClassVar[int]  # sheets

    def examine(self, case: Case, progress: Progress) -> Evidence: ...
