"""Join a table to roads on a key, as a spreadsheet leaves it."""

import re
from collections.abc import Sequence

from ..errors import InputError

WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]00?)?")
GROUPED_NUMBER = re.compile(r"[1-9]\d{0,2}(?:[\s,'\N{RIGHT SINGLE QUOTATION MARK}]\d{3})+")
SHORTENED_NUMBER = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)


def key_text(value: object) -> str:
    """One spelling for 12, 12.0, '012' and ' 12 ', and for 1234 and '1,234'."""
    text = "" if value is None else str(value).strip().removeprefix("'")
    if GROUPED_NUMBER.fullmatch(text):
        return re.sub(r"\D", "", text)
    return str(int(whole[1])) if (whole := WHOLE_NUMBER.fullmatch(text)) else text


def rows_with_keys(keys: Sequence[object], road_keys: Sequence[object], where: str) -> list[list[int]]:
    """For each of the table's keys, the rows of the roads that have it. `where` names the column in messages."""
    texts = [key_text(key) for key in keys]
    rows: dict[str, list[int]] = {text: [] for text in texts}
    for row, text in enumerate(map(key_text, road_keys)):
        if text and text in rows:
            rows[text].append(row)
    for text in texts:
        if not rows[text] and SHORTENED_NUMBER.fullmatch(text):
            raise InputError(
                f"In {where}, a spreadsheet has shortened a key to '{text}': format the column as text, "
                "and copy the keys in again."
            )
    return [rows[text] for text in texts]
