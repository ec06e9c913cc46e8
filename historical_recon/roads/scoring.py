"""Score roads on a set of sheets: each road once, on the sheet that covers most of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Integers, Texts, mean_by
from ..errors import InputError
from ..geo.areas import Area
from ..geo.crs import Reprojector
from ..geo.date_line import beside
from ..geo.ground import ground_lengths
from ..geo.lines import Lines
from ..geo.polygons import Polygon, map_polygons
from ..geo.raster import Raster
from ..georeference.neatline import find_map_area
from ..progress import Progress, Stage, map_in_threads
from ..setup.packages import require
from .cross_sections import cross_sections
from .evidence import Case, Evidence, Method, Status
from .sheets import Sheet


@dataclass(frozen=True, eq=False)
class Roads:
    name: str
    lines: Lines
    crs: str
    left_out: Flags  # lines whose tags say that they are no roads
    labels: Floats  # the user's 1 or 0, or NaN


@dataclass(frozen=True, eq=False)
class Atlas:
    """The sheets of one date, and where they count."""

    sheets: Sequence[Sheet]
    reprojector: Reprojector
    coverage: Sequence[Polygon] | None = None  # in the roads' CRS
    cut_collars: bool = True


@dataclass(frozen=True, eq=False)
class Scores:
    """One value per road."""

    sheet: Texts  # None where no sheet has it
    score: Floats
    coverage: Floats
    status: Texts  # None where there is a score
    length_m: Floats
    offset_m: Floats


@dataclass(frozen=True, eq=False)
class Reading:
    """What one sheet says of the roads near it."""

    sheet: Sheet
    numbers: Integers
    lines: Lines
    evidence: Evidence


def score_roads(roads: Roads, atlas: Atlas, method: Method, progress: Progress) -> tuple[Scores, list[Reading]]:
    return score_by_each(roads, atlas, [method], progress)[0]


def score_by_each(
    roads: Roads, atlas: Atlas, methods: Sequence[Method], progress: Progress
) -> list[tuple[Scores, list[Reading]]]:
    """Each sheet is opened, and its collar found, once for all the methods."""
    lengths = ground_lengths(roads.lines, roads.crs)
    _check_usable(roads, lengths)
    usable = roads.lines.keep_parts((~roads.left_out & (lengths > 0))[roads.lines.owners])

    def read(sheet: Sheet, progress: Progress) -> list[Reading] | None:
        numbers, lines = _on_sheet(usable, roads.crs, sheet, atlas.reprojector)
        if not len(lines.sizes):
            return None
        raster = Raster(sheet.source)
        case = Case(raster, _map_area(raster, atlas, roads.crs, Stage(progress, 0, 0.05)), lines, roads.labels[numbers])
        return [
            Reading(sheet, numbers, lines, method.examine(case, Stage.nth(Stage(progress, 0.05, 1), at, len(methods))))
            for at, method in enumerate(methods)
        ]

    # Our matrices are small: BLAS's own threads only fight ours, and change the last digits with their number.
    with require("threadpoolctl").threadpool_limits(1, "blas"):
        by_sheet = list(filter(None, map_in_threads(read, atlas.sheets, progress, methods[0].MOST_AT_ONCE)))
    by_method = [[readings[at] for readings in by_sheet] for at in range(len(methods))]
    return [(_final_scores(readings, roads, atlas, lengths), readings) for readings in by_method]


def _final_scores(readings: Sequence[Reading], roads: Roads, atlas: Atlas, lengths: Floats) -> Scores:
    scores = _best_readings(readings, np.nan_to_num(lengths))
    if not any(scores.sheet):
        sheets = atlas.sheets
        where = f"the sheet '{sheets[0].source.path}'" if len(sheets) == 1 else f"any of the {len(sheets)} sheets"
        where += "" if atlas.coverage is None else " within the coverage polygons"
        raise InputError(
            f"No road of '{roads.name}' lies on {where}: "
            "check that they overlap where it has data, and that each has its true CRS."
        )
    scores.status[lengths == 0] = Status.NO_GEOMETRY.value
    scores.status[roads.left_out] = Status.NOT_A_ROAD.value
    marked = np.isfinite(roads.labels)
    scores.score[marked], scores.status[marked] = roads.labels[marked], None
    return scores


def section_lines(
    readings: Sequence[Reading], scores: Scores, spacing_m: float, length_m: float
) -> Iterator[tuple[Sheet, Integers, Floats]]:
    """Sheet by sheet, each cross-section's road and its two ends, in the sheet's CRS."""
    for reading in readings:
        grid, sections = reading.sheet.grid, cross_sections(reading.lines, reading.sheet.grid, spacing_m)
        roads = reading.numbers[sections.stations.lines]
        used = grid.holds(*grid.to_pixels(sections.stations.points).T) & (scores.sheet[roads] == reading.sheet.name)
        yield reading.sheet, roads[used], sections.ends(length_m)[used]


def moved_parts(
    readings: Sequence[Reading], scores: Scores, crs: str, reprojector: Reprojector
) -> dict[int, list[Floats]]:
    """By road, its parts where its sheet has them, in `crs`."""
    moved: dict[int, list[Floats]] = {}
    for reading in readings:
        if (points := reading.evidence.moved) is not None:
            lines = reading.lines.with_points(reprojector.move(points, reading.sheet.grid.crs, crs))
            for road, path in zip(reading.numbers[lines.owners].tolist(), lines.paths(), strict=True):
                if scores.sheet[road] == reading.sheet.name and np.isfinite(scores.offset_m[road]):
                    moved.setdefault(road, []).append(path)
    return moved


def _best_readings(readings: Sequence[Reading], lengths: Floats) -> Scores:
    count = len(lengths)
    names, status = np.full(count, None), np.full(count, Status.UNCOVERED.value, object)
    scores = Scores(names, np.full(count, np.nan), np.zeros(count), status, lengths, np.full(count, np.nan))
    best = np.full(count, -np.inf)
    for reading in readings:
        evidence = reading.evidence
        scored = np.isfinite(evidence.score)
        reasons = np.full(len(scored), None) if evidence.status is None else evidence.status
        # Of two sheets that cover a road alike, the one that has it nearer its middle is less likely to show collar.
        claim = 2 * scored + np.round(evidence.coverage, 6) + 1e-7 * _centrality(reading.lines, reading.sheet)
        wins = (scored | reasons.astype(bool)) & (claim > best[reading.numbers])
        won = reading.numbers[wins]
        names[won], status[won], best[won] = reading.sheet.name, reasons[wins], claim[wins]
        scores.score[won], scores.coverage[won] = evidence.score[wins], evidence.coverage[wins]
        if evidence.offset_m is not None:
            scores.offset_m[won] = evidence.offset_m[wins]
    return scores


def _map_area(raster: Raster, atlas: Atlas, crs: str, progress: Progress) -> Area:
    grid, area = raster.grid, Area(raster.grid)
    if atlas.cut_collars and (neatline := find_map_area(raster, progress)) is not None:
        area = area.within([[neatline]])
    if atlas.coverage is not None:
        area = area.within(
            map_polygons(atlas.coverage, lambda at: grid.to_pixels(atlas.reprojector.move(at, crs, grid.crs)))
        )
    return area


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
    numbers, near = sheet.near(lines)
    moved = reprojector.move(near.points, crs, sheet.grid.crs)
    return numbers, near.with_points(beside(sheet.grid.centre[0], moved, sheet.grid.crs))


def _centrality(lines: Lines, sheet: Sheet) -> Floats:
    """1 at the sheet's middle, and 0 at and beyond its edge."""
    away = np.abs(2 * sheet.grid.to_pixels(lines.points) / sheet.grid.size - 1).max(axis=1)
    return 1 - mean_by(lines.owners[lines.point_parts], away.clip(0, 1), lines.count)
