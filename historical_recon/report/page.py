"""Fill a template of this folder. Everything that comes from users' data is escaped."""

import math
from pathlib import Path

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
    environment.filters["figure"] = figure
    return environment.get_template(template).render(version=VERSION, **values)


def figure(value: float | None) -> str:
    """Two decimals for small numbers, fewer for large ones, and a dash for an unknown one."""
    if value is None or not math.isfinite(value):
        return "\N{EN DASH}"
    decimals = 2 if abs(value) < 10 else 1 if abs(value) < 100 else 0
    return f"{round(value, decimals) + 0:,.{decimals}f}"
