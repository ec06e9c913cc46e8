"""Weights and ONNX files."""

import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch

from historical_recon.contract.description import Description
from historical_recon.contract.polarity import CHIP, standardised
from historical_recon.setup.packages import require
from synthetic.aerial import make_aerial
from synthetic.practice.scraps import make_scrap
from training import polarity, road_finder
from training.data.loading import Sources, load_scenes
from training.weights import STARTERS, Answer, Trained

from .helpers import ROOT, command, refusal


def session_of(path):
    return require("onnxruntime").InferenceSession(str(path))


def largest_difference(model, weights):
    trained = Trained.load(weights)
    batch = torch.rand(3, trained.description.bands, 96, 160, generator=torch.Generator().manual_seed(1))
    expected = Answer(trained.network).eval()(batch).detach().numpy()
    return np.abs(session_of(model).run(None, {"image": batch.numpy()})[0] - expected).max() / max(1, expected.max())


@pytest.mark.parametrize("task", ["segmenter", "colorizer"])
def test_the_model_is_the_network_and_describes_itself(task, request):
    run = request.getfixturevalue(task)
    model = onnx.load(run / "model.onnx")
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    description = Description.from_metadata(metadata, "model")
    assert largest_difference(run / "model.onnx", run) < 1e-3
    assert model.opset_import[0].version == 17
    assert (description.task, description.normalisation, description.data) == (task, "image", ("Sables d'été",))
    assert ("model_type" in metadata) == (task == "segmenter")
    if task == "segmenter":
        assert [json.loads(metadata[key]) for key in ("model_type", "resolution")] == ["Segmentor", 100]


@pytest.mark.parametrize("task", STARTERS)
def test_the_plugins_starters_are_the_weights_that_training_starts_from(task):
    model = ROOT / "historical_recon" / "models" / f"{task}.onnx"
    assert largest_difference(model, STARTERS[task]) < 0.02
    metadata = session_of(model).get_modelmeta().custom_metadata_map
    assert Description.from_metadata(metadata, task) == Trained.load(STARTERS[task]).description


def test_half_the_size(segmenter, tmp_path):
    command("export", segmenter / "last.ckpt", "--out", tmp_path / "half.onnx", "--half")
    assert (tmp_path / "half.onnx").stat().st_size < 0.55 * (segmenter / "model.onnx").stat().st_size
    assert largest_difference(tmp_path / "half.onnx", segmenter / "last.ckpt") < 0.02


def test_a_threshold_becomes_a_half(segmenter, tmp_path):
    command("export", segmenter, "--out", tmp_path / "keen.onnx", "--threshold", 0.2)
    tile = {"image": np.random.default_rng(0).random((1, 3, 64, 64), np.float32)}
    usual, keen = (session_of(path).run(None, tile)[0] for path in (segmenter / "model.onnx", tmp_path / "keen.onnx"))
    assert keen == pytest.approx(4 * usual / (1 + 3 * usual), abs=1e-4)


def test_averaged_weights_lie_halfway_and_credit_both(segmenter, colorizer, tmp_path):
    out = tmp_path / "mean.safetensors"
    command("export", segmenter, "--average", "segmenter", "--soften", 0.5, "--out", out)
    mean, first, second = map(Trained.load, (out, segmenter, STARTERS["segmenter"]))
    ends = [one.network.head[0].weight for one in (first, second)]
    assert torch.allclose(mean.network.head[0].weight, sum(ends) / 2, atol=1e-6)
    assert mean.description.data == first.description.data + second.description.data
    assert (mean.description.credits, mean.description.softening) == (second.description.credits, 0.5)
    assert "another network" in refusal("export", segmenter, "--average", colorizer, "--out", out)


class Intruder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_checkpoint_cannot_run_code(tiles, tmp_path):
    torch.save({"state_dict": Intruder(tmp_path / "ran")}, tmp_path / "last.ckpt")
    assert "is damaged" in refusal("export", tmp_path / "last.ckpt", "--out", tmp_path / "model.onnx")
    assert "is damaged" in refusal("finetune", tiles, "--out", tmp_path)
    assert not (tmp_path / "ran").exists()


def test_the_wrong_weights(tiles, colorizer, tmp_path):
    assert "a segmenter is needed" in refusal("finetune", tiles, "--start", colorizer, "--out", tmp_path)
    assert "best.safetensors" in refusal("evaluate", tiles, "--weights", colorizer / "model.onnx")


def test_training_needs_neither_qgis_nor_gdal():
    script = "import sys; sys.modules.update(qgis=None, osgeo=None); import training.evaluation"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0


def test_the_road_finder_learns_and_exports(tmp_path):
    ink, truth = make_scrap(0)
    model = road_finder.train([(ink, truth)], 30)
    road_finder.export(model, tmp_path / "finder.onnx")
    exported = session_of(tmp_path / "finder.onnx").run(None, {"ink": ink[None] / np.float32(255)})[0][0]
    assert exported == pytest.approx(model(torch.from_numpy(ink[None]) / 255)[0].detach().numpy(), abs=1e-3)
    assert exported[truth > 200].mean() > exported[truth == 0].mean()


def test_the_polarity_judge_learns_and_exports(tiles, tmp_path):
    model = polarity.train(load_scenes(Sources([tiles]), labelled=True), 30, pretrained=False)
    polarity.export(model, [], tmp_path / "judge.onnx")
    grey = make_aerial(9, 3 * CHIP).image.mean(axis=2, dtype=np.float32)
    chips = standardised(grey.reshape(3, CHIP, 3, CHIP).swapaxes(1, 2).reshape(9, 1, CHIP, CHIP))
    positive, negative = (session_of(tmp_path / "judge.onnx").run(None, {"chips": x})[0] for x in (chips, -chips))
    assert positive.mean() < 0 and negative == pytest.approx(-positive, abs=1e-4)


def test_decoders_are_exported_without_joined_copies(colorizer):
    kinds = [node.op_type for node in onnx.load(colorizer / "model.onnx").graph.node]
    assert kinds.count("DepthToSpace") == 2 and kinds.count("Resize") == 2  # the narrow level, and the answer
