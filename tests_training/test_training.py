"""Training, resuming, fine-tuning and scoring, through the command."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from PIL import Image

from historical_recon.contract.prediction import Model
from synthetic.aerial import make_aerial
from training.data import crops
from training.lessons.colorizing import Colorizing
from training.lessons.lesson import Lesson
from training.presets import COLORIZER_RECIPES, FINETUNING_RECIPES
from training.weights import STARTERS, Trained

from .helpers import QUICK, ROOT, SMALL, command, logged, refusal, report, save_tiles, train

ONE_STEP = ("--epochs", 1, "--steps", 1)
DEADLOCK_SECONDS = 240


def process(*arguments):
    arguments = [sys.executable, "-m", "training", *map(str, arguments)]
    return subprocess.Popen(arguments, cwd=ROOT, env={**os.environ, "OMP_NUM_THREADS": "1"})


def same_weights(first, second):
    first, second = (Trained.load(path).network.state_dict() for path in (first, second))
    return all(torch.equal(first[name], second[name]) for name in first)


def test_the_segmenter_learns(segmenter):
    losses = logged(segmenter, "loss")
    assert losses[-1] < 0.9 * losses[0]
    assert report(segmenter)["best"]["iou"] == pytest.approx(max(logged(segmenter, "val_iou")))
    assert len(list(segmenter.glob("previews/*.jpg"))) == 3


def test_a_preview_shows_what_a_grey_model_is_given(tiles, tmp_path):
    starter = Trained.load(STARTERS["segmenter"])
    replace(starter, description=replace(starter.description, input_kind="grey")).save(tmp_path / "grey.safetensors")
    run = train("finetune", tiles, tmp_path / "run", *SMALL, *ONE_STEP, "--start", tmp_path / "grey.safetensors")
    assert np.ptp(np.asarray(Image.open(run / "previews" / "epoch-001.jpg")), axis=2).max() <= 1


def test_the_colorizer_learns(colorizer):
    losses = logged(colorizer, "loss")
    assert losses[-1] < 0.7 * losses[0]
    assert logged(colorizer, "discriminator")


def test_the_discriminator_learns_to_tell_an_untrained_colorizer(tiles, tmp_path, monkeypatch):
    """Against a colorizer that learns too, its loss may go either way."""
    monkeypatch.setitem(COLORIZER_RECIPES, "compact", replace(COLORIZER_RECIPES["compact"], unopposed_share=0))
    monkeypatch.setattr(Colorizing, "optimiser", lambda _, parameters, **__: torch.optim.SGD(parameters, 0))
    losses = logged(train("colorizer", tiles, tmp_path, *QUICK, "--epochs", 2, "--steps", 40), "discriminator")
    assert losses[-1] < 0.9 * losses[0]


def test_a_killed_run_resumes_to_the_same_weights(tiles, tmp_path):
    arguments = ("segmenter", tiles, *QUICK, "--epochs", 4, "--steps", 6, "--workers", 1, "--out")
    unbroken, killed = process(*arguments, tmp_path / "whole"), process(*arguments, tmp_path / "killed")
    while not (tmp_path / "killed/last.ckpt").exists() and killed.poll() is None:
        time.sleep(0.02)
    killed.kill()
    killed.wait()
    assert not (tmp_path / "killed/model.onnx").exists()
    renamed = shutil.copytree(tiles, tmp_path / "renamed")
    assert process("segmenter", renamed, *arguments[2:], tmp_path / "killed").wait() == unbroken.wait() == 0
    assert same_weights(tmp_path / "killed/last.ckpt", tmp_path / "whole/last.ckpt")
    assert report(tmp_path / "killed") == report(tmp_path / "whole")
    assert "other settings" in refusal(*arguments, tmp_path / "killed", "--seed", 1)

    corrected = make_aerial(0).built
    corrected[5, 5] ^= True
    relabelled = save_tiles(tmp_path / tiles.name, built=corrected)
    assert "or tiles" in refusal("segmenter", relabelled, *arguments[2:], tmp_path / "killed")


def test_workers_start_on_a_machine_with_many_cores(tiles, tmp_path, monkeypatch):
    """Later footprints are sifted first, which starts OpenCV's threads."""
    monkeypatch.setenv("OPENCV_FOR_THREADS_NUM", "16")
    run = process("finetune", tiles, *SMALL, *ONE_STEP, "--footprints", "today", "--workers", 2, "--out", tmp_path)
    try:
        assert run.wait(DEADLOCK_SECONDS) == 0 and (tmp_path / "model.onnx").exists()
    finally:
        run.kill()


