"""What a colorizer or a building segmenter says of itself, in its file's metadata.

Both take `normalisation.normalise`'s result as float32 NCHW, with sides that are multiples of SIDE_STEP. A colorizer
takes one band and gives a* and b*. A segmenter takes three, grey being repeated, and gives one probability.
Grey is first blurred by `softening`.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace

from ..errors import InputError

KEY, CONTRACT = "historical_recon", 2
SIDE_STEP = 32
COLORIZER, SEGMENTER = "colorizer", "segmenter"
GREY, RGB, ANY, COLORIZED = INPUT_KINDS = ("grey", "rgb", "any", "colorized")
BY_IMAGE, BY_TILE, UNCHANGED = "image", "tile", "none"


@dataclass(frozen=True)
class Description:
    task: str
    input_kind: str
    normalisation: str  # whose mean and deviation: the whole image's or each tile's
    resolution_m: float
    tile: int
    overlap: int
    threshold: float = 0.5
    upright: bool = False  # it relies on shadows that fall towards the top
    data: tuple[str, ...] = ()
    credits: tuple[str, ...] = ()
    identity: str = ""  # a digest of the weights
    colorizer: str = ""  # the identity of the colorizer that made a segmenter's input
    softening: float = 0  # pixels of Gaussian blur on grey input, beside which that of resampling hardly matters

    @property
    def bands(self) -> int:
        return 1 if self.task == COLORIZER else 3

    def also_trained_on(self, data: Iterable[str], credits: Iterable[str]) -> Description:
        credited = dict.fromkeys(filter(None, (*self.credits, *credits)))
        return replace(self, data=tuple(dict.fromkeys((*self.data, *data))), credits=tuple(credited))

    def check_colorizer(self, colorizer: Description, resolution_m: float, remedy: str) -> None:
        """A segmenter learns the colours of one colorizer, and fails quietly on another's."""
        if self.colorizer and colorizer.identity != self.colorizer:
            raise InputError(f"The segmenter was trained on the colours of another colorizer: {remedy}.")
        if not math.isclose(colorizer.resolution_m, resolution_m):
            raise InputError(
                f"The colorizer works at {colorizer.resolution_m:g} m and the segmenter at {resolution_m:g} m: "
                "train both at one resolution."
            )

    def to_metadata(self) -> dict[str, str]:
        return {KEY: json.dumps({"contract": CONTRACT, **asdict(self)}, ensure_ascii=False)}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str], name: str) -> Description:
        try:
            stored = json.loads(metadata[KEY])
            if stored.pop("contract") > CONTRACT:
                raise InputError(f"The model '{name}' was made by a later release: update Historical Reconstruction.")
            return cls(**stored | {key: tuple(stored[key]) for key in ("data", "credits")})
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"The description in the model '{name}' is missing or damaged: export it again."
            ) from error
