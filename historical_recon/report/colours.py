"""The colours that reports and layers share. They stay apart for colour-blind readers."""

from collections.abc import Sequence

import numpy as np

from ..growth.dates import UNKNOWN, Dates

BLUE, ORANGE, GREEN, PINK, YELLOW, SKY = SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
INK, GREY, PALE = "#222222", "#808080", "#d0d0d0"
PALE_BLUE, PALE_GREEN = "#c2e0f4", "#c3e3c0"
OLD_TO_NEW = ((32, 12, 74), (120, 28, 109), (207, 68, 70), (246, 140, 30), (245, 205, 60))
SATURATION_BREAKS = (0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1)
OUTCOMES = {"true old": INK, "true later": SKY, "false old": ORANGE, "false later": PINK}


def period_colours(count: int) -> list[str]:
    """From dark for the oldest to yellow for the newest."""
    places, stops = np.linspace(0, 1, count), np.linspace(0, 1, len(OLD_TO_NEW))
    channels = np.column_stack([np.interp(places, stops, channel) for channel in zip(*OLD_TO_NEW, strict=True)])
    return [f"#{bytes(colour).hex()}" for colour in channels.round().astype(np.uint8)]


def date_colours(dates: Dates, years: Sequence[int]) -> dict[str, str]:
    """For every interval that occurs, in order. One that spans an unknown epoch has the colour of its end."""
    colours, names = period_colours(len(years) + 1), dates.names()
    rows = np.unique(names.astype(str), return_index=True)[1]
    rows = rows[np.lexsort((np.nan_to_num(dates.last_absent[rows]), dates.steps[rows]))]
    return {names[row]: colours[dates.steps[row]] for row in rows if names[row] != UNKNOWN}
