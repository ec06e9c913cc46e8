"""The page on how a road network grew."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..growth.dates import period_names
from ..growth.road_change import TRANSITIONS, NetworkChange
from ..progress import Progress
from ..roads.strata import ALL, LONG, SHORT
from ..setup.packages import require
from ..validation.accuracy import Figures
from .charts import Figure, chart, legend_below, panels
from .colours import BLUE, GREEN, GREY, INK, ORANGE, PALE, period_colours
from .maps import draw_lines, map_panels
from .page import drawn_in_turn, render_page


def road_change_page(figures: Figures, change: NetworkChange, provenance: str, progress: Progress) -> str:
    years = figures["years"]
    shown = {*pairwise(years), (years[0], years[-1])}

    def of_shown_pairs(rows: Sequence[Figures]) -> list[Figures]:
        return [one for one in rows if (one["from"], one["to"]) in shown]

    histograms, changes = of_shown_pairs(figures["score_histograms"]), of_shown_pairs(figures["changes"])
    tables = {"changes": changes, "as_mapped": figures["as_mapped"] and of_shown_pairs(figures["as_mapped"]["changes"])}
    pictures = drawn_in_turn(
        progress,
        map=lambda: _map(change),
        growth=lambda: _growth(figures["lengths"], [one for one in changes if one["stratum"] == ALL]),
        histograms=lambda: histograms and _histograms(histograms),
    )
    return render_page("road_change.html", **figures | tables, pictures=pictures, provenance=provenance)


@chart("png")
def _map(canvas: Figure, change: NetworkChange) -> None:
    lines, names = change.segments.in_metres, period_names(change.years)
    (axes,) = map_panels(canvas, lines.points)
    colours = period_colours(len(names))
    periods = [(change.common & (change.dates.steps == step), colour) for step, colour in enumerate(colours)]
    draw_lines(axes, lines, [(~change.common, PALE), *reversed(periods)])
    legend_below(canvas, dict(zip(names, colours, strict=True)) | {"not on every map": PALE})


@chart()
def _growth(canvas: Figure, lengths: Sequence[Figures], changes: Sequence[Figures]) -> None:
    growth, shares = panels(canvas, 2, 2, 3.2)
    for stratum, colour in ((ALL, INK), (SHORT, BLUE), (LONG, GREEN)):
        years, km = zip(*((row["year"], row["km"]) for row in lengths if row["stratum"] == stratum), strict=True)
        growth.plot(years, km, "o-", color=colour, label=f"{stratum} roads")
    growth.set(ylabel="km of today's roads", xticks=years, ylim=(0, None))
    growth.legend()
    names, left = [f"{row['from']} to {row['to']}" for row in changes], np.zeros(len(changes))
    for name, colour in zip(TRANSITIONS, (PALE, BLUE, ORANGE, INK), strict=True):
        widths = [row[f"{name}_percent"] for row in changes]
        shares.barh(names, widths, 0.6, left, color=colour, label=name)
        left = left + widths
    shares.set(xlabel="% of today's length", xlim=(0, 100), ylim=(len(names) - 0.2, -0.8))
    shares.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1, handlelength=1)


@chart()
def _histograms(canvas: Figure, histograms: Sequence[Figures]) -> None:
    scale = require("matplotlib.colors").LogNorm(1, max(10, *(one["counts"].max() for one in histograms)))
    every = panels(canvas, len(histograms), 3, 2.6)
    for axes, one in zip(every, histograms, strict=True):
        across, up = one["ranges"]
        counts = np.ma.masked_equal(one["counts"].T, 0)
        image = axes.imshow(
            counts, "viridis", scale, aspect="auto", interpolation="none", origin="lower", extent=(*across, *up)
        )
        axes.plot(across, up, color=GREY, linewidth=0.8)
        axes.set(
            title=f"{one['stratum'].capitalize()} roads",
            xlabel=f"Score in {one['from']}",
            ylabel=f"Score in {one['to']}",
        )
        axes.locator_params(nbins=3)
    canvas.colorbar(image, ax=every[:3], label="Segments", format="%g")
