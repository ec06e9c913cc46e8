"""Hazard zones, from polygons or from classes of a depth raster, and what was built in them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats
from ..errors import InputError
from ..geo.grid import Grid, Window
from ..geo.overlay import Overlay
from ..geo.spans import Spans
from ..validation.accuracy import Figures, ratio
from .census import Areas, Census, Classes, Regions, area_figures
from .periods import Series
from .zones import WHOLE, Zones, coverage_warnings


class Hazard(Protocol):
    @property
    def region_sets(self) -> Sequence[Regions | Classes]:
        """The first is the classes."""

    def figures(self, series: Series, census: Census, grid: Grid) -> Figures: ...


@dataclass(frozen=True, eq=False)
class HazardZones:
    zones: Zones

    @property
    def region_sets(self) -> list[Regions]:
        return [self.zones.regions]

    def figures(self, series: Series, census: Census, grid: Grid) -> Figures:
        classes = self.zones.figures(series, census.tallies[0], grid)
        rest = {"outside the zones": census.total - census.tallies[0].union}
        return _figures(self.zones.outlines.name, series, census, classes, rest, coverage_warnings(classes))


class DepthClasses:
    def __init__(self, name: str, depths: Overlay, breaks: Sequence[float]) -> None:
        self._name, self._depths, self._breaks = name, depths, sorted({0.0, *breaks})
        self._last: tuple[Window, Spans, Floats] | None = None

    @property
    def region_sets(self) -> list[Classes]:
        return [
            Classes(len(self._breaks), lambda window: self._part(window, wet=True)),
            Classes(1, lambda window: self._part(window, wet=False)),
        ]

    def _part(self, window: Window, wet: bool) -> tuple[Spans, Floats]:
        if self._last is None or self._last[0] != window:
            self._last = window, *self._depths.read_classes(window, self._classify, len(self._breaks) + 1)
        _, spans, shares = self._last
        chosen = (spans.owners > 0) == wet
        return spans.owned_by(spans.owners - wet).take(chosen), shares[chosen]

    def _classify(self, stored: NDArray[Any], valid: Flags) -> NDArray[np.uint8]:
        """0 is dry."""
        depths = stored[0].astype(np.float32)
        return np.asarray(sum((depths > np.float32(least)).view(np.uint8) for least in self._breaks))

    def figures(self, series: Series, census: Census, grid: Grid) -> Figures:
        wet, dry = census.tallies[:2]
        if not wet.union.ground_m2 + dry.union.ground_m2:
            raise InputError(
                f"'{self._name}' has no data on the ground that every epoch covers: check its extent and its CRS."
            )
        names = [*(f"{low:g} to {high:g}" for low, high in pairwise(self._breaks)), f"over {self._breaks[-1]:g}"]
        classes = [
            {"name": f"depth {name}"} | _class_figures(series, areas)
            for name, areas in zip(names, wet.each.regions(), strict=True)
        ]
        unknown = census.total - wet.union - dry.union
        share = unknown.ground_m2 / census.total.ground_m2
        warnings = [
            f"'{self._name}' gives no depth for {share:.0%} of the ground. That may be dry or not modelled, "
            "and is listed apart."
        ] * (share > 1 - WHOLE)
        warnings += coverage_warnings([one for one in classes if np.isfinite(one["coverage"])])
        return _figures(self._name, series, census, classes, {"dry": dry.union, "no depth given": unknown}, warnings)


def _class_figures(series: Series, areas: Areas) -> Figures:
    """A class that occurs nowhere truly has nothing built in it."""
    return area_figures(series, areas, empty_is_zero=not areas.m2.any())


def _figures(
    name: str, series: Series, census: Census, classes: list[Figures], rest: Mapping[str, Areas], warnings: list[str]
) -> Figures:
    exposed = _class_figures(series, census.tallies[0].union)
    built = census.total.m2[series.built]
    for period, m2, all_m2 in zip(exposed["periods"], census.tallies[0].union.m2[series.built], built, strict=True):
        period["share_of_all"] = ratio(m2, all_m2)
    others = [{"name": title} | area_figures(series, areas) for title, areas in rest.items()]
    return {
        "input": name,
        "exposed": exposed,
        "exposed_share": ratio(census.tallies[0].union.m2[series.built].sum(), built.sum()),
        "classes": classes,
        "elsewhere": [other for other in others if other["ground_ha"]],
        "warnings": warnings,
    }
