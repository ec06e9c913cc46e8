"""The page on building in hazard zones and on vegetation."""

import numpy as np

from ..growth.census import Census
from ..growth.periods import NO_DATA, Series
from ..growth.vegetation import GREEN
from ..progress import Progress
from ..setup.packages import require
from ..validation.accuracy import Figures
from .built_area import (
    GROUND_COLOUR,
    NO_DATA_COLOUR,
    class_colours,
    draw_picture,
    ground_panels,
    no_data_legend,
    period_legend,
    region_bars,
)
from .charts import Figure, chart, legend_below, shortened
from .colours import PALE_GREEN
from .page import drawn_in_turn, render_page

MOST_SHADES, MOST_ROWS = 6, 100


def exposure_page(figures: Figures, series: Series, census: Census, provenance: str, progress: Progress) -> str:
    hazard, vegetation = figures["hazard"], figures["vegetation"]
    pictures = drawn_in_turn(
        progress,
        hazard=lambda: hazard and _hazard_map(series, census, [one["name"] for one in hazard["classes"]]),
        classes=lambda: hazard and hazard["exposed"]["built_ha"] > 0 and region_bars(series, hazard["classes"]),
        vegetation=lambda: vegetation and _loss_map(series, census, vegetation),
    )
    return render_page("exposure.html", **figures, most_rows=MOST_ROWS, pictures=pictures, provenance=provenance)


@chart("png")
def _hazard_map(canvas: Figure, series: Series, census: Census, names: list[str]) -> None:
    (axes,), zone = ground_panels(canvas, census), census.tallies[0].picture
    if len(names) > MOST_SHADES:
        names, zone = ["any hazard zone"], zone.clip(max=1)
    blues = require("matplotlib").colormaps["Blues"](np.linspace(0.2, 0.55, len(names)))
    shades, colours = list(map(require("matplotlib.colors").to_hex, blues)), class_colours(series, built_only=True)
    built = (census.picture >= series.built.start) & (census.picture < series.built.stop)
    picture = np.where(built | (zone == 0) | (census.picture == NO_DATA), census.picture, len(colours) + zone - 1)
    draw_picture(axes, census, picture, colours + shades)
    legend_below(
        canvas,
        {**period_legend(series), **dict(zip(shortened(names), shades, strict=True)), **no_data_legend(census)},
        4,
    )


@chart("png")
def _loss_map(canvas: Figure, series: Series, census: Census, vegetation: Figures) -> None:
    (axes,), cover = ground_panels(canvas, census), census.tallies[-1].picture
    lost = {period["period"]: period_legend(series)[period["period"]] for period in vegetation["periods"]}
    if_green, if_bare = ([colour] * len(series.class_codes) for colour in (PALE_GREEN, GROUND_COLOUR))
    if_green[series.built] = [lost.get(name, "#aaaaaa") for name in series.names]
    if_bare[series.built] = ["#aaaaaa"] * len(series.names)
    if_bare[NO_DATA] = if_green[NO_DATA] = NO_DATA_COLOUR
    picture = np.where(cover == 0, NO_DATA, census.picture + len(if_bare) * (cover == GREEN + 1))
    draw_picture(axes, census, picture, if_bare + if_green)
    legend = {f"built on {name}": colour for name, colour in lost.items()}
    legend |= {"vegetation not built on": PALE_GREEN, "other buildings": "#aaaaaa", "no data": NO_DATA_COLOUR}
    legend_below(canvas, legend, 4)
