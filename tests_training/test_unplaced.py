"""Tiles with no georeferencing, as slicing scripts cut them."""

from itertools import product

import numpy as np
import pytest
from PIL import Image

from synthetic.aerial import make_aerial
from training.data.scene import NO_DATA
from training.data.split import split_by_area

from .test_data import TRUTH, scenes_of


def save(folder, name, image, built):
    for kind, values, ending in (("images", image, name), ("masks", built, f"{name[:-4]}.png")):
        (folder / kind).mkdir(parents=True, exist_ok=True)
        Image.fromarray(values).save(folder / kind / ending, quality=90)


def sliced(folder, rows, columns, ending="png", side=200):
    """The names do not follow the places."""
    corners = np.random.default_rng(0).permutation(list(product(rows, columns)))
    for number, (row, column) in enumerate(corners):
        part = np.s_[row : row + side, column : column + side]
        save(folder, f"{number}.{ending}", TRUTH.image[part], TRUTH.built[part])
    return folder


def labels_of(scene):
    labels = scene.read(-1024, -1024, 4096)[..., -1]
    shown = labels != NO_DATA
    return labels[shown.any(axis=1)][:, shown.any(axis=0)]


@pytest.mark.parametrize(("ending", "starts"), [("png", (0, 184, 312)), ("jpg", (0, 101, 211, 312))])
def test_overlapping_tiles_join_to_their_image(tmp_path, ending, starts):
    (scene,) = scenes_of(sliced(tmp_path, starts, starts, ending))
    assert np.array_equal(labels_of(scene), TRUTH.built)


def test_no_building_is_on_both_sides_when_two_folders_overlap(tmp_path):
    starts = (0, 104, 208, 312)
    scenes = scenes_of(sliced(tmp_path / "a", starts[:3], starts), sliced(tmp_path / "b", starts[1:], starts))
    one, other = (scene.read(-1024, -1024, 2048) for scene in scenes)
    both = (one[..., -1] != NO_DATA) & (other[..., -1] != NO_DATA)
    assert both.sum() == (408 - 104) * 512
    assert np.array_equal(one[both], other[both])
    split = split_by_area(scenes, 0.3, labelled=True, seed=0)
    assert not {key for _, key in split.validation} & {key for scene in split.training for key in scene.blocks}


def test_a_logo_and_padding_join_nothing(tmp_path):
    for seed in range(4):
        aerial = make_aerial(seed + 1, 256)
        aerial.image[:48, :96], aerial.image[160:] = TRUTH.image[:48, :96], 0
        save(tmp_path, f"{seed}.png", aerial.image, aerial.built)
    save(tmp_path, "blank.png", np.full((8, 8, 3), 90, np.uint8), np.zeros((8, 8), bool))
    assert list(scenes_of(tmp_path)[0].blocks) == [(0, 5 * number) for number in range(5)]
