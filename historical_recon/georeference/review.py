"""Found points in the form that QGIS's Georeferencer opens."""

import re
from pathlib import Path

from osgeo import gdal

from ..arrays import Floats
from ..errors import OutputError
from ..geo.gdal_errors import gdal_errors
from ..geo.raster import Scan

UNPLACED_ENDING = ".unplaced.vrt"
GEOREFERENCING = re.compile(r"\s*<(GeoTransform|SRS|GCPList)\b.*?</\1>", re.DOTALL)  # GDAL has no call that unsets them


def needs_unplaced_copy(scan: Scan) -> bool:
    """The Georeferencer ignores a rotation, and shows a raster with its own control points already warped."""
    return scan.grid.is_rotated if scan.has_geotransform else bool(len(scan.embedded_points()[0]))


def georeferencer_positions(scan: Scan, pixels: Floats) -> Floats:
    return pixels * [1, -1] if needs_unplaced_copy(scan) else scan.grid.to_map(pixels)


def unplaced_copy_text(scan: Scan, path: Path, description: str) -> str:
    """A VRT for this path, of the scan's pixels with no georeferencing."""
    with gdal_errors(OutputError, f"'{path.name}' cannot be written", "choose another folder"):
        copy = gdal.Translate("", scan.source.path, format="VRT")
        copy.SetMetadataItem("DESCRIPTION", description)
        copy.SetDescription(str(path))  # GDAL names the scan relative to this
        try:
            return GEOREFERENCING.sub("", copy.GetMetadata("xml:VRT")[0])
        finally:
            copy.SetDescription("")  # or closing it would write there
