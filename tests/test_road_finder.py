"""The road finder's training data, its training, and the model that ships."""

import numpy as np
import pytest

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


def test_training_and_export_agree(tmp_path):
    torch = pytest.importorskip("torch", reason="training needs the `training` extra")
    from training.road_finder import export, train

    ink, truth = make_scrap(0)
    model = train([(ink, truth)], 30)
    export(model, tmp_path / "finder.onnx")
    exported = odds(tmp_path / "finder.onnx", ink)
    assert exported == pytest.approx(model(torch.from_numpy(ink[None]) / 255)[0].detach().numpy(), abs=1e-3)
    assert exported[truth > 200].mean() > exported[truth == 0].mean()
