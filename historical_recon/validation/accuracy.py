"""How well verdicts and scores agree with a reference, with 95% intervals. What is undefined is NaN, never zero."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Flags, Floats
from ..setup.packages import require

Z = 1.959964
CURVE_POINTS = 200
OUTCOMES = ("true later", "false old", "false later", "true old")  # by twice the truth plus the verdict
Figures = dict[str, Any]
Interval = tuple[float, float]
UNKNOWN: Interval = (np.nan, np.nan)


def effective_count(weights: Floats) -> float:
    """How many equal items would say as much as these weighted ones (Kish)."""
    return float(weights.sum() ** 2 / np.square(weights).sum()) if weights.any() else 0.0


def share_interval(share: float, weights: Floats) -> Interval:
    """Wilson's, which unlike a bootstrap's stays wide where a small sample has no errors."""
    if not (count := effective_count(weights)):
        return UNKNOWN
    middle, reach = share + Z**2 / (2 * count), Z * np.sqrt(share * (1 - share) / count + (Z / (2 * count)) ** 2)
    low, high = np.clip(np.array([middle - reach, middle + reach]) / (1 + Z**2 / count), 0, 1).tolist()
    return low, high


def auc_interval(auc: float, old: float, later: float) -> Interval:
    """Newcombe's: the true values from which this AUC is within Z of Hanley and McNeil's standard error."""
    true = np.linspace(0, 1, 20_001)
    pairs = ((old + later) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    near = np.append(true[(true - auc) ** 2 <= Z**2 * true * (1 - true) * (1 + pairs) / (old * later)], auc)
    return float(near.min()), float(near.max())


def _precision_recall_f1(cells: Floats, called: list[int]) -> list[float]:
    """`cells` are the weights of the OUTCOMES."""
    if not cells.any():
        return [np.nan] * 3
    score = require("sklearn.metrics").precision_recall_fscore_support
    return list(
        map(float, score([0, 0, 1, 1], called, average="binary", sample_weight=cells, zero_division=np.nan)[:3])
    )


def verdict_accuracy(truth: Flags, called: Flags, weights: Floats) -> Figures:
    cells = np.bincount(2 * truth + called, weights, 4).astype(float)
    precision, recall, f1 = _precision_recall_f1(cells, [0, 1, 0, 1])
    # F1 rises with the share of hits among all that either side calls old, and that share has an interval.
    low, high = (2 * hits / (1 + hits) for hits in share_interval(f1 / (2 - f1), weights[truth | called]))
    return {
        **{name.replace(" ", "_"): cell for name, cell in zip(OUTCOMES, cells.tolist(), strict=True)},
        "precision": precision,
        "precision_interval": share_interval(precision, weights[called]),
        "recall": recall,
        "recall_interval": share_interval(recall, weights[truth]),
        "f1": f1,
        "f1_interval": (low, high),
        "baseline_f1": _precision_recall_f1(cells, [1, 1, 1, 1])[2],
    }


@dataclass(frozen=True, eq=False)
class Ranking:
    """What each threshold on the score would give. Empty unless both classes have scores."""

    thresholds: Floats
    false_rates: Floats
    true_rates: Floats
    f1: Floats
    counts: tuple[float, float]  # effective, of old and of later

    @classmethod
    def of(cls, truth: Flags, score: Floats, weights: Floats | None = None) -> Ranking:
        weights = np.ones(len(truth)) if weights is None else weights
        usable = np.isfinite(score) & (weights > 0)
        truth, score, weights = truth[usable], score[usable], weights[usable]
        old, later = weights[truth], weights[~truth]
        if not (len(old) and len(later)):
            return cls(np.empty(0), np.empty(0), np.empty(0), np.empty(0), (0, 0))
        roc_curve = require("sklearn.metrics").roc_curve
        false, true, thresholds = roc_curve(truth, score, sample_weight=weights, drop_intermediate=False)
        f1 = 2 * true / (1 + true + false * later.sum() / old.sum())
        return cls(thresholds, false, true, f1, (effective_count(old), effective_count(later)))

    def figures(self) -> Figures:
        if not len(self.f1):
            return {"auc": np.nan, "auc_interval": UNKNOWN, "best_f1": np.nan, "best_threshold": np.nan}
        auc, best = float(require("sklearn.metrics").auc(self.false_rates, self.true_rates)), self.f1.argmax()
        return {
            "auc": auc,
            "auc_interval": auc_interval(auc, *self.counts),
            "best_f1": self.f1[best],
            "best_threshold": self.thresholds[best],
        }

    def curve(self) -> dict[str, Floats]:
        """Thinned for charts. The first threshold is infinite."""
        kept = np.linspace(0, len(self.f1) - 1, min(len(self.f1), CURVE_POINTS)).round().astype(int)
        return {
            "threshold": self.thresholds[kept],
            "false_positive_rate": self.false_rates[kept],
            "true_positive_rate": self.true_rates[kept],
            "f1": self.f1[kept],
        }


def accuracy(truth: Flags, called: Flags, score: Floats, weights: Floats) -> Figures:
    return verdict_accuracy(truth, called, weights) | Ranking.of(truth, score, weights).figures()


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
