"""Training the models that the plugin ships. It needs PyTorch, and neither QGIS nor GDAL."""
