"""The command `historical-recon`. It runs outside QGIS, and is not part of the plugin's zip."""
