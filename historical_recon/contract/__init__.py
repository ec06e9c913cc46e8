"""What training and inference share. It needs neither QGIS nor GDAL."""
