"""The command `historical-recon-train`. It imports PyTorch only once the arguments are known to be good."""

import importlib
import sys
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable, Sequence
from pathlib import Path

from historical_recon.contract.description import INPUT_KINDS, SIDE_STEP
from historical_recon.errors import ReconError
from historical_recon.version import VERSION

from .networks.blueprint import SEGMENTERS, TRANSFORMER

LEAST_CROP = 2 * SIDE_STEP


def _number(kind: type, allowed: Callable[[float], bool], rule: str) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not allowed(value := kind(text)):
            raise ArgumentTypeError(f"give {rule}, and not {text}")
        return value

    return number


COUNT = _number(int, lambda value: value > 0, "a whole number above 0")
WHOLE = _number(int, lambda value: 0 <= value < 2**32, "a whole number, 0 or more")
POSITIVE = _number(float, lambda value: 0 < value < float("inf"), "a number above 0")
SHARE = _number(float, lambda value: 0 < value <= 0.5, "a share above 0 and at most 0.5")
PART = _number(float, lambda value: 0 <= value <= 1, "a share from 0 to 1")
CHANCE = _number(float, lambda value: 0 < value < 1, "a probability between 0 and 1")
CROP = _number(int, lambda value: value >= LEAST_CROP and not value % SIDE_STEP, "a multiple of 32, 64 or more")


def _add_data(parser: ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", type=Path, help="tile folders, a folder of them, or FLAIR's folder")
    parser.add_argument("--department", action="append", default=[], help="of FLAIR, such as D085; may be repeated")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")


def _add_run(parser: ArgumentParser, *more_presets: str) -> None:
    _add_data(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, help="the run's folder; the same command again resumes it")
    add("--preset", choices=("compact", "paper", *more_presets), default="compact", help="default: compact")
    add("--credit", action="append", default=[], help="to be stored in the model; may be repeated")
    add = parser.add_argument_group("in place of the preset's").add_argument
    add("--epochs", type=COUNT)
    add("--steps", type=COUNT, help="batches in an epoch")
    add("--batch", type=COUNT, help="crops in a batch, for each device")
    add("--crop", type=CROP, help="a crop's side in pixels")
    add("--learning-rate", type=POSITIVE)
    add("--validation-share", type=SHARE, help="of the ground, to be held out")
    add("--seed", type=WHOLE)
    add = parser.add_argument_group("hardware").add_argument
    add("--devices", type=COUNT, default=1, help="GPUs, or CPU processes, on each node")
    add("--nodes", type=COUNT, default=1)
    add("--precision", choices=("32-true", "bf16-mixed", "16-mixed"), help="default: the quickest that is supported")
    add("--workers", type=WHOLE, help="processes that cut crops; default: up to 16 beside a GPU, else none")


def _add_new_network(parser: ArgumentParser, *more_presets: str) -> None:
    _add_run(parser, *more_presets)
    parser.add_argument("--resolution", type=POSITIVE, help="metres a pixel; default: the tiles', and 1 for FLAIR")
    parser.add_argument(
        "--encoder", help="as segmentation_models_pytorch names it, such as tu-resnet34; a ViT for transformer"
    )
    parser.add_argument(
        "--pretrained", action=BooleanOptionalAction, default=True, help="start from the encoder's published weights"
    )


def make_parser() -> ArgumentParser:
    parser = ArgumentParser("historical-recon-train", description="Train the colorizer and the building segmenter.")
    parser.add_argument("--version", action="version", version=VERSION)
    subparsers = parser.add_subparsers(dest="command", required=True)

    def command(name: str, function: str, summary: str) -> ArgumentParser:
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(function=function)
        return subparser

    _add_new_network(command("colorizer", "commands.train", "Train a colorizer on colour tiles."))

    segmenter = command("segmenter", "commands.train", "Train a building segmenter on tiles with masks.")
    _add_new_network(segmenter, TRANSFORMER)
    segmenter.add_argument("--architecture", choices=SEGMENTERS, help="default: the preset's")
    segmenter.add_argument("--input", choices=INPUT_KINDS, help="default: colorized for paper, and else any")

    finetune = command("finetune", "commands.finetune", "Adapt a segmenter to your photograph.")
    _add_run(finetune, "modern")
    finetune.add_argument("--start", type=Path, help="a run's folder or its weights; default: the starter")
    finetune.add_argument(
        "--footprints", choices=("today", "drawn"), help="of a later date, or drawn on the image; default: as exported"
    )

    for subparser in (segmenter, finetune):
        subparser.add_argument("--drawn-share", type=PART, help="of the crops, on which an invented town is drawn")

    evaluate = command("evaluate", "evaluation.evaluate", "Score a colorizer or a segmenter.")
    _add_data(evaluate)
    evaluate.add_argument(
        "--weights", type=Path, help="a run's folder, its weights, or a starter: segmenter (default), colorizer"
    )
    evaluate.add_argument("--grey", action="store_true", help="show colour tiles to the segmenter as grey")
    evaluate.add_argument("--json", type=Path, help="also write the figures to this file")

    for subparser in (finetune, evaluate):
        subparser.add_argument(
            "--resolution", type=POSITIVE, help="metres a pixel of tiles with no georeferencing; default: the model's"
        )

    for subparser in (segmenter, finetune, evaluate):
        subparser.add_argument("--colorizer", type=Path, help="weights, for colorized input; default: the starter")

    export = command("export", "commands.export_weights", "Write weights as an ONNX model for the plugin.")
    export.add_argument("weights", type=Path, help="a run's folder, its best.safetensors or its last.ckpt")
    export.add_argument("--out", type=Path, required=True, help="a file that ends in .onnx, or in .safetensors")
    export.add_argument("--half", action="store_true", help="store the weights in 16 bits, for half the size")
    export.add_argument(
        "--threshold", type=CHANCE, help="recalibrate a segmenter, so that this probability becomes 0.5"
    )
    export.add_argument("--average", type=Path, help="other weights, such as those that these were fine-tuned from")
    export.add_argument("--soften", type=POSITIVE, help="have a segmenter's grey input blurred by this many pixels")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = make_parser().parse_args(arguments)
    module, function = options.function.split(".")
    try:
        getattr(importlib.import_module(f".{module}", __package__), function)(options)
    except ReconError as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        sys.exit(f"The Python package {error.name} is not installed: install historical-recon[training] with pip.")
