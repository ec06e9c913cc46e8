"""What it takes to build a network again, as it is stored with the weights."""

from dataclasses import dataclass

UNET_PLUS_PLUS, TRANSFORMER, PIX2PIX = "unet++", "transformer", "pix2pix"
SEGMENTERS = (UNET_PLUS_PLUS, "segformer", "deeplabv3+", "fpn")


@dataclass(frozen=True)
class Blueprint:
    architecture: str
    encoder: str  # as segmentation_models_pytorch names it; none for Pix2Pix's own
    slim: bool  # four levels and a narrow decoder, where the architecture allows it
    fine: bool = False  # a slim EfficientNet skips a halving, so that it sees houses at twice their size
