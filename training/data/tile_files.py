"""Read one image tile or one mask."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image

from historical_recon.arrays import Flags
from historical_recon.errors import InputError

TIFF = (".tif", ".tiff")
SUFFIXES = (*TIFF, ".png", ".jpg", ".jpeg")
GEOGRAPHIC, METRE, WEB_MERCATOR = 2, 9001, 3857  # GeoTIFF's codes
ALPHA = (tifffile.EXTRASAMPLE.ASSOCALPHA, tifffile.EXTRASAMPLE.UNASSALPHA)


@dataclass(frozen=True)
class Place:
    west: float
    north: float
    pixel: float
    in_metres: bool = True


@dataclass(frozen=True, eq=False)
class TileFile:
    bands: NDArray[Any]  # rows, columns, bands
    valid: Flags
    place: Place | None


def read_tile(path: Path, is_mask: bool = False) -> TileFile:
    try:
        return _read_tiff(path) if path.suffix.lower() in TIFF else _read_picture(path, is_mask)
    except (OSError, ValueError, RuntimeError, LookupError, SyntaxError, TypeError, struct.error) as error:
        raise InputError(
            f"The tile '{path}' cannot be read, and may be damaged or cut short ({error}): replace or remove it."
        ) from error


def _read_tiff(path: Path) -> TileFile:
    with tifffile.TiffFile(path) as file:
        page = file.pages[0]
        bands = np.atleast_3d(page.asarray())
        if page.axes[0] == "S":
            bands = bands.transpose(1, 2, 0)
        scale, tie = page.tags.valueof("ModelPixelScaleTag"), page.tags.valueof("ModelTiepointTag")
        place = None
        if scale and tie:
            west, north = tie[3] - tie[0] * scale[0], tie[4] + tie[1] * scale[1]
            place = Place(west, north, scale[0], _in_metres(page.geotiff_tags or {}))
        # GDAL calls the fourth of four bands alpha unless told otherwise, but an infrared band has many values.
        if page.extrasamples and page.extrasamples[-1] in ALPHA and np.isin(bands[..., -1], (0, 255)).all():
            return TileFile(bands[..., :-1], bands[..., -1] > 0, place)
        nodata = page.tags.valueof("GDAL_NODATA")
        valid = np.ones(bands.shape[:2], bool) if nodata is None else (bands != float(nodata)).any(axis=2)
        return TileFile(bands, valid, place)


def _in_metres(keys: dict[str, Any]) -> bool:
    return bool(
        keys.get("GTModelTypeGeoKey") != GEOGRAPHIC
        and keys.get("ProjLinearUnitsGeoKey", METRE) == METRE
        and keys.get("ProjectedCSTypeGeoKey") != WEB_MERCATOR
    )


def _read_picture(path: Path, is_mask: bool) -> TileFile:
    with Image.open(path) as stored:
        picture = stored.convert("RGB") if stored.mode == "P" else stored
        if is_mask and stored.mode == "P" and np.ptp(np.asarray(picture), axis=2).any():
            picture = stored  # labelling tools store the class, and show it in a colour
        bands = np.atleast_3d(np.asarray(picture))
        if picture.mode in ("LA", "RGBA"):
            return TileFile(bands[..., :-1], bands[..., -1] > 0, None)
        return TileFile(bands, np.ones(bands.shape[:2], bool), None)
