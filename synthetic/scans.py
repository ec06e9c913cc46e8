"""Images as they come off a scanner: in a collar or a film border, bent, and with no georeferencing."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, gdal_array

from historical_recon.arrays import Floats

from .drawing import Image
from .styles import Style

LETTERING = cv2.FONT_HERSHEY_COMPLEX


def with_collar(image: Image, style: Style, margin: int, outer_frame: int = 0) -> Image:
    """The neatline runs along the image's outermost pixels, and a thicker frame `outer_frame` pixels outside it."""
    rows, columns = image.shape[:2]
    grain = np.random.default_rng(0).normal(0, style.grain, (rows + 2 * margin, columns + 2 * margin, 1))
    sheet = (0.97 * np.array(style.paper) + grain).clip(0, 255).astype(np.uint8)
    sheet[margin:-margin, margin:-margin] = image
    for gap, width in [(0, 1)] + [(outer_frame, 3)] * bool(outer_frame):
        cv2.rectangle(
            sheet, (margin - gap,) * 2, (margin + columns - 1 + gap, margin + rows - 1 + gap), style.ink, width
        )
    size = margin / 110
    cv2.putText(sheet, "SYNTHETIC QUADRANGLE", (columns // 3, margin // 2), LETTERING, size, style.ink, 2)
    cv2.putText(sheet, "Edition of 1900", (margin, rows + 8 * margin // 5), LETTERING, size / 2, style.ink)
    cv2.rectangle(sheet, (columns // 2, rows + 3 * margin // 2), (3 * columns // 4, rows + 8 * margin // 5), style.ink)
    return sheet


def with_film_border(grey: Image, margin: int) -> Image:
    """Black, with a frame number, and a fiducial mark that reaches `margin // 2` into the top of the picture."""
    frame = np.pad(grey, margin, constant_values=6)
    middle = frame.shape[1] // 2
    frame[: margin + margin // 2, middle - margin // 2 : middle + margin // 2] = 6
    cv2.putText(frame, "1954 - 126", (margin, 2 * margin // 3), LETTERING, margin / 70, 240, 2)
    return frame


def bent(image: Image, to_image: Callable[[Floats], Floats], size: int) -> Image:
    """A square scan, whose pixel positions `to_image` turns into the image's."""
    pixels = ramp(size, size).astype(float)
    places = (to_image(pixels) - 0.5).astype(np.float32)
    return np.asarray(cv2.remap(image, places[..., 0], places[..., 1], cv2.INTER_CUBIC))


def save_scan(path: Path, image: NDArray[Any], geotransform: Sequence[float] | None = None, crs: str = "") -> Path:
    """`image` has its bands, if any, last."""
    picture = gdal_array.OpenArray(np.ascontiguousarray(np.atleast_3d(image).transpose(2, 0, 1)))
    with gdal.GetDriverByName("GTiff").CreateCopy(str(path), picture) as file:
        if geotransform is not None:
            file.SetGeoTransform(list(geotransform))
        if crs:
            file.SetProjection(crs)
    return path


def ramp(columns: int, rows: int) -> NDArray[np.float32]:
    """Each pixel holds its own position, so that a warp of it shows where every pixel came from."""
    return (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) + 0.5).astype(np.float32)


def displaced(geotransform: Sequence[float], size: Floats, shift: Floats, degrees: float, scale: float) -> list[float]:
    """The placement turned and scaled about its centre, and shifted in map units."""
    terms, turn = np.reshape(geotransform, (2, 3)), np.radians(degrees)
    matrix = scale * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) @ terms[:, 1:]
    origin = terms[:, 0] + (terms[:, 1:] - matrix) @ size / 2 + shift
    return list(np.column_stack([origin, matrix]).ravel())