@pytest.mark.parametrize("kind", ["finetune", "colorizer"])
def test_two_processes_train_together(tiles, tmp_path, kind, capfd):
    options = SMALL if kind == "finetune" else QUICK
    assert process(kind, tiles, *options, "--epochs", 6, "--steps", 1, "--devices", 2, "--out", tmp_path).wait() == 0
    assert capfd.readouterr().out.count("3 for training, 1 held out") == 1
    command("evaluate", tiles, "--weights", tmp_path, "--json", tmp_path / "all.json")
    assert (tmp_path / "model.onnx").exists() and report(tmp_path)["blocks"] == {"training": 3, "validation": 1}
    assert len(logged(tmp_path, "loss")) == 6


def test_the_paper_preset_takes_a_step_and_exports(tiles, tmp_path):
    small = ("--preset", "paper", *QUICK, *ONE_STEP, "--batch", 2)
    colorizer = train("colorizer", tiles, tmp_path / "colorizer", *small)
    segmenter = train("segmenter", tiles, tmp_path / "segmenter", *small, "--colorizer", colorizer)
    trained = Trained.load(segmenter)
    assert (trained.description.input_kind, trained.description.normalisation) == ("colorized", "tile")
    assert trained.description.colorizer == Trained.load(colorizer).description.identity
    assert (segmenter / "model.onnx").stat().st_size > 100e6  # EfficientNet-B5
    assert len(trained.network.train()(torch.rand(2, 3, 64, 64))) == 5  # deep supervision
    assert "another colorizer" in refusal("evaluate", tiles, "--weights", segmenter)


@pytest.mark.parametrize("architecture", ["segformer", "deeplabv3+", "fpn"])
def test_the_papers_other_architectures(tiles, tmp_path, architecture):
    train("segmenter", tiles, tmp_path, *QUICK, *ONE_STEP, "--architecture", architecture, "--input", "rgb")
    assert Trained.load(tmp_path).blueprint.architecture == architecture and (tmp_path / "model.onnx").exists()


def test_finetuning_adapts_to_a_negative(tmp_path):
    negative = save_tiles(tmp_path / "tiles", image=255 - make_aerial(0).image[..., 1])
    figures = report(train("finetune", negative, tmp_path / "run", *SMALL, "--epochs", 3, "--steps", 15))
    assert figures["best"]["iou"] > figures["before"]["iou"] + 0.1
    assert Trained.load(tmp_path / "run").description.input_kind == "grey"


def test_finetuning_never_hands_back_a_worse_model(tiles, tmp_path, capsys):
    train("finetune", tiles, tmp_path, *SMALL, "--epochs", 1, "--steps", 3, "--learning-rate", 1)
    assert report(tmp_path)["best"]["epoch"] == 0 and "the one that you began with" in capsys.readouterr().out
    assert same_weights(tmp_path, STARTERS["segmenter"])
    assert Trained.load(tmp_path).description == Trained.load(STARTERS["segmenter"]).description


@pytest.mark.parametrize(
    ("options", "least", "most"),
    [((), 1, 19), (("--preset", "modern"), 1, 19), (("--drawn-share", 0), 0, 0), (("--drawn-share", 1), 20, 20)],
)
def test_finetuning_draws_towns_on_the_share_of_crops_asked_for(tiles, tmp_path, monkeypatch, options, least, most):
    drawing = Mock(wraps=crops.with_town)
    monkeypatch.setattr(crops, "with_town", drawing)
    train("finetune", tiles, tmp_path, *SMALL, "--epochs", 1, "--steps", 1, "--batch", 20, "--workers", 0, *options)
    assert least <= drawing.call_count <= most


