"""Hold ground out for validation: whole blocks, and the same ones in every scene that shows them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from historical_recon.errors import InputError

from .same_ground import check_same_ground_same_crs
from .scene import BUILT, NO_DATA, OPEN, Key, Scene, Seen, label_counts

Spot = tuple[Scene, Key]


@dataclass(frozen=True)
class Split:
    training: list[Scene]  # without the held-out blocks, image and labels alike
    validation: list[Spot]

    @property
    def block_counts(self) -> dict[str, int]:
        return {"training": sum(len(scene.blocks) for scene in self.training), "validation": len(self.validation)}

    @property
    def seen(self) -> Seen:
        sides = ((self.validation, False), (spots_of(self.training, labelled=True), True))
        return {name: trained_on for spots, trained_on in sides for scene, key in spots for name in scene.names_of(key)}


def spots_of(scenes: Sequence[Scene], labelled: bool) -> list[Spot]:
    """The blocks that can be scored."""
    most = BUILT if labelled else NO_DATA - 1
    return [(scene, key) for scene in scenes for key, block in scene.blocks.items() if block[..., -1].min() <= most]


def split_by_area(scenes: Sequence[Scene], share: float, labelled: bool, seed: int, seen: Seen | None = None) -> Split:
    """Ground that the starting weights have `seen` stays on its side."""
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
    known = _sides_before(spots, seen) if seen else {}
    built = {key for key in keys if counts[key][BUILT]}
    held_out, fresh = _still_to_split(keys, built, known)
    # The most built block is left to learn from, and one with buildings must be held out.
    latest = 1 / share if built & held_out else min(1 / share, len(built.intersection(fresh)) or len(fresh))
    held_out |= {fresh[int(index)] for index in np.arange(generator.uniform(1, max(1, latest)), len(fresh), 1 / share)}
    kept = [replace(scene, blocks={k: v for k, v in scene.blocks.items() if k not in held_out}) for scene in scenes]
    return Split([scene for scene in kept if scene.blocks], [spot for spot in spots if spot[1] in held_out])


def _sides_before(spots: Sequence[Spot], seen: Seen) -> dict[Key, bool]:
    """For each block that has been seen, whether any of it was trained on."""
    known: dict[Key, bool] = {}
    for scene, key in spots:
        for name in seen.keys() & scene.names_of(key):
            known[key] = known.get(key, False) or seen[name]
    return known


def _still_to_split(keys: list[Key], built: set[Key], known: dict[Key, bool]) -> tuple[set[Key], list[Key]]:
    """The blocks that were held out before, and the new ones. All are new if a side would otherwise lack buildings."""
    held_out, fresh = {key for key in known if not known[key]}, [key for key in keys if key not in known]
    if not known or (built - held_out and (built & held_out or len(built.intersection(fresh)) > 1)):
        return held_out, fresh
    print("The held-out ground may have been trained on before, which would flatter its figures.")
    return set(), keys
