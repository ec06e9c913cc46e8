"""Control points from an IIIF Georeference Annotation, as Allmaps saves it, in its first form or today's."""

import json
import re
from typing import Any
from urllib.parse import unquote

import numpy as np

from ..errors import InputError
from ..geo.crs import epsg_wkt
from .point_tables import image_stem, several_maps
from .points import WEB_MERCATOR, WGS84, ControlPoints

SVG_SIDE = re.compile(r'\s(width|height)="([\d.]+)"')
IMAGE_REQUEST = re.compile(r"/(full/[^/]+/\d+/\w+\.\w+|info\.json)$")


def read_annotation(name: str, text: str, scan_name: str) -> ControlPoints:
    try:
        document = json.loads(text)
    except ValueError as error:
        raise InputError(f"'{name}' is not whole JSON ({error}): download it again.") from None
    try:
        maps = document if isinstance(document, list) else document.get("items", [document])
        chosen = maps if len(maps) == 1 else [item for item in maps if _image_stem(item) == image_stem(scan_name)]
        if len(chosen) != 1 and maps:
            raise several_maps(name, [_image_name(item) for item in maps], scan_name)
        return _points(name, chosen[0])
    except (LookupError, TypeError, AttributeError, ValueError):
        raise InputError(
            f"'{name}' is not a Georeference Annotation with control points: save it again from Allmaps."
        ) from None


def _image_name(annotation: dict[str, Any]) -> str:
    source = annotation["target"]["source"]
    address = source if isinstance(source, str) else source.get("id") or source["@id"]
    return unquote(IMAGE_REQUEST.sub("", address)).rpartition("/")[2]


def _image_stem(annotation: dict[str, Any]) -> str:
    return image_stem(_image_name(annotation))


def _image_size(target: dict[str, Any]) -> tuple[float, float] | None:
    """The first form states it in the mask's SVG alone."""
    stated = target.get("source")
    if not isinstance(stated, dict) or "width" not in stated:
        stated = dict(SVG_SIDE.findall(target.get("selector", {}).get("value", "").partition(">")[0]))
    return (float(stated["width"]), float(stated["height"])) if stated else None


def _points(name: str, annotation: dict[str, Any]) -> ControlPoints:
    features = annotation["body"]["features"]
    pixels = [item["properties"].get("resourceCoords") or item["properties"]["pixelCoords"] for item in features]
    places = [item["geometry"]["coordinates"][:2] for item in features]
    table = np.hstack([np.array(pixels, float), np.array(places, float)])
    if table.shape != (len(features), 4) or not np.isfinite(table).all():
        raise ValueError
    rows, drawn_crs, size = np.arange(1, len(table) + 1), epsg_wkt(WEB_MERCATOR), _image_size(annotation["target"])
    return ControlPoints(name, rows, table[:, :2], table[:, 2:], epsg_wkt(WGS84), drawn_crs=drawn_crs, image_size=size)
