"""Old roads join old roads: weigh each part's own evidence with its neighbours'."""

from __future__ import annotations

import numpy as np

from ...arrays import Flags, Floats
from ...setup.packages import require
from .network import Network, components

NEIGHBOURS = 12
SUREST = 0.999  # a part's own evidence never quite rules out what the network says
ISLAND_STEPS, ISLAND_PENALTY = 60, 2.0
GAP_STEPS, DOUBT = 25, 0.02
LEAST_PARTS = 30


def with_network(own: Floats, network: Network, labels: Floats, step_m: float, weight: float) -> Floats:
    """Chances by part, NaN where the sheet does not show it. Labelled parts keep their labels."""
    special, shown, labelled = require("scipy.special"), np.isfinite(own), np.isfinite(labels)
    chance = np.where(labelled, labels, np.where(shown, own, 0.5))
    odds = special.logit(chance.clip(1 - SUREST, SUREST))
    if shown.sum() >= LEAST_PARTS:
        odds += weight * _odds_from_neighbours(chance, shown, network)

    def settled(odds: Floats) -> Floats:
        return np.where(labelled, labels, np.where(shown, special.expit(odds), np.nan))

    odds -= weight * ISLAND_PENALTY * _isolation(settled(odds), network, ISLAND_STEPS * step_m)
    return np.where(labelled, labels, _mended(settled(odds), network, step_m))


def _odds_from_neighbours(chance: Floats, shown: Flags, network: Network) -> Floats:
    """How much neighbours tell differs between a town and a desert, so it is fitted on each sheet."""
    junction, at_ends, lines = network.junction, np.repeat(chance, 2), network.lines
    absent = np.log1p(-np.minimum(at_ends, SUREST))
    joined = (1 - np.exp(np.bincount(junction, absent)[junction] - absent)).reshape(-1, 2)
    old_ends = (np.bincount(junction, at_ends)[junction] - at_ends).reshape(-1, 2)
    middles = (lines.points[lines.firsts] + lines.points[lines.lasts]) / 2
    near = require("scipy.spatial").KDTree(middles).query(middles, NEIGHBOURS + 1)[1]
    counts = (network.stroke[near] != network.stroke[:, None]) & shown[near]
    features = np.column_stack(
        [
            joined.min(axis=1),
            joined.max(axis=1),
            np.exp(-2 * (old_ends - 1) ** 2).max(axis=1),  # an old road would end here in nothing
            ((chance[near] * counts).sum(axis=1) + 0.5) / (counts.sum(axis=1) + 1),
        ]
    )
    soft = chance[shown].clip(1 - SUREST, SUREST)
    model = require("sklearn.linear_model").LogisticRegression(max_iter=1000)
    model.fit(np.tile(features[shown], (2, 1)), np.repeat([1, 0], len(soft)), np.concatenate([soft, 1 - soft]))
    return model.decision_function(features)


def _isolation(chance: Floats, network: Network, scale_m: float) -> Floats:
    """Near 1 in a small cluster of old parts, and near 0 in a large one or where the sheet's edge hides the rest."""
    ends, possible = network.junction.reshape(-1, 2), ~(chance < 0.4)
    cluster = components(ends[possible], ends.max() + 1)[ends]
    lengths = np.bincount(cluster[possible, 0], network.lengths[possible], cluster.max() + 1)
    reached = np.where(possible, lengths[cluster[:, 0]], lengths[cluster].sum(axis=1) + network.lengths)
    return np.exp(-reached / scale_m) * _has_neighbours(network)


def _has_neighbours(network: Network) -> Flags:
    return np.bincount(network.junction)[network.junction].reshape(-1, 2).max(axis=1) > 1


def _mended(chance: Floats, network: Network, step_m: float) -> Floats:
    """Close gaps of one part and drop islands of one, unless the part is long and the map is sure of it."""
    onward = np.where(network.onward >= 0, chance[network.onward // 2], 0).reshape(-1, 2).min(axis=1)
    gap = (chance < 0.5) & (onward >= 0.5) & ((network.lengths < GAP_STEPS * step_m) | (chance > DOUBT))
    chance = np.where(gap, 0.5 + chance / 4, chance)
    at_ends = np.repeat(~(chance < 0.5), 2)
    alone = (np.bincount(network.junction, at_ends)[network.junction] <= 1).reshape(-1, 2).all(axis=1)
    island = (chance >= 0.5) & alone & _has_neighbours(network)
    island &= (network.lengths < ISLAND_STEPS * step_m) | (chance < 1 - DOUBT)
    return np.where(island, 0.49 - (1 - chance) / 4, chance)
