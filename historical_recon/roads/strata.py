"""Short and long roads, which stand for town and country, and a sample of each."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Flags, Floats, Integers, Texts

SHORT, LONG, ALL = "short", "long", "all"
USUAL_PERCENTILE = 90.0


@dataclass(frozen=True, eq=False)
class Strata:
    long: Flags
    long_from_m: float

    @classmethod
    def by_length(cls, length_m: Floats, counted: Flags, percentile: float) -> Strata:
        """The percentile is that of the `counted` segments."""
        threshold = float(np.percentile(length_m[counted], percentile))
        return cls(length_m >= threshold, threshold)

    @property
    def names(self) -> Texts:
        return np.array([SHORT, LONG], object)[self.long.astype(int)]

    def of(self, chosen: Flags) -> dict[str, Flags]:
        """All the chosen segments, the short ones and the long ones."""
        return {ALL: chosen, SHORT: chosen & ~self.long, LONG: chosen & self.long}

    def figures(self, chosen: Flags, length_m: Floats) -> list[dict[str, Any]]:
        return [
            {"stratum": name, "segments": members.sum(), "km": length_m[members].sum() / 1000}
            for name, members in self.of(chosen).items()
        ]

    def sizes(self, counted: Flags) -> Floats:
        """For each segment, how many counted ones its stratum has."""
        return np.bincount(self.long[counted], minlength=2)[self.long.astype(int)].astype(float)


def draw_sample(strata: Strata, eligible: Flags, size: int, seed: int) -> Integers:
    """Up to `size` of each stratum, shuffled, so that labelling may stop anywhere."""
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(eligible))
    drawn = [shuffled[strata.long[shuffled] == long][:size] for long in (False, True)]
    turns = np.concatenate([np.arange(len(rows)) for rows in drawn])
    return np.concatenate(drawn)[np.argsort(turns, kind="stable")]
