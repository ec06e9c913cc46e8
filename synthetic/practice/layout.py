"""Where a scrap's roads run."""

import numpy as np
from scipy.spatial import Voronoi

from historical_recon.arrays import Floats

from ..fields import smooth_shift
from .pen import SIZE, Pen, resample


def country_roads(pen: Pen, mean_count: float) -> list[Floats]:
    roads: list[Floats] = []
    for _ in pen.times(mean_count):
        wavelength, trunk = pen.between(80, 500), roads[pen.random.integers(len(roads))] if roads else None
        start = trunk[pen.random.integers(len(trunk))] if trunk is not None and pen.chance(0.6) else None
        road = pen.curve(wavelength * pen.between(0.002, 0.06), wavelength, start)
        roads.append(resample(resample(road, pen.between(20, 70)), 2) if pen.chance(0.3) else road)
    return roads


def town_streets(pen: Pen, block: float, radius: float) -> list[Floats]:
    """A grid of streets or a tangle of them, one path per block's side."""
    centre, along = pen.points(1)[0], pen.direction()
    count = int(min(30, 2 * radius / block + 2))
    if pen.chance(0.6):
        steps = block * pen.random.uniform(0.75, 1.25, (2, count)) * [[1], [pen.between(1, 2.5)]]
        axes = np.cumsum(steps, axis=1) - steps.sum(axis=1, keepdims=True) / 2
        nodes = np.stack(np.meshgrid(*axes), axis=-1) + pen.random.normal(
            0, block * pen.between(0.002, 0.12), (count, count, 2)
        )
        sides = np.concatenate(
            [
                np.stack(pair, axis=2).reshape(-1, 2, 2)
                for pair in ((nodes[:-1], nodes[1:]), (nodes[:, :-1], nodes[:, 1:]))
            ]
        )
    else:
        cells = Voronoi(pen.random.uniform(-1, 1, (count**2 + 5, 2)) * count * block * 0.7)
        sides = cells.vertices[[ridge for ridge in cells.ridge_vertices if min(ridge) >= 0]]
    sides = sides[
        (np.linalg.norm(sides, axis=2).max(axis=1) < radius) & (pen.random.random(len(sides)) > pen.between(0.03, 0.4))
    ]
    sides = centre + sides @ np.array([along, along[::-1] * [-1, 1]])
    bend = smooth_shift(pen.random, 6 * block, block * pen.between(0.005, 0.2))
    paths = (resample(side, 3) for side in sides if np.abs(side - SIZE / 2).max(axis=1).min() < SIZE)
    return [path + bend(path) for path in paths]
