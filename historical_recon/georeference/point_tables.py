"""Control points from a table's columns, under the names that QGIS, ArcGIS, Map Warper and people give them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

import numpy as np

from ..arrays import Flags, Floats
from ..errors import InputError
from ..numerals import read_numbers
from .points import ControlPoints, Dialect, named_rows


def _pairs(words: str, *others: str) -> list[tuple[str, ...]]:
    """Each word before and after x and y, and then the other pairs."""
    forms = [form for word in words.split() for form in (f"{word}x {word}y", f"x{word} y{word}")]
    return [tuple(pair.split()) for pair in (*forms, *others)]


SOURCE_NAMES = _pairs(
    "source pixel pix px image img src scan from resource",
    "col row",
    "column row",
    "pixel line",
    "sample line",
    "px py",
)
GROUND_NAMES = _pairs(
    "map geo world ground target dest dst ref to", "easting northing", "eastings northings", "east north", "e n"
)
DEGREE_NAMES = _pairs("", "lon lat", "long lat", "lng lat", "longitude latitude")
# In brackets, anything but a unit or WGS 84, as in "Lon (NAD27)".
DATUM_NOTE = re.compile(r"[(\[](?!(?:\W|dec\w*|deg\w*|dd|wgs\W?84|epsg|4326|[nexy])*[)\]])", re.IGNORECASE)
PLAIN_NAMES = _pairs("", "x y")
SWITCH_NAMES, IMAGE_NAMES = ("enable", "enabled"), ("filename", "mapid", "file", "image")
ON, OFF = {"1", "true", "yes", "y", "on", "", "none"}, {"0", "false", "no", "n", "off"}
Pair = tuple[int, int]


@dataclass(frozen=True)
class Columns:
    source: Pair
    ground: Pair | None  # None in a layer, whose points are the places on the ground
    in_degrees: bool = False


def _key(name: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.lower())


def _find(keys: list[str], pairs: list[tuple[str, ...]]) -> Pair | None:
    return next(((keys.index(x), keys.index(y)) for x, y in pairs if x in keys and y in keys), None)


def find_columns(header: Sequence[str], has_geometry: bool = False) -> Columns | None:
    """Plain x and y are whichever pair has no name of its own."""
    keys = [_key(name) for name in header]
    source, plain = _find(keys, SOURCE_NAMES), _find(keys, PLAIN_NAMES)
    if has_geometry:
        return Columns(pair, None) if (pair := source or plain) else None
    named, degrees = _find(keys, GROUND_NAMES), _find(keys, DEGREE_NAMES)
    first_words = [re.split(r"[\W_]", name.strip().lower())[0] for name in header]  # as in lon_nad27
    ground = named or degrees or _find(first_words, DEGREE_NAMES)
    source, ground = (source, ground or plain) if source else (plain, ground)
    if not (source and ground):
        return None
    return Columns(source, ground, ground == degrees and not any(DATUM_NOTE.search(header[at]) for at in ground))


def points_of_table(
    name: str,
    header: Sequence[str],
    cells: Sequence[Sequence[object]],
    columns: Columns,
    scan_name: str,
    places: Floats | None = None,
) -> ControlPoints:
    """The enabled rows that belong to the scan. `places` are a layer's geometries."""
    keys = [_key(title) for title in header]
    for index in (*columns.source, *(columns.ground or ())):
        if keys.count(keys[index]) > 1:
            raise InputError(f"'{name}' has two columns named '{header[index]}': remove or rename one.")

    def column(index: int) -> list[object]:
        return [row[index] if index < len(row) else None for row in cells]

    coordinates = [cell for index in (*columns.source, *(columns.ground or ())) for cell in column(index)]

    def numbers(pair: Pair) -> Floats:
        return np.column_stack(
            [read_numbers(column(at), f"the column '{header[at]}' of '{name}'", coordinates) for at in pair]
        )

    rows, keep = np.arange(1, len(cells) + 1), np.ones(len(cells), bool)
    if image := next((key for key in IMAGE_NAMES if key in keys), None):
        keep &= _rows_of_scan(name, [str(value or "").strip() for value in column(keys.index(image))], scan_name)
    if switch := next((key for key in SWITCH_NAMES if key in keys), None):
        keep &= _switched_on(name, column(keys.index(switch)))
    source, ground = numbers(columns.source), numbers(columns.ground) if columns.ground else places
    table = np.column_stack([source, np.asarray(ground)])
    if (incomplete := keep & ~np.isfinite(table).all(axis=1)).any():
        raise InputError(
            f"In '{name}', a coordinate is missing from {named_rows(rows[incomplete])}: add it or remove the row."
        )
    if not keep.any():
        raise InputError(
            f"'{name}' holds no {'enabled ' * bool(len(rows))}control points: add some, or choose another file."
        )
    return ControlPoints(name, rows, source, table[:, 2:], "", Dialect.TABLE, columns.in_degrees).subset(keep)


def image_stem(name: str) -> str:
    return PureWindowsPath(name).stem.lower()  # which splits at both kinds of slash


def _rows_of_scan(name: str, images: list[str], scan_name: str) -> Flags:
    distinct = sorted(set(images) - {""})
    if len(distinct) < 2:
        return np.ones(len(images), bool)
    mine = np.array([image_stem(image) == image_stem(scan_name) for image in images])
    if not mine.any():
        raise several_maps(name, distinct, scan_name)
    return mine


def several_maps(name: str, maps: Sequence[str], scan_name: str) -> InputError:
    return InputError(
        f"'{name}' holds the points of {len(maps)} maps ({', '.join(maps[:5])}{', ...' * (len(maps) > 5)}), and the "
        f"name '{scan_name}' does not single one out: name the scan after its map, or save that map's points alone."
    )


def _switched_on(name: str, values: Sequence[object]) -> Flags:
    words = [re.sub(r"[.,]0+$", "", str(value).strip().lower()) for value in values]
    for row, word in enumerate(words, start=1):
        if word not in ON | OFF:
            raise InputError(f"In '{name}', row {row} has '{word}' for 'enable': write 1 or 0.")
    return np.array([word in ON for word in words], bool)
