"""The paper's method under other parameters, and how far the results agree with those of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from ..arrays import Flags, Floats
from ..progress import Progress
from ..roads.clustering import split_by_ckmeans
from ..roads.indicator import FEWEST_SAMPLES, PaperMethod
from ..roads.results import Segments
from ..roads.scoring import Atlas, Roads, score_by_each
from ..roads.sheets import Sheet
from ..setup.packages import require
from .accuracy import Figures, accuracy, ratio

PUBLISHED = PaperMethod()


@dataclass(frozen=True, eq=False)
class Trial:
    method: PaperMethod
    score: Floats
    historical: Floats


@dataclass(frozen=True, eq=False)
class Sweep:
    segments: Segments
    labels: Floats
    trials: list[Trial]  # the published parameters first
    sheets: list[str]
    is_subset: bool

    def old_share(self) -> Floats:
        """For each segment, the share of the trials with a verdict that call it historical."""
        verdicts = np.array([trial.historical for trial in self.trials])
        counts = np.isfinite(verdicts).sum(axis=0)
        return np.divide(np.nansum(verdicts, axis=0), counts, out=np.full(len(counts), np.nan), where=counts > 0)

    def figures(self, has_labels: bool) -> Figures:
        share = self.old_share()
        trials, scored = [self._agreement(trial) for trial in self.trials], np.isfinite(share)
        return {
            "input": self.segments.name,
            "segments": scored.sum(),
            "sheets": self.sheets,
            "unanimous_share": np.isin(share[scored], (0, 1)).mean(),
            "least_agreement": np.nanmin([trial["agreement"] for trial in trials]),
            "has_labels": has_labels,
            "trials": trials,
            "warnings": [
                f"To save time, the sweep used {scored.sum():,} of the {len(scored):,} segments, chosen at random by "
                "sheet. Raise MOST_SEGMENTS to use more."
            ]
            * self.is_subset
            + (self._label_warnings() if has_labels else []),
        }

    def _label_warnings(self) -> list[str]:
        known = np.isfinite(self.labels)
        used, warnings = self.labels[known & np.isfinite(self.trials[0].historical)], []
        if not len(used):
            return ["No scored segment has a label, so there is no F1 or AUC: label roads that the maps cover."]
        if lost := known.sum() - len(used):
            warnings.append(f"{lost:,} of the {known.sum():,} labelled segments have no verdict, and are left out.")
        if used.min() == used.max():
            warnings.append(
                f"Every scored segment with a label is {'old' if used[0] else 'later'}. With one class only there is "
                "no AUC, and F1 says little."
            )
        return warnings

    def _agreement(self, trial: Trial) -> Figures:
        usual, km = self.trials[0], self.segments.length_m / 1000
        both = np.isfinite(usual.historical + trial.historical)
        same, varied = both & (usual.historical == trial.historical), len(np.unique(usual.historical[both])) > 1
        kappa, spearman = require("sklearn.metrics").cohen_kappa_score, require("scipy.stats").spearmanr
        labelled = np.isfinite(self.labels + trial.historical)
        compared = (self.labels[labelled] == 1, trial.historical[labelled] == 1, trial.score[labelled])
        return asdict(trial.method) | {
            "segments": both.sum(),
            "historical_km": km[trial.historical == 1].sum(),
            "agreement": ratio(same.sum(), both.sum()),
            "agreement_by_length": ratio(km[same].sum(), km[both].sum()),
            "kappa": kappa(usual.historical[both], trial.historical[both]) if varied else np.nan,
            "rank_correlation": spearman(usual.score[both], trial.score[both])[0] if varied else np.nan,
            "accuracy": accuracy(*compared, np.ones(labelled.sum())) if labelled.any() else None,
        }


def parameter_sets(
    lengths: Sequence[float], spacings: Sequence[float], widths: Sequence[float], heights: Sequence[float]
) -> list[PaperMethod]:
    """Every length with every spacing, sampled as densely as published; then other axial images."""
    step_m = PUBLISHED.length_m / PUBLISHED.samples
    methods = [PUBLISHED]
    methods += [
        replace(PUBLISHED, length_m=length, spacing_m=spacing, samples=max(FEWEST_SAMPLES, round(length / step_m)))
        for length in sorted(lengths)
        for spacing in sorted(spacings)
    ]
    methods += [replace(PUBLISHED, samples=round(width)) for width in sorted(widths)]
    methods += [replace(PUBLISHED, axial_height=round(height)) for height in sorted(heights)]
    return list(dict.fromkeys(methods))


def sweep(roads: Roads, atlas: Atlas, methods: Sequence[PaperMethod], most_segments: int, progress: Progress) -> Sweep:
    sheets, chosen, is_subset = _subset(roads, atlas.sheets, most_segments)
    # The labels only judge the trials: the method must not take them for its verdicts.
    unlabelled = replace(roads, left_out=roads.left_out | ~chosen, labels=np.full(len(chosen), np.nan))
    results = score_by_each(unlabelled, replace(atlas, sheets=sheets), methods, progress)
    where = f"the roads of '{roads.name}' on these sheets"
    trials = [
        Trial(method, scores.score, split_by_ckmeans(scores.score, scores.sheet, where).historical)
        for method, (scores, _) in zip(methods, results, strict=True)
    ]
    names = sorted(filter(None, set(results[0][0].sheet)))
    return Sweep(Segments(roads.name, roads.lines, roads.crs), roads.labels, trials, names, is_subset)


def _subset(roads: Roads, sheets: Sequence[Sheet], most: int) -> tuple[Sequence[Sheet], Flags, bool]:
    """Whole sheets while they fit, since clusters are found by sheet, and then a sample of the roads on them."""
    near = np.zeros((len(sheets), roads.lines.count), bool)
    for on_sheet, sheet in zip(near, sheets, strict=True):
        on_sheet[sheet.near(roads.lines)[0]] = True
    near &= ~roads.left_out
    if near.any(axis=0).sum() <= most:
        return sheets, np.ones(roads.lines.count, bool), False
    random = np.random.default_rng(0)
    order = random.permutation(np.flatnonzero(near.any(axis=1)))
    taken = order[: np.searchsorted(np.cumsum(near[order].sum(axis=1)), most) + 1]
    chosen = np.zeros(roads.lines.count, bool)
    chosen[random.permutation(np.flatnonzero(near[taken].any(axis=0)))[:most]] = True
    return [sheets[number] for number in sorted(taken)], chosen, True
