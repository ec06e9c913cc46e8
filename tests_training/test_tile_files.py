"""Masks as paint programs save them, and tiles that other programs placed."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile
from imagecodecs import jpeg8_encode
from PIL import Image
from pyproj import CRS, Transformer

from historical_recon.errors import InputError
from training.data.scene import NO_DATA
from training.data.split import split_by_area
from training.data.tile_files import read_tile

from .helpers import NORTH, WEST, command, refusal, save_geotiff, save_tiles
from .test_data import MANIFEST, TRUTH, scenes_of, whole

BUILT = TRUTH.built
WHITE = np.full(BUILT.shape, 255, np.uint8)


def indexed(path, indices, *colours):
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette([level for colour in colours for level in colour])
    picture.save(path)


def labels_with(folder, name, save):
    for kind in ("images", "masks"):
        (folder / kind).mkdir(exist_ok=True)
    Image.fromarray(TRUTH.image).save(folder / "images/a.png")
    save(folder / "masks" / name)
    return scenes_of(folder)[0].read(0, 0, 512)[..., 3]


MASKS = {
    "black and white": lambda path: indexed(path, BUILT, (0, 0, 0), (255, 255, 255)),
    "with an unused grey": lambda path: indexed(path, 2 * BUILT, (0, 0, 0), (128, 128, 128), (255, 255, 255)),
    "red on white": lambda path: indexed(path, BUILT, (255, 255, 255), (255, 0, 0)),
    "one bit": lambda path: Image.fromarray(BUILT).save(path),
    "a white layer": lambda path: Image.fromarray(np.dstack([WHITE] * 3 + [WHITE * BUILT])).save(path),
    "a soft brush": lambda path: Image.fromarray(np.dstack([WHITE, np.uint8(30 + 200 * BUILT)])).save(path),
}


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("kind", MASKS)
def test_a_mask_is_read_as_it_looks(tmp_path, kind, name):
    assert np.array_equal(labels_with(tmp_path, name, MASKS[kind]), BUILT)


def test_booleans_saved_from_python(tmp_path):
    assert np.array_equal(labels_with(tmp_path, "a.tif", lambda path: tifffile.imwrite(path, BUILT)), BUILT)


@pytest.mark.parametrize(
    ("cause", "save"),
    [
        ("either colour", lambda path: indexed(path, ~BUILT, (255, 255, 255), (0, 0, 0))),
        ("either colour", lambda path: tifffile.imwrite(path, ~BUILT, photometric="miniswhite", software="A fax")),
        ("open ground", lambda path: tifffile.imwrite(path, WHITE)),
        ("in one way", lambda path: tifffile.imwrite(path, WHITE * BUILT | np.eye(512, 512, 510, np.uint8))),
    ],
)
def test_a_mask_that_could_be_misread_is_refused(tmp_path, cause, save):
    with pytest.raises(InputError, match=cause):
        labels_with(tmp_path, "a.tif", save)


def test_ones_painted_into_one_of_many_masks(tmp_path):
    mask = (WHITE * BUILT)[:256, :256]
    mask[:100] = 1
    save_geotiff(save_tiles(tmp_path) / "masks/r0_c0.tif", mask, WEST, NORTH)
    with pytest.raises(InputError, match=r"r0_c0.tif' holds 1"):
        scenes_of(tmp_path)


def test_an_image_is_read_as_it_looks(tmp_path):
    grey = TRUTH.image[..., 1]
    for save in (
        lambda path: tifffile.imwrite(path, 255 - grey, photometric="miniswhite"),
        lambda path: indexed(path, 255 - grey, *[(level,) * 3 for level in range(255, -1, -1)]),
    ):
        save_tiles(tmp_path, tile=512)
        save(tmp_path / "images/r0_c0.tif")
        assert np.array_equal(scenes_of(tmp_path)[0].read(0, 0, 512)[..., 0], grey)


def as_pictures(folder, place=lambda *_: None):
    for path in list(folder.glob("*/*.tif")):
        with tifffile.TiffFile(path) as file:
            values, tie = file.asarray(), file.pages[0].tags.valueof("ModelTiepointTag")
        path.unlink()
        Image.fromarray(values).save(path.with_suffix(".png"))
        place(path.with_suffix(".png"), *tie[3:5])
    return folder


def world_file(ending, terms="1\r\n0\r\n0\r\n-1"):
    return lambda path, west, north: path.with_suffix(ending).write_text(
        f"{terms}\r\n{west + 0.5}\r\n{north - 0.5}\r\n"
    )


def gdal_notes(code):
    notes = "<PAMDataset><SRS>{}</SRS><GeoTransform>{}, 1, 0, {}, 0, -1</GeoTransform></PAMDataset>"
    return lambda path, *corner: path.with_suffix(".png.aux.xml").write_text(
        notes.format(CRS(code).to_wkt("WKT1_GDAL"), *corner)
    )


@pytest.mark.parametrize("place", [*map(world_file, (".pgw", ".pngw", ".WLD")), gdal_notes(2154)])
def test_overlapping_pictures_are_joined_by_the_files_beside_them(tmp_path, place):
    (scene,) = scenes_of(as_pictures(save_tiles(tmp_path, stride=128), place))
    assert len(scene.blocks) == 4 and np.array_equal(whole(scene), np.dstack([TRUTH.image, BUILT]))


@pytest.mark.parametrize(
    ("cause", "place"),
    [
        ("not in metres", gdal_notes(3857)),
        ("not in metres", gdal_notes(2263)),
        ("not in metres", world_file(".pgw", "1e-5 0 0 -1e-5")),
        ("turned from north", world_file(".pgw", "1 0.1 0.1 -1")),
        ("a file that places it", world_file(".pgw", "1")),
    ],
)
def test_pictures_that_are_placed_in_other_ways(tmp_path, cause, place):
    with pytest.raises(InputError, match=cause):
        scenes_of(as_pictures(save_tiles(tmp_path), place))


def test_unplaced_pictures_are_scored_at_their_resolution(tmp_path, capsys):
    image, built = (part.repeat(2, 0).repeat(2, 1) for part in (TRUTH.image, BUILT))
    command("evaluate", as_pictures(save_tiles(tmp_path / "a", tile=512)))
    expected = capsys.readouterr().out
    fine = as_pictures(save_tiles(tmp_path / "b", side=1024, tile=1024, image=image, built=built))
    command("evaluate", fine, "--resolution", 0.5)
    assert capsys.readouterr().out.splitlines()[-1] == expected.splitlines()[-1]


def test_a_projection_file_states_the_crs(tmp_path):
    for path in as_pictures(save_tiles(tmp_path), world_file(".pgw")).glob("*/*.png"):
        path.with_suffix(".prj").write_text(CRS(3857).to_wkt("WKT1_ESRI"))
    with pytest.raises(InputError, match="not in metres"):
        scenes_of(tmp_path)


def test_no_data_by_a_transparent_colour_or_a_mask_band(tmp_path):
    shown, path = np.indices(BUILT.shape)[0] < 300, save_tiles(tmp_path, tile=512) / "images/r0_c0.tif"
    image = TRUTH.image.clip(1) * shown[..., None]
    with tifffile.TiffWriter(path) as file:
        file.write(image, metadata=None)
        file.write(shown, subfiletype=tifffile.FILETYPE.MASK, photometric="mask", metadata=None)
    assert np.array_equal(scenes_of(tmp_path)[0].read(0, 0, 512)[..., 3] != NO_DATA, shown)
    path.unlink()
    Image.fromarray(image).save(path.with_suffix(".png"), transparency=(0, 0, 0))
    assert np.array_equal(scenes_of(tmp_path)[0].read(0, 0, 512)[..., 3] != NO_DATA, shown)
    path.with_suffix(".png").unlink()
    Image.fromarray(image).convert("CMYK").save(path.with_suffix(".jpg"))
    with pytest.raises(InputError, match="four bands"):
        scenes_of(tmp_path)


def test_255_as_the_nodata_value_of_masks_of_ones(tmp_path):
    save_tiles(tmp_path)
    for row, column in ((0, 0), (0, 256), (256, 0), (256, 256)):
        mask = np.pad(np.uint8(BUILT[1:256, 1:256] & (row == column == 0)), (1, 0), constant_values=255)
        save_geotiff(
            tmp_path / f"masks/r{row}_c{column}.tif", mask, WEST + column, NORTH - row, 1, [(42113, "s", 0, "255")]
        )
    assert np.array_equal(whole(*scenes_of(tmp_path))[1:256, 1:256, 3], BUILT[1:256, 1:256])


@pytest.mark.parametrize("pixel_m", [0.99965, 1.004, 0.985])
def test_pixels_of_nearly_a_metre_lie_on_the_same_ground(tmp_path, pixel_m):
    at = ((np.arange(500) + 0.5) * pixel_m).astype(int)
    for top in (0, 250):
        for kind, values in (("images", TRUTH.image), ("masks", WHITE * BUILT)):
            part = values[at[top : top + 250]][:, at]
            save_geotiff(tmp_path / kind / f"{top}.tif", part, WEST, NORTH - top * pixel_m, pixel_m)
    labels = whole(*scenes_of(tmp_path), 490)[..., 3]
    assert (labels != NO_DATA).all() and (labels != BUILT[:490, :490]).mean() < 0.005


@pytest.mark.parametrize("seed", range(3))
def test_a_few_new_labels_are_learnt_from(tmp_path, seed):
    (scene,) = scenes_of(save_tiles(tmp_path, side=1024, built=np.tile(BUILT, (2, 2))))
    new, *old = scene.blocks
    first = split_by_area([replace(scene, blocks={key: scene.blocks[key] for key in old})], 0.25, True, 9)
    later = split_by_area([scene], 0.25, True, seed, first.seen)
    assert new in later.training[0].blocks
    assert [key for _, key in later.validation] == [key for _, key in first.validation]


def save_in(folder, code, longitude, latitude):
    corner = np.round(Transformer.from_crs(4326, code, always_xy=True).transform(longitude, latitude))
    for kind, values in (("images", TRUTH.image), ("masks", WHITE * BUILT)):
        save_geotiff(folder / kind / "a.tif", values, *corner, 1, [(34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, code))])
    return corner.astype(int)


def test_own_tiles_of_the_same_ground_in_two_crss(tmp_path):
    save_in(tmp_path / "a", 2154, 2.4, 48.8)
    save_in(tmp_path / "b", 32631, 2.5, 48.8)
    assert split_by_area(scenes_of(tmp_path), 0.25, True, 0).validation
    save_in(tmp_path / "b", 32631, 2.402, 48.8)
    assert "in different CRSs" in refusal("segmenter", tmp_path, "--out", tmp_path / "run")


@pytest.mark.parametrize(("codes", "place"), [((2154, 32631), (2.4, 48.8)), ((32734, 32733), (18.4, -33.9))])
def test_weights_know_their_ground_in_another_crs(tmp_path, codes, place):
    save_in(tmp_path / "first", codes[0], *place)
    save_in(tmp_path / "again", codes[1], *place)
    save_in(tmp_path / "beside", codes[1], place[0], place[1] + 0.012)
    first, again, beside = (
        {name for key in scene.blocks for name in scene.names_of(key)[1:]}
        for folder in ("first", "again", "beside")
        for scene in scenes_of(tmp_path / folder)
    )
    assert len(first & again) > 8 * 8 and not first & beside


def test_an_export_in_a_crs_that_pyproj_does_not_know(tmp_path):
    replace(MANIFEST, crs="EPSG:31999999").write(save_tiles(tmp_path))
    assert len(split_by_area(scenes_of(tmp_path), 0.25, True, 0).seen) == 4


def test_a_crs_with_heights_is_the_same_ground(tmp_path):
    for name, crs in (("a", "EPSG:2154"), ("b", "EPSG:5698")):
        replace(MANIFEST, crs=crs).write(save_tiles(tmp_path / name))
    validation = split_by_area(scenes_of(tmp_path), 0.25, True, 0).validation
    assert len(validation) % 2 == 0
    assert [scene.name for scene, _ in validation] == ["a", "b"] and validation[0][1] == validation[1][1]


def test_a_tiff_with_a_jpeg_for_each_band(tmp_path):
    path = tmp_path / "a.tif"
    # As GDAL writes them: with no JFIF header.
    strips = (bytes(jpeg8_encode(band, 95)) for band in np.moveaxis(TRUTH.image, 2, 0).copy())
    layout = {"shape": (3, 512, 512), "dtype": "uint8", "rowsperstrip": 512, "planarconfig": "separate"}
    tifffile.imwrite(path, (jpeg[:2] + jpeg[20:] for jpeg in strips), photometric="rgb", compression="jpeg", **layout)
    assert np.abs(read_tile(path).bands - TRUTH.image.astype(int)).mean() < 3


def test_own_southern_tiles_are_mirrored_as_exported_ones_are(tmp_path):
    west, north = save_in(tmp_path, 32734, 18.4, -33.9)
    assert np.array_equal(scenes_of(tmp_path)[0].read(north - 512, west, 512)[::-1, :, :3], TRUTH.image)


def test_an_export_beside_its_unplaced_copy(tmp_path):
    MANIFEST.write(save_tiles(tmp_path / "a"))
    MANIFEST.write(as_pictures(save_tiles(tmp_path / "b")))
    assert "lost their georeferencing" in refusal("segmenter", tmp_path, "--out", tmp_path / "run")


@pytest.mark.parametrize("convert", [lambda folder: folder, as_pictures])
@pytest.mark.parametrize("seed", range(3))
def test_ground_that_was_trained_on_is_not_held_out_later(tmp_path, convert, seed):
    image, built = np.random.default_rng(0).integers(255, size=(1024, 1024, 3), dtype=np.uint8), np.tile(BUILT, (2, 2))
    for name in ("first", "more"):
        save_tiles(tmp_path / name, side=1024, image=image, built=built)
    for path in (tmp_path / "first").glob("*/r0_*"):
        path.unlink()
    first = split_by_area(scenes_of(convert(tmp_path / "first")), 0.25, True, 9)
    later = split_by_area(scenes_of(convert(tmp_path / "more")), 0.25, True, seed, first.seen)
    trained_on = {block.tobytes() for block in first.training[0].blocks.values()}
    assert len(later.validation) in (3, 4) and not trained_on & {
        scene.blocks[key].tobytes() for scene, key in later.validation
    }
