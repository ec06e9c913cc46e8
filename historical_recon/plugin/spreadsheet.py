"""A few named columns of a table as people save it: with a title above it, any delimiter, and empty rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..delimited import UNREADABLE, check_readable, read_text, splittings
from ..errors import InputError
from ..progress import Progress
from .call import Call
from .inputs import origin_of, plain
from .layer_lists import layer_behind

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
MOST_TITLE_ROWS = 30
Rows = list[list[object]]


def heading_key(heading: object) -> str:
    """'Seg ID', 'seg_id' and 'segId' are one heading."""
    return "".join(filter(str.isalnum, str(heading or "").casefold()))


def _places(header: Sequence[object], heading: str) -> list[int]:
    """The columns with this heading, or else those that may have had it before their accents became unreadable."""
    texts, key = [str(cell or "") for cell in header], heading_key(heading)
    readable = [at for at, text in enumerate(texts) if UNREADABLE not in text and heading_key(text) == key]
    bare = "".join(filter(str.isascii, key))
    garbled = [at for at, text in enumerate(texts) if UNREADABLE in text and heading_key(text) == bare]
    return garbled if UNREADABLE in heading else readable or garbled


@dataclass(frozen=True)
class Cells:
    name: str
    header: list[str]
    rows: Rows

    def has(self, heading: str) -> bool:
        return bool(_places(self.header, heading))

    def where(self, heading: str) -> str:
        return f"the column '{heading}' of '{self.name}'"

    def column(self, heading: str) -> list[object]:
        places = _places(self.header, heading)
        if not places:
            raise InputError(f"'{self.name}' has no column '{heading}': choose one of {', '.join(self.header)}.")
        values = [row[places[0]] if places[0] < len(row) else None for row in self.rows]
        check_readable([self.header[places[0]], *values], self.name)
        if len(places) > 1:
            raise InputError(f"'{self.name}' has two columns named '{heading}': remove or rename one.")
        return values


class Spreadsheet:
    def __init__(self, call: Call, parameter: str) -> None:
        self.source, value = call.table(parameter), call.parameters[parameter]
        layer = layer_behind(call, parameter, value)
        narrowed = getattr(value, "selectedFeaturesOnly", False) or getattr(value, "filterExpression", "")
        as_saved = layer and not (narrowed or layer.isModified() or layer.subsetString())
        path = Path(origin_of(layer).path if as_saved else "")
        self._text_file = path if path.suffix.lower() in TEXT_SUFFIXES else None

    def read(self, headings: Sequence[str], progress: Progress) -> Cells:
        name = self.source.name
        for rows in self._readings(progress):
            rows = [row for row in rows if _filled(row) > _starts_with_hash(row)]  # '#' and one cell is a comment
            if (number := _header_row(rows, headings)) is not None:
                header = rows[number]
                body = [row for row in rows[number + 1 :] if row != header]
                if any(any(row[len(header) :]) for row in body):
                    raise InputError(
                        f"A row of '{name}' has more values than there are columns, as when commas mark both "
                        "decimals and columns: save it with semicolons between the columns."
                    )
                return Cells(name, [str(cell or "") for cell in header], body)
        raise InputError(
            f"'{name}' has no column '{headings[0]}' beside another column: name its columns in its first row."
        )

    def _readings(self, progress: Progress) -> Iterator[Rows]:
        """QGIS takes the first row for the header and knows one encoding, so a text file is split here."""
        if self._text_file is None:
            features = self.source.read(progress)
            yield [self.source.fields.names(), *(list(map(plain, feature.attributes())) for feature in features)]
            return
        for rows in splittings(read_text(self._text_file)):
            yield [list(row) for row in rows]


def _filled(row: Sequence[object]) -> int:
    return sum(cell is not None and cell != "" for cell in row)


def _starts_with_hash(row: Sequence[object]) -> bool:
    return str(row[0]).startswith("#")


def _header_row(rows: Rows, headings: Sequence[str]) -> int | None:
    """The first that has one of the headings beside another column. A comment above it may name them too."""
    found = [
        number
        for number, row in enumerate(rows[:MOST_TITLE_ROWS])
        if _filled(row) > 1 and any(_places(row, heading) for heading in headings)
    ]
    if uncommented := [number for number in found if not _starts_with_hash(rows[number])]:
        return uncommented[0]
    # A wrong delimiter can split a comment, but not most rows.
    return found[-1] if found and 2 * sum(len(row) > 1 for row in rows) > len(rows) else None
