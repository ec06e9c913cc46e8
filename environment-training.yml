# For developing and testing the training package: PyTorch without CUDA, and neither QGIS nor GDAL.
# scripts/training_python adds the rest with pip, from pyproject.toml.
name: historical-recon-training
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch=*=cpu*
  - torchvision=*=cpu*
  - pip>=25.1
