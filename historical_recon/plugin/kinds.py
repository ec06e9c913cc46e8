"""Short names for the kinds of parameter."""

from qgis.core import Qgis

DOUBLE, WHOLE = Qgis.ProcessingNumberParameterType.Double, Qgis.ProcessingNumberParameterType.Integer
LINES, POLYGONS = Qgis.ProcessingSourceType.VectorLine, Qgis.ProcessingSourceType.VectorPolygon
TABLES, RASTERS = Qgis.ProcessingSourceType.Vector, Qgis.ProcessingSourceType.Raster