def test_the_first_stage_trains_the_decoder_alone(tiles, tmp_path, monkeypatch):
    monkeypatch.setitem(FINETUNING_RECIPES, "compact", replace(FINETUNING_RECIPES["compact"], frozen_share=1))
    train("finetune", tiles, tmp_path, *SMALL, *ONE_STEP)
    before, after = (
        Trained.load(path).network.state_dict() for path in (STARTERS["segmenter"], tmp_path / "last.ckpt")
    )
    changed = {name.partition(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert "decoder" in changed and "encoder" not in changed


def test_evaluate_counts_as_by_hand(tiles, tmp_path, monkeypatch):
    def all_built(trained, colorizer=None):
        return Model(trained.description, lambda tile: np.ones_like(tile[:1]))

    monkeypatch.setattr(Trained, "model", all_built)
    command("evaluate", tiles, "--json", tmp_path / "figures.json")
    share, mean = make_aerial(0).built.mean(), json.loads((tmp_path / "figures.json").read_text())["mean"]
    assert (mean["iou"], mean["miou"], mean["recall"]) == pytest.approx((share, share / 2, 1))


def test_the_starter_colorizer_is_scored_beside_its_baselines(tiles, tmp_path):
    command("evaluate", tiles, "--weights", "colorizer", "--json", tmp_path / "figures.json")
    mean = json.loads((tmp_path / "figures.json").read_text())["mean"]
    assert mean["grey_psnr"] < min(mean["constant_psnr"], mean["psnr"]) and 0.8 < mean["ssim"] < 1


def test_a_finished_run_is_not_overwritten(tiles, segmenter, tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"mine")
    assert "holds a finished model" in refusal("segmenter", tiles, *QUICK, "--out", tmp_path)
    assert "to start from" in refusal("finetune", tiles, "--start", segmenter, "--out", segmenter)
    assert "would be lost" in refusal("export", segmenter, "--threshold", 0.3, "--out", segmenter / "best.safetensors")
    (tmp_path / "model.onnx").rename(tmp_path / "best.safetensors")
    assert "holds a finished model" in refusal("segmenter", tiles, *QUICK, "--out", tmp_path)


def test_repeating_a_finished_run_keeps_its_recalibrated_model(tiles, tmp_path):
    model = train("segmenter", tiles, tmp_path, *QUICK, *ONE_STEP) / "model.onnx"
    model.write_bytes(b"recalibrated")
    train("segmenter", tiles, tmp_path, *QUICK, *ONE_STEP)
    assert model.read_bytes() == b"recalibrated"


def test_a_terminated_run_fails_and_can_start_again(tiles, tmp_path, monkeypatch):
    arguments = ("finetune", tiles, *SMALL, "--epochs", 1, "--steps", 2, "--out", tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Lesson, "on_train_batch_start", lambda *_: signal.raise_signal(signal.SIGTERM))
        assert "the same command goes on" in refusal(*arguments)
    command(*arguments)
    assert (tmp_path / "model.onnx").exists()


def test_weights_remember_their_ground_and_models_do_not(tiles, segmenter, tmp_path, capsys):
    seen = Trained.load(segmenter).seen
    later = train("finetune", tiles, tmp_path, *SMALL, *ONE_STEP, "--start", segmenter, "--seed", 1)
    assert sorted(seen.values()) == [False, True, True, True] and Trained.load(later / "last.ckpt").seen == seen
    assert min(seen).encode() not in (later / "model.onnx").read_bytes()
    command("evaluate", tiles, "--weights", segmenter)
    assert "trained on 3 of these 4 blocks" in capsys.readouterr().out


def test_what_deeplab_cannot_take_is_named(tiles, tmp_path):
    deeplab = (*QUICK, *ONE_STEP, "--architecture", "deeplabv3+", "--encoder")
    assert "does not suit" in refusal("segmenter", tiles, *deeplab, "vgg11", "--out", tmp_path / "a")
    start = train("segmenter", tiles, tmp_path / "b", *deeplab, "mobilenet_v2")
    assert "--batch 2" in refusal("finetune", tiles, "--start", start, "--batch", 1, "--out", tmp_path / "c")


def test_figures_that_cannot_be_written(tiles, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    for path in (".", "file/figures.json"):
        assert "cannot be written" in refusal("evaluate", tiles, "--json", path)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_an_absent_gpu(tiles, tmp_path):
    assert "no CUDA GPU" in refusal("finetune", tiles, "--out", tmp_path, "--device", "cuda")
