"""The page on a town's growth."""

from collections.abc import Sequence

import numpy as np

from ..growth.direction import COMPASS
from ..growth.periods import Series
from ..growth.urban import Growth
from ..progress import Progress
from ..setup.packages import require
from ..validation.accuracy import Figures
from .built_area import MOST_BARS, NO_DATA_COLOUR, draw_picture, ground_panels, growth_bars, period_map, region_bars
from .charts import Figure, chart, panels
from .colours import SATURATION_BREAKS, period_colours
from .maps import shade_ramp
from .page import drawn_in_turn, render_page

MOST_ROWS, MOST_PANELS = 100, 12


def growth_page(growth: Growth, series: Series, provenance: str, progress: Progress) -> str:
    figures, zones = growth.figures, growth.figures["zones"]
    shown = np.unique(np.linspace(0, len(series.names) - 1, MOST_PANELS).round().astype(int)).tolist()
    pictures = drawn_in_turn(
        progress,
        map=lambda: period_map(series, growth.census, built_only=True),
        growth=lambda: growth_bars(figures),
        zones=lambda: any(zone["built_ha"] > 0 for zone in zones) and region_bars(series, zones),
        saturation=lambda: _saturation_maps(growth, shown),
        roses=lambda: _roses(figures, shown),
    )
    listed = zones if len(zones) <= MOST_ROWS and not figures["hexagon_m"] else _most_built(zones, figures["hexagon_m"])
    return render_page(
        "urban_growth.html", **figures, listed=listed, most_bars=MOST_BARS, pictures=pictures, provenance=provenance
    )


def _most_built(zones: Sequence[Figures], hexagon_m: float | None) -> list[Figures]:
    return sorted(zones, key=lambda zone: -np.nan_to_num(zone["built_ha"]))[: MOST_BARS if hexagon_m else MOST_ROWS]


@chart("png")
def _saturation_maps(canvas: Figure, growth: Growth, shown: Sequence[int]) -> None:
    zones, census, ramp = growth.figures["zones"], growth.census, shade_ramp(len(SATURATION_BREAKS) - 1)
    saturation = np.array([[period["saturation"] for period in zone["periods"]] for zone in zones])
    every = ground_panels(canvas, census, len(shown), min(3, len(shown)))
    for axes, at in zip(every, shown, strict=True):
        shades = np.zeros(growth.outlines.rings.count + 1, np.uint8)
        shades[growth.kept + 1] = 1 + np.searchsorted(SATURATION_BREAKS[:-1], saturation[:, at])
        picture = np.where(census.picture > 0, shades[census.tallies[0].picture], 0)
        draw_picture(axes, census, picture, ["#ffffff", NO_DATA_COLOUR, *ramp.colors])
        axes.plot(*(growth.centre * census.pixel_m * [1, -1]), "+", color="white", markersize=9, markeredgewidth=2)
        years = growth.figures["years"]
        axes.set_title(str(years[at]) if at < len(years) else "Today's footprints")
    steps = require("matplotlib.colors").BoundaryNorm(100 * np.array(SATURATION_BREAKS), ramp.N)
    scale = require("matplotlib.cm").ScalarMappable(steps, ramp)
    canvas.colorbar(scale, ax=every, label="Ground that is built on (%)", shrink=0.6)


@chart()
def _roses(canvas: Figure, figures: Figures, shown: Sequence[int]) -> None:
    directions, colours = figures["directions"], period_colours(len(figures["directions"]))
    angles = np.linspace(0, 2 * np.pi, len(COMPASS), endpoint=False)
    every = panels(canvas, len(shown), min(3, len(shown)), 2.9, subplot_kw={"projection": "polar"})
    for axes, at in zip(every, shown, strict=True):
        hectares = list(directions[at]["ha"].values())
        axes.bar(angles, hectares, 0.9 * angles[1], color=colours[at])
        axes.set(theta_zero_location="N", theta_direction=-1, axisbelow=True, ylim=(0, 1.05 * max(hectares) or 1))
        axes.set_xticks(angles[::2], COMPASS[::2])
        axes.yaxis.set_major_locator(require("matplotlib.ticker").MaxNLocator(3))
        axes.set_title(directions[at]["period"] + " (within the error)" * bool(figures["periods"][at]["within_error"]))
