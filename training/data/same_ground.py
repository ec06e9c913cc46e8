"""Held-out ground is known by its coordinates, so no two scenes may show one place under different ones."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, combinations

import numpy as np

from historical_recon.errors import InputError
from historical_recon.progress import usable_cores

from .landmarks import Landmarks, likely_neighbours
from .places import same_on_the_ground
from .scene import Scene


def check_same_ground_same_crs(scenes: Sequence[Scene]) -> None:
    for one, other in chain(_by_degrees(scenes), _by_pixels(scenes)):
        if one.is_placed and other.is_placed:
            how, remedy = "in different CRSs", "bring both images to one CRS, and export them again"
        else:
            how, remedy = "in tiles that have lost their georeferencing", "leave those out, or give them world files"
        raise InputError(
            f"'{one.name}' and '{other.name}' show the same ground {how}, so validation ground would "
            f"leak into training: {remedy}."
        )


def _by_degrees(scenes: Sequence[Scene]) -> Iterator[tuple[Scene, Scene]]:
    for one, other in combinations([scene for scene in scenes if scene.degrees], 2):
        low, high = np.maximum(one.degrees[:2], other.degrees[:2]), np.minimum(one.degrees[2:], other.degrees[2:])
        if (low < high).all() and not (one.is_placed and other.is_placed and same_on_the_ground(one.crs, other.crs)):
            yield one, other


def _by_pixels(scenes: Sequence[Scene]) -> Iterator[tuple[Scene, Scene]]:
    """Pairs of which only the first is placed."""
    if len({scene.is_placed for scene in scenes}) == 1:
        return
    owners = [scene for scene in scenes for _ in scene.blocks]
    with ThreadPoolExecutor(usable_cores()) as pool:
        blocks = list(pool.map(Landmarks.of, (block[..., :-1] for scene in scenes for block in scene.blocks.values())))
    for one, links in likely_neighbours(blocks).items():
        for other, move, _ in links:
            if owners[one].is_placed > owners[other].is_placed and blocks[one].agrees_with(blocks[other], move):
                yield owners[one], owners[other]
