"""Numbers as they come in a table's column: as numbers, or as text with decimal points or commas."""

import re
from collections.abc import Sequence

import numpy as np

from .arrays import Floats
from .errors import InputError

BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_numbers(values: Sequence[object], where: str) -> Floats:
    """Blanks become NaN. `where` names the column in messages."""
    texts = [value.strip() for value in values if isinstance(value, str)]
    with_comma = [text for text in texts if "," in text]
    if with_comma and all(COULD_BE_THOUSANDS.fullmatch(text) for text in with_comma):
        raise InputError(
            f"In {where}, the comma in '{with_comma[0]}' may mark thousands or decimals: "
            "save the numbers with a decimal point and no thousands separator."
        )
    if with_comma and (with_point := next((text for text in texts if "." in text), None)):
        raise InputError(
            f"In {where}, '{with_comma[0]}' has a comma and '{with_point}' a point: "
            "save the numbers with a decimal point and no thousands separator."
        )
    return np.array([_number(value, row, where) for row, value in enumerate(values, start=1)], float)


def _number(value: object, row: int, where: str) -> float:
    if isinstance(value, int | float):
        return value
    text = "" if value is None else str(value).strip()
    if text.lower() in BLANKS:
        return np.nan
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise InputError(f"In {where}, row {row} holds '{text}', which is not a number: correct or clear it.") from None
