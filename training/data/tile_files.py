"""Read one image tile or one mask."""

import struct
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image

from historical_recon.arrays import Flags
from historical_recon.errors import InputError

from .places import Place, place_beside, place_in_tags

TIFF = (".tif", ".tiff")
SUFFIXES = (*TIFF, ".png", ".jpg", ".jpeg")
ALPHA = (tifffile.EXTRASAMPLE.ASSOCALPHA, tifffile.EXTRASAMPLE.UNASSALPHA)


@dataclass(frozen=True, eq=False)
class TileFile:
    bands: NDArray[Any]  # rows, columns, bands
    valid: Flags
    place: Place | None = None


def read_tile(path: Path, is_mask: bool = False) -> TileFile:
    try:
        tile = (_read_tiff if path.suffix.lower() in TIFF else _read_picture)(path, is_mask)
        return replace(tile, place=tile.place or place_beside(path))
    except (OSError, ValueError, RuntimeError, LookupError, SyntaxError, TypeError, struct.error) as error:
        raise InputError(
            f"The tile '{path}' cannot be read, and it or a file that places it may be damaged or cut short "
            f"({error}): replace or remove it."
        ) from error


def _read_tiff(path: Path, is_mask: bool) -> TileFile:
    with tifffile.TiffFile(path) as file:
        page = file.pages[0]
        if page.photometric == tifffile.PHOTOMETRIC.RGB and page.axes[0] == "S":
            page.photometric = tifffile.PHOTOMETRIC.MINISBLACK  # or tifffile decodes each band's JPEG as RGB, and fails
        bands, place = np.atleast_3d(page.asarray()), place_in_tags(page)
        if page.axes[0] == "S":
            bands = bands.transpose(1, 2, 0)
        has_alpha = page.extrasamples and page.extrasamples[-1] in ALPHA
        # GDAL calls the fourth of four bands alpha unless told otherwise, but an infrared band has many values.
        if has_alpha and (is_mask or np.isin(bands[..., -1], (0, 255)).all()):
            return _seen_through(_as_shown(bands[..., :-1], page, path, is_mask), bands[..., -1], is_mask, place)
        nodata = page.tags.valueof("GDAL_NODATA")
        valid = np.ones(bands.shape[:2], bool) if nodata is None else (bands != float(nodata)).any(axis=2)
        if not is_mask and (mask_band := next((other for other in file.pages if other.is_mask), None)):
            valid &= mask_band.asarray() > 0
        return TileFile(_as_shown(bands, page, path, is_mask), valid, place)


def _as_shown(bands: NDArray[Any], page: tifffile.TiffPage, path: Path, is_mask: bool) -> NDArray[Any]:
    if page.photometric == tifffile.PHOTOMETRIC.PALETTE:
        palette = (page.colormap.T >> 8).astype(np.uint8)
    elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and page.bitspersample <= 8:
        if is_mask and page.software == "tifffile.py":  # which stores every array of booleans in this way
            return bands
        palette = np.linspace(255, 0, 2**page.bitspersample).round().astype(np.uint8)[:, None]
    else:
        return bands
    indices = bands[..., 0].astype(np.intp)
    if is_mask and _shows_classes(indices, palette):
        return bands
    if is_mask and palette[0].any():
        raise InputError(
            f"The mask '{path}' shows its value 0 as white or grey, so either colour could be the buildings: "
            "save it as plain 8-bit grey, with white buildings on black."
        )
    return palette[indices]


def _read_picture(path: Path, is_mask: bool) -> TileFile:
    with Image.open(path) as stored:
        picture: Image.Image = stored
        if stored.mode == "P":
            palette = np.array(stored.getpalette()).reshape(-1, 3)
            picture = stored if is_mask and _shows_classes(np.asarray(stored), palette) else stored.convert("RGBA")
        elif stored.mode in ("L", "RGB") and stored.has_transparency_data and not is_mask:
            picture = stored.convert(f"{stored.mode}A")
        elif stored.mode == "CMYK":  # GDAL stores any four bands in this way
            raise InputError(f"The tile '{path}' has four bands, as CMYK: save it as RGB or grey.")
        bands = np.atleast_3d(np.asarray(picture))
        if picture.mode in ("LA", "RGBA"):
            return _seen_through(bands[..., :-1], bands[..., -1], is_mask)
        return TileFile(bands, np.ones(bands.shape[:2], bool))


def _shows_classes(indices: NDArray[Any], palette: NDArray[Any]) -> bool:
    """Labelling tools store the class, and show it in a colour. A tile with no building uses the first entry alone."""
    return bool(np.ptp(palette[np.unique(indices)] if indices.any() else palette[:2], axis=1).any())


def _seen_through(bands: NDArray[Any], alpha: NDArray[Any], is_mask: bool, place: Place | None = None) -> TileFile:
    """A paint program keeps some colour under what is erased, or was never painted."""
    if is_mask:
        return TileFile(bands * (alpha > alpha.max() / 2)[..., None], np.ones(alpha.shape, bool), place)
    return TileFile(bands, alpha > 0, place)
