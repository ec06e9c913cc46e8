"""What each algorithm does. A module is imported on its first run, so that QGIS starts quickly."""
