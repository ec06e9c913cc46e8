"""Rings as OGR polygons."""

from osgeo import ogr

from ..arrays import Floats


def polygon(ring: Floats) -> ogr.Geometry:
    """The ring may be open."""
    outline = ogr.Geometry(ogr.wkbLinearRing)
    for x, y in ring.tolist():
        outline.AddPoint_2D(x, y)
    shape = ogr.Geometry(ogr.wkbPolygon)
    shape.AddGeometry(outline)
    shape.CloseRings()
    return shape
