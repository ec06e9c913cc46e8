"""A made-up road network: an old core and country roads, with later streets around and between them."""

from dataclasses import dataclass

import numpy as np

from historical_recon.arrays import Flags, Floats

from .fields import smooth_field, smooth_shift

VERTICES = 5


@dataclass(frozen=True, eq=False)
class Town:
    """In metres from the south-west corner."""

    size_m: float
    roads: Floats  # today's segments: segment, vertex, x and y
    old: Flags
    main: Flags
    vanished: Floats  # on the old map, and gone today
    built_up: Flags  # old segments with houses along them


def make_town(seed: int, size_m: float = 4000, block_m: float = 120, old_share: float = 0.4) -> Town:
    """`old_share` is roughly the share of segments that are old."""
    random = np.random.default_rng(seed)
    count = int(1.6 * size_m / block_m)
    steps = random.uniform(0.6, 1.4, (2, count)) * block_m
    axes = np.cumsum(steps, axis=1) - steps.sum(axis=1, keepdims=True) / 2
    nodes = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    nodes += random.normal(0, 0.04 * block_m, nodes.shape)
    starts = np.concatenate([nodes[:-1].reshape(-1, 2), nodes[:, :-1].reshape(-1, 2)])
    ends = np.concatenate([nodes[1:].reshape(-1, 2), nodes[:, 1:].reshape(-1, 2)])
    east, north = np.indices((count, count))
    street = np.concatenate([north[:-1].ravel(), count + east[:, :-1].ravel()])

    turn = random.uniform(0, np.pi / 2)
    roads = starts[:, None] + np.linspace(0, 1, VERTICES)[:, None] * (ends - starts)[:, None]
    roads[:, -1] = ends  # exactly, so that segments share their junctions
    roads = np.cos(turn) * roads + np.sin(turn) * roads[..., ::-1] * [-1, 1] + size_m / 2
    for wavelength in (25 * block_m, 7 * block_m):
        roads += smooth_shift(random, wavelength, 0.03 * wavelength)(roads)
    roads = roads.round(2)
    inside = ((roads > 0.02 * size_m) & (roads < 0.98 * size_m)).all(axis=(1, 2))
    roads, street = roads[inside], street[inside]

    middles = roads.mean(axis=1)
    urban = 0.6 * smooth_field(random, 14 * block_m)(middles) - 4 * np.hypot(*(middles / size_m - 0.5).T)
    urban = urban.argsort().argsort() / len(urban)
    main = (np.arange(2 * count) % 7 == random.integers(7))[street]
    exists = main | ((urban > 0.4) & (random.random(len(roads)) > 0.12))
    # Age follows the town's growth, but whole streets were cut through the old core later too.
    age = urban + 0.12 * random.normal(size=2 * count)[street] + main * random.choice([1, 1, 1, 0], 2 * count)[street]
    old = age >= np.quantile(age[exists], 1 - old_share) if old_share else np.zeros(len(age), bool)
    vanished = ~exists & (random.random(2 * count) < 0.15)[street]
    return Town(size_m, roads[exists], old[exists], main[exists], roads[vanished], (old & (urban > 0.7))[exists])
