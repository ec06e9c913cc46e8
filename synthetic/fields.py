"""Smooth random fields, from which terrain, distortion and stains are made."""

from collections.abc import Callable

import numpy as np

from historical_recon.arrays import Floats

WAVES = 12
Field = Callable[[Floats], Floats]


def smooth_field(random: np.random.Generator, wavelength_m: float) -> Field:
    """A function of x and y with mean 0 and a standard deviation of about 1."""
    angles, phases = random.uniform(0, 2 * np.pi, (2, WAVES))
    waves = np.array([np.cos(angles), np.sin(angles)]) * random.uniform(0.5, 1.5, WAVES) * 2 * np.pi / wavelength_m
    return lambda points: np.sin(points @ waves + phases).sum(axis=-1) * np.sqrt(2 / WAVES)


def smooth_shift(random: np.random.Generator, wavelength_m: float, size_m: float) -> Field:
    """A function of x and y that gives a vector, about `size_m` long on each axis."""
    east, north = smooth_field(random, wavelength_m), smooth_field(random, wavelength_m)
    return lambda points: size_m * np.stack([east(points), north(points)], axis=-1)
