"""Maps in metres, with a scale bar."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..arrays import Flags, Floats
from ..geo.lines import Lines
from ..setup.packages import require
from .charts import PAGE_INCHES, Axes, Figure, panels
from .colours import PALE, period_colours

SHADES = 12


def map_panels(figure: Figure, points: Floats, count: int = 1, columns: int = 1) -> list[Axes]:
    """Empty maps that each take in the points."""
    low, high = points.min(axis=0), points.max(axis=0)
    margin = 0.02 * (high - low).max() + 1
    (west, south), (east, north) = low - margin, high + margin
    south -= 2 * margin * columns  # room for the bar
    inches = PAGE_INCHES / columns * np.clip((north - south) / (east - west), 0.3, 0.8 if columns == 1 else 1.2)
    maps = panels(figure, count, columns, inches + 0.25)
    for axes in maps:
        axes.set(xlim=(west, east), ylim=(south, north), aspect="equal")
        axes.set_axis_off()
    metres = float(f"{(east - west) / 6:.1g}")
    start, level = west + margin, south + margin * columns
    maps[0].plot([start, start + metres], [level, level], color="black", linewidth=2, solid_capstyle="butt")
    maps[0].text(
        start + metres + margin, level, f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m", va="center"
    )
    return maps


def draw_lines(axes: Axes, lines: Lines, classes: Iterable[tuple[Flags, str]], weight: float = 1) -> None:
    """Each class in its colour, later ones on top. One broken path per class is many times as quick as one per line."""
    width = weight * np.clip(50 / np.sqrt(lines.count), 0.35, 1.5) * np.sqrt(axes.get_position().width)
    for chosen, colour in classes:
        kept = lines.keep_parts(chosen[lines.owners])
        axes.plot(*np.insert(kept.points, kept.firsts[1:], np.nan, axis=0).T, color=colour, linewidth=width)


def shade_ramp(shades: int) -> Any:
    """From light for little to dark for much."""
    return require("matplotlib.colors").ListedColormap(period_colours(shades)[::-1])


def draw_shaded_lines(axes: Axes, lines: Lines, values: Floats, limits: tuple[float, float]) -> object:
    """Lines with no value are pale. Returns the scale, for a colour bar."""
    ramp = shade_ramp(SHADES)
    shade = np.floor((values - limits[0]) / (limits[1] - limits[0] or 1) * SHADES).clip(0, SHADES - 1)
    draw_lines(axes, lines, [(np.isnan(values), PALE), *((shade == step, ramp(step)) for step in range(SHADES))])
    return require("matplotlib.cm").ScalarMappable(require("matplotlib.colors").Normalize(*limits), ramp)


def usual_range(values: Floats) -> tuple[float, float]:
    """Without the extremes, which would take most of the colours."""
    low, high = np.nanpercentile(values, (1, 99)).tolist()
    return low, high
