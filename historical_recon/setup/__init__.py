"""The packages that QGIS does not bring: finding, checking and installing them."""
