"""The adaptive method on a sheet of any size."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import ClassVar

import numpy as np

from ...arrays import Floats, mean_by
from ...geo.grid import Grid, Window
from ...geo.ground import pixel_sides
from ...geo.lines import Lines
from ...progress import Progress, Stage, usable_cores
from ..evidence import Case, Evidence
from ..junctions import shared_vertices
from .ink import read_ink
from .network import build_network
from .panel import displaced, examine_panel
from .scale import FARTHEST_M, SEARCH_M
from .tuning import Tuning

PANEL_PIXELS = 4800  # a side, without its margin
FINEST_M, COARSEST_M = 1.2, 4.2  # a finer scan is averaged down to between these, as far as its size demands
MARGIN_M = FARTHEST_M + SEARCH_M
LEAST_COVERAGE = 0.15  # less of a road says nothing about the whole
LEAST_PIXELS = 16  # a side


@dataclass(frozen=True)
class AdaptiveMethod:
    MOST_AT_ONCE: ClassVar[int] = 4  # sheets, which take up to a gigabyte each
    sheet_count: int = 1
    tuning: Tuning = field(default_factory=Tuning)

    def examine(self, case: Case, progress: Progress) -> Evidence:
        grid, threads = case.raster.grid, max(1, usable_cores() // min(self.sheet_count, self.MOST_AT_ONCE))
        lines, origins = case.lines.cut_at(shared_vertices(case.lines, np.zeros(case.lines.count, int)))
        parts = Lines(lines.points, lines.sizes, np.arange(len(lines.sizes)), len(lines.sizes))
        pixels = parts.with_points(grid.to_pixels(parts.points))
        middles = (np.add(*pixels.part_boxes) / 2).clip(0, grid.size - 1)
        chance, offset, coverage = np.full(parts.count, np.nan), np.full(parts.count, np.nan), np.zeros(parts.count)
        status, moved = np.full(lines.count, None), case.lines.points.copy()
        metres = pixel_sides(grid, grid.size / 2)
        panels = list(_panels(grid, metres, pixels.points))
        for number, (low, high, window, factor) in enumerate(panels):
            stage = Stage.nth(progress, number, len(panels))
            corner = np.array([window.column, window.row], float)
            near, local = pixels.near(corner, np.add(corner, [window.width, window.height]))
            own = ((middles[near] >= low) & (middles[near] < high)).all(axis=1)
            if not own.any():
                continue
            ink = read_ink(case.raster, case.area, window, factor, Stage(stage, 0, 0.1))
            network = build_network(local.with_points(ink.from_pixels(local.points)))
            found = examine_panel(
                ink, network, case.labels[lines.owners[near]], self.tuning, threads, Stage(stage, 0.1, 1)
            )
            for whole, values in ((chance, found.chance), (offset, found.offset_m), (coverage, found.coverage)):
                whole[near[own]] = values[own]
            if found.failure:
                status[lines.owners[near[own & (found.coverage > 0)]]] = found.failure.value
            vertices = np.isin(parts.point_parts, near[own])
            places = displaced(ink.from_pixels(pixels.points[vertices]), found.fields)
            moved[origins[vertices]] = grid.to_map(ink.to_pixels(places))

        lengths = np.bincount(
            pixels.point_parts[pixels.edges], np.hypot(*(pixels.steps() * metres).T), parts.count
        ).astype(float)
        weights = np.where(np.isfinite(chance), lengths * coverage, 0)
        score, offset_m = (
            mean_by(lines.owners, np.nan_to_num(values), lines.count, weights) for values in (chance, offset)
        )
        status[np.isfinite(score)] = None
        covered = np.nan_to_num(mean_by(lines.owners, coverage, lines.count, lengths))
        score[covered < LEAST_COVERAGE] = np.nan
        return Evidence(score.clip(0, 1), covered, status, offset_m, moved)


def _panels(grid: Grid, metres: Floats, pixels: Floats) -> Iterator[tuple[Floats, Floats, Window, int]]:
    """Each panel's corners, the window that adds its margin, and by how much to reduce it."""
    low, high = pixels.min(axis=0).clip(0, grid.size - 1), (pixels.max(axis=0) + 1).clip(1, grid.size)
    fitting = np.ceil(np.sqrt(np.prod(high - low)) / PANEL_PIXELS)
    factor = int(max(1, FINEST_M // metres.min(), min(fitting, COARSEST_M // metres.min())))
    size = (high - low) / factor
    counts = (
        np.ceil(size / PANEL_PIXELS).astype(int)
        if size.prod() > PANEL_PIXELS**2 or size.max() > 3 * PANEL_PIXELS
        else (1, 1)
    )
    cuts = (pairwise(np.linspace(low[axis], high[axis], counts[axis] + 1)) for axis in (0, 1))
    for across, down in product(*cuts):
        start, end = np.array([across, down]).T
        first = np.maximum(start - MARGIN_M / metres, 0).astype(int)
        extent = np.ceil(np.minimum(end + MARGIN_M / metres, grid.size)).astype(int) - first
        if extent.min() >= LEAST_PIXELS * factor:
            yield start, end, Window(*first.tolist(), *extent.tolist()), factor
