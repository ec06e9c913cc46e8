"""Fill a template of this folder. Everything that comes from users' data is escaped."""

import json
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..progress import Progress
from ..version import VERSION


def render_page(template: str, **values: object) -> str:
    import jinja2  # here, so that the plugin loads quickly

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure, "percent": percent, "count": "{:,}".format}
    environment.tests["known"] = _is_known
    return environment.get_template(template).render(version=VERSION, **values)


def _is_known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def figure(value: float | None, decimals: int | None = None) -> str:
    """Two decimals for small numbers, fewer for large ones, and a dash for an unknown one."""
    if value is None or not math.isfinite(value):
        return "\N{EN DASH}"
    if decimals is None:
        decimals = 2 if abs(value) < 10 else 1 if abs(value) < 100 else 0
    return f"{round(value, decimals) + 0:,.{decimals}f}"


def percent(share: float | None, decimals: int = 0) -> str:
    return figure(share and 100 * share, decimals) + "%" * _is_known(share)


def plain_figures(value: object) -> object:
    """As JSON can hold them: without numpy's types, and with None for what is unknown."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain_figures(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_figures(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def figures_json(figures: dict[str, object]) -> str:
    return json.dumps(plain_figures(figures), indent=1)


def drawn_in_turn(progress: Progress, **charts: Callable[[], object]) -> dict[str, object]:
    """Each chart's picture, or something false for one that has nothing to show."""
    pictures: dict[str, object] = {}
    for name, draw in charts.items():
        progress.advance(len(pictures) / len(charts))
        pictures[name] = draw()
    return pictures
