"""What the segmenters and the colorizer share."""

import segmentation_models_pytorch as smp
from torch import Tensor, nn

from historical_recon.contract.normalisation import MIDDLE, SPREAD
from historical_recon.errors import SetupError


def centred(image: Tensor) -> Tensor:
    """About 0, with a deviation of about 1."""
    return (image - MIDDLE / 255) * (255 / SPREAD)


def make_encoder(name: str, channels: int, depth: int, pretrained: bool) -> nn.Module:
    weights = name.startswith("tu-") or "imagenet"  # timm's names say which weights
    try:
        return smp.encoders.get_encoder(name, channels, depth, weights if pretrained else None)
    except (KeyError, RuntimeError, OSError, ValueError) as error:
        raise SetupError(
            f"The encoder '{name}' cannot be set up ({str(error).splitlines()[0][:200]}): check its name and the "
            "connection to huggingface.co, or do without ImageNet's weights with --no-pretrained."
        ) from error
