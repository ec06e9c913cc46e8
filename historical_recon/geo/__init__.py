"""Rasters, lines, coordinate systems and files. Needs GDAL and not QGIS."""
