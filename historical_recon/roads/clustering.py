"""From scores to historical or later."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from ..errors import InputError
from ..progress import SILENT, Progress
from ..setup.packages import require

EVEN_ODDS = 0.5


@dataclass(frozen=True, eq=False)
class Classes:
    """One value per score; NaN where there is no verdict."""

    historical: Floats
    confidence: Floats
    unsplit_groups: tuple[Hashable, ...] = ()  # groups with fewer than two distinct scores


def split_at(scores: Floats, threshold: float) -> Classes:
    """Historical from the threshold up. Where scores are probabilities, confidence is that of the verdict."""
    scored = np.isfinite(scores)
    historical = np.where(scored, scores >= threshold, np.nan)
    if not are_probabilities(scores):
        return Classes(historical, np.full(len(scores), np.nan))
    return Classes(historical, np.where(scored, np.where(historical == 1, scores, 1 - scores), np.nan))


def are_probabilities(scores: Floats) -> bool:
    return not ((scores < 0) | (scores > 1)).any()


def silhouettes(values: Floats, upper: Flags) -> Floats:
    """Each value's exact silhouette in a split at one threshold, in n log n. A cluster of one has 0."""
    result = np.zeros(len(values))
    for side in (upper, ~upper):
        mean = values[side].mean()
        own = values[side] - mean  # centred, or the running sums lose the digits that matter
        if len(own) > 1:
            ordered = np.sort(own)
            sums = np.concatenate([[0], np.cumsum(ordered)])
            below = np.searchsorted(ordered, own)
            within = (own * (2 * below - len(own)) + sums[-1] - 2 * sums[below]) / (len(own) - 1)
            between = np.abs(own - (values[~side] - mean).mean())  # the other cluster lies wholly on one side
            result[side] = (between - within) / np.maximum(between, within)
    return result


def split_by_ckmeans(scores: Floats, groups: Iterable[Hashable], where: str, progress: Progress = SILENT) -> Classes:
    """The optimal two clusters within each group; the upper is historical. `where` names the scores in messages."""
    ckwrap = require("ckwrap")
    members: dict[Hashable, list[int]] = {}
    for index, (group, scored) in enumerate(zip(groups, np.isfinite(scores).tolist(), strict=True)):
        if scored:
            members.setdefault(group, []).append(index)
    historical, confidence, unsplit = np.full(len(scores), np.nan), np.full(len(scores), np.nan), []
    for done, (group, indices) in enumerate(members.items()):
        progress.advance(done / len(members))
        values = scores[indices]
        if values.min() == values.max():
            unsplit.append(group)
            continue
        upper = ckwrap.ckmeans(values, 2).labels == 1
        historical[indices], confidence[indices] = upper, silhouettes(values, upper)
    if len(unsplit) == len(members):
        raise InputError(
            f"There are fewer than two distinct scores {'in each group of' if len(members) > 1 else 'in'} {where}, "
            "so old and later roads cannot be told apart: use more roads, and check that the map is not blank."
        )
    return Classes(historical, confidence, tuple(unsplit))
