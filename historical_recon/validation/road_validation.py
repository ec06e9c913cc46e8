"""Every figure of a road validation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Integers, Texts
from ..errors import InputError
from ..progress import Progress
from ..roads.results import PER_SHEET, WHOLE_AREA, Segments, Verdicts
from ..roads.strata import Strata
from .accuracy import OUTCOMES, Figures, Ranking, accuracy, ratio

LABELS, LINES, BUILT_UP = "labels", "lines", "built_up"
WORST_ERRORS = 12
FEW = 30


@dataclass(frozen=True, eq=False)
class Reference:
    kind: str
    name: str
    truth: Floats  # 1, 0 or NaN


@dataclass(frozen=True, eq=False)
class Design:
    """How `sampleroads` drew each segment; NaN for one that it did not draw."""

    long: Floats
    stratum_size: Floats

    def short_count(self, segments: int) -> int | None:
        """How many of a network's segments are short, going by the strata's sizes. None if nothing was drawn."""
        short, long = (np.unique(self.stratum_size[self.long == kind]).sum() for kind in (0, 1))
        if not short + long:
            return None
        count = segments * short / (short + long) if short and long else short or segments - long
        return int(np.clip(round(count), 0, segments - 1))


@dataclass(eq=False)
class Validation:
    segments: Segments
    verdicts: Verdicts
    references: Sequence[Reference]  # the first is the main one
    design: Design
    percentile: float
    built_up: Floats | None = None
    thresholds: Sequence[float] = ()
    others: Sequence[Verdicts] = ()  # of other methods, in the same rows
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def judged(self) -> Flags:
        """The segments whose verdict is the method's own."""
        return np.isfinite(self.verdicts.historical) & ~self.verdicts.labelled

    @cached_property
    def is_sample(self) -> bool:
        """Whether the layer is a sample, and not the network that it was drawn from."""
        drawn = self.design.stratum_size
        return bool(np.isfinite(drawn).all() and np.unique(drawn + 1j * self.design.long).real.sum() > len(drawn))

    @cached_property
    def strata(self) -> Strata:
        own = Strata.by_length(self.segments.length_m, self.judged, self.percentile)
        lengths = self.segments.length_m[self.judged]
        # A sample may have been drawn at another percentile, and its strata must be the network's.
        short = self.design.short_count(len(lengths))
        if short is not None and short != (~own.long[self.judged]).sum():
            least = float(np.sort(lengths)[short])
            own = Strata(self.segments.length_m >= least, least)
        long = np.where(np.isfinite(self.design.long), self.design.long == 1, own.long)
        return Strata(long, np.nan if self.is_sample else own.long_from_m)

    @cached_property
    def sheets(self) -> dict[str, Flags]:
        names, which = np.unique(self.verdicts.sheet.astype(str), return_inverse=True)
        return {str(name): which == number for number, name in enumerate(names) if name}

    @cached_property
    def clusterings(self) -> dict[str, Verdicts]:
        """None for a sample, whose clusters would not be the network's, or for too few scores."""
        try:
            return (
                {} if self.is_sample else {scope: self.verdicts.clustered(scope) for scope in (PER_SHEET, WHOLE_AREA)}
            )
        except InputError:
            return {}

    def used(self, reference: Reference) -> Flags:
        return self.judged & np.isfinite(reference.truth)

    def outcomes(self) -> Texts:
        """Against the main reference; None for a segment that is not compared."""
        main = self.references[0]
        names = np.array(OUTCOMES, object)[2 * (main.truth == 1) + (self.verdicts.historical == 1)]
        names[~self.used(main)] = None
        return names

    def sheet_curves(self, threshold: float) -> list[dict[str, Floats]]:
        """Each sheet's, against the built-up fraction."""
        built_up = np.asarray(self.built_up)
        members = self.judged & np.isfinite(built_up)
        return [self._ranking(built_up > threshold, members & on).curve() for on in self.sheets.values()]

    def worst_errors(self) -> Integers:
        """Wrong verdicts, those with the most extreme scores first, and both kinds in turn."""
        main, called = self.references[0], self.verdicts.historical
        kinds = []
        for verdict, sign in ((1, -1), (0, 1)):
            rows = np.flatnonzero(self.used(main) & (called == verdict) & (main.truth != verdict))
            kinds.append(rows[np.lexsort((-self.segments.length_m[rows], sign * self.verdicts.score[rows]))])
        turns = np.concatenate([np.arange(len(rows)) for rows in kinds])
        return np.concatenate(kinds)[np.argsort(turns, kind="stable")][:WORST_ERRORS]

    def figures(self, progress: Progress) -> Figures:
        references = []
        for number, reference in enumerate(self.references):
            progress.advance(number / (len(self.references) + 1))
            references.append(self._against(reference))
        main = references[0]["strata"][0]
        return {
            **{name: main["by_count"][name] for name in ("f1", "auc", "precision", "recall", "baseline_f1")},
            "segments": main["segments"],
            "input": self.verdicts.name,
            "input_is_sample": self.is_sample,
            "long_from_m": self.strata.long_from_m,
            "network": self.strata.figures(self.judged, self.segments.length_m),
            "references": references,
            "built_up_thresholds": self._by_threshold(progress),
            "labels_against_built_up": self._labels_against_built_up(),
            "clustering": self._clustering_agreement(),
            "warnings": self.warnings,
        }

    def _against(self, reference: Reference) -> Figures:
        known, used, truth = np.isfinite(reference.truth), self.used(reference), reference.truth == 1
        left_out = {
            "blank": (~known).sum(),
            "given_as_labels": (known & self.verdicts.labelled).sum(),
            "no_verdict": (known & ~used & ~self.verdicts.labelled).sum(),
        }
        self._check(reference, used, left_out)
        strata = self.strata.of(used)
        shared = np.all([used, *(np.isfinite(other.historical) & ~other.labelled for other in self.others)], axis=0)
        return {
            "kind": reference.kind,
            "name": reference.name,
            "left_out": left_out,
            "strata": [self._group(name, truth, members) for name, members in strata.items()],
            "sheets": [self._group(name, truth, used & on) for name, on in self.sheets.items() if (used & on).any()],
            "weighted": self._weighted(reference, used),
            "curves": {name: self._ranking(truth, members).curve() for name, members in strata.items()},
            "methods": [
                self._group(method.name, truth, shared, method)
                | {"curve": self._ranking(truth, shared, method).curve()}
                for method in ([self.verdicts, *self.others] if self.others else [])
            ],
            "clustering": [
                {"scope": scope} | self._group(name, truth, members & np.isfinite(clustered.historical), clustered)
                for scope, clustered in self.clusterings.items()
                for name, members in strata.items()
            ],
        }

    def _check(self, reference: Reference, used: Flags, left_out: Figures) -> None:
        name, given, unjudged = reference.name, left_out["given_as_labels"], left_out["no_verdict"]
        if left_out["blank"] == len(used):
            raise InputError(f"No segment of '{self.segments.name}' has a value for {name}: fill them in first.")
        if not used.any():
            raise InputError(
                f"Nothing can be compared with {name}, as {left_out['blank']:,} segments have no value there, "
                f"{given:,} were given to the method as LABELS and {unjudged:,} have no verdict: "
                "label other segments that the maps cover."
            )
        if given:
            self.warnings.append(f"Of {name}, {given:,} segments were given to the method as LABELS, and are left out.")
        if unjudged and reference.kind == LABELS:
            self.warnings.append(f"Of {name}, {unjudged:,} segments have no verdict, and are left out.")
        if len(classes := np.unique(reference.truth[used])) == 1:
            self.warnings.append(
                f"By {name}, every segment is {'old' if classes[0] else 'later'}. With one class only there is no "
                "AUC, and F1 says little."
            )
        elif used.sum() < FEW:
            self.warnings.append(f"Only {used.sum()} segments are compared with {name}: mind the intervals.")

    def _ranking(self, truth: Flags, members: Flags, verdicts: Verdicts | None = None) -> Ranking:
        return Ranking.of(truth[members], (verdicts or self.verdicts).score[members])

    def _group(
        self, name: str, truth: Flags, members: Flags, verdicts: Verdicts | None = None, weights: Floats | None = None
    ) -> Figures:
        verdicts, km = verdicts or self.verdicts, self.segments.length_m[members] / 1000
        weights = np.ones(len(km)) if weights is None else weights
        compared = (truth[members], verdicts.historical[members] == 1, verdicts.score[members])
        return {
            "name": name,
            "segments": len(km),
            "old": truth[members].sum(),
            "km": km.sum(),
            "by_count": accuracy(*compared, weights),
            "by_length": accuracy(*compared, weights * km),
        }

    def _weighted(self, reference: Reference, used: Flags) -> Figures | None:
        """Each segment stands for its stratum's size over the number of its segments that are compared."""
        sizes = self.design.stratum_size[used]
        if not np.isfinite(sizes).all():
            if reference.kind != LABELS or (used == self.judged).all():
                return None
            sizes = self.strata.sizes(self.judged)[used]
        if unsampled := [
            name for name, members in self.strata.of(self.judged).items() if members.any() > used[members].any()
        ]:
            self.warnings.append(f"No {unsampled[0]} road has a label, so nothing is weighted back to the network.")
            return None
        _, stratum, counts = np.unique(sizes + 1j * self.strata.long[used], return_inverse=True, return_counts=True)
        return self._group("whole network", reference.truth == 1, used, weights=sizes / counts[stratum])

    def _by_threshold(self, progress: Progress) -> list[Figures]:
        if self.built_up is None:
            return []
        strata, rows = self.strata.of(self.judged & np.isfinite(self.built_up)), []
        for threshold in self.thresholds:
            progress.advance(len(self.references) / (len(self.references) + 1))
            truth = self.built_up > threshold
            sheets = [
                {"sheet": sheet, "stratum": name} | self._ranking(truth, members & on).figures()
                for sheet, on in self.sheets.items()
                for name, members in strata.items()
            ]
            rows.append(
                {
                    "threshold": threshold,
                    "strata": [self._group(name, truth, members) for name, members in strata.items()],
                    "curves": {name: self._ranking(truth, members).curve() for name, members in strata.items()},
                    "sheets": sheets,
                }
            )
        return rows

    def _labels_against_built_up(self) -> list[Figures]:
        main = self.references[0]
        if self.built_up is None or main.kind == BUILT_UP:
            return []
        rows = []
        for name, members in self.strata.of(np.isfinite(main.truth) & np.isfinite(self.built_up)).items():
            ranking = Ranking.of(main.truth[members] == 1, self.built_up[members])
            rows.append({"name": name, "segments": members.sum(), "curve": ranking.curve()} | ranking.figures())
        return rows

    def _clustering_agreement(self) -> Figures | None:
        if not self.clusterings:
            return None
        by_sheet, by_area = (self.clusterings[scope].historical for scope in (PER_SHEET, WHOLE_AREA))
        both, km = self.judged & np.isfinite(by_sheet + by_area), self.segments.length_m / 1000
        return {
            "sheets": len(self.sheets),
            "same_share": ratio((both & (by_sheet == by_area)).sum(), both.sum()),
            "same_share_by_length": ratio(km[both & (by_sheet == by_area)].sum(), km[both].sum()),
            "scopes": [
                {
                    "scope": scope,
                    "historical_km": km[both & (clustered.historical == 1)].sum(),
                    "mean_silhouette": ratio(clustered.confidence[both].sum(), both.sum()),
                }
                for scope, clustered in self.clusterings.items()
            ],
        }
