"""What only a GPU can show."""

import json

import pytest
import torch

from synthetic.aerial import make_aerial
from training.lessons.lesson import Lesson

from .helpers import command, logged, refusal, report, save_tiles, train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
SMALL = ("--crop", 64, "--batch", 4, "--validation-share", 0.25, "--workers", 1)
QUICK = (*SMALL, "--no-pretrained")


@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
@pytest.mark.parametrize("kind", ["segmenter", "colorizer"])
def test_both_models_learn_in_mixed_precision(tiles, tmp_path, capsys, kind, precision):
    train(kind, tiles, tmp_path, *QUICK, "--epochs", 5, "--steps", 15, "--precision", precision)
    assert f"1 CUDA ({precision})" in capsys.readouterr().out
    losses = logged(tmp_path, "loss")
    assert losses[-1] < 0.9 * losses[0] and (tmp_path / "model.onnx").exists()


@pytest.mark.parametrize("weights", ["segmenter", "colorizer"])
def test_a_gpu_scores_as_a_cpu_does(tiles, tmp_path, weights):
    def figures(device):
        command("evaluate", tiles, "--weights", weights, "--device", device, "--json", tmp_path / f"{device}.json")
        return json.loads((tmp_path / f"{device}.json").read_text())["mean"]

    assert figures("cuda") == pytest.approx(figures("cpu"), abs=0.01)


def test_finetuning_on_later_footprints(tmp_path):
    negative = save_tiles(tmp_path / "tiles", image=make_aerial(0).image[..., 1] // 2)
    run = train("finetune", negative, tmp_path / "run", *SMALL, "--footprints", "today", "--epochs", 3, "--steps", 15)
    assert report(run)["best"]["iou"] > report(run)["before"]["iou"] and report(run)["doubted_share"] < 1


@pytest.mark.parametrize(("first", "second"), [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_a_stopped_run_resumes_on_either_device(tiles, tmp_path, monkeypatch, first, second):
    def stop(lesson, *_):
        if lesson.current_epoch:
            raise InterruptedError

    arguments = ("segmenter", tiles, tmp_path, *QUICK, "--epochs", 2, "--steps", 3, "--device")
    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(Lesson, "on_train_batch_start", stop)
        train(*arguments, first)
    assert len(logged(train(*arguments, second), "loss")) == 2


def test_the_paper_preset_takes_a_step_at_its_own_size(tiles, tmp_path):
    whole = ("--preset", "paper", "--no-pretrained", "--epochs", 1, "--steps", 1, "--workers", 0)
    colorizer = train("colorizer", tiles, tmp_path / "colorizer", *whole)
    segmenter = train("segmenter", tiles, tmp_path / "segmenter", *whole, "--colorizer", colorizer)
    assert 0 < logged(segmenter, "loss")[0] < 10 and (segmenter / "model.onnx").exists()


def test_too_little_memory_is_named(tiles, tmp_path):
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(0.5e9 / torch.cuda.mem_get_info()[1])
    try:
        message = refusal("segmenter", tiles, *QUICK, "--crop", 512, "--batch", 16, "--out", tmp_path)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "lower --batch or --crop" in message


def test_more_gpus_than_there_are(tiles, tmp_path):
    assert "lower --devices" in refusal("segmenter", tiles, *QUICK, "--devices", 99, "--out", tmp_path)
