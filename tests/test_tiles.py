"""exporttiles and picktiles."""

import numpy as np
import pytest
from osgeo import gdal

from historical_recon.contract.tile_folder import Manifest
from synthetic.aerial import make_aerial

from .helpers import read_raster, refusal, run, save_like
from .imagery import boxes, save_photograph

SIDE = 900
IMAGE = make_aerial(5, SIDE).image
HOUSES = ((100, 100, 120, 110), (250, 250, 270, 262))


@pytest.fixture
def inputs(tmp_path):
    path = save_photograph(tmp_path / "1954.tif", IMAGE)
    return {
        "INPUT": path,
        "FOOTPRINTS": boxes(*HOUSES, side=SIDE),
        "OUTPUT": tmp_path / "tuiles d'été",
        "TILE_SIZE": 256,
    }


def joined(folder):

    with gdal.BuildVRT("", sorted(map(str, folder.glob("*.tif")))) as mosaic:
        return mosaic.ReadAsArray()


def test_tiles_hold_the_image_and_the_footprints(inputs):
    assert run("exporttiles", **inputs, CREDIT="IGN").results["TILES"] == 16
    image, mask = joined(inputs["OUTPUT"] / "images"), joined(inputs["OUTPUT"] / "masks")
    assert np.array_equal(image[:3].transpose(1, 2, 0), IMAGE) and image[3].all()
    assert (mask == 255).sum() == (mask[100:110, 100:120] == 255).sum() + (mask[250:262, 250:270] == 255).sum() == 440
    assert (mask[:512, :520] != 128).all() and (mask[512:] == 128).all()  # nobody labelled that far off
    manifest = Manifest.read(inputs["OUTPUT"])
    assert (manifest.resolution_m, manifest.crs, manifest.credit, manifest.drawn_on_image) == (
        1,
        "EPSG:32631",
        "IGN",
        False,
    )


@pytest.mark.parametrize("surroundings", [False, True])
def test_ground_outside_the_areas_and_without_data_is_ignored(inputs, tmp_path, surroundings):
    bands = IMAGE.transpose(2, 0, 1).clip(1)
    bands[:, :60] = 0
    inputs["INPUT"] = save_like(tmp_path / "holed.tif", inputs["INPUT"], bands, nodata=0)
    run("exporttiles", **inputs, AREAS=boxes((50, 0, 200, 200), side=SIDE), SURROUNDINGS=surroundings)
    image, mask = joined(inputs["OUTPUT"] / "images"), joined(inputs["OUTPUT"] / "masks")
    assert (mask != 128).sum() == (mask[60:200, 50:200] != 128).sum() == 140 * 150
    assert image[:, 60:][:, mask[60:] == 128].any() == surroundings


def test_a_sharp_image_in_degrees_is_exported_in_metres(inputs, tmp_path):
    gdal.Warp(str(tmp_path / "degrees.tif"), inputs["INPUT"], dstSRS="EPSG:4326", dstAlpha=True)
    run("exporttiles", **inputs | {"INPUT": tmp_path / "degrees.tif"}, RESOLUTION=2)
    assert read_raster(inputs["OUTPUT"] / "images/r000_c000.tif")[2].geotransform[1::4] == (2, -2)
    assert (joined(inputs["OUTPUT"] / "masks") == 255).sum() == 110


def test_only_an_unchanged_export_is_replaced(inputs, tmp_path):
    inputs["OUTPUT"].mkdir()
    (inputs["OUTPUT"] / ".DS_Store").touch()
    run("exporttiles", **inputs)
    for litter in ("Thumbs.db", "._r000_c000.tif", "r000_c000.tif.aux.xml"):
        (inputs["OUTPUT"] / "images" / litter).touch()
    run("exporttiles", **inputs | {"TILE_SIZE": 512, "FOOTPRINTS": None})
    assert len(list(inputs["OUTPUT"].rglob("*.tif"))) == 4
    (inputs["OUTPUT"] / "images/r000_c000.tif").write_bytes(b"retouched")
    assert "would be lost" in refusal("exporttiles", **inputs)
    assert (inputs["OUTPUT"] / "images/r000_c000.tif").read_bytes() == b"retouched"
    assert "holds the input" in refusal("exporttiles", **inputs | {"OUTPUT": tmp_path})


def test_footprints_that_miss_leave_no_folder(inputs, tmp_path):
    assert "No footprint" in refusal("exporttiles", **inputs, AREAS=boxes((600, 600, 700, 700), side=SIDE))
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == []


def test_picked_tiles_show_each_kind_of_ground(tmp_path):
    image = np.random.default_rng(0).normal(60, 2, (768, 768, 3)).astype(np.uint8)
    image[:128, :256], image[640:, 640:] = (
        np.tile(IMAGE[:128, :128], (1, 2, 1)),
        make_aerial(1, 128, built_share=0).image,
    )
    path = save_photograph(tmp_path / "coast.tif", image)
    picked = run("picktiles", INPUT=path, COUNT=3, SIZE=128)
    corners = [
        (box.xMinimum() - 400_000, 4_000_768 - box.yMaximum())
        for box in (f.geometry().boundingBox() for f in picked.features())
    ]
    assert corners[0] in [(0, 0), (128, 0)] and (640, 640) in corners
    assert picked["rank"] == [1, 2, 3] and sorted(picked["stands_for"]) == [1, 2, 33]
    assert "only 4 different" in run("picktiles", INPUT=path, SIZE=384).log
    assert "No tile of" in refusal("picktiles", INPUT=path, SIZE=1000)


def test_every_photograph_gets_the_same_pixels_so_that_held_out_ground_agrees(tmp_path):
    run("exporttiles", INPUT=save_photograph(tmp_path / "a.tif", IMAGE, 1.01), OUTPUT=tmp_path / "tiles")
    assert {read_raster(tile)[2].geotransform[1] for tile in (tmp_path / "tiles/images").glob("*.tif")} == {1}


def test_a_hamlet_is_picked_among_many_fields(tmp_path):
    image = make_aerial(2, 1024, built_share=0).image
    image[384:512, 640:768] = IMAGE[:128, :128]
    picked = run("picktiles", INPUT=save_photograph(tmp_path / "fields.tif", image), COUNT=4, SIZE=128)
    squares = [feature.geometry().boundingBox() for feature in picked.features()]
    assert (640, 384) in [(box.xMinimum() - 400_000, 4_001_024 - box.yMaximum()) for box in squares]
    assert sum(picked["stands_for"]) == 64
