"""A network with its description, and the files that hold one. None of them can run code as it loads."""

from __future__ import annotations

import copy
import hashlib
import json
import math
import pickle  # for its error alone
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from historical_recon.contract.description import COLORIZER, SEGMENTER, Description
from historical_recon.contract.normalisation import Bands
from historical_recon.contract.prediction import Model
from historical_recon.errors import InputError

from .data.scene import Seen, seen_by_either
from .networks.blueprint import PIX2PIX, TRANSFORMER, UNET_PLUS_PLUS, Blueprint
from .networks.pix2pix import Generator
from .networks.segmenters import Peer, UnetPlusPlus
from .networks.transformer import Transformer
from .output import write_whole

STARTERS = {task: Path(__file__).parent / "starters" / f"{task}.safetensors" for task in (COLORIZER, SEGMENTER)}
BEST, LAST, MODEL, REPORT, PREVIEWS = "best.safetensors", "last.ckpt", "model.onnx", "report.json", "previews"
NETWORKS: dict[str, type[nn.Module]] = {PIX2PIX: Generator, UNET_PLUS_PLUS: UnetPlusPlus, TRANSFORMER: Transformer}
HALF_MOST = torch.finfo(torch.float16).max


class Answer(nn.Module):
    """A network as the contract has it: chroma, or one probability."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> Tensor:
        result = self.network(image)
        return result[0].float().sigmoid() if isinstance(result, list) else result


@dataclass(frozen=True, eq=False)
class Trained:
    network: nn.Module
    blueprint: Blueprint
    description: Description
    seen: Seen = field(default_factory=dict)

    @classmethod
    def new(cls, blueprint: Blueprint, description: Description, pretrained: bool) -> Trained:
        kind = NETWORKS.get(blueprint.architecture, Peer)
        return cls(kind(blueprint, pretrained).to(memory_format=torch.channels_last), blueprint, description)

    @classmethod
    def load(cls, path: Path, task: str | None = None) -> Trained:
        path = weights_file(path)
        if not path.is_file():
            raise InputError(f"The weights '{path}' were not found: check the name.")
        try:
            metadata, state = _read(path)
            description = Description.from_metadata(metadata, str(path))
            trained = cls.new(Blueprint(**json.loads(metadata["blueprint"])), description, pretrained=False)
            trained.network.load_state_dict(state)
        except (SafetensorError, pickle.UnpicklingError, RuntimeError, KeyError, EOFError, OSError) as error:
            raise InputError(
                f"'{path}' is damaged, or holds no weights from this command: give a run's folder, or its {BEST}."
            ) from error
        if task and description.task != task:
            raise InputError(f"'{path}' is a {description.task}, and a {task} is needed: give other weights.")
        return replace(trained, seen=json.loads(metadata.get("seen", "{}")))

    def recalibrate(self, threshold: float) -> None:
        """Shift a segmenter's odds and not its threshold, as whatever reads a probability takes a half for built."""
        (last,) = (layer for layer in self.network.head.modules() if isinstance(layer, nn.Conv2d))
        last.bias.data -= math.log(threshold / (1 - threshold))

    def averaged_with(self, other: Trained) -> Trained:
        """Weights halfway to their own fine-tuning keep much of what each end does well."""
        networks = {(one.blueprint, one.description.resolution_m, one.description.colorizer) for one in (self, other)}
        if len(networks) > 1:
            raise InputError("The weights to average are of another network or input: give a fine-tuning of these.")
        network = copy.deepcopy(self.network)
        for mine, theirs in zip(network.state_dict().values(), other.network.state_dict().values(), strict=True):
            if mine.is_floating_point():
                mine.lerp_(theirs, 0.5)
        description = self.description.also_trained_on(other.description.data, other.description.credits)
        return Trained(network, self.blueprint, description, seen_by_either(self.seen, other.seen))

    def metadata(self) -> dict[str, str]:
        digest = hashlib.sha256()
        for tensor in self.network.state_dict().values():
            digest.update(tensor.cpu().half().numpy().tobytes())  # so that weights stored in half keep their identity
        described = replace(self.description, identity=digest.hexdigest()[:16]).to_metadata()
        seen = {"seen": json.dumps(self.seen)} if self.seen else {}
        return described | {"blueprint": json.dumps(asdict(self.blueprint))} | seen

    def save(self, path: Path, half: bool = False) -> None:
        def stored(tensor: Tensor) -> Tensor:
            halved = half and tensor.dim() > 1 and tensor.abs().max() < HALF_MOST
            return (tensor.half() if halved else tensor).cpu().contiguous()

        state = {name: stored(tensor) for name, tensor in self.network.state_dict().items()}
        write_whole(path, save(state, self.metadata()))

    def model(self, colorizer: Trained | None = None) -> Model:
        """It runs wherever the network is, and leaves that in evaluation mode."""

        def run(tile: Bands) -> Bands:
            batch = torch.from_numpy(tile)[None].to(next(self.network.parameters()).device)
            with torch.no_grad():
                answer = Answer(self.network).eval()(batch.contiguous(memory_format=torch.channels_last))
            return answer[0].float().cpu().numpy()

        return Model(self.description, run, colorizer.model() if colorizer else None)


def weights_file(path: Path) -> Path:
    """Weights, a checkpoint, or the best of a run's folder. A task's name means its starter."""
    return path / BEST if path.is_dir() else STARTERS.get(str(path), path)


def _read(path: Path) -> tuple[dict[str, str], dict[str, Tensor]]:
    if path.suffix == ".ckpt":
        checkpoint = torch.load(path, "cpu", weights_only=True)
        state = {key.removeprefix("network."): value for key, value in checkpoint["state_dict"].items()}
        return checkpoint["metadata"], {key: value for key, value in state.items() if key in checkpoint["network"]}
    with safe_open(path, "pt") as file:
        return file.metadata() or {}, {name: file.get_tensor(name) for name in list(file.keys())}
