"""Square metres of each class of a raster of periods: in all, and in regions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers, expand
from ..errors import InputError
from ..geo.grid import Window
from ..geo.ground import pixel_sides
from ..geo.plane import pixel_area
from ..geo.spans import Spans
from ..progress import Progress
from ..setup.packages import require
from ..validation.accuracy import Figures, ratio
from .periods import DOUBTFUL, NO_DATA, UNMAPPED, PeriodRaster, Series

HECTARE = 10_000
PICTURE_PIXELS = 2600
LARGEST_BUILDING_M2 = 10_000
DRAWN_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Regions:
    count: int
    spans: Callable[[Window], Spans]


@dataclass(frozen=True, eq=False)
class Classes:
    """Regions that do not overlap, and that may divide a pixel between them."""

    count: int
    spans_and_shares: Callable[[Window], tuple[Spans, Floats]]


@dataclass(frozen=True, eq=False)
class Areas:
    """By class, or by region and class."""

    m2: Floats
    m4: Floats  # each square metre times the area of its building: few large buildings make an area less certain

    @classmethod
    def empty(cls, *shape: int) -> Areas:
        return cls(np.zeros(shape), np.zeros(shape))

    def add(self, places: Integers | tuple[Integers, Integers], m2: Floats, building_m2: Floats) -> None:
        np.add.at(self.m2, places, m2)
        np.add.at(self.m4, places, m2 * building_m2)

    def regions(self) -> list[Areas]:
        return list(map(Areas, self.m2, self.m4))

    def __sub__(self, part: Areas) -> Areas:
        """Without the rounding error of two long sums."""
        return Areas((self.m2 - part.m2).round(3).clip(0), (self.m4 - part.m4).clip(0))

    @property
    def ground_m2(self) -> float:
        """That has data."""
        return float(self.m2[..., NO_DATA + 1 :].sum())


@dataclass(frozen=True, eq=False)
class Tally:
    each: Areas
    union: Areas
    picture: NDArray[np.int32]  # each place's region from 1, the highest on top


@dataclass(frozen=True, eq=False)
class Census:
    total: Areas
    centres: Floats  # each class's mean pixel position
    tallies: list[Tally]
    picture: NDArray[np.uint8]  # the classes, thinned
    thinning: int
    pixel_m: Floats  # width and height


def take_census(raster: PeriodRaster, region_sets: Sequence[Regions | Classes], progress: Progress) -> Census:
    grid, count = raster.grid, len(raster.series.class_codes)
    step = int(np.ceil(grid.size.max() / PICTURE_PIXELS))
    picture = np.zeros((-(-grid.height // step), -(-grid.width // step)), np.uint8)
    tallies = [
        Tally(Areas.empty(one.count, count), Areas.empty(count), np.zeros(picture.shape, np.int32))
        for one in region_sets
    ]
    total, moments = Areas.empty(count), np.zeros((2, count))
    for done, window in enumerate(windows := raster.windows):
        progress.advance(done / len(windows))
        classes, pixel_m2 = raster.classes(window), pixel_area(grid, window)
        sampled = np.s_[-window.row % step :: step, -window.column % step :: step]
        placed = tuple(slice(-(-span.start // step), -(-span.stop // step)) for span in window.slices)
        picture[placed], runs = classes[sampled], Spans.of_labels(classes + 1)
        building_m2 = _building_areas(classes, runs, raster.series.built, pixel_m2)
        total.add(runs.owners, runs.lengths * pixel_m2, building_m2)
        middles = (window.column + (runs.starts + runs.ends) / 2, window.row + runs.rows + 0.5)
        moments += [np.bincount(runs.owners, runs.lengths * middle, count) * pixel_m2 for middle in middles]
        for regions, tally in zip(region_sets, tallies, strict=True):
            if isinstance(regions, Classes):
                spans, shares = regions.spans_and_shares(window)
                span, run, lengths = spans.owned_by(np.arange(len(shares))).crossed_with(runs)
                m2 = lengths * shares[span] * pixel_m2
                tally.each.add((spans.owners[span], runs.owners[run]), m2, building_m2[run])
                spans = spans.take(shares >= DRAWN_SHARE)
            else:
                spans = regions.spans(window)
                region, run, lengths = spans.crossed_with(runs)
                tally.each.add((region, runs.owners[run]), lengths * pixel_m2, building_m2[run])
                _, run, lengths = spans.owned_by(0).merged().crossed_with(runs)
                m2 = lengths * np.float64(pixel_m2)
            tally.union.add(runs.owners[run], m2, building_m2[run])
            tally.picture[placed] = _thinned_owners(spans, classes.shape, sampled)
    if not total.ground_m2:
        raise InputError(f"'{raster.name}' has no data at all: choose the output of 'Date buildings'.")
    return Census(total, (moments / total.m2.clip(1e-9)).T, tallies, picture, step, pixel_sides(grid, grid.size / 2))


def _building_areas(classes: NDArray[np.uint8], runs: Spans, built: slice, pixel_m2: float) -> Floats:
    """For each run. Buildings that touch count as one, since they tend to be missed together."""
    mask = (classes >= built.start) & (classes < built.stop)
    buildings = require("cv2").connectedComponents(mask.view(np.uint8), connectivity=4)[1][runs.rows, runs.starts]
    return (np.bincount(buildings, runs.lengths) * pixel_m2).clip(max=max(LARGEST_BUILDING_M2, pixel_m2))[buildings]


def _thinned_owners(spans: Spans, shape: tuple[int, ...], sampled: tuple[slice, slice]) -> NDArray[np.int32]:
    rows, columns = sampled
    spans = spans.take(spans.rows % rows.step == rows.start)
    starts, ends = (-((columns.start - edge) // columns.step) for edge in (spans.starts, spans.ends))
    span, place = expand(ends - starts)
    picture = np.zeros([len(range(size)[part]) for size, part in zip(shape, sampled, strict=True)], np.int32)
    np.maximum.at(
        picture, (spans.rows[span] // rows.step, starts[span] + place), (spans.owners[span] + 1).astype(np.int32)
    )
    return picture


def area_figures(series: Series, areas: Areas, whole_m2: float = 0, empty_is_zero: bool = False) -> Figures:
    """Of one region. Without data there, its areas are unknown and not zero."""
    ground, m2 = areas.ground_m2, areas.m2
    coverage, m2 = ratio(ground, max(whole_m2, m2.sum())), m2 if ground or empty_is_zero else m2 * np.nan
    # Demolition takes two sightings, so none can be dated to the first interval. Another's raster records none.
    dated = m2[series.demolished][1:] if series.epochs else np.empty(0)
    new, gone = m2[series.built], np.full(len(series.names), np.nan)
    gone[2 : 2 + len(dated)] = dated
    standing = np.cumsum(new)
    errors, before = series.error_m2(m2, areas.m4), np.append(np.nan, standing[:-1])
    spans = np.diff(series.years, prepend=np.nan, append=np.nan)
    return {
        "ground_ha": ground / HECTARE,
        "coverage": coverage,
        "built_ha": standing[-1] / HECTARE,
        "demolished_ha": dated.sum() / HECTARE if len(dated) else np.nan,
        "possibly_demolished_ha": m2[DOUBTFUL] / HECTARE if series.epochs else np.nan,
        "not_in_footprints_ha": m2[UNMAPPED] / HECTARE if series.has_after else np.nan,
        "periods": [
            {
                "period": name,
                "new_ha": new[at] / HECTARE,
                "built_ha": standing[at] / HECTARE,
                "saturation": ratio(standing[at], ground),
                "new_share": ratio(new[at], standing[-1]),
                "growth_percent": 100 * ratio(new[at], before[at]),
                "ha_a_year": new[at] / HECTARE / spans[at],
                "error_ha": errors[at] / HECTARE,
                "within_error": bool(new[at] <= errors[at] + 1e-6) if np.isfinite(errors[at]) else None,
                "demolished_ha": gone[at] / HECTARE,
            }
            for at, name in enumerate(series.names)
        ],
    }


def series_figures(series: Series, census: Census) -> Figures:
    """What every report on buildings begins with."""
    total = area_figures(series, census.total)
    del total["coverage"]  # of a rectangle that nobody chose
    known = {"years": series.years, "from_footprints": series.has_after, "epochs": series.epochs}
    return known | total | {"warnings": list(series.warnings)}
