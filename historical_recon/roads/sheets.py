"""A set of map sheets: their names, where they lie, and whether they belong to one edition."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from ..arrays import Floats, Integers
from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.date_line import beside, in_one_piece
from ..geo.grid import Grid, Window
from ..geo.lines import Lines
from ..geo.raster import Raster, RasterSource
from ..progress import Progress

LATTICE = 24
PROBE_PIXELS, MOST_HOLE_EDGES = 200, 0.02
SAME_GROUND_SHARE = 0.5  # neighbours that still have their collars overlap by up to a third


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    source: RasterSource
    grid: Grid
    lattice: Floats  # points spread over the sheet, in the roads' CRS
    roads_crs: str

    def box(self) -> tuple[Floats, Floats]:
        """Corners in the roads' CRS, with a margin that takes in the sheet's edge. NaN if it has no place there."""
        lattice = in_one_piece(self.lattice, self.roads_crs)
        low, high = np.fmin.reduce(lattice), np.fmax.reduce(lattice)
        margin = (high - low) / LATTICE
        return low - margin, high + margin

    def near(self, lines: Lines) -> tuple[Integers, Lines]:
        """The roads that may lie on it, and their numbers."""
        low, high = self.box()
        return lines.with_points(beside((low[0] + high[0]) / 2, lines.points, self.roads_crs)).near(low, high)


def unique_names(paths: Sequence[str]) -> list[str]:
    """Each file's stem, with as many of its folders as tell it from the others, then its suffix or a number."""
    files = [PurePath(path) for path in paths]
    alike = Counter(file.with_suffix("") for file in files)
    parts = [(file if alike[file.with_suffix("")] > 1 else file.with_suffix("")).parts for file in files]
    tails = Counter(part[-depth:] for part in set(parts) for depth in range(1, len(part) + 1))
    names = [
        "/".join(next((part[-depth:] for depth in range(1, len(part)) if tails[part[-depth:]] == 1), part))
        for part in parts
    ]
    return [name if names.count(name) == 1 else f"{name} ({index + 1})" for index, name in enumerate(names)]


def open_sheets(sources: Sequence[RasterSource], crs: str, reprojector: Reprojector, progress: Progress) -> list[Sheet]:
    """Sorted by name, so that the order in which they were given changes nothing. Repeats count once."""
    sources = list(dict.fromkeys(sources))
    sheets: list[Sheet] = []
    for name, source in zip(unique_names([source.path for source in sources]), sources, strict=True):
        progress.advance(len(sheets) / len(sources))
        raster = Raster(source)
        refuse_holed(raster)
        grid = raster.grid
        lattice = reprojector.move(grid.to_map(grid.lattice(LATTICE)), grid.crs, crs)
        sheets.append(Sheet(name, source, grid, lattice, crs))
    return sorted(sheets, key=lambda sheet: sheet.name)


def refuse_mixed_editions(sheets: Sequence[Sheet], crs: str, reprojector: Reprojector, progress: Progress) -> None:
    lows, highs = np.array([sheet.box() for sheet in sheets]).transpose(1, 0, 2)
    for index, upper in enumerate(sheets):
        progress.advance(index / len(sheets))
        shared = (np.minimum(highs, highs[index]) - np.maximum(lows, lows[index])).clip(0).prod(axis=1)
        for other in np.flatnonzero(shared > SAME_GROUND_SHARE / 2 * np.prod(highs[index] - lows[index])).tolist():
            lower = sheets[other]
            if other != index and (share := _share_on(upper, lower, crs, reprojector)) > SAME_GROUND_SHARE:
                raise InputError(
                    f"{share:.0%} of the sheet '{upper.name}' lies on '{lower.name}', so they seem to be different "
                    "editions: run each edition by itself, or allow overlapping sheets (ALLOW_OVERLAP) if they "
                    "are of one date."
                )


def _share_on(upper: Sheet, lower: Sheet, crs: str, reprojector: Reprojector) -> float:
    """The share of the upper sheet's data that lies on the lower's."""
    shown = np.isfinite(Raster(upper.source).sample_grey(*upper.grid.lattice(LATTICE).T))
    if not shown.any():
        return 0.0
    pixels = lower.grid.to_pixels(reprojector.move(upper.lattice[shown], crs, lower.grid.crs))
    return float(np.isfinite(Raster(lower.source).sample_grey(*pixels.T)).mean())


def refuse_holed(raster: Raster) -> None:
    """A nodata value that is also the paper's or the ink's would hide roads all over the sheet."""
    grid, side = raster.grid, np.minimum(raster.grid.size, PROBE_PIXELS).astype(int)
    if not raster.has_nodata_value:
        return
    corners = (grid.lattice(3) - side / 2).clip(0, grid.size - side).astype(int)
    masks = np.array([raster.read(Window(*corner, *side.tolist())).valid for corner in corners.tolist()])
    if min(side) > 1 and (masks[..., 1:] != masks[..., :-1]).mean() > MOST_HOLE_EDGES:
        raise InputError(
            f"The nodata value of '{raster.source.path}' is also a colour of the map, so it is full of holes: "
            "turn the value off under Transparency in the layer's properties, or remove it from the file."
        )
