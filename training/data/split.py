"""Hold ground out for validation: whole blocks, and the same ones in every scene that shows them."""

from collections import defaultdict
from collections.abc import Sequence, Set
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

    @property
    def trained_ground(self) -> frozenset[str]:
        return frozenset(scene.ground_of(key) for scene, key in spots_of(self.training, labelled=True))


def spots_of(scenes: Sequence[Scene], labelled: bool) -> list[Spot]:
    """The blocks that can be scored."""
    most = BUILT if labelled else NO_DATA - 1
    return [(scene, key) for scene in scenes for key, block in scene.blocks.items() if block[..., -1].min() <= most]


def split_by_area(
    scenes: Sequence[Scene], share: float, labelled: bool, seed: int, seen: Set[str] = frozenset()
) -> Split:
    """Ground that the starting weights have `seen` is held out only if no other has buildings."""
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
    known = {key for scene, key in spots if scene.ground_of(key) in seen}
    step, first = 1 / share, 1  # the most built block is left to learn from
    if {key in known for key in keys if counts[key][BUILT]} == {True, False}:
        step, first = max(1, step * (1 - len(known) / len(keys))), 0
        keys = [key for key in keys if key not in known]
    elif known:
        print("The held-out ground may have been trained on before, which would flatter its figures.")
    built_up = sum(bool(counts[key][BUILT]) for key in keys) or len(keys)
    start = generator.uniform(first, max(1, min(step, built_up)))
    held_out = {keys[int(index)] for index in np.arange(start, len(keys), step)}
    kept = [replace(scene, blocks={k: v for k, v in scene.blocks.items() if k not in held_out}) for scene in scenes]
    return Split([scene for scene in kept if scene.blocks], [spot for spot in spots if spot[1] in held_out])
