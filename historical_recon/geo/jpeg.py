"""Small pictures for reports."""

import tempfile
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array

from ..arrays import Floats
from ..errors import OutputError
from .gdal_errors import gdal_errors


def jpeg_bytes(bands: Floats) -> bytes:
    """One band or three, first, from 0 to 255."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "picture.jpg"
        with gdal_errors(OutputError, "The report's picture cannot be made", "check that the disk has room"):
            picture = gdal_array.OpenArray(bands.clip(0, 255).astype(np.uint8))
            gdal.GetDriverByName("JPEG").CreateCopy(str(path), picture).Close()
        return path.read_bytes()
