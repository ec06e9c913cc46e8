"""Numbers as they come in a table's column: as numbers, or as text with decimal points or commas."""

import re
from collections.abc import Sequence

import numpy as np

from .arrays import Floats
from .errors import InputError

BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
GROUPING_SPACE = re.compile(r"(?<=\d)\s(?=\d{3}(?!\d))")


def read_numbers(values: Sequence[object], where: str, beside: Sequence[object] = ()) -> Floats:
    """Blanks become NaN. `where` names the column in messages. Numbers `beside` it show the decimal mark."""
    texts = [value.strip() for value in values if isinstance(value, str)]
    with_comma = [text for text in texts if "," in text]
    with_point = [text for text in texts if "." in text]
    decimal_commas = any("," in text and not _could_be_thousands([text]) for text in map(str, beside))
    if with_comma and _could_be_thousands(with_comma) and not decimal_commas:
        raise InputError(
            f"In {where}, the comma in '{with_comma[0]}' may mark thousands or decimals: "
            "save the numbers with a decimal point and no thousands separator."
        )
    if with_comma and with_point:
        raise InputError(
            f"In {where}, '{with_comma[0]}' has a comma and '{with_point[0]}' a point: "
            "save the numbers with a decimal point and no thousands separator."
        )
    if with_point and decimal_commas and _could_be_thousands(with_point):
        raise InputError(
            f"In {where}, the point in '{with_point[0]}' may mark thousands, as other columns have decimal commas: "
            "save the numbers with no thousands separator."
        )
    return np.array([_number(value, row, where) for row, value in enumerate(values, start=1)], float)


def read_list(text: str, name: str, least: float, most: float) -> list[float]:
    """Numbers typed into the parameter `name`. Commas separate them, unless semicolons do."""
    separators = r"[;\s]+" if ";" in text else r"[,\s]+"
    words = [word for word in re.split(separators, text.strip("[]() ")) if word]
    numbers = [float(word.replace(",", ".")) if re.fullmatch(r"\d*[.,]?\d+", word) else np.nan for word in words]
    if not numbers or not all(least <= number <= most for number in numbers):
        raise InputError(
            f"{name} is '{text}': give numbers from {least:g} to {most:g}, with decimal points and commas between them."
        )
    if any(re.fullmatch(r"0\d+", word) for word in words) or (";" not in text and re.search(r"\d,\d.*\s\d", text)):
        raise InputError(f"In {name}, the commas of '{text}' may mark decimals: put semicolons between the numbers.")
    return numbers


def _could_be_thousands(texts: Sequence[str]) -> bool:
    return all(COULD_BE_THOUSANDS.fullmatch(text) for text in texts)


def _number(value: object, row: int, where: str) -> float:
    if isinstance(value, int | float):
        return value
    text = "" if value is None else str(value).strip()
    if text.lower() in BLANKS:
        return np.nan
    try:
        return float(GROUPING_SPACE.sub("", text).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        remedy = "give angles as decimal degrees" if "\N{DEGREE SIGN}" in text else "correct or clear it"
        raise InputError(f"In {where}, row {row} holds '{text}', which is not a number: {remedy}.") from None
