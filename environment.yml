# QGIS comes from conda-forge. scripts/environment.sh adds the rest with pip, from pyproject.toml.
name: historical-recon
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - qgis=3.44
  - pip>=25.1
