from dataclasses import replace

import numpy as np
import pytest

from training.data import drawn_towns
from training.data.drawn_towns import with_town
from training.data.town_plans import Box

GROUND, DARKEST = 0.5, 0.1
HALL = Box(32 + 40j, 1, 30, 12, np.full(3, 1.5, np.float32), eaves=9, built=True)
FOOTPRINT = np.s_[34:46, 17:47]


def drawn(monkeypatch, seed, *boxes):
    monkeypatch.setattr(drawn_towns, "plan", lambda *_: list(boxes))
    return with_town(np.full((64, 64, 1), GROUND, np.float32), np.random.default_rng(seed), 1, GROUND, DARKEST)


@pytest.mark.parametrize("seed", range(6))
def test_a_building_is_labelled_by_its_footprint_and_shades_the_north(monkeypatch, seed):
    image, cover, built = drawn(monkeypatch, seed, HALL)
    assert (built[FOOTPRINT] == 1).all() and built.sum() == cover.sum() == 30 * 12
    shaded = image[..., 0] < GROUND - 0.1
    assert shaded[:34].sum() > 10 and not shaded[49:].any()
    assert image[38:42, 21:43].mean() > 0.6 and image[52:] == pytest.approx(GROUND)


@pytest.mark.parametrize("seed", range(6))
def test_the_southern_slope_of_a_roof_is_the_brighter(monkeypatch, seed):
    image = drawn(monkeypatch, seed, replace(HALL, pitch=0.8, eaves=3))[0]
    assert image[42:44, 22:42].mean() > image[36:38, 22:42].mean() + 0.03


def test_a_yard_is_open_ground_and_casts_no_shadow(monkeypatch):
    image, cover, built = drawn(monkeypatch, 0, replace(HALL, eaves=0, built=False))
    assert (cover[FOOTPRINT] == 1).all() and not built.any() and image.min() == pytest.approx(GROUND)


@pytest.mark.parametrize("bands", [1, 3])
@pytest.mark.parametrize("pixel_m", [0.1, 1, 10])
def test_towns_are_drawn_at_any_resolution(bands, pixel_m):
    ground = np.full((64, 64, bands), GROUND, np.float32)
    towns = [with_town(ground, np.random.default_rng(seed), pixel_m, GROUND, DARKEST) for seed in range(8)]
    for image, cover, built in towns:
        assert image.shape == ground.shape and image.dtype == np.float32
        assert 0 <= image.min() <= image.max() <= 1 and (built <= cover).all()
    assert 0.02 < np.mean([built for _, _, built in towns]) < 0.8
