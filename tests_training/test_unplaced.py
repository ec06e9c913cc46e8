"""Tiles with no georeferencing, as slicing scripts cut them."""

from itertools import product

import cv2
import numpy as np
import pytest
from PIL import Image

from historical_recon.errors import InputError
from synthetic.aerial import make_aerial
from training.data.joining import Joiner, Patch
from training.data.scene import NO_DATA
from training.data.split import split_by_area, spots_of

from .helpers import save_tiles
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


def laid(layer, way):
    return np.ascontiguousarray(np.rot90(layer[:: 1 if way < 4 else -1], way))


@pytest.mark.parametrize("ending", ["png", "jpg"])
def test_turned_and_mirrored_tiles_join(tmp_path, ending):
    for number, (row, column) in enumerate(product((0, 101, 211, 312), (0, 131, 262))):
        part = np.s_[row : row + 200, column : column + 250]
        save(tmp_path, f"{number}.{ending}", laid(TRUTH.image[part], number % 8), laid(TRUTH.built[part], number % 8))
    assert np.array_equal(labels_of(scenes_of(tmp_path)[0]), TRUTH.built)


def test_augmented_copies_are_one_ground(tmp_path):
    for row, way in product((0, 256), range(8)):
        part = np.s_[row : row + 256, :200]
        save(tmp_path, f"{row}_{way}.png", laid(TRUTH.image[part], way), laid(TRUTH.built[part], way))
    blocks = np.vstack(list(scenes_of(tmp_path)[0].blocks.values()))
    assert np.array_equal(blocks[:, :200], np.dstack([TRUTH.image, TRUTH.built])[:, :200])


def test_an_edge_tile_that_is_filled_with_a_mirror_stays_upright(tmp_path):
    image, built = (np.concatenate([layer, layer[:, :-129:-1]], axis=1) for layer in (TRUTH.image, TRUTH.built))
    for name, column in zip("cba", (0, 192, 384), strict=True):
        save(tmp_path, f"{name}.png", image[:256, column : column + 256], built[:256, column : column + 256])
    assert np.array_equal(labels_of(scenes_of(tmp_path)[0]), built[:256])


def test_mirrored_padding_takes_no_label_from_real_ground(tmp_path):
    image, built = np.pad(TRUTH.image[:, :280], [(0, 0), (0, 232), (0, 0)], "reflect"), TRUTH.built.copy()
    built[:, 280:] = False
    for column in (0, 256):
        save(tmp_path, f"{column:03}.png", image[:, column : column + 256], built[:, column : column + 256])
    labels = labels_of(scenes_of(tmp_path)[0])
    assert np.array_equal(labels[:, :256], built[:, :256]) and labels.sum() == built.sum()


def test_a_padded_tile_and_its_flipped_copy_lie_on_each_other(tmp_path):
    image, built = (
        np.pad(TRUTH.image[:224, :224], [(16, 16), (16, 16), (0, 0)], "reflect"),
        np.pad(TRUTH.built[:224, :224], 16),
    )
    save(tmp_path, "a.png", image, built)
    save(tmp_path, "a_flip.png", image[:, ::-1], built[:, ::-1])
    assert np.array_equal(labels_of(scenes_of(tmp_path)[0]), built)


@pytest.mark.parametrize("flipped", [1, 4])
def test_copies_that_sort_first_do_not_turn_the_ground(tmp_path, flipped):
    sliced(tmp_path, (0, 212), (0, 212), side=300)
    for number, (row, column) in enumerate(list(product((0, 212), repeat=2))[:flipped]):
        part = np.s_[row : row + 300, column : column + 300]
        save(tmp_path, f"0-flip{number}.png", TRUTH.image[part][::-1], TRUTH.built[part][::-1])
    assert np.array_equal(labels_of(scenes_of(tmp_path)[0]), TRUTH.built)


def test_a_blurred_and_turned_copy_is_one_ground(tmp_path):
    save(tmp_path, "a.png", TRUTH.image[:250], TRUTH.built[:250])
    save(tmp_path, "a_soft.jpg", laid(cv2.GaussianBlur(TRUTH.image[:250], (0, 0), 1.5), 3), laid(TRUTH.built[:250], 3))
    assert np.array_equal(labels_of(scenes_of(tmp_path)[0]), TRUTH.built[:250])


def test_copies_of_placed_tiles_are_refused_and_other_ground_is_not(tmp_path):
    placed, other = save_tiles(tmp_path / "placed"), make_aerial(7)
    save(tmp_path / "other", "a.png", other.image, other.built)
    assert split_by_area(scenes_of(placed, tmp_path / "other"), 0.25, True, 0).validation
    with pytest.raises(InputError, match="'placed' and 'copies' show the same ground"):
        split_by_area(scenes_of(placed, sliced(tmp_path / "copies", (0, 300), (50,), "jpg")), 0.25, True, 0)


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


@pytest.mark.parametrize("mode", ["constant", "reflect"])
def test_the_padding_of_each_tile_stays_off_its_neighbours(tmp_path, mode):
    for row, column in product((0, 156, 312), repeat=2):
        image, built = (layer[row : row + 200, column : column + 200] for layer in (TRUTH.image, TRUTH.built))
        save(
            tmp_path, f"{row}_{column}.png", np.pad(image, [(12, 12), (12, 12), (0, 0)], mode), np.pad(built, 12, mode)
        )
    assert np.array_equal(scenes_of(tmp_path)[0].read(12, 12, 512), np.dstack([TRUTH.image, TRUTH.built]))


def test_padding_as_wide_as_the_overlap(tmp_path):
    for row, column in product((0, 160, 320), repeat=2):
        image, built = (layer[row : row + 192, column : column + 192] for layer in (TRUTH.image, TRUTH.built))
        save(tmp_path, f"{row}_{column}.png", np.pad(image, [(32, 32), (32, 32), (0, 0)], "reflect"), np.pad(built, 32))
    assert np.array_equal(scenes_of(tmp_path)[0].read(32, 32, 512), np.dstack([TRUTH.image, TRUTH.built]))


def test_hundreds_of_tiles_on_one_place():
    joiner, everywhere = Joiner(), np.ones((8, 8), bool)
    for _ in range(300):
        joiner.add(Patch.of(1, 0, 0, np.full((8, 8, 1), 250, np.uint8), everywhere, everywhere, everywhere))
    assert (joiner.blocks()[0, 0][:8, :8] == [250, 1]).all()


def test_weights_know_their_ground_when_the_blocks_move(tmp_path):
    starts = (0, 104, 208, 312)
    seen = split_by_area(scenes_of(sliced(tmp_path / "all", starts, starts)), 0.2, True, 0).seen
    part = scenes_of(sliced(tmp_path / "part", (30, 130, 230), (50, 150, 250), side=260))
    spots = [
        (scene, key) for scene, key in spots_of(part, True) if (scene.blocks[key][..., -1] != NO_DATA).mean() > 0.3
    ]
    assert spots and all(seen.keys() & scene.names_of(key) for scene, key in spots)
    save(tmp_path / "other", "a.png", make_aerial(7).image, make_aerial(7).built)
    assert not any(seen.keys() & scene.names_of(key) for scene, key in spots_of(scenes_of(tmp_path / "other"), True))
