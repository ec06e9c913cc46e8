"""The colorizer: a U-Net with self-attention at a sixteenth of the resolution, and its patch discriminator."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .blueprint import Blueprint
from .encoders import make_encoder
from .parts import centred

CHROMA_UNIT = 32.0  # of a* and b*, for one unit of the last layer
WIDE_ENCODER, WIDE_DECODER, SLIM_DECODER = (64, 128, 256, 512), (256, 128, 64), (64, 32, 16)


def _halving(channels: int, width: int, normalised: bool = True, stride: int = 2) -> nn.Module:
    norm = nn.BatchNorm2d(width) if normalised else nn.Identity()
    return nn.Sequential(nn.Conv2d(channels, width, 4, stride, 1, bias=not normalised), norm, nn.LeakyReLU(0.2))


class _OwnEncoder(nn.Module):
    out_channels = (1, *WIDE_ENCODER)

    def __init__(self) -> None:
        super().__init__()
        self.levels = nn.ModuleList(_halving(wide, wider, wide > 1) for wide, wider in pairwise(self.out_channels))

    def forward(self, image: Tensor) -> list[Tensor]:
        features = [image]
        for level in self.levels:
            features.append(level(features[-1]))
        return features


class SelfAttention(nn.Module):
    """Every position draws on every other. It starts switched off, and learns how much to add."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query, self.key = nn.Conv2d(channels, channels // 8, 1), nn.Conv2d(channels, channels // 8, 1)
        self.value, self.gain = nn.Conv2d(channels, channels, 1), nn.Parameter(torch.zeros(1))
        self.scale = (channels // 8) ** -0.5

    def forward(self, features: Tensor) -> Tensor:
        query, key, value = (part(features).flatten(2) for part in (self.query, self.key, self.value))
        weights = torch.softmax(query.transpose(1, 2) @ key * self.scale, dim=-1)
        return features + self.gain * (value @ weights.transpose(1, 2)).reshape(features.shape)


class Generator(nn.Module):
    """Grey in, a* and b* out. It enlarges by interpolation, as transposed convolutions leave a chequer."""

    def __init__(self, blueprint: Blueprint, pretrained: bool) -> None:
        super().__init__()
        self.encoder = make_encoder(blueprint.encoder, 1, True, pretrained) if blueprint.encoder else _OwnEncoder()
        *skips, deepest = self.encoder.out_channels[1:]
        widths = SLIM_DECODER if blueprint.slim else WIDE_DECODER
        self.attention = SelfAttention(deepest)
        self.decoder = nn.ModuleList(
            nn.Sequential(nn.Conv2d(below + skip, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU())
            for below, skip, width in zip((deepest, *widths[:-1]), reversed(skips), widths, strict=True)
        )
        self.head = nn.Conv2d(widths[-1], 2, 3, padding=1)

    def forward(self, grey: Tensor) -> Tensor:
        *skips, deepest = self.encoder(centred(grey))[1:]
        features = self.attention(deepest)
        for level, skip in zip(self.decoder, reversed(skips), strict=True):
            features = level(torch.cat([functional.interpolate(features, scale_factor=2.0), skip], 1))
        return functional.interpolate(self.head(features).float() * CHROMA_UNIT, scale_factor=2.0, mode="bilinear")


class PatchDiscriminator(nn.Module):
    """The log odds, for each patch of 70 pixels, that its chroma is the true one for its grey."""

    def __init__(self, slim: bool) -> None:
        super().__init__()
        width = 16 if slim else 64
        self.layers = nn.Sequential(
            _halving(3, width, normalised=False),
            _halving(width, 2 * width),
            _halving(2 * width, 4 * width),
            _halving(4 * width, 8 * width, stride=1),
            nn.Conv2d(8 * width, 1, 4, padding=1),
        )

    def forward(self, grey: Tensor, chroma: Tensor) -> Tensor:
        return self.layers(torch.cat([centred(grey), chroma / CHROMA_UNIT], 1))
