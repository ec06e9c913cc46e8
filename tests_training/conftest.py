import pytest

from .helpers import QUICK, save_tiles, train


@pytest.fixture(scope="session")
def tiles(tmp_path_factory):
    return save_tiles(tmp_path_factory.mktemp("tiles") / "Sables d'été")


@pytest.fixture(scope="session")
def segmenter(tiles, tmp_path_factory):
    return train("segmenter", tiles, tmp_path_factory.mktemp("segmenter"), *QUICK, "--epochs", 3, "--steps", 15)


@pytest.fixture(scope="session")
def colorizer(tiles, tmp_path_factory):
    return train("colorizer", tiles, tmp_path_factory.mktemp("colorizer"), *QUICK, "--epochs", 10, "--steps", 6)
