"""Building segmenters. Each gives a list of log odds: the answer, then any that only supervise training."""

import segmentation_models_pytorch as smp
from segmentation_models_pytorch.decoders.unetplusplus.decoder import UnetPlusPlusDecoder
from torch import Tensor, nn

from historical_recon.errors import InputError

from .blueprint import Blueprint
from .encoders import make_encoder, refine
from .parts import centred, doubling_head

SLIM_SKIPS, SLIM_DECODER, WIDE_DECODER = (16, 32, 64), (64, 32, 32, 32), (256, 128, 64, 32, 16)
FINE_DECODER, CONTEXT_DILATIONS = (48, 32, 32), (2, 4)
PEERS = {"segformer": smp.Segformer, "deeplabv3+": smp.DeepLabV3Plus, "fpn": smp.FPN}


class _Context(nn.Module):
    """Narrows a fine encoder's deepest level, and gives it back the reach that it lost with its halving."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(channels, width, 1)
        self.widen = nn.Sequential()
        for dilation in CONTEXT_DILATIONS:
            self.widen.append(nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation, bias=False))
            self.widen.extend([nn.BatchNorm2d(width), nn.ReLU()])

    def forward(self, level: Tensor) -> Tensor:
        narrowed = self.narrow(level)
        return narrowed + self.widen(narrowed)


class UnetPlusPlus(nn.Module):
    """The library's nested decoder, with deep supervision: a loss on each node of its top row."""

    def __init__(self, blueprint: Blueprint, pretrained: bool) -> None:
        super().__init__()
        widths = FINE_DECODER if blueprint.fine else SLIM_DECODER if blueprint.slim else WIDE_DECODER
        self.encoder = make_encoder(blueprint.encoder, 3, blueprint.slim, pretrained)
        channels = list(self.encoder.out_channels[-len(widths) - 1 :])  # the decoder leaves out the first
        self.narrowing = nn.ModuleList(nn.Identity() for _ in channels)
        for level, width in enumerate(SLIM_SKIPS if blueprint.slim else (), start=1):
            needs_context = blueprint.fine and level == len(widths)
            self.narrowing[level] = (
                _Context(channels[level], width) if needs_context else nn.Conv2d(channels[level], width, 1)
            )
            channels[level] = width
        if blueprint.fine:
            refine(self.encoder)
        self.decoder = UnetPlusPlusDecoder(channels, widths, len(widths))
        top = len(widths) - 2
        if blueprint.slim:  # convolutions at full resolution would take a third of the time
            self.decoder.blocks[f"x_0_{top + 1}"] = nn.Identity()
        self.head = doubling_head(widths[-1]) if blueprint.slim else nn.Conv2d(widths[-1], 1, 3, padding=1)
        self._supervised = [f"x_{node}_{top}" for node in range(int(blueprint.slim), top + 1)]
        self.side_heads = nn.ModuleList(
            doubling_head(self.decoder.blocks[name].conv2[0].out_channels) for name in self._supervised
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        levels = self.encoder(centred(image))[-len(self.narrowing) :]
        features = [narrow(level) for narrow, level in zip(self.narrowing, levels, strict=True)]
        sides: list[Tensor] = []
        hooks = [
            self.decoder.blocks[name].register_forward_hook(lambda _, __, node, head=head: sides.append(head(node)))
            for name, head in zip(self._supervised, self.side_heads, strict=True)
            if self.training
        ]
        answer = self.head(self.decoder(features))
        for hook in hooks:
            hook.remove()
        return [answer, *sides]


class Peer(nn.Module):
    """An architecture of the paper's comparison, as the library has it."""

    def __init__(self, blueprint: Blueprint, pretrained: bool) -> None:
        super().__init__()
        encoder = make_encoder(blueprint.encoder, 3, False, pretrained, needs_every_level=False)
        try:
            whole = PEERS[blueprint.architecture](blueprint.encoder, encoder_weights=None)
        except ValueError as error:
            raise InputError(f"'{blueprint.encoder}' does not suit {blueprint.architecture}: {error}.") from error
        whole.encoder.load_state_dict(encoder.state_dict())
        self.encoder, self.decoder, self.head = whole.encoder, whole.decoder, whole.segmentation_head

    def forward(self, image: Tensor) -> list[Tensor]:
        return [self.head(self.decoder(self.encoder(centred(image))))]
