"""When something appeared: an interval between two epochs, open at either end of the series."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Integers, Texts

UNKNOWN = "unknown"


def most_likely_steps(log_odds: Floats) -> tuple[Integers, Floats]:
    """For each row, the epoch from which it most likely stands, and the chance of that.

    `log_odds` is each epoch's evidence that it stood, or NaN. The number of epochs means after the last.
    Before the evidence, all the intervals that the known epochs bound are equally likely.
    """
    from_here = np.cumsum(np.nan_to_num(log_odds)[:, ::-1], axis=1)[:, ::-1]
    likelihood = np.column_stack([np.where(np.isnan(log_odds), -np.inf, from_here), np.zeros(len(log_odds))])
    chance = 1 / np.exp(likelihood - likelihood.max(axis=1, keepdims=True)).sum(axis=1)
    return likelihood.argmax(axis=1), np.where(np.isnan(log_odds).all(axis=1), np.nan, chance)


def first_sightings(seen: Flags) -> Integers:
    return np.where(seen.any(axis=1), seen.argmax(axis=1), seen.shape[1])


def interval_name(last_absent: float, first_year: float) -> str:
    if np.isnan(last_absent):
        return UNKNOWN if np.isnan(first_year) else f"by {first_year:.0f}"
    return f"after {last_absent:.0f}" if np.isnan(first_year) else f"{last_absent:.0f} to {first_year:.0f}"


def period_names(years: Sequence[int]) -> list[str]:
    """Up to the first epoch, between each two, and after the last."""
    return list(map(interval_name, [np.nan, *years], [*years, np.nan]))


@dataclass(frozen=True, eq=False)
class Dates:
    steps: Integers  # the first epoch in which each stands
    first_year: Floats
    last_absent: Floats

    @classmethod
    def of(cls, steps: Integers, known: Flags, years: Sequence[int]) -> Dates:
        """An epoch that is not `known` for a row widens its interval."""
        absent = known & (np.arange(len(years)) < steps[:, None])
        return cls(steps, np.append(years, np.nan)[steps], np.fmax.reduce(np.where(absent, years, np.nan), axis=1))

    def names(self) -> Texts:
        pairs = np.nan_to_num(self.last_absent) + 1j * np.nan_to_num(self.first_year)
        _, examples, which = np.unique(pairs, return_index=True, return_inverse=True)
        return np.array([interval_name(self.last_absent[row], self.first_year[row]) for row in examples], object)[which]
