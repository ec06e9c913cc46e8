"""Where a tile lies, by its GeoTIFF tags or by the files that GIS programs leave beside a picture."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

GEOGRAPHIC, METRE, WEB_MERCATOR, USER_DEFINED = 2, 9001, 3857, 32767  # GeoTIFF's codes
PARALLELS_IN_A_SQUARE, METRES_IN_A_DEGREE = 4, 111_000
FINEST_M = 0.002  # a smaller pixel, in a file that names no CRS, is in degrees


@dataclass(frozen=True)
class Place:
    west: float
    north: float
    pixel: float
    in_metres: bool
    is_upright: bool
    crs: str  # empty where it is not known

    def degrees(self, width: int, height: int) -> tuple[float, ...]:
        """West, south, east and north of a tile. Empty where that is not known."""
        box = (self.west, self.north - height * self.pixel, self.west + width * self.pixel, self.north)
        return tuple(to_degrees.transform_bounds(*box)) if self.crs and (to_degrees := _to_degrees(self.crs)) else ()


def place_in_tags(page: tifffile.TiffPage) -> Place | None:
    scale, tie, matrix = (page.tags.valueof(f"Model{name}Tag") for name in ("PixelScale", "Tiepoint", "Transformation"))
    if scale and tie:
        terms = [tie[3] - tie[0] * scale[0], scale[0], 0, tie[4] + tie[1] * scale[1], 0, -scale[1]]
    elif matrix:
        terms = [matrix[index] for index in (3, 0, 1, 7, 4, 5)]
    else:
        return None
    keys = page.geotiff_tags or {}
    code = int(keys.get("ProjectedCSTypeGeoKey", USER_DEFINED))
    in_metres = keys.get("GTModelTypeGeoKey") != GEOGRAPHIC and keys.get("ProjLinearUnitsGeoKey", METRE) == METRE
    return _place(terms, in_metres and code != WEB_MERCATOR, "" if code == USER_DEFINED else f"EPSG:{code}")


def place_beside(path: Path) -> Place | None:
    """By GDAL's `.aux.xml`, or else by a world file and a `.prj`."""
    notes = path.with_name(f"{path.name}.aux.xml")
    stated = ElementTree.parse(notes).getroot() if notes.is_file() else ElementTree.Element("none")
    ending = path.suffix.lower()
    endings = (f".{ending[1]}{ending[-1]}w", f"{ending}w", ".wld")
    world_files = (path.with_suffix(cased) for ending in endings for cased in (ending, ending.upper()))
    if text := stated.findtext("GeoTransform"):
        terms = [float(term) for term in text.split(",")]
    elif world_file := next(filter(Path.is_file, world_files), None):
        across, rise, lean, down, x, y = map(float, world_file.read_text("utf-8-sig").replace(",", ".").split())
        terms = [x - across / 2, across, lean, y - down / 2, rise, down]  # it gives the first pixel's centre
    else:
        return None
    projection = path.with_suffix(".prj")
    wkt = stated.findtext("SRS") or (projection.read_text("utf-8-sig") if projection.is_file() else "")
    return _place(terms, *(_units_and_name(wkt) if wkt else (terms[1] > FINEST_M, "")))


def _place(terms: Sequence[float], in_metres: bool, crs: str) -> Place:
    west, across, lean, north, rise, down = terms
    return Place(west, north, across, in_metres, lean == rise == 0 and across > 0 > down, crs)


@cache
def _units_and_name(wkt: str) -> tuple[bool, str]:
    from pyproj import CRS  # slow to import

    crs = CRS(wkt)
    code = crs.to_epsg()
    return crs.axis_info[0].unit_name == "metre" and code != WEB_MERCATOR, f"EPSG:{code}" if code else wkt


def graticule_in(crs: str, west: float, south: float, side: float) -> list[str]:
    """Names for the points of a fine graticule that lie in a square, which are the same in every CRS."""
    if not (to_degrees := _to_degrees(crs)):
        return []
    middle = np.array([west, south]) + side / 2
    longitude, latitude = to_degrees.transform(*middle)
    if not np.isfinite(latitude):
        return []
    per_degree = PARALLELS_IN_A_SQUARE * METRES_IN_A_DEGREE / side
    reach = PARALLELS_IN_A_SQUARE / np.array([max(0.1, np.cos(np.radians(latitude))), 1])
    first, last = np.array([longitude, latitude]) * per_degree + np.outer([-1, 1], reach)
    points = np.mgrid[round(first[0]) : round(last[0]) + 1, round(first[1]) : round(last[1]) + 1].reshape(2, -1)
    places = np.column_stack(to_degrees.transform(*points / per_degree, direction="INVERSE"))
    return [f"{east}E{north}N" for east, north in points.T[(np.abs(places - middle) < side / 2).all(axis=1)]]


def same_on_the_ground(one: str, other: str) -> bool:
    """Of two CRSs. IGN's files often add one for heights."""
    if one == other or not (one and other):
        return one == other
    first, second = _known_crs(one), _known_crs(other)
    return bool(first and second and first.to_2d().equals(second.to_2d(), ignore_axis_order=True))


def _known_crs(name: str) -> Any:
    """None for a code that is newer than pyproj, as QGIS's may be."""
    from pyproj import CRS, exceptions

    with suppress(exceptions.CRSError):
        return CRS(name)


@cache
def _to_degrees(name: str) -> Any:
    from pyproj import Transformer

    crs = _known_crs(name)
    return Transformer.from_crs(crs, 4326, always_xy=True) if crs and crs.is_projected else None
