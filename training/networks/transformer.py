"""A vision transformer as a segmenter. It knows more than the small networks do, at far more work."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from .blueprint import Blueprint
from .encoders import setting_up
from .parts import centred, convolved, doubling_head

PATCH = 4  # pixels: a house is then a few patches wide, as the things in everyday pictures are
WINDOW, MARGIN = 160, 16
CORE = WINDOW - 2 * MARGIN
TAPS = 4  # blocks whose answers are used, evenly spaced
WIDTH, DETAIL_WIDTH = 128, 32
DROPPED_BLOCKS = 0.1
ENCODER_RATE, RATE_DECAY = 0.2, 0.8  # of the learning rate at the last block, and for each block before it


class _Windowed(nn.Module):
    """Its positions are learnt for one size, so an image of another is seen through windows that overlap."""

    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        with setting_up(name):
            self.model = timm.create_model(
                name.removeprefix("tu-"), pretrained, num_classes=0, drop_path_rate=DROPPED_BLOCKS
            )
            self._enlarged = WINDOW // PATCH * self.model.patch_embed.patch_size[0]
            self.model.set_input_size((self._enlarged, self._enlarged))
            self._taps = [len(self.model.blocks) * (tap + 1) // TAPS - 1 for tap in range(TAPS)]
        self.channels = TAPS * self.model.embed_dim

    def forward(self, image: Tensor) -> Tensor:
        return self._tokens(image) if image.shape[2:] == (WINDOW, WINDOW) else self._through_windows(image)

    def _tokens(self, windows: Tensor) -> Tensor:
        enlarged = functional.interpolate(windows, self._enlarged, mode="bicubic")
        return torch.cat(
            self.model.forward_intermediates(enlarged, self._taps, norm=True, intermediates_only=True), dim=1
        )

    def _through_windows(self, image: Tensor) -> Tensor:
        count, bands, rows, columns = image.shape
        down, across = (rows + CORE - 1) // CORE, (columns + CORE - 1) // CORE
        padded = functional.pad(image, (MARGIN, MARGIN + across * CORE - columns, MARGIN, MARGIN + down * CORE - rows))
        windows = functional.unfold(padded, WINDOW, stride=CORE).transpose(1, 2).reshape(-1, bands, WINDOW, WINDOW)
        edge, side, channels = MARGIN // PATCH, CORE // PATCH, self.channels
        cores = self._tokens(windows)[..., edge:-edge, edge:-edge].reshape(count, down, across, channels, side, side)
        joined = cores.permute(0, 3, 1, 4, 2, 5).reshape(count, channels, down * side, across * side)
        return joined[..., : rows // PATCH, : columns // PATCH]


class Transformer(nn.Module):
    """The transformer says what is there, and a few convolutions of the image say where its edges are."""

    def __init__(self, blueprint: Blueprint, pretrained: bool) -> None:
        super().__init__()
        self.encoder = _Windowed(blueprint.encoder, pretrained)
        self.meaning = nn.Sequential(
            convolved(self.encoder.channels, WIDTH, size=1),
            convolved(WIDTH, WIDTH),
            nn.PixelShuffle(2),
        )
        self.detail = nn.Sequential(convolved(3, DETAIL_WIDTH, stride=2), convolved(DETAIL_WIDTH, DETAIL_WIDTH))
        both = WIDTH // 4 + DETAIL_WIDTH
        self.decoder = nn.Sequential(convolved(both, both), convolved(both, both))
        self.head = doubling_head(both)

    def forward(self, image: Tensor) -> list[Tensor]:
        image = centred(image)
        meaning = self.meaning(self.encoder(image))
        return [self.head(self.decoder(torch.cat([meaning, self.detail(image)], dim=1)))]

    def parameter_groups(self, rate: float) -> list[dict[str, Any]]:
        """Earlier blocks learn more slowly, or a few towns would wipe out what they know of the world."""
        blocks = self.encoder.model.blocks
        rates = dict.fromkeys(self.parameters(), rate)
        for depth, part in enumerate([self.encoder, *blocks]):
            rates |= dict.fromkeys(part.parameters(), rate * ENCODER_RATE * RATE_DECAY ** (len(blocks) - depth))
        return [
            {"params": [parameter for parameter in rates if rates[parameter] == own], "lr": own}
            for own in sorted(set(rates.values()))
        ]
