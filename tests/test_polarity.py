"""Negatives give what their positives do."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from osgeo import gdal

from historical_recon.errors import InputError
from historical_recon.geo.crs import epsg_wkt
from historical_recon.geo.raster import Raster, RasterSource
from historical_recon.imagery import polarity
from historical_recon.progress import SILENT
from historical_recon.setup.runtime import start_session
from synthetic.aerial import make_aerial
from synthetic.drawing import draw_sheet
from synthetic.files import EPSG, ORIGIN
from synthetic.scans import save_scan
from synthetic.styles import STYLES
from synthetic.town import make_town

from .helpers import SHARED, needs_shared, read_raster, refusal, run
from .imagery import save_photograph

TOWN = make_aerial(3, 640).image
GREY = TOWN.mean(axis=2).astype(np.uint8)


def lean_of(path):
    return polarity.poll(Raster(RasterSource(str(path))), start_session(str(polarity.MODEL), 1, False), SILENT)[0]


def pixels_of(result):
    values, valid, _ = read_raster(result.results["OUTPUT"])
    return np.where(valid, values, -1.0)


@pytest.mark.parametrize("algorithm", ["segmentbuildings", "colorize"])
def test_a_negative_with_its_clear_border_gives_what_the_positive_does(tmp_path, algorithm):
    frame = np.pad(GREY.clip(50), 40, constant_values=8)
    positive = run(algorithm, INPUT=save_photograph(tmp_path / "a.tif", frame))
    negative = run(algorithm, INPUT=save_photograph(tmp_path / "b.tif", 255 - frame))
    assert np.array_equal(pixels_of(negative), pixels_of(positive))
    assert "like a negative" in negative.log and "film border" in negative.log and "negative" not in positive.log


@pytest.mark.parametrize(("fill", "clearest"), [(40, 255), (0, 170)], ids=["black fill", "fogged film"])
def test_the_border_of_a_negative_is_found(tmp_path, fill, clearest):
    frame = (255 - np.pad(GREY.clip(50), 40, constant_values=8)) * (clearest / 255)
    path = save_photograph(tmp_path / "a.tif", np.pad(frame.astype(np.uint8), fill))
    result = run("segmentbuildings", INPUT=path, POLARITY="negative")
    valid, edge = read_raster(result.results["OUTPUT"])[1], fill + 40
    assert not valid[: edge - 2].any() and valid[edge + 10 : -edge - 10, edge + 10 : -edge - 10].all()
    assert "read as a negative" in str(gdal.Open(result.results["OUTPUT"]).GetMetadata())


def test_tiles_of_a_colour_negative_are_positives(tmp_path):
    run("exporttiles", INPUT=save_photograph(tmp_path / "a.tif", 255 - TOWN), TILE_SIZE=640, OUTPUT=tmp_path / "tiles")
    (tile,) = (tmp_path / "tiles" / "images").glob("*.tif")
    assert np.array_equal(read_raster(tile)[0], TOWN.transpose(2, 0, 1))


def test_the_user_overrules_the_judge(tmp_path):
    positive, negative = save_photograph(tmp_path / "a.tif", GREY), save_photograph(tmp_path / "b.tif", 255 - GREY)
    kept, inverted = (
        run("colorize", INPUT=negative, POLARITY="positive"),
        run("colorize", INPUT=positive, POLARITY="negative"),
    )
    assert np.array_equal(pixels_of(kept), pixels_of(inverted))
    assert pixels_of(kept).mean() == pytest.approx(255 - GREY.mean(), abs=8)


def test_a_doubtful_photograph_is_refused_until_the_user_says(tmp_path, monkeypatch):
    monkeypatch.setattr(polarity, "poll", lambda *_: ((polarity.DOUBTFUL + polarity.SURE) / 2, 20))
    path = save_photograph(tmp_path / "snow.tif", GREY)
    assert "'snow.tif' may be a negative" in refusal("picktiles", INPUT=path, SIZE=128)
    assert run("picktiles", INPUT=path, SIZE=128, COUNT=3, POLARITY="positive").features()


def test_where_the_ground_does_not_tell_a_light_border_raises_the_doubt(tmp_path, monkeypatch):
    monkeypatch.setattr(polarity, "poll", lambda *_: (0, 100))
    frame = np.pad(GREY.clip(50), 40, constant_values=8)
    assert "may be a negative" in refusal("colorize", INPUT=save_photograph(tmp_path / "a.tif", 255 - frame))
    assert "negative" not in run("colorize", INPUT=save_photograph(tmp_path / "b.tif", frame)).log


def test_a_small_positive_in_white_fill_raises_no_doubt(tmp_path, monkeypatch):
    monkeypatch.setattr(polarity, "poll", lambda *_: (-1, 9))
    path = save_photograph(tmp_path / "a.tif", np.pad(GREY.clip(0, 220), 40, constant_values=255))
    assert "negative" not in run("colorize", INPUT=path).log


def test_a_mosaic_inverts_no_map_whatever_the_judge_says(tmp_path, monkeypatch):
    monkeypatch.setattr(polarity, "poll", lambda *_: (9, 100))
    sheet = draw_sheet(make_town(2, 700), replace(STYLES["black_and_white"], pixel_m=1), 2)[..., 0]
    bare = run("mosaic", INPUTS=[save_photograph(tmp_path / "a.tif", sheet)])
    assert np.array_equal(pixels_of(bare)[0], sheet)
    dull = np.pad((0.9 * sheet).astype(np.uint8), 40, constant_values=255)
    path = save_photograph(tmp_path / "b.tif", dull)
    assert "a negative or a map" in refusal("mosaic", INPUTS=[path])
    assert np.array_equal(pixels_of(run("mosaic", INPUTS=[path], KIND="maps"))[0], dull)


def test_a_print_is_a_positive_without_its_margin(tmp_path):
    result = run("segmentbuildings", INPUT=save_photograph(tmp_path / "a.tif", np.pad(GREY, 40, constant_values=245)))
    valid = read_raster(result.results["OUTPUT"])[1]
    assert "negative" not in result.log and valid.sum() == valid[40:-40, 40:-40].sum() > 0.97 * GREY.size


def test_picked_tiles_record_the_inversion(tmp_path):
    path = save_photograph(tmp_path / "a.tif", 255 - GREY)
    picked = run("picktiles", INPUT=path, SIZE=128, COUNT=2, OUTPUT=tmp_path / "a.gpkg")
    assert "read as a negative" in picked.layer().metadata().abstract()


def two_frames(folder, inverted):
    folder.mkdir()
    ground, paths = np.hstack([GREY, GREY[:, :300]]).clip(50), []
    for at, is_inverted in zip((0, 300), inverted, strict=True):
        frame, terms = (
            np.pad(ground[:, at : at + 640], 40, constant_values=8),
            (ORIGIN[0] + at, 1, 0, ORIGIN[1], 0, -1),
        )
        paths.append(str(save_scan(folder / f"{at}.tif", 255 - frame if is_inverted else frame, terms, epsg_wkt(EPSG))))
    return paths


@pytest.mark.parametrize("inverted", [(True, True), (True, False)])
def test_a_mosaic_of_negatives_is_that_of_their_positives(tmp_path, inverted):
    positive = run("mosaic", INPUTS=two_frames(tmp_path / "a", (False, False)))
    negative = run("mosaic", INPUTS=two_frames(tmp_path / "b", inverted))
    assert np.abs(pixels_of(negative) - pixels_of(positive)).max() <= 1
    assert "'0.tif' looks like a negative" in negative.log and "as photographs" in negative.log


@pytest.mark.parametrize(
    ("leans", "negatives"),
    [([5, -3], [True, False]), ([-3, -3, 0, -3, 2], [False] * 5), ([5, 0], None), ([2, 2.5, -3], None)],
)
def test_photographs_are_judged_together(tmp_path, monkeypatch, leans, negatives):
    sources = [RasterSource(save_photograph(tmp_path / f"{at}.tif", GREY[:99, :99])) for at in range(len(leans))]
    monkeypatch.setattr(polarity, "poll", lambda raster, *_: (leans[int(Path(raster.source.path).stem)], 20))
    with nullcontext() if negatives else pytest.raises(InputError, match="may be a negative"):
        assert polarity.are_negatives(sources, "abcde", polarity.JUDGED, SILENT) == negatives


def test_a_border_has_no_vote(tmp_path):
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(700, 700)), (0, 0), 3)
    frame = np.pad((120 + 22 * texture / texture.std()).astype(np.uint8), 34, constant_values=6)
    assert abs(lean_of(save_photograph(tmp_path / "a.tif", frame))) < 1


def test_a_fine_scan_is_judged_at_the_judges_scale(tmp_path):
    fine = cv2.resize(255 - GREY, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    assert lean_of(save_photograph(tmp_path / "a.tif", fine, 0.25)) > polarity.SURE


@pytest.mark.parametrize(
    ("image", "pixel_m"),
    [
        (np.full((640, 640), 200, np.uint8), 1),
        (np.random.default_rng(0).integers(0, 256, (1400, 1400), np.uint8), 1),
        (255 - GREY[:150, :150], 1),
        (255 - GREY, 10),
    ],
    ids=["blank", "noise", "tiny", "coarse"],
)
def test_with_too_little_to_go_by_it_is_a_positive(tmp_path, image, pixel_m):
    assert lean_of(save_photograph(tmp_path / "a.tif", image, pixel_m)) <= polarity.DOUBTFUL


@needs_shared
def test_real_film_and_its_negatives(tmp_path):
    for path in SHARED.glob("data/film/*/*.tif"):
        assert lean_of(path) <= polarity.DOUBTFUL
        grey = read_raster(path)[0][0, :1200, :1200]
        assert lean_of(save_photograph(tmp_path / "a.tif", 255 - grey)) > polarity.DOUBTFUL
