"""Learn how this sheet draws its roads, from the roads already traced on it and from decoys."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Flags, Floats, Integers, expand, mean_by
from ...progress import Progress, Stage
from ...setup.packages import require
from .ink import Ink
from .network import Track
from .profiles import Sampler
from .tracing import OFFSETS, REACH, Trace

HALF_WIDTH = 8  # steps to each side that the classifier sees
EXAMPLES, EPOCHS, HIDDEN = 12_000, 5, 32  # examples of each class
OFF_CENTRE_SHARE, LATER_SHARE, LOOKALIKE_SHARE = 0.1, 0.25, 0.25  # of the negatives; decoys are the rest
LEAST_OLD_STATIONS = 100  # in each of the two folds
FOLD_STEPS = 150
DECOY_STATIONS, MOST_DECOYS = 20, 30_000
LABEL_WEIGHT = 10  # a marked station against a guessed one
BLOCK = 4096


def learned_odds(
    sampler: Sampler, ink: Ink, track: Track, found: Trace, labels: Floats, lookalike: Flags, progress: Progress
) -> Floats | None:
    """Log odds of a road by station and offset, or None where there is too little to learn from.

    The sheet is a chequerboard of two folds, and each is judged by a classifier trained on the other, which
    therefore cannot have learned a mistake by heart. Lookalikes are taught as negatives, and so is
    whatever ink lies under the roads that the user marked as later.
    """
    generator, old = np.random.default_rng(0), found.old
    blank, old = (1 - old) ** 2 * (labels != 1), np.where(np.isfinite(labels), labels, old * ~lookalike)
    decoys = _decoys(track, found.old, ink, sampler.step_m, generator)
    fold, decoy_fold = ((item.points // (FOLD_STEPS * sampler.step_m)).sum(axis=1) % 2 == 1 for item in (track, decoys))
    if min(min(old[fold == side].sum(), (decoy_fold == side).sum()) for side in (True, False)) < LEAST_OLD_STATIONS:
        return None
    real, fake = (
        _features(sampler, track, Stage(progress, 0, 0.2)),
        _features(sampler, decoys, Stage(progress, 0.2, 0.3)),
    )
    mean, spread = fake.mean(axis=(0, 1), dtype=float).astype(np.float32), fake[..., 0].std() + 0.02
    for features in (real, fake):
        features -= mean
        features /= spread
    drawn_at = found.chances.argmax(axis=1)
    trust = 1 + (labels == 1) * min(LABEL_WEIGHT, old.sum() / (2 * np.sum(labels == 1) + 1))
    lookalikes = found.old * np.where(labels == 0, LABEL_WEIGHT, lookalike)
    odds = np.empty((len(old), len(OFFSETS)), np.float32)
    for number, side in enumerate((True, False)):
        stage, usable = Stage(progress, 0.3 + 0.35 * number, 0.65 + 0.35 * number), (fold != side) * trust
        roads = _draw(old * usable, EXAMPLES, generator)
        beside = roads[: int(OFF_CENTRE_SHARE * EXAMPLES)]
        missed_at = drawn_at[beside] + generator.choice([-1, 1], len(beside)) * generator.integers(3, 8, len(beside))
        possible = (missed_at >= 0) & (missed_at < len(OFFSETS))
        later = _draw(blank * usable, min(int(LATER_SHARE * EXAMPLES), int(10 * blank @ usable)), generator)
        lines = _draw(
            lookalikes * usable, int(EXAMPLES * min(LOOKALIKE_SHARE, lookalikes @ usable / (old @ usable))), generator
        )
        others = _draw(1.0 * (decoy_fold != side), EXAMPLES - int(possible.sum()) - len(later) - len(lines), generator)
        examples = [
            _windows(real, roads, drawn_at[roads]),
            _windows(real, beside[possible], missed_at[possible]),
            _windows(real, later, REACH + generator.integers(-4, 5, len(later))),
            _windows(real, lines, drawn_at[lines]),
            _windows(fake, others, generator.integers(len(OFFSETS), size=len(others))),
        ]
        classifier = _train(np.concatenate(examples), generator, Stage(stage, 0, 0.6))
        stations = np.flatnonzero(fold == side)
        for start in range(0, len(stations), BLOCK):
            stage.advance(0.6 + 0.4 * start / len(stations))
            odds[stations[start : start + BLOCK]] = _slide(classifier, real[stations[start : start + BLOCK]])
    return odds


def _decoys(track: Track, old: Floats, ink: Ink, step_m: float, generator: np.random.Generator) -> Track:
    """Stretches of road moved aside, and some turned. Half lie near old roads, so that their setting tells nothing."""
    stretch = track.in_stretches(DECOY_STATIONS).strokes
    sizes = np.bincount(stretch)
    weights = sizes * (1 + mean_by(stretch, old, len(sizes)) / old.mean())
    chosen = _draw(weights, int(min(MOST_DECOYS, 2 * len(old)) / np.average(sizes, weights=weights)) + 1, generator)
    copy, place = expand(sizes[chosen])
    firsts = (np.cumsum(sizes) - sizes)[chosen]
    source = track.select(firsts[copy] + place)
    pivots = (track.points[firsts + sizes[chosen] // 2] @ [1, 1j])[copy]
    turns = np.exp(2j * np.pi * generator.random(len(chosen)) * (generator.random(len(chosen)) < 0.3))[copy]
    moves = (generator.uniform(18, 72, len(chosen)) * step_m * np.exp(2j * np.pi * generator.random(len(chosen))))[copy]
    points, headings = (source.points @ [1, 1j] - pivots) * turns + pivots + moves, source.headings @ [1, 1j] * turns
    decoys = replace(
        source, points=points.view(float).reshape(-1, 2), headings=headings.view(float).reshape(-1, 2), strokes=copy
    )
    return decoys.select(ink.shows(decoys.points))


def _features(sampler: Sampler, track: Track, progress: Progress) -> Floats:
    profiles = sampler.profiles(track, HALF_WIDTH + REACH, progress)
    return np.concatenate([profiles, track.smoothed(profiles, 1)], axis=-1)


def _draw(weights: Floats, count: int, generator: np.random.Generator) -> Integers:
    return generator.choice(len(weights), count, p=weights / weights.sum()) if count else np.empty(0, int)


def _windows(features: Floats, stations: Integers, offsets: Integers) -> Floats:
    return features[stations[:, None], offsets[:, None] + np.arange(2 * HALF_WIDTH + 1)]


def _train(examples: Floats, generator: np.random.Generator, progress: Progress) -> Any:
    """The first half are roads."""
    classifier = require("sklearn.neural_network").MLPClassifier(
        (HIDDEN,), alpha=0.05, batch_size=256, learning_rate_init=0.003, random_state=np.random.RandomState(0)
    )
    is_road = np.arange(len(examples)) < len(examples) // 2
    for epoch in range(EPOCHS):
        progress.advance(epoch / EPOCHS)
        mirrored = generator.random(len(examples)) < 0.5
        examples[mirrored] = examples[mirrored, ::-1]
        classifier.partial_fit(examples.reshape(len(examples), -1), is_road, classes=[False, True])
    return classifier


def _slide(classifier: Any, features: Floats) -> NDArray[np.float32]:
    """The classifier's log odds at every offset, the mean of both mirror images, as two matrix products."""
    (first, last), (first_bias, last_bias) = classifier.coefs_, classifier.intercepts_
    first = first.reshape(2 * HALF_WIDTH + 1, -1, HIDDEN)
    both = np.concatenate([first, first[::-1]], axis=-1).reshape(-1, 2 * HIDDEN)
    rows, channels = features.reshape(len(features), -1), features.shape[2]
    hidden = (
        rows[:, offset * channels :][:, : len(both)] @ both + np.tile(first_bias, 2) for offset in range(len(OFFSETS))
    )
    return np.column_stack([np.maximum(layer, 0) @ np.tile(last[:, 0], 2) / 2 for layer in hidden]) + last_bias
