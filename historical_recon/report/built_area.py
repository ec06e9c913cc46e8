"""What the reports on buildings share: the map of periods, and bars of area by period."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers
from ..growth.census import Census
from ..growth.periods import DOUBTFUL, NO_DATA, UNBUILT, UNMAPPED, Series
from ..setup.packages import require
from ..validation.accuracy import Figures
from .charts import Axes, Figure, chart, legend_below, panels, shortened
from .colours import BLUE, GREEN, INK, PALE_BLUE, period_colours
from .maps import map_panels

NO_DATA_COLOUR, GROUND_COLOUR = "#e4e4e4", "#ffffff"
HATCH = "////"
MOST_BARS = 40


def class_legend(series: Series) -> dict[int, tuple[str, str]]:
    """The name and colour of each class that is drawn."""
    periods = zip(series.names, period_colours(len(series.names)), strict=True)
    legend = dict(enumerate(periods, series.built.start))
    gone = [(f"demolished {name}", BLUE) for name in series.names[1 : len(series.years)]]
    legend |= dict(enumerate(gone, series.demolished.start)) | {DOUBTFUL: ("possibly demolished", PALE_BLUE)}
    return legend | ({UNMAPPED: ("not in the footprints", GREEN)} if series.has_after else {})


def ground_panels(canvas: Figure, census: Census, count: int = 1, columns: int = 1) -> list[Axes]:
    """Maps of the ground that has data. A pixel position times `census.pixel_m`, with y negated, is a place on them."""
    shown = census.picture != NO_DATA
    columns_shown, rows_shown = (np.flatnonzero(shown.any(axis=axis) | ~shown.any()) for axis in (0, 1))
    corners = np.array([[columns_shown[0], rows_shown[0]], [columns_shown[-1] + 1, rows_shown[-1] + 1]])
    return map_panels(canvas, corners * census.thinning * census.pixel_m * [1, -1], count, columns)


def draw_picture(axes: Axes, census: Census, picture: Integers, colours: Sequence[str]) -> None:
    """`picture` is thinned as the census's is, and holds each place's colour by number."""
    palette: NDArray[np.uint8] = (require("matplotlib.colors").to_rgba_array(colours) * 255).astype(np.uint8)
    width, height = np.array(picture.shape[::-1]) * census.thinning * census.pixel_m
    # Reduced here, since matplotlib would do it in floats, with several times the memory.
    cv2, scale = require("cv2"), min(1, 1400 / max(picture.shape))
    size = [max(1, round(side * scale)) for side in picture.shape[::-1]]
    axes.imshow(cv2.resize(palette[picture], size, interpolation=cv2.INTER_AREA), extent=(0, width, -height, 0))


def class_colours(series: Series, built_only: bool) -> list[str]:
    legend = class_legend(series)
    shown = range(series.built.start, series.built.stop) if built_only else legend
    colours = [legend[kind][1] if kind in shown else GROUND_COLOUR for kind in range(len(series.class_codes))]
    colours[NO_DATA], colours[UNBUILT] = NO_DATA_COLOUR, GROUND_COLOUR
    return colours


def period_legend(series: Series) -> dict[str, str]:
    return dict(zip(series.names, period_colours(len(series.names)), strict=True))


def no_data_legend(census: Census) -> Mapping[str, str]:
    return {"not in every epoch": NO_DATA_COLOUR} if census.total.m2[NO_DATA] else {}


@chart("png")
def period_map(canvas: Figure, series: Series, census: Census, built_only: bool) -> None:
    (axes,) = ground_panels(canvas, census)
    draw_picture(axes, census, census.picture, class_colours(series, built_only))
    legend = period_legend(series)
    if not built_only:
        others = class_legend(series)
        legend |= {"demolished": BLUE} | dict(others[kind] for kind in (DOUBTFUL, UNMAPPED) if kind in others)
    legend_below(canvas, {**legend, **no_data_legend(census)})


@chart()
def growth_bars(canvas: Figure, figures: Figures) -> None:
    periods, colours = figures["periods"], period_colours(len(figures["periods"]))
    standing, new = panels(canvas, 2, 2, 3)
    years = figures["years"]
    standing.plot(
        years, [period["built_ha"] for period in periods[: len(years)]], "o-", color=INK, label="dated buildings"
    )
    if figures["epochs"]:
        standing.plot(
            years, [epoch["mask_ha"] for epoch in figures["epochs"]], "x:", color=BLUE, label="masks as they are"
        )
    standing.set(title="Built area", ylabel="ha", ylim=(0, None), xticks=years[:: 1 + len(years) // 8])
    standing.legend()
    names = [period["period"].replace(" to ", " to\n") for period in periods[1:]]
    new.bar(names, [period["new_ha"] for period in periods[1:]], 0.7, color=colours[1:])
    if figures["epochs"]:
        errors = [period["error_ha"] for period in periods[1:]]
        new.bar(names, errors, 0.7, fill=False, hatch=HATCH, edgecolor=BLUE, label="what errors could explain")
        new.margins(y=0.2)
        new.legend(loc="upper right")
    new.set(title="New in each period", ylabel="ha", xticks=range(0, len(names), 1 + len(names) // 7))


@chart()
def region_bars(canvas: Figure, series: Series, regions: Sequence[Figures]) -> None:
    """The regions with most built on them: in hectares, and as shares."""
    regions = sorted((one for one in regions if one["built_ha"] > 0), key=lambda one: -one["built_ha"])[:MOST_BARS]
    every, places = panels(canvas, 2, 2, 0.9 + 0.22 * len(regions), sharey=True), range(len(regions))
    for axes, measure, scale in zip(every, ("new_ha", "new_share"), (1, 100), strict=True):
        left = np.zeros(len(regions))
        for at, colour in enumerate(period_colours(len(series.names))):
            periods = [region["periods"][at] for region in regions]
            widths = np.array([scale * period[measure] for period in periods])
            hatches = [HATCH if period["within_error"] else "" for period in periods]
            axes.barh(places, widths, 0.8, left, color=colour, hatch=hatches or None, edgecolor="white", linewidth=0)
            left = left + widths
    every[0].set(xlabel="Built area (ha)", ylim=(len(regions) - 0.4, -0.6))
    every[0].set_yticks(places, shortened(region["name"] for region in regions))
    every[1].set(xlabel="Share of the built area (%)", xlim=(0, 100))
    legend_below(canvas, period_legend(series))
