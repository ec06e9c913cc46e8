"""What the segmenters and the colorizer share."""

from torch import Tensor

from historical_recon.contract.normalisation import MIDDLE, SPREAD


def centred(image: Tensor) -> Tensor:
    """About 0, with a deviation of about 1."""
    return (image - MIDDLE / 255) * (255 / SPREAD)
