"""Run a lesson on Lightning, from its start or from where it was stopped."""

import hashlib
import logging
import pickle  # for its error alone
import sys
import warnings
from dataclasses import dataclass, replace

import torch
from lightning import Trainer
from lightning.pytorch.callbacks import ModelCheckpoint, TQDMProgressBar
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.strategies import DDPStrategy

from historical_recon.contract.description import Description
from historical_recon.errors import InputError, OutputError, SetupError

from .data.scene import BLOCK
from .lessons.lesson import Course, Lesson
from .weights import BEST, LAST, MODEL, PREVIEWS, REPORT


@dataclass(frozen=True)
class Hardware:
    device: str = "auto"
    devices: int = 1
    nodes: int = 1
    precision: str | None = None

    def accelerator(self) -> str:
        if self.device == "cuda" and not torch.cuda.is_available():
            raise SetupError("PyTorch finds no CUDA GPU: install a CUDA build of it, or leave out --device cuda.")
        return "cuda" if self.device != "cpu" and torch.cuda.is_available() else "cpu"

    def usual_precision(self) -> str:
        if self.accelerator() == "cuda":
            return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"
        # Elsewhere a CPU imitates bfloat16, many times as slowly.
        return "bf16-mixed" if torch.cpu._is_avx512_bf16_supported() else "32-true"


def fit(lesson: Lesson, hardware: Hardware) -> bool:
    """Whether this is the process that reports."""
    course, last = lesson.course, lesson.course.folder / LAST
    processes = hardware.devices * hardware.nodes
    lesson.fingerprint = _fingerprint(course, processes, course.trained.description.data)
    resumes = _resumes(course, processes)
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    for advice in (
        ".*does not have many workers",
        ".*exists and is not empty",
        ".*in eval mode",
        ".*LeafSpec",
        ".*`lr_scheduler.step",
    ):
        warnings.filterwarnings("ignore", advice)
    accelerator, precision = hardware.accelerator(), hardware.precision or hardware.usual_precision()
    if accelerator == "cuda" and hardware.devices > torch.cuda.device_count():
        raise SetupError(
            f"PyTorch finds {torch.cuda.device_count()} GPUs, and not {hardware.devices}: lower --devices."
        )
    several, has_bar = processes > 1, sys.stdout.isatty()
    trainer = Trainer(
        accelerator=accelerator,
        devices=hardware.devices,
        num_nodes=hardware.nodes,
        strategy=DDPStrategy(find_unused_parameters=True) if several else "auto",
        precision=precision,
        max_epochs=course.recipe.epochs,
        logger=CSVLogger(course.folder, "logs"),
        callbacks=[ModelCheckpoint(course.folder, last.stem, enable_version_counter=False)]
        + [TQDMProgressBar()] * has_bar,
        enable_progress_bar=has_bar,
        enable_model_summary=False,
        num_sanity_val_steps=0,
        log_every_n_steps=1,
        use_distributed_sampler=False,
        inference_mode=False,
        benchmark=True,  # all crops are of one size
    )
    if trainer.is_global_zero:
        blocks = course.split.block_counts
        print(f"Blocks of {BLOCK} pixels: {blocks['training']} for training, {blocks['validation']} held out.")
        where = f"{processes} {accelerator.upper()} ({precision})"
        print(f"{'Resuming' if resumes else 'Training'} on {where}, into '{course.folder}'.", flush=True)
    try:
        if course.is_finetuning and not resumes:
            trainer.validate(lesson, verbose=False)  # the weights that it starts from are the first best
        trainer.fit(lesson, ckpt_path=last if resumes else None, weights_only=True)
    except torch.OutOfMemoryError as error:
        raise SetupError(
            f"The GPU has too little memory for {course.recipe.batch} crops at once: lower --batch or --crop."
        ) from error
    except SystemExit:  # Lightning's is silent, and after SIGTERM has the status of a success
        sys.exit("Training was stopped: the same command goes on from the last whole epoch.")
    return bool(trainer.is_global_zero)


def _fingerprint(course: Course, processes: int, folder_names: tuple[str, ...]) -> str:
    """Without a set number of steps, the processes decide an epoch's length, and so the schedule."""
    recipe, trained = course.recipe, course.trained
    description = replace(trained.description, data=folder_names)
    settings = (recipe, trained.blueprint, description, course.tiles, recipe.steps or processes)
    return hashlib.sha256(repr(settings).encode()).hexdigest()


def _resumes(course: Course, processes: int) -> bool:
    folder = course.folder
    if not (folder / LAST).exists():
        stopped_early = (folder / PREVIEWS).exists() and not (folder / REPORT).exists()
        if (folder / MODEL).exists() or ((folder / BEST).exists() and not stopped_early):
            raise OutputError(f"'{folder}' holds a finished model: choose another --out, so that it is not lost.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"The folder '{folder}' cannot be made ({error.strerror}): choose another.") from error
        return False
    try:
        checkpoint = torch.load(folder / LAST, "cpu", weights_only=True)
        fingerprint, earlier = checkpoint["fingerprint"], Description.from_metadata(checkpoint["metadata"], LAST)
    except (pickle.UnpicklingError, RuntimeError, KeyError, EOFError, OSError) as error:
        raise InputError(f"'{folder / LAST}' is damaged, or not ours: remove it, or choose another --out.") from error
    if fingerprint != _fingerprint(course, processes, earlier.data):  # the tiles' folders may have been renamed
        raise OutputError(f"'{folder}' holds a run with other settings, devices or tiles: choose another --out.")
    return True
