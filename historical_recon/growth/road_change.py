"""How a road network grew, from its verdicts on the maps of several years."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ..arrays import Flags, Floats
from ..errors import InputError
from ..roads.clustering import are_probabilities
from ..roads.results import Segments, Verdicts
from ..roads.strata import Strata
from ..validation.accuracy import Figures, ratio
from .dates import Dates, first_sightings, most_likely_steps, period_names

TRANSITIONS = ("absent", "new", "disappeared", "persistent")  # by twice the earlier verdict plus the later
SCORE_BINS = 50
LEAST_SURE, USUALLY_SURE, MOST_SURE, USERS_SURE = 0.55, 0.8, 0.98, 0.99999


@dataclass(frozen=True, eq=False)
class NetworkChange:
    segments: Segments
    years: Sequence[int]
    epochs: Sequence[Verdicts]
    percentile: float
    single_date: bool

    @cached_property
    def mapped(self) -> Floats:
        """Segments by epochs: 1, 0 or NaN."""
        return np.column_stack([epoch.historical for epoch in self.epochs])

    @cached_property
    def common(self) -> Flags:
        common = np.isfinite(self.mapped).all(axis=1) & (self.segments.length_m > 0)
        if not common.any():
            counts = np.isfinite(self.mapped).sum(axis=0)
            listed = ", ".join(f"{count:,} in {year}" for count, year in zip(counts, self.years, strict=True))
            raise InputError(
                f"No road of '{self.segments.name}' has a verdict in every epoch ({listed}), so no rate can be given: "
                "use maps that overlap, or leave an epoch out."
            )
        return common

    @cached_property
    def km(self) -> Floats:
        """Each segment's length on the epoch that shows least of it."""
        shown = np.fmin.reduce([np.where(epoch.labelled, 1, epoch.coverage) for epoch in self.epochs])
        return self.segments.length_m * np.nan_to_num(shown, nan=1).clip(0, 1) / 1000

    @cached_property
    def strata(self) -> Strata:
        return Strata.by_length(self.segments.length_m, self.common, self.percentile)

    @cached_property
    def likeliest(self) -> tuple[Dates, Floats]:
        steps, chance = most_likely_steps(np.column_stack([_log_odds(epoch) for epoch in self.epochs]))
        return Dates.of(steps, np.isfinite(self.mapped), self.years), chance

    @cached_property
    def first_seen(self) -> Dates:
        return Dates.of(first_sightings(self.mapped == 1), np.isfinite(self.mapped), self.years)

    @property
    def dates(self) -> Dates:
        return self.likeliest[0] if self.single_date else self.first_seen

    @cached_property
    def disagree(self) -> Flags:
        """Drawn on one map, and missing from a later one."""
        return ((self.mapped == 0) & np.maximum.accumulate(self.mapped == 1, axis=1)).any(axis=1)

    def figures(self) -> Figures:
        as_mapped, common, km = self._tables(self.mapped == 1), self.common, self.km
        partly = np.isfinite(self.mapped).any(axis=1) & ~common
        partly_km = self.segments.length_m[partly].sum() / 1000
        by_period = np.bincount(self.dates.steps[common], km[common], len(self.years) + 1)
        warnings = []
        if partly.any():
            warnings.append(
                f"{partly.sum():,} segments ({partly_km:,.1f} km) are unknown in some epochs. They are dated from the "
                "others, and left out of all kilometres and rates."
            )
        if len({are_probabilities(epoch.score) for epoch in self.epochs if np.isfinite(epoch.score).any()}) > 1:
            warnings.append("The epochs were scored by different methods, whose differences will pass for change.")
        return {
            "years": list(self.years),
            "inputs": [epoch.name for epoch in self.epochs],
            "single_date": self.single_date,
            "common_km": km[common].sum(),
            "partly_covered_km": partly_km,
            "disagreeing_km": km[common & self.disagree].sum(),
            "long_from_m": self.strata.long_from_m,
            "network": self.strata.figures(common, 1000 * km),
            "periods": [
                {"period": name, "km": sum_} for name, sum_ in zip(period_names(self.years), by_period, strict=True)
            ],
            **(
                self._tables(np.arange(len(self.years)) >= self.dates.steps[:, None]) if self.single_date else as_mapped
            ),
            "as_mapped": as_mapped if self.single_date else None,
            "score_histograms": self._histograms(),
            "warnings": warnings,
        }

    def _tables(self, present: Flags) -> Figures:
        lengths, changes = [], []
        for stratum, members in self.strata.of(self.common).items():
            km, stood = self.km[members], present[members]
            totals = km @ stood
            lengths += [
                {"stratum": stratum, "year": y, "km": total} for y, total in zip(self.years, totals, strict=True)
            ]
            for early, late in combinations(range(len(self.years)), 2):
                cells = np.bincount(2 * stood[:, early] + stood[:, late], km, 4)
                factor, span = ratio(totals[late], totals[early]), self.years[late] - self.years[early]
                change = {"stratum": stratum, "from": self.years[early], "to": self.years[late]}
                change |= {"growth_percent": 100 * (factor - 1), "percent_a_year": 100 * (factor ** (1 / span) - 1)}
                for name, cell in zip(TRANSITIONS, cells, strict=True):
                    change |= {f"{name}_km": cell, f"{name}_percent": 100 * ratio(cell, km.sum())}
                changes.append(change)
        return {"lengths": lengths, "changes": changes}

    def _histograms(self) -> list[Figures]:
        """Of each pair of epochs with scores. Rows are the earlier score."""
        histograms = []
        for (start, early), (end, late) in combinations(zip(self.years, self.epochs, strict=True), 2):
            scored = self.common & np.isfinite(early.score + late.score) & ~early.labelled & ~late.labelled
            if not scored.any():
                continue
            ranges = [(0, 1 if are_probabilities(e.score) else e.score[scored].max()) for e in (early, late)]
            if not any(are_probabilities(epoch.score) for epoch in (early, late)):
                ranges = [max(ranges)] * 2
            for stratum, members in self.strata.of(scored).items():
                counts = np.histogram2d(early.score[members], late.score[members], SCORE_BINS, ranges)[0]
                histograms.append(
                    {"stratum": stratum, "from": start, "to": end, "ranges": ranges, "counts": counts.astype(int)}
                )
        return histograms


def _log_odds(epoch: Verdicts) -> Floats:
    """An adaptive confidence is a chance. The paper's is a silhouette, which is stretched over the same range."""
    chance = epoch.confidence if are_probabilities(epoch.score) else (1 + epoch.confidence) / 2
    sure = np.where(epoch.labelled, USERS_SURE, np.nan_to_num(chance, nan=USUALLY_SURE).clip(LEAST_SURE, MOST_SURE))
    return (2 * epoch.historical - 1) * np.log(sure / (1 - sure))
