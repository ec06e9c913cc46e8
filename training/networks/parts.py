"""What several networks share."""

from torch import Tensor, nn

from historical_recon.contract.normalisation import MIDDLE, SPREAD


def centred(image: Tensor) -> Tensor:
    """About 0, with a deviation of about 1."""
    return (image - MIDDLE / 255) * (255 / SPREAD)


def convolved(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def doubling_head(channels: int) -> nn.Module:
    """Four pixels for each one of a node at half resolution."""
    return nn.Sequential(nn.Conv2d(channels, 4, 1), nn.PixelShuffle(2))
