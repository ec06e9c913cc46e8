"""Read control point files, and write QGIS's."""

import os
import re
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

from osgeo import osr

from ..arrays import Floats
from ..delimited import DELIMITERS, Rows, read_text, splittings
from ..errors import InputError
from ..geo.gdal_errors import gdal_errors
from .allmaps import read_annotation
from .point_tables import Columns, find_columns, points_of_table
from .points import ControlPoints, Dialect

LARGEST_FILE = 50 * 2**20
CRS_LINE = re.compile(r'\s*"?#\s*CRS\s*:(.*)', re.IGNORECASE)
CRS_TEXT = re.compile(r"\w+\s*\[.*\]|EPSG:\d+", re.IGNORECASE)  # GDAL would also open a path or an address
NUMBER = re.compile(r"[+-]?\d*[.,]?\d+(e[+-]?\d+)?", re.IGNORECASE)
LINK_HEADER = ("Source X", "Source Y", "Map X", "Map Y")
LINK_SUFFIXES = (".txt", ".tab")


def read_point_file(path: Path, scan_name: str) -> ControlPoints:
    """`scan_name` picks one map out of a file that holds several."""
    if os.path.isfile(path) and path.stat().st_size > LARGEST_FILE:
        raise InputError(f"'{path.name}' is too large to be a list of control points: choose the points' file.")
    text = read_text(path)
    if not text.strip():
        raise InputError(f"'{path.name}' is empty: save the control points again.")
    if path.suffix.lower() == ".json" or re.match(r"\s*(\{|\[\s*\{)", text):
        return read_annotation(path.name, text, scan_name)
    lines = text.splitlines()
    stated = next((match[1] for match in map(CRS_LINE.match, lines) if match), None)
    header, rows, columns = _table(path, "\n".join(line.strip(" ") for line in lines if not CRS_LINE.match(line)))
    for number, row in enumerate(rows, start=1):
        if any(row[len(header) :]):
            raise InputError(
                f"In '{path.name}', row {number} has more values than there are columns, as when commas mark both "
                "decimals and columns: save it with decimal points, or with semicolons between the columns."
            )
    points = points_of_table(path.name, header, rows, columns, scan_name)
    dialect = Dialect.QGIS if stated is not None or path.suffix.lower() == ".points" else Dialect.TABLE
    return replace(points, crs=_stated_crs(path.name, stated or ""), dialect=dialect)


def _table(path: Path, text: str) -> tuple[list[str], Rows, Columns]:
    """The header is the first row that names the coordinates, whichever delimiter makes it do so."""
    for rows in splittings(text):
        for number, header in enumerate(rows):
            if columns := find_columns(header):
                body = [row for row in rows[number + 1 :] if row != header and not row[0].startswith("#")]
                return header, body, columns
    for rows in splittings(text) if path.suffix.lower() in LINK_SUFFIXES else ():
        if links := _links([[cell for cell in row if cell] for row in rows]):
            return list(LINK_HEADER), links, Columns((0, 1), (2, 3))
    raise InputError(
        f"'{path.name}' has no header that tells scan positions from map coordinates: name the columns "
        "'col, row, mapX, mapY' or 'x, y, lon, lat'. Only an ArcGIS .txt of four numbers a line needs none."
    )


def _links(rows: Rows) -> Rows | None:
    """ArcGIS saves four numbers a line and no header. Copied from its table, they are numbered and have residuals."""
    rows = list(dropwhile(lambda row: sum(bool(NUMBER.fullmatch(cell)) for cell in row) < 2, rows))
    if all(len(row) > len(LINK_HEADER) and row[0] == str(number) for number, row in enumerate(rows, start=1)):
        return [row[1:5] for row in rows]
    return rows if max(map(len, rows)) == len(LINK_HEADER) else None


def _stated_crs(name: str, text: str) -> str:
    if not text.strip(DELIMITERS + '"'):
        return ""
    found = CRS_TEXT.search(text)
    with gdal_errors(InputError, f"The CRS in the first line of '{name}' cannot be read", "remove it and choose CRS"):
        reference = osr.SpatialReference()
        reference.SetFromUserInput(found[0] if found else "unknown[]")
        return str(reference.ExportToWkt(["FORMAT=WKT2"]))


def qgis_points_text(source: Floats, ground: Floats, crs: str, description: str) -> str:
    """`source` is in the units that the Georeferencer shows."""
    # QGIS would take a comment line for a point, but skips the header unread.
    note = " ".join(description.split()).replace('"', '""')
    header = f'mapX,mapY,sourceX,sourceY,enable,dX,dY,residual,"# {note}"'
    rows = [f"{x:.12g},{y:.12g},{u:.12g},{v:.12g},1,0,0,0" for (x, y), (u, v) in zip(ground, source, strict=True)]
    lines = [f"#CRS: {' '.join(crs.split())}", header, *rows]
    return "\n".join(lines) + "\n"
