"""What the segmenters and the colorizer share."""

from torch import Tensor, nn

from historical_recon.contract.normalisation import MIDDLE, SPREAD


def centred(image: Tensor) -> Tensor:
    """About 0, with a deviation of about 1."""
    return (image - MIDDLE / 255) * (255 / SPREAD)


def doubling_head(channels: int) -> nn.Module:
    """Four pixels for each one of a node at half resolution."""
    return nn.Sequential(nn.Conv2d(channels, 4, 1), nn.PixelShuffle(2))
