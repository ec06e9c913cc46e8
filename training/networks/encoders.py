"""ImageNet's encoders, made fit for tiles and for training on a CPU."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import segmentation_models_pytorch as smp
import torch
from timm.models import EfficientNetFeatures
from timm.models._efficientnet_blocks import SqueezeExcite
from torch import Tensor, nn
from torch.nn import functional

from historical_recon.errors import SetupError

from .depthwise import Depthwise

SLIM_DEPTH, FULL_DEPTH = 4, 5


@contextmanager
def setting_up(name: str) -> Iterator[None]:
    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the classifier's weights go unused
    try:
        yield
    except (AttributeError, KeyError, RuntimeError, OSError, TypeError, ValueError) as error:
        raise SetupError(
            f"The encoder '{name}' cannot be set up ({str(error).splitlines()[0][:200]}): check its name, and that it "
            "suits the architecture. If huggingface.co cannot be reached, do without its weights with --no-pretrained."
        ) from error


def make_encoder(name: str, channels: int, slim: bool, pretrained: bool, needs_every_level: bool = True) -> nn.Module:
    weights = name.startswith("tu-") or "imagenet"  # timm's names say which weights
    with setting_up(name):
        encoder = smp.encoders.get_encoder(
            name, channels, SLIM_DEPTH if slim else FULL_DEPTH, weights if pretrained else None
        )
    if 0 in encoder.out_channels and needs_every_level:
        raise SetupError(f"The encoder '{name}' has no features at half resolution: choose another, or SegFormer.")
    if slim and isinstance(getattr(encoder, "model", None), EfficientNetFeatures):
        encoder.model.blocks = encoder.model.blocks[: encoder.model.feature_info.get("stage")[-1]]
        _remove_gates(encoder, channels)
    for layer in encoder.modules():
        if Depthwise.suits(layer):
            layer.__class__ = Depthwise
    return encoder


def refine(encoder: nn.Module) -> None:
    """Takes out an EfficientNet's second halving, so that its second level has the resolution of its first."""
    halvings = [layer for layer in encoder.modules() if isinstance(layer, nn.Conv2d) and layer.stride == (2, 2)]
    halvings[1].stride = (1, 1)


def _remove_gates(encoder: nn.Module, channels: int) -> None:
    """Squeeze-and-excitation looks at a whole tile, so that an answer would depend on where the tiles fall.

    Each gate's usual setting goes into the convolution that follows it.
    """
    gated = [block for block in encoder.modules() if isinstance(getattr(block, "se", None), SqueezeExcite)]
    settings: list[Tensor] = []
    for block in gated:
        block.se.gate.register_forward_hook(lambda _, __, gate: settings.append(gate.mean(dim=0, keepdim=True)))
    generator = torch.Generator().manual_seed(0)
    octaves = (torch.randn(4, 1, cells, cells, generator=generator) for cells in (4, 8, 16, 32, 64))
    clouds = torch.stack([functional.interpolate(octave, 128, mode="bilinear") for octave in octaves]).sum(0) / 2
    with torch.no_grad():
        encoder.eval()(clouds.expand(-1, channels, -1, -1))
        for block, setting in zip(gated, settings, strict=True):
            (block.conv_pwl if hasattr(block, "conv_pwl") else block.conv_pw).weight.mul_(setting)
            block.se = nn.Identity()
    encoder.train()
