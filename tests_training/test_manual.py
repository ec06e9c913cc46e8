"""The manual's training commands."""

import shlex

from tests.manual import PAGES, ROOT, commands_of
from training.cli import make_parser

from .helpers import SMALL, command, save_tiles


def training_commands(*pages):
    every = (shlex.split(line) for page in pages for line in commands_of(page))
    return [words[1:] for words in every if words[0].endswith("historical-recon-train")]


def test_every_command_is_understood():
    understood = {make_parser().parse_args(words).command for words in training_commands(*PAGES)}
    assert understood == {"colorizer", "segmenter", "finetune", "evaluate", "export"}


def test_the_tutorial_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_tiles(tmp_path / "tiles")
    (words,) = training_commands(ROOT / "docs" / "tutorial-finetuning.md")
    command(*words, *SMALL, "--epochs", 1, "--steps", 1)
    assert (tmp_path / "my-model" / "model.onnx").exists()
