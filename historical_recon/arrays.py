"""Array types, and helpers for rows that come in runs of unequal length."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Texts = NDArray[np.object_]


def expand(counts: Integers) -> tuple[Integers, Integers]:
    """For runs of these lengths, each element's run and its place in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def tiers_by(values: Floats, is_gap: Callable[[Floats, Floats], Flags]) -> Integers:
    """Each value's tier, from 0 for the largest. `is_gap` says of sorted neighbours, lower first, whether they part."""
    ordered = np.sort(values)
    above_a_gap = ordered[1:][is_gap(ordered[:-1], ordered[1:])]
    return np.asarray((values[:, None] < above_a_gap).sum(axis=1))


def mean_by(group: Integers, values: Floats | Flags, size: int, weights: Floats | None = None) -> Floats:
    """The mean of `values` in each of `size` groups; NaN for a group with no weight."""
    total = np.bincount(group, values if weights is None else values * weights, size)
    weight = np.bincount(group, weights, size)
    return np.divide(total, weight, out=np.full(size, np.nan), where=weight > 0)
