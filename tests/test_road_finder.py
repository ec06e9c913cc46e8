"""The road finder's training data and the model that ships."""

import numpy as np

from historical_recon.roads.adaptive.finder import MODEL
from historical_recon.setup.packages import require
from synthetic.practice.scraps import make_scrap

UNSEEN_SEEDS = range(100_000, 100_008)


def odds(model, ink):
    return require("onnxruntime").InferenceSession(str(model)).run(None, {"ink": ink[None] / np.float32(255)})[0][0]


def test_scraps_repeat():
    assert all(np.array_equal(*pair) for pair in zip(make_scrap(3), make_scrap(3), strict=True))


def test_the_shipped_model_finds_unseen_roads_in_their_direction():
    scraps = [make_scrap(seed) for seed in UNSEEN_SEEDS]
    found = np.array([odds(MODEL, ink) for ink, _ in scraps]) > -1
    truth = np.array([truth for _, truth in scraps])
    assert found[truth > 200].mean() > 0.7
    assert found[truth == 0].mean() < 0.02
