import numpy as np
import pytest

from historical_recon.contract.description import SEGMENTER
from historical_recon.contract.prediction import Model
from synthetic.aerial import make_aerial
from training import presets
from training.data.later_footprints import without_later_buildings
from training.data.loading import Sources, load_scenes
from training.data.scene import BUILT, UNKNOWN
from training.weights import STARTERS, Trained

from .helpers import NORTH, WEST, save_tiles

BLIND = Model(presets.DESCRIPTIONS[SEGMENTER, presets.COMPACT], lambda tile: np.zeros_like(tile[:1]))


def sifted_labels(tiles, model):
    (scene,) = without_later_buildings(load_scenes(Sources([tiles]), labelled=True), model).scenes
    return scene.read(-NORTH, WEST, 512)[..., -1]


def test_later_estates_are_left_out_of_the_labels(tmp_path):
    today, fields = make_aerial(0), make_aerial(0, built_share=0)
    then = np.concatenate([today.image[:256], fields.image[256:]])
    labels = sifted_labels(save_tiles(tmp_path, image=then), Trained.load(STARTERS[SEGMENTER]).model())
    assert (labels[:256] == BUILT)[today.built[:256]].mean() > 0.85
    assert (labels[256:] == UNKNOWN)[today.built[256:]].mean() > 0.95


@pytest.mark.parametrize(
    ("side", "ridges_turned", "contrast", "label"),
    [(60, 0, 40, BUILT), (60, 90, 40, BUILT), (60, 35, 40, UNKNOWN), (60, 0, 0, UNKNOWN), (16, 0, 40, UNKNOWN)],
    ids=["hall", "hall ridged across", "furrows", "meadow", "house"],
)
def test_a_hall_that_the_model_misses_is_kept_by_its_ridges(tmp_path, side, ridges_turned, contrast, label):
    def along(degrees):
        rows, columns = np.indices((512, 512)) - 128
        return columns * np.cos(np.radians(20 + degrees)) + rows * np.sin(np.radians(20 + degrees))

    hall = np.maximum(abs(along(0)), abs(along(90))) < side / 2
    grey = make_aerial(0).image[..., 1].astype(float)
    plot = 120 + contrast * np.sin(along(ridges_turned)) + np.random.default_rng(0).normal(0, 2, grey.shape)
    grey[:256, :256] = plot[:256, :256]
    tiles = save_tiles(tmp_path, image=grey.astype(np.uint8), built=hall)
    assert (sifted_labels(tiles, BLIND)[hall] == label).all()
