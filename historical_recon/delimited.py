"""Tables that are saved as text."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .errors import InputError

DELIMITERS = "\t;,| "
FORMULA = re.compile(r"[=@]|[+-](?![\d.,eE+-]*$)")
UNREADABLE = "\N{REPLACEMENT CHARACTER}"
Rows = list[list[str]]


def read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"'{path}' cannot be read ({error.strerror}): check its name and folder.") from error
    return content.decode(json.detect_encoding(content), "replace")


def check_readable(cells: Iterable[object], name: str) -> None:
    """For the cells that are used. Letters lost elsewhere do no harm."""
    for cell in cells:
        if UNREADABLE in str(cell):
            raise InputError(f"'{name}' is not UTF-8, so '{cell}' cannot be read: save it as \"CSV UTF-8\".")


def splittings(text: str) -> Iterator[Rows]:
    """The rows that are not empty, by each delimiter in turn. The caller knows the right one by its header."""
    for delimiter in DELIMITERS:
        try:
            table = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
            yield [cells for row in table if any(cells := [cell.strip() for cell in row])]
        except csv.Error:
            continue


def as_text(cell: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{cell}" if FORMULA.match(cell) else cell
