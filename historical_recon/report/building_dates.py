"""The page on how buildings were dated."""

from ..growth.census import Census
from ..growth.periods import Series
from ..progress import Progress
from ..validation.accuracy import Figures
from .built_area import growth_bars, period_map
from .page import drawn_in_turn, render_page


def dating_page(figures: Figures, series: Series, census: Census, provenance: str, progress: Progress) -> str:
    pictures = drawn_in_turn(
        progress, map=lambda: period_map(series, census, built_only=False), growth=lambda: growth_bars(figures)
    )
    return render_page("building_dates.html", **figures, pictures=pictures, provenance=provenance)
