"""The mark by which colour from `colorize` is known, also in what is made of it."""

import re
from collections.abc import Sequence

from ..geo.overlay import descriptions_behind
from ..geo.raster import RasterSource
from .destination import MAKERS_MARK

CARRIED = "holds colour invented by colorize"
MARK = re.compile(rf"{MAKERS_MARK} \S+, colorize:|{CARRIED}")


def has_invented_colour(source: RasterSource) -> bool:
    return any(map(MARK.search, descriptions_behind(source.path)))


def with_colour_mark(provenance: str, sources: Sequence[RasterSource]) -> str:
    return f"{provenance}; {CARRIED}" if any(map(has_invented_colour, sources)) else provenance
