"""`paper` has the aerial paper's sizes and settings. `compact` trains usefully on a CPU, and made the starters.

`transformer` is a segmenter for a GPU.
"""

from dataclasses import dataclass, replace

from historical_recon.contract.description import (
    ANY,
    BY_IMAGE,
    BY_TILE,
    COLORIZED,
    COLORIZER,
    GREY,
    SEGMENTER,
    Description,
)

from .data.crops import Augmentation
from .networks.blueprint import PIX2PIX, TRANSFORMER, UNET_PLUS_PLUS, Blueprint

PAPER, COMPACT = PRESETS = ("paper", "compact")
MODERN = "modern"  # of fine-tuning alone: on modern imagery, for a model that is to read film
CONSTANT, PLATEAU, LINEAR, COSINE = "constant", "plateau", "linear", "cosine"


@dataclass(frozen=True)
class Recipe:
    crop: int
    batch: int  # for each process
    epochs: int
    steps: int | None  # for each epoch; if none, as many as cover the training ground once
    learning_rate: float
    schedule: str
    augmentation: Augmentation
    validation_share: float
    weight_decay: float = 0
    frozen_share: float = 0  # of the epochs, in which the decoder learns alone
    keeps_statistics: bool = False  # of batch normalisation, which a few masked tiles would distort
    unopposed_share: float = 0  # of the epochs, before a colorizer's discriminator joins
    uses_muon: bool = False
    seed: int = 0


FILM = Augmentation(
    film_share=0.55,
    film_strength=1,
    zoom=1.35,
    favours_buildings=True,
    upright_share=0.95,
    crowded_share=0.35,
    overcast_share=0.25,
    softening=0.9,
    roof_weights=(1, 2.5),
    blank_weight=0.2,
)
FAINT_FILM = Augmentation(film_share=0.35, film_strength=0.8, zoom=1.2, upright_share=0.95)
OWN_FILM = Augmentation(
    film_share=0.5,
    film_strength=0.5,
    zoom=1.3,
    favours_buildings=True,
    upright_share=1,
    crowded_share=0.3,
    drawn_share=0.25,
    roof_weights=(2, 2),
    blank_weight=0.02,
)
# The starter blurs its grey input, and has had its odds shifted.
MORE_FILM = replace(FILM, drawn_share=0.3, softening=0.6, roof_weights=(2, 2.5))
LONG_FILM = replace(FILM, drawn_share=0.25, softening=0.7, roof_weights=(1.25, 2))
_PAPER_SEGMENTER = Recipe(512, 16, 100, None, 1e-4, PLATEAU, Augmentation(), 0.2)
SEGMENTER_RECIPES = {
    PAPER: _PAPER_SEGMENTER,
    COMPACT: Recipe(128, 8, 12, 500, 2e-3, COSINE, FILM, 0.05, 0.05, uses_muon=True),
    TRANSFORMER: Recipe(160, 32, 5, 500, 1e-3, COSINE, LONG_FILM, 0.05, 0.05),
}
COLORIZER_RECIPES = {
    PAPER: Recipe(512, 16, 100, None, 2e-4, LINEAR, Augmentation(), 0.2),
    COMPACT: Recipe(192, 6, 10, 500, 2e-3, COSINE, FAINT_FILM, 0.05, 0.05, unopposed_share=0.8, uses_muon=True),
}
FINETUNING_RECIPES = {
    PAPER: replace(_PAPER_SEGMENTER, epochs=50, learning_rate=1e-5, schedule=CONSTANT, frozen_share=0.4),
    COMPACT: Recipe(
        128, 6, 9, 100, 1e-3, COSINE, OWN_FILM, 0.15, 0.05, frozen_share=0.1, keeps_statistics=True, uses_muon=True
    ),
    MODERN: Recipe(160, 8, 8, 300, 8e-4, COSINE, MORE_FILM, 0.05, 0.05, keeps_statistics=True, uses_muon=True),
}

BLUEPRINTS = {
    (SEGMENTER, PAPER): Blueprint(UNET_PLUS_PLUS, "efficientnet-b5", slim=False),
    (SEGMENTER, COMPACT): Blueprint(UNET_PLUS_PLUS, "tu-efficientnet_b0.ra_in1k", slim=True, fine=True),
    (SEGMENTER, TRANSFORMER): Blueprint(TRANSFORMER, "tu-vit_small_patch14_reg4_dinov2.lvd142m", slim=False),
    (COLORIZER, PAPER): Blueprint(PIX2PIX, "", slim=False),
    # EfficientNet sees further than a crop is wide, and then paints whole tiles too strongly.
    (COLORIZER, COMPACT): Blueprint(PIX2PIX, "tu-mobilenetv2_100.ra_in1k", slim=True),
}
DESCRIPTIONS = {
    (SEGMENTER, PAPER): Description(SEGMENTER, COLORIZED, BY_TILE, 1, 512, 128),
    (SEGMENTER, COMPACT): Description(SEGMENTER, ANY, BY_IMAGE, 1, 768, 160, upright=True),
    (SEGMENTER, TRANSFORMER): Description(SEGMENTER, ANY, BY_IMAGE, 1, 384, 32, upright=True),
    (COLORIZER, PAPER): Description(COLORIZER, GREY, BY_TILE, 1, 512, 128),
    (COLORIZER, COMPACT): Description(COLORIZER, GREY, BY_IMAGE, 1, 512, 128, upright=True),
}
