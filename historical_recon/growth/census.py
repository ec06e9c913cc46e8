"""Square metres of each class of a raster of periods: in all, and in regions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, expand
from ..errors import InputError
from ..geo.grid import Window
from ..geo.ground import pixel_sides
from ..geo.plane import pixel_area
from ..geo.spans import Spans
from ..progress import Progress
from ..validation.accuracy import Figures, ratio
from .periods import DOUBTFUL, NO_DATA, UNMAPPED, PeriodRaster, Series

HECTARE = 10_000
PICTURE_PIXELS = 2600


@dataclass(frozen=True, eq=False)
class Regions:
    count: int
    spans: Callable[[Window], Spans]


@dataclass(frozen=True, eq=False)
class Tally:
    m2: Floats  # regions by classes
    any_m2: Floats  # by class, in at least one region
    picture: NDArray[np.int32]  # each place's region from 1, the highest on top


@dataclass(frozen=True, eq=False)
class Census:
    m2: Floats  # by class
    centres: Floats  # each class's mean pixel position
    tallies: list[Tally]
    picture: NDArray[np.uint8]  # the classes, thinned
    thinning: int
    pixel_m: Floats  # width and height


def take_census(raster: PeriodRaster, region_sets: Sequence[Regions], progress: Progress) -> Census:
    grid, count = raster.grid, len(raster.series.class_codes)
    step = int(np.ceil(grid.size.max() / PICTURE_PIXELS))
    picture = np.zeros((-(-grid.height // step), -(-grid.width // step)), np.uint8)
    tallies = [
        Tally(np.zeros((one.count, count)), np.zeros(count), np.zeros(picture.shape, np.int32)) for one in region_sets
    ]
    m2, moments = np.zeros(count), np.zeros((2, count))
    for done, window in enumerate(windows := raster.windows):
        progress.advance(done / len(windows))
        classes, pixel_m2 = raster.classes(window), pixel_area(grid, window)
        sampled = np.s_[-window.row % step :: step, -window.column % step :: step]
        placed = tuple(slice(-(-span.start // step), -(-span.stop // step)) for span in window.slices)
        picture[placed], runs = classes[sampled], Spans.of_labels(classes + 1)
        m2 += np.bincount(runs.owners, runs.lengths, count) * pixel_m2
        middles = (window.column + (runs.starts + runs.ends) / 2, window.row + runs.rows + 0.5)
        moments += [np.bincount(runs.owners, runs.lengths * middle, count) * pixel_m2 for middle in middles]
        for regions, tally in zip(region_sets, tallies, strict=True):
            spans = regions.spans(window)
            shared = spans.crossed_with(runs)
            np.add.at(tally.m2, shared[:2], shared[2] * pixel_m2)
            _, kinds, lengths = spans.owned_by(0).merged().crossed_with(runs)
            tally.any_m2[:] += np.bincount(kinds, lengths, count) * pixel_m2
            tally.picture[placed] = _thinned_owners(spans, classes.shape, sampled)
    if m2.sum() == m2[NO_DATA]:
        raise InputError(f"'{raster.name}' has no data at all: choose the output of 'Date buildings'.")
    return Census(m2, (moments / m2.clip(1e-9)).T, tallies, picture, step, pixel_sides(grid, grid.size / 2))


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


def area_figures(series: Series, m2: Floats, whole_m2: float = 0, empty_is_zero: bool = False) -> Figures:
    """Of one region, from its square metres by class. Without data there, its areas are unknown and not zero."""
    ground = m2.sum() - m2[NO_DATA]
    coverage, m2 = ratio(ground, max(whole_m2, m2.sum())), m2 if ground or empty_is_zero else m2 * np.nan
    new, gone = m2[series.built], [np.nan, *m2[series.demolished], np.nan]
    standing = np.cumsum(new)
    errors, before = series.error_m2(standing), np.append(np.nan, standing[:-1])
    spans = np.diff(series.years, prepend=np.nan, append=np.nan)
    return {
        "ground_ha": ground / HECTARE,
        "coverage": coverage,
        "built_ha": standing[-1] / HECTARE,
        "demolished_ha": m2[series.demolished].sum() / HECTARE,
        "possibly_demolished_ha": m2[DOUBTFUL] / HECTARE,
        "not_in_footprints_ha": m2[UNMAPPED] / HECTARE,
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
    total = area_figures(series, census.m2)
    del total["coverage"]  # of a rectangle that nobody chose
    known = {"years": series.years, "from_footprints": series.has_after, "epochs": series.epochs}
    return known | total | {"warnings": list(series.warnings)}
