"""The year of each epoch: from a list, from a table, or from a name that plainly holds one."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from ..errors import InputError
from ..numerals import read_list

EARLIEST, LATEST = 1000, 2200
YEAR_LIKE = re.compile(r"1[5-9]\d\d|20[0-3]\d")
# Not part of a longer number, a decimal, a code, a size or a decade.
YEAR_IN_NAME = re.compile(
    rf"(?<!\d)(?<!\d[.,x])(?<!epsg)(?<!epsg[:_ -])({YEAR_LIKE.pattern})(?!\d|x\d|[_ ]?(?:px|dpi|m|s)(?![a-z]))", re.I
)


@dataclass(frozen=True)
class Named:
    """What an input is called."""

    label: str  # in messages
    layer: str
    path: str = ""

    @property
    def file(self) -> PureWindowsPath:
        return PureWindowsPath(self.path)  # which splits at both kinds of slash


def year_in_name(named: Named, parameter: str) -> tuple[int, str]:
    """The year, and the name that holds it. The folder is asked only if the other names hold nothing like one."""
    for names in ((named.layer, named.file.stem), (named.file.parent.name,)):
        found = {int(year): name for name in names for year in YEAR_IN_NAME.findall(name)}
        if len(found) > 1:
            years = " and ".join(map(str, sorted(found)))
            raise InputError(f"The name of '{named.label}' holds {years}: give its year in {parameter}.")
        if found:
            return found.popitem()
        if any(map(YEAR_LIKE.search, names)):
            raise InputError(f"The name of '{named.label}' holds no plain year: give it in {parameter}.")
    raise InputError(f"The name of '{named.label}' holds no year: give it in {parameter}.")


def listed_years(text: str, count: int) -> list[int]:
    years = read_list(text.replace(",", " "), "YEARS", EARLIEST, LATEST)
    if len(years) != count or not all(year.is_integer() for year in years):
        raise InputError(
            f"YEARS is '{text}', and there are {count} inputs: give one whole year for each, in their order."
        )
    return [int(year) for year in years]


def tabled_years(names: Sequence[object], years: Sequence[object], inputs: Sequence[Named], table: str) -> list[int]:
    """A row may name an input by its layer, its file or the end of its path, with or without the suffix."""
    rows = [(str(name).strip(), str(year).strip()) for name, year in zip(names, years, strict=True) if name]
    found = []
    for named in inputs:
        cells = {year for name, year in rows if _is_called(named, name)}
        stated = {year for cell in cells for year in re.findall(r"(?<!\d)[12]\d{3}(?!\d)", _ungrouped(cell))}
        if len(stated) != 1:
            quoted = " and ".join(f"'{cell}'" for cell in sorted(cells))
            problem = f"gives {quoted} as the year of" if cells else "has no row for"
            raise InputError(f"'{table}' {problem} '{named.label}': give it one row, with one year of four digits.")
        found.append(int(stated.pop()))
    return found


def _ungrouped(cell: str) -> str:
    return re.sub(r"^([12])[\s,.'](\d{3})$", r"\1\2", cell)


def _is_called(named: Named, name: str) -> bool:
    def folded(text: object) -> str:
        return unicodedata.normalize("NFKC", str(text)).casefold()  # macOS keeps accents apart from their letters

    parts = PureWindowsPath(folded(name)).parts
    ends = [
        PureWindowsPath(folded(file)).parts[-len(parts) :] for file in (named.file, named.file.parent / named.file.stem)
    ]
    return folded(name) in (folded(named.layer), folded(named.label)) or parts in ends


def in_order(years: Sequence[int], inputs: Sequence[Named]) -> list[int]:
    """The inputs' numbers, oldest first."""
    if len(inputs) < 2:
        raise InputError(f"'{inputs[0].label}' is the only epoch, and change needs two or more: add another year's.")
    first_of = {year: number for number, year in reversed(list(enumerate(years)))}
    for number, year in enumerate(years):
        if first_of[year] != number:
            raise InputError(
                f"'{inputs[first_of[year]].label}' and '{inputs[number].label}' are both of {year}: "
                "join the parts of one year first, or give each its own year."
            )
    return [first_of[year] for year in sorted(years)]
