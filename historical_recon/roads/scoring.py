"""Score roads on a set of sheets: each road once, on the sheet that covers most of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Integers, Texts, mean_by
from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.ground import ground_lengths
from ..geo.lines import Lines
from ..geo.raster import Raster
from ..progress import Progress, map_in_threads
from .cross_sections import cross_sections
from .evidence import Evidence, Method, Status
from .sheets import Sheet


@dataclass(frozen=True, eq=False)
class Roads:
    name: str
    lines: Lines
    crs: str
    left_out: Flags  # lines whose tags say that they are no roads


@dataclass(frozen=True, eq=False)
class Scores:
    """One value per road."""

    sheet: Texts  # None where no sheet has it
    score: Floats
    coverage: Floats
    status: Texts  # None where there is a score
    length_m: Floats


def score_roads(
    roads: Roads, sheets: Sequence[Sheet], method: Method, reprojector: Reprojector, progress: Progress
) -> Scores:
    count, lengths = roads.lines.count, ground_lengths(roads.lines, roads.crs)
    _check_usable(roads, lengths)
    usable = roads.lines.keep_parts((~roads.left_out & (lengths > 0))[roads.lines.owners])

    def examine(sheet: Sheet, progress: Progress) -> tuple[Integers, Evidence | None, Floats]:
        numbers, lines = _on_sheet(usable, roads.crs, sheet, reprojector)
        evidence = method.examine(Raster(sheet.source), lines, progress) if len(lines.sizes) else None
        return numbers, evidence, _centrality(lines, sheet)

    names, status = np.full(count, None), np.full(count, Status.UNCOVERED.value, object)
    score, coverage, best = np.full(count, np.nan), np.zeros(count), np.full(count, -np.inf)
    for sheet, (numbers, evidence, centrality) in zip(sheets, map_in_threads(examine, sheets, progress), strict=True):
        if evidence is None:
            continue
        # Of two sheets that cover a road alike, the one that has it nearer its middle is less likely to show collar.
        claim = np.round(evidence.coverage, 6) + 1e-7 * centrality
        wins = np.isfinite(evidence.score) & (claim > best[numbers])
        won = numbers[wins]
        names[won], status[won], best[won] = sheet.name, None, claim[wins]
        score[won], coverage[won] = evidence.score[wins], evidence.coverage[wins]
    if np.isinf(best).all():
        where = f"the sheet '{sheets[0].source.path}'" if len(sheets) == 1 else f"any of the {len(sheets)} sheets"
        raise InputError(
            f"No road of '{roads.name}' lies on {where}: check that they overlap and that each has its true CRS."
        )
    status[lengths == 0] = Status.NO_GEOMETRY.value
    status[roads.left_out] = Status.NOT_A_ROAD.value
    return Scores(names, score, coverage, status, np.nan_to_num(lengths))


def section_lines(
    roads: Roads, scores: Scores, sheets: Sequence[Sheet], spacing_m: float, length_m: float, reprojector: Reprojector
) -> Iterator[tuple[Integers, Floats]]:
    """Sheet by sheet, each cross-section's road and its two ends in the roads' CRS."""
    for sheet in sheets:
        scored_here = roads.lines.keep_parts((scores.sheet == sheet.name)[roads.lines.owners])
        numbers, lines = _on_sheet(scored_here, roads.crs, sheet, reprojector)
        if len(lines.sizes):
            sections = cross_sections(lines, sheet.grid, spacing_m)
            inside = sheet.grid.holds(*sheet.grid.to_pixels(sections.stations.points).T)
            ends = reprojector.move(sections.ends(length_m)[inside].reshape(-1, 2), sheet.grid.crs, roads.crs)
            yield numbers[sections.stations.lines[inside]], ends.reshape(-1, 2, 2)


def _check_usable(roads: Roads, lengths: Floats) -> None:
    if not (lengths != 0).any():
        raise InputError(f"'{roads.name}' has no lines with any length: check the layer, its filter and its selection.")
    if not (lengths > 0).any():
        raise InputError(f"The coordinates of '{roads.name}' are impossible in its CRS: set its true CRS.")
    if roads.left_out[lengths > 0].all():
        raise InputError(
            f"The tags of every line in '{roads.name}' say that it is no road: choose a road layer, "
            "or turn off leaving such lines out (ROADS_ONLY)."
        )


def _on_sheet(lines: Lines, crs: str, sheet: Sheet, reprojector: Reprojector) -> tuple[Integers, Lines]:
    numbers, near = lines.near(*sheet.box())
    return numbers, near.with_points(reprojector.move(near.points, crs, sheet.grid.crs))


def _centrality(lines: Lines, sheet: Sheet) -> Floats:
    """1 at the sheet's middle, and 0 at and beyond its edge."""
    away = np.abs(2 * sheet.grid.to_pixels(lines.points) / sheet.grid.size - 1).max(axis=1)
    return 1 - mean_by(lines.owners[lines.point_parts], away.clip(0, 1), lines.count)
