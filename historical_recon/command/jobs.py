"""A table of jobs, whose columns are an algorithm's parameters."""

import hashlib
import json
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath

from ..delimited import Rows, check_readable, read_text, splittings
from ..errors import InputError, OutputError
from ..numerals import read_numbers
from ..version import VERSION
from .processing import Inputs, Parameter

PLACEHOLDER = re.compile(r"\{(\w+)\}")
FILE_NAME = re.compile(r"(?!\w{3,}:)[^|]*\.[a-zA-Z]\w*(\|.*)?")  # and no database's address
NUMBERS, LISTS, FOLDER = ("number", "distance"), ("multilayer",), "folderDestination"
FILES = (*LISTS, "source", "raster", "vector", "layer", "file")
Pairs = list[tuple[str, str]]


@dataclass(frozen=True)
class Job:
    number: int  # its row below the header, from 1
    label: str
    algorithm: str
    inputs: Inputs
    sources: list[Path]
    targets: list[Path]

    @cached_property
    def key(self) -> str:
        """It changes with the parameters, the input files and the plugin."""
        states = [(state.st_size, state.st_mtime_ns) for file in self.sources if (state := _state(file))]
        return hashlib.sha256(
            json.dumps([VERSION, self.algorithm, sorted(self.inputs.items()), states]).encode()
        ).hexdigest()


def _state(file: Path) -> os.stat_result | None:
    return file.stat() if os.path.exists(file) else None


def _key(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().casefold())


def read_jobs(path: Path, algorithm: str, parameters: Sequence[Parameter], settings: Sequence[str]) -> list[Job]:
    """A job's own cell wins over a setting."""
    known = {_key(parameter.name): parameter for parameter in parameters}
    common = [_setting(text, known) for text in settings]
    named = {_key(column) for _, value in common for column in PLACEHOLDER.findall(value)}
    header, rows = _table(path, known.keys() | named)
    for heading, key in header:
        if key not in known and key not in named:
            raise InputError(f"The column '{heading}' of '{path.name}' is no parameter: {_choices(known)}.")
    if unknown := named - {key for _, key in header}:
        raise InputError(f"A setting names {{{min(unknown)}}}, and '{path.name}' has no such column: add it.")
    for at, (heading, key) in enumerate(header):
        if key in known and known[key].kind in NUMBERS:
            numbers = read_numbers([cells[at] for cells in rows], f"the column '{heading}' of '{path.name}'")
            for cells, value in zip(rows, numbers, strict=True):
                cells[at] = "" if math.isnan(value) else f"{value:.15g}"
    jobs = []
    for number, cells in enumerate(rows, start=1):
        row = [(key, cell) for (_, key), cell in zip(header, cells, strict=True) if cell]
        where = f"row {number} of '{path.name}'"
        own = [(key, cell) for key, cell in row if key in known]
        pairs = own + [(key, _filled(value, row, known, where)) for key, value in common if key not in dict(own)]
        jobs.append(_job(number, next(filter(None, cells), ""), algorithm, pairs, known, where))
    _check_targets(jobs, path)
    return jobs


def _choices(known: Mapping[str, Parameter]) -> str:
    return f"choose from {', '.join(parameter.name for parameter in known.values())}"


def _setting(text: str, known: Mapping[str, Parameter]) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or _key(name) not in known:
        raise InputError(f"'{text}' is not NAME=VALUE with the name of a parameter: {_choices(known)}.")
    return _key(name), value


def _table(path: Path, keys: set[str]) -> tuple[Pairs, Rows]:
    """The header is the row that names the most parameters. Columns with no heading are dropped if they are empty."""
    count, header, body = 0, [], []
    for rows in splittings(read_text(path)):
        for at, row in enumerate(rows):
            if (found := sum(_key(cell) in keys for cell in row)) > count:
                count, header, body = found, row, [later for later in rows[at + 1 :] if later != row]
    if not body:
        raise InputError(
            f"'{path.name}' has no jobs: save it as CSV, with the names of parameters above a row for each."
        )
    for number, row in enumerate(body, start=1):
        if any(cell and not "".join(header[at : at + 1]) for at, cell in enumerate(row)):
            raise InputError(f"Row {number} of '{path.name}' has a value under no heading: quote values with commas.")
        check_readable(row, path.name)
    used = [at for at, heading in enumerate(header) if heading]
    return [(header[at], _key(header[at])) for at in used], [["".join(row[at : at + 1]) for at in used] for row in body]


def _filled(template: str, row: Pairs, known: Mapping[str, Parameter], where: str) -> str:
    def cell(match: re.Match[str]) -> str:
        key = _key(match[1])
        if (value := dict(reversed(row)).get(key)) is None:
            raise InputError(f"In {where}, {match[1]} is empty, and '{template}' needs it: fill it in.")
        is_file = key in known and (known[key].kind in FILES or known[key].is_output)
        return PureWindowsPath(value.partition("|")[0]).stem if is_file else value

    return PLACEHOLDER.sub(cell, template)


def _job(number: int, label: str, algorithm: str, pairs: Pairs, known: Mapping[str, Parameter], where: str) -> Job:
    inputs: Inputs = {}
    sources: list[Path] = []
    targets: list[Path] = []
    for key, parameter in known.items():
        values, name = [value for other, value in pairs if other == key], parameter.name
        if parameter.is_required and not values:
            raise InputError(f"In {where}, {name} is missing: add it as a column, or as {name}=VALUE.")
        if len(values) > 1 and parameter.kind not in LISTS:
            raise InputError(f"In {where}, {name} is given twice: remove one.")
        if parameter.is_output or parameter.kind in FILES:
            values = list(map(os.path.expanduser, values))
            (targets if parameter.is_output else sources).extend(_files(values))
        if parameter.is_output and parameter.kind != FOLDER and not all(map(FILE_NAME.fullmatch, values)):
            raise InputError(f"In {where}, {name} is '{values[0]}': give a file's name, with its ending.")
        if values:
            inputs[name] = values if parameter.kind in LISTS else values[0]
    outputs = [parameter.name for parameter in known.values() if parameter.is_output]
    if not targets:
        raise InputError(f"In {where}, no output is named, so nothing would be kept: give {' or '.join(outputs)}.")
    return Job(number, label, algorithm, inputs, sources, targets)


def _files(values: Sequence[str]) -> Iterator[Path]:
    return (Path(os.path.abspath(value.partition("|")[0])) for value in values)


def _check_targets(jobs: Sequence[Job], path: Path) -> None:
    """Jobs run at once and in any order."""
    writers: dict[Path, int] = {}
    for job in jobs:
        for target in job.targets:
            if writers.setdefault(target, job.number) != job.number:
                raise OutputError(
                    f"Rows {writers[target]} and {job.number} of '{path.name}' would both write '{target}': "
                    "give each job its own file, as with OUTPUT=out/{COLUMN}.gpkg."
                )
    for job in jobs:
        for source in (*job.sources, path.absolute()):
            if source in writers:
                raise OutputError(
                    f"Row {writers[source]} of '{path.name}' would write the input '{source}': rename it."
                )
