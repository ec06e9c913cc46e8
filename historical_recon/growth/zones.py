"""Regions to count in: the user's polygons, or hexagons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers
from ..errors import InputError
from ..geo.grid import Grid, Window
from ..geo.lines import Lines
from ..geo.outlines import Outlines
from ..geo.plane import pixel_area, window_matrix
from ..geo.spans import Spans
from ..validation.accuracy import Figures
from .census import Regions, Tally, area_figures
from .periods import Series

USUAL_HEXAGONS, MOST_HEXAGONS = 150, 20_000
CORNERS = np.array([(1, 1), (0, 2), (-1, 1), (-1, -1), (0, -2), (1, -1), (1, 1)])  # in half widths and quarter heights
WHOLE = 0.99


@dataclass(frozen=True, eq=False)
class Zones:
    """Each is one polygon or the union of several."""

    outlines: Outlines
    names: Sequence[str]
    zone_of: Integers  # by polygon

    @property
    def regions(self) -> Regions:
        def spans(window: Window) -> Spans:
            polygons = Spans.of_rings(self.outlines.rings, window)
            return polygons.owned_by(self.zone_of[polygons.owners]).merged()

        return Regions(len(self.names), spans)

    def figures(self, series: Series, tally: Tally, grid: Grid) -> list[Figures]:
        if not tally.union.ground_m2:
            raise InputError(
                f"No polygon of '{self.outlines.name}' lies on ground that every epoch covers: "
                "check its CRS, its filter and its selection."
            )
        # Pixels measure a zone that lies on the grid, so that it is not found a little short of itself.
        beyond = np.bincount(self.zone_of, ~self.outlines.lie_within(grid), len(self.names)) > 0
        whole_m2 = np.bincount(self.zone_of, self.outlines.area_m2, len(self.names)) * beyond
        zones = zip(self.names, tally.each.regions(), whole_m2, strict=True)
        return [{"name": name} | area_figures(series, areas, whole) for name, areas, whole in zones]


def coverage_warnings(zones: Sequence[Figures]) -> list[str]:
    def listed(chosen: list[str]) -> str:
        return ", ".join(chosen[:5]) + f" and {len(chosen) - 5:,} more" * (len(chosen) > 5)

    partly = [f"'{zone['name']}' ({zone['coverage']:.0%})" for zone in zones if 0 < zone["coverage"] < WHOLE]
    none = [f"'{zone['name']}'" for zone in zones if not zone["ground_ha"]]
    warnings = [f"Every epoch covers only part of {listed(partly)}. The figures are of that part."] * bool(partly)
    return warnings + [f"There are no figures for {listed(none)}, where no ground is covered by every epoch."] * bool(
        none
    )


def hexagons(grid: Grid, width_m: float | None) -> tuple[Zones, float]:
    """Over the whole grid, and their width from side to side."""
    matrix = window_matrix(grid, grid.window)
    grid_m2 = grid.size.prod() * pixel_area(grid, grid.window)
    width_m = width_m or float(f"{np.sqrt(grid_m2 / USUAL_HEXAGONS / (np.sqrt(3) / 2)):.1g}")
    if (count := grid_m2 / (cell_m2 := width_m**2 * np.sqrt(3) / 2)) > MOST_HEXAGONS:
        raise InputError(
            f"Hexagons of {width_m:g} m would number {count:,.0f}, and the most is {MOST_HEXAGONS:,}: make them wider."
        )
    unit = np.array([width_m / 2, width_m / (2 * np.sqrt(3))])
    across, up = (np.abs((grid.outline() - grid.size / 2) @ matrix.T).max(axis=0) / (unit * [2, 3])).astype(int) + 2
    row, column = np.mgrid[up : -up - 1 : -1, -across : across + 1].reshape(2, -1)
    # Whole numbers until the last step, so that neighbours share their corners exactly.
    lattice = (np.column_stack([2 * column + row % 2, 3 * row])[:, None] + CORNERS).reshape(-1, 2)
    points: Floats = grid.size / 2 + (lattice * unit) @ np.linalg.inv(matrix).T
    numbers = np.arange(len(row))
    rings = Lines(points, np.full(len(row), len(CORNERS)), numbers, len(row))
    names = [f"{down + 1}-{along + 1}" for down, along in zip(up - row, column + across, strict=True)]
    return Zones(
        Outlines("hexagons", rings, np.full(len(row), cell_m2)), [f"hexagon {name}" for name in names], numbers
    ), width_m
