"""Tile folders and FLAIR, as people have them."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image

from historical_recon.contract.description import SEGMENTER
from historical_recon.contract.tile_folder import Manifest
from historical_recon.errors import InputError
from synthetic.aerial import make_aerial
from training import presets
from training.data.crops import Augmentation, CropNumbers, Crops
from training.data.film import overcast
from training.data.loading import Sources, load_scenes
from training.data.scene import BUILT, NO_DATA, UNKNOWN
from training.data.split import split_by_area

from .helpers import NORTH, WEST, refusal, save_geotiff, save_tiles

TRUTH = make_aerial(0)
MANIFEST = Manifest(1, "EPSG:2154", (2, 48, 2.1, 48.1), True, "a.tif", "", "", "")


def scenes_of(*folders, **options):
    return load_scenes(Sources(folders, **options), labelled=True)


def whole(scene, side=512):
    return scene.read(-NORTH, WEST, side)


@pytest.mark.parametrize("options", [{}, {"building": 1}, {"stride": 128}, {"tile": 128, "stride": 96}])
def test_tiles_join_to_the_image_that_they_were_cut_from(tmp_path, options):
    joined = whole(*scenes_of(save_tiles(tmp_path, **options)))
    assert np.array_equal(joined[..., :3], TRUTH.image)
    assert np.array_equal(joined[..., 3], TRUTH.built)


@pytest.mark.parametrize("pattern", ["{date}_{tile}", "{tile}_{date}"])
def test_two_dates_in_one_folder_are_not_blended(tmp_path, pattern):
    for date in (0, 1):
        for path in list(save_tiles(tmp_path / "one", date, stride=128).glob("*/*.tif")):
            (tmp_path / "both" / path.parent.name).mkdir(parents=True, exist_ok=True)
            path.rename(tmp_path / "both" / path.parent.name / f"{pattern.format(date=date, tile=path.stem)}.tif")
    for scene, truth in zip(scenes_of(tmp_path / "both"), (TRUTH, make_aerial(1)), strict=True):
        assert np.array_equal(whole(scene), np.dstack([truth.image, truth.built]))


def test_grainy_water_and_a_black_tile_are_no_other_date(tmp_path):
    random = np.random.default_rng(0)
    for number, (column, grey) in enumerate([(0, 60), (128, 60), (256, 60), (64, 0)]):
        image = (grey + random.normal(0, grey / 7, (256, 256))).astype(np.uint8)
        save_geotiff(tmp_path / f"images/{number}.tif", image, WEST + column, NORTH)
        save_geotiff(tmp_path / f"masks/{number}.tif", TRUTH.built[:256, :256] * np.uint8(255), WEST + column, NORTH)
    assert len(scenes_of(tmp_path)) == 1


def test_a_southern_scene_is_mirrored(tmp_path):
    replace(MANIFEST, degrees=(18.4, -34, 18.5, -33.9)).write(save_tiles(tmp_path))
    assert np.array_equal(scenes_of(tmp_path)[0].read(NORTH - 512, WEST, 512)[::-1, :, :3], TRUTH.image)


def test_pictures_from_a_paint_program(tmp_path):
    for name in ("Images", "Masks"):
        (tmp_path / name).mkdir()
    Image.fromarray(TRUTH.image).convert("RGBA").save(tmp_path / "Images/Town.PNG")
    (tmp_path / "Images/._Town.PNG").write_bytes(b"left by macOS")
    for mode in ("1", "L", "RGB", "P"):
        mask = Image.fromarray(TRUTH.built).convert("RGB" if mode == "P" else mode)
        (mask.quantize(2) if mode == "P" else mask).save(tmp_path / "Masks/town.png")
        assert np.array_equal(scenes_of(tmp_path)[0].read(0, 0, 512)[..., 3], TRUTH.built), mode
    indexed = Image.fromarray(TRUTH.built.astype(np.uint8))
    indexed.putpalette([0, 0, 0, 128, 0, 0])
    indexed.save(tmp_path / "Masks/town.png")
    assert np.array_equal(scenes_of(tmp_path)[0].read(0, 0, 512)[..., 3], TRUTH.built)


def test_linked_folders_count(tiles, tmp_path):
    (tmp_path / "linked").symlink_to(tiles)
    assert np.array_equal(whole(*scenes_of(tmp_path))[..., 3], TRUTH.built)


@pytest.mark.parametrize(("key", "code"), [(1024, 2), (3072, 3857), (3076, 9002)])
def test_tiles_that_are_not_in_metres(tmp_path, key, code):
    save_geotiff(tmp_path / "images/a.tif", TRUTH.image, 2, 48, 1, [(34735, "H", 8, (1, 1, 0, 1, key, 0, 1, code))])
    assert "not in metres" in refusal("colorizer", tmp_path, "--out", tmp_path / "run")


@pytest.mark.parametrize(("building", "unlabelled"), [(255, 128), (1, 255)])
def test_unlabelled_ground_is_neither_class(tmp_path, building, unlabelled):
    mask = (TRUTH.built[:256, :256] * building).astype(np.uint8)
    mask[:50] = unlabelled
    save_geotiff(save_tiles(tmp_path, building=building) / "masks/r0_c0.tif", mask, WEST, NORTH)
    labels = whole(*scenes_of(tmp_path))[..., 3]
    assert (labels[:50, :256] == UNKNOWN).all() and np.array_equal(labels[50:], TRUTH.built[50:])


def cut_short(path):
    path.write_bytes(path.read_bytes()[:3000])


FAULTS = {
    "on other ground": lambda folder: save_geotiff(folder / "masks/r0_c256.tif", np.zeros((256, 256), np.uint8), 0, 0),
    "may be damaged": lambda folder: (folder / "images/r0_c256.tif").write_bytes(b"II*\0\x08"),
    "has no mask": lambda folder: (folder / "masks/r0_c256.tif").unlink(),
    "has no image": lambda folder: (folder / "images/r0_c256.tif").unlink(),
    "damaged or cut short": lambda folder: cut_short(folder / "images/r0_c256.tif"),
    "cannot be read": lambda folder: (folder / "masks/r0_c256.tif").write_bytes(b""),
    "the same size": lambda folder: tifffile.imwrite(folder / "masks/r0_c256.tif", np.zeros((99, 99), np.uint8)),
    "in one way": lambda folder: tifffile.imwrite(folder / "masks/r0_c256.tif", np.ones((256, 256), np.uint8)),
    "the value 7": lambda folder: tifffile.imwrite(folder / "masks/r0_c256.tif", np.full((256, 256), 7, np.uint8)),
    "not 8-bit": lambda folder: tifffile.imwrite(folder / "images/r0_c256.tif", np.zeros((256, 256), np.uint16)),
    "is grey": lambda folder: save_geotiff(folder / "images/r0_c256.tif", TRUTH.image[:256, :256, 0], WEST, NORTH),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_bad_tile_is_named_before_training_starts(tmp_path, cause):
    FAULTS[cause](save_tiles(tmp_path / "tiles"))
    message = refusal("segmenter", tmp_path / "tiles", "--out", tmp_path / "run")
    assert cause in message and "r0_c256.tif" in message
    assert not (tmp_path / "run").exists()


def test_folders_that_cannot_serve(tmp_path):
    out = ("--out", tmp_path / "run")
    assert "holds no tiles" in refusal("segmenter", tmp_path, *out)
    assert "was not found" in refusal("segmenter", tmp_path / "absent", *out)
    assert "marks a building" in refusal("segmenter", save_tiles(tmp_path / "bare", building=0), *out)
    assert "too small" in refusal("segmenter", save_tiles(tmp_path / "one", side=256), *out)
    sepia = (TRUTH.image[..., 1:2] * [1.1, 1, 0.8]).astype(np.uint8)
    assert "are grey" in refusal("colorizer", save_tiles(tmp_path / "sepia", image=sepia), *out)
    replace(MANIFEST, resolution_m=0.3).write(save_tiles(tmp_path / "fine"))
    assert "export them at 1 m" in refusal("finetune", tmp_path / "fine", *out)


def save_flair(root, image_name, mask_name, building):
    """Two by two patches of 102.4 m."""
    image, built = (np.repeat(np.repeat(part[:205, :205], 5, 0), 5, 1) for part in (TRUTH.image, TRUTH.built))
    for number, (row, column) in enumerate([(0, 0), (0, 512), (512, 0), (512, 512)]):
        part, place = np.s_[row : row + 512, column : column + 512], (WEST + column / 5, NORTH - row / 5, 0.2)
        save_geotiff(root / image_name.format(number), np.dstack([image[part], image[part][..., :2]]), *place)
        classes = np.where(built[part], building, 10).astype(np.uint8)
        save_geotiff(
            root / mask_name.format(number), classes if building else np.dstack([classes, classes + 1]), *place
        )


FLAIR_1 = (
    "flair_aerial_train/D085_2019/Z10_AU/img/IMG_00082{}.tif",
    "flair_labels_train/D085_2019/Z10_AU/msk/MSK_00082{}.tif",
    1,
)
FLAIR_HUB = (
    "D085-2019_AERIAL_RGBI/FF-S1-14/D085-2019_AERIAL_RGBI_FF-S1-14_5-{}.tif",
    "D085-2019_AERIAL_LABEL-COSIA/FF-S1-14/D085-2019_AERIAL_LABEL-COSIA_FF-S1-14_5-{}.tif",
    0,
)


@pytest.mark.parametrize("layout", [FLAIR_1, FLAIR_HUB])
def test_flair_is_joined_to_one_metre_by_department(tmp_path, layout):
    save_flair(tmp_path, *layout)
    save_flair(tmp_path, *(name.replace("D085", "D004") for name in layout[:2]), layout[2])
    (scene,) = scenes_of(tmp_path, departments=["85"])
    joined = whole(scene, 204).astype(int)
    assert scene.name.startswith("D085") and "IGN" in scene.credit
    assert np.abs(joined[..., :3] - TRUTH.image[:204, :204]).max() <= 2  # also where four patches share a pixel
    assert np.array_equal(joined[..., 3], TRUTH.built[:204, :204])
    with pytest.raises(InputError, match="choose among D004, D085"):
        scenes_of(tmp_path, departments=["D012"])


def test_flairs_test_set_is_not_trained_on(tmp_path):
    save_flair(tmp_path, *FLAIR_1)
    save_flair(
        tmp_path,
        *(name.replace("train", "test").replace("D085", "D012").replace("82", "93") for name in FLAIR_1[:2]),
        1,
    )
    assert [scene.name for scene in scenes_of(tmp_path)] == ["D085_2019/Z10_AU"]
    assert [scene.name for scene in load_scenes(Sources([tmp_path]), True, for_testing=True)] == ["D012_2019/Z10_AU"]


@pytest.mark.parametrize("seed", range(4))
def test_held_out_ground_is_in_no_training_scene(tmp_path, seed):
    save_tiles(tmp_path / "1954", stride=128)
    save_tiles(tmp_path / "1968", seed=1, tile=128, stride=96)
    split = split_by_area(scenes_of(tmp_path), 0.25, True, seed)
    assert len(split.validation) == 2
    for _, (row, column) in split.validation:
        assert all((scene.read(256 * row, 256 * column, 256)[..., 3] == NO_DATA).all() for scene in split.training)


def test_the_same_ground_in_two_crss_is_refused(tmp_path, tiles):
    for name in ("EPSG:2154", "EPSG:32631"):
        replace(MANIFEST, crs=name).write(shutil.copytree(tiles, tmp_path / name[5:]))
    assert "would leak" in refusal("segmenter", tmp_path, "--out", tmp_path / "run")


@pytest.mark.parametrize("augmentation", [Augmentation(), replace(presets.FILM, film_share=0, overcast_share=0)])
def test_crops_repeat_and_their_labels_follow_the_image(tmp_path, augmentation):
    scenes = scenes_of(save_tiles(tmp_path, image=np.dstack([TRUTH.built * np.uint8(200)] * 3)))
    crops, to_colorize = (
        Crops(scenes, presets.DESCRIPTIONS[SEGMENTER, preset], 96, augmentation, 0)
        for preset in (presets.COMPACT, presets.PAPER)
    )
    for number in range(20):
        crop = crops[number]
        assert np.array_equal(crop["input"], crops[number]["input"])
        image = to_colorize[number]["image"][0]
        assert ((image > 100) != (crop["target"][0] > 0.5))[crop["weight"][0] > 0.99].mean() < 0.02
    assert (whole(scenes[0])[..., 3] == BUILT).any()


def test_an_overcast_sky_fills_in_shadows_and_leaves_bright_roofs():
    image = TRUTH.image / np.float32(255)
    light = image.mean(axis=2)
    for seed in range(5):
        lift = (overcast(image, np.random.default_rng(seed), light.std()) - image).mean(axis=2)
        assert lift[light < 0.15].mean() > 0.02 and not lift[light > 0.6].any()


def test_no_crop_is_used_twice():
    numbers = []
    for epoch in range(3):
        for rank in range(2):
            sampler = CropNumbers(5, rank, 2)
            sampler.set_epoch(epoch)
            numbers += list(sampler)
    assert numbers == list(range(30))


def test_a_blank_is_taught_as_open_ground_and_unlabelled_ground_is_not(tmp_path):
    (scene,) = scenes_of(save_tiles(tmp_path, side=256))
    (block,) = scene.blocks.values()
    block[:, :250, -1] = UNKNOWN
    crop = Crops([scene], presets.DESCRIPTIONS[SEGMENTER, presets.PAPER], 96, Augmentation(blank_weight=0.2), 0)[0]
    weight, valid = crop["weight"][0], crop["valid"]
    assert np.allclose(weight[~valid], 0.2) and not crop["target"][0][~valid].any()
    assert (weight[valid] == 0).mean() > 0.8
