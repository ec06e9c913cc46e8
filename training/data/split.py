"""Hold ground out for validation: whole blocks, and the same ones in every scene that shows them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from historical_recon.errors import InputError

from .loading import check_same_ground_same_crs
from .scene import BUILT, NO_DATA, OPEN, Key, Scene, label_counts

Spot = tuple[Scene, Key]


@dataclass(frozen=True)
class Split:
    training: list[Scene]  # without the held-out blocks, image and labels alike
    validation: list[Spot]

    @property
    def block_counts(self) -> dict[str, int]:
        return {"training": sum(len(scene.blocks) for scene in self.training), "validation": len(self.validation)}


def spots_of(scenes: Sequence[Scene], labelled: bool) -> list[Spot]:
    """The blocks that can be scored."""
    most = BUILT if labelled else NO_DATA - 1
    return [(scene, key) for scene in scenes for key, block in scene.blocks.items() if block[..., -1].min() <= most]


def split_by_area(scenes: Sequence[Scene], share: float, labelled: bool, seed: int) -> Split:
    check_same_ground_same_crs(scenes)
    spots = spots_of(scenes, labelled)
    counts: dict[Key, np.ndarray] = defaultdict(lambda: np.zeros(NO_DATA + 1, int))
    for scene, key in spots:
        counts[key] += label_counts(scene.blocks[key])
    if sum(bool(count[BUILT]) or not labelled for count in counts.values()) < 2:
        raise InputError(
            f"'{scenes[0].name}' is too small to hold any ground out for validation: "
            f"{'label buildings in' if labelled else 'give tiles of'} two or more places, 300 m or more apart."
        )
    # Even steps through the blocks, from the most built to the least, give both sides town and country.
    generator = np.random.default_rng(seed)
    keys = sorted(counts, key=lambda key: (-counts[key][BUILT], -counts[key][OPEN], generator.random()))
    built_up = sum(bool(counts[key][BUILT]) for key in keys) or len(keys)
    start = generator.uniform(1, max(1, min(1 / share, built_up)))
    held_out = {keys[int(index)] for index in np.arange(start, len(keys), 1 / share)}
    kept = [replace(scene, blocks={k: v for k, v in scene.blocks.items() if k not in held_out}) for scene in scenes]
    return Split([scene for scene in kept if scene.blocks], [spot for spot in spots if spot[1] in held_out])
