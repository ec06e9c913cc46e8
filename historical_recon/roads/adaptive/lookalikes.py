"""Lines that the finder takes for roads and that later roads follow: ruled lines, and what the user's labels reveal."""

import numpy as np

from ...arrays import Flags, Floats, mean_by
from ...progress import Progress
from ...setup.packages import require
from .network import Track
from .profiles import Sampler
from .tracing import REACH, Trace

HALF_WIDTH, SYMBOL_HALF_WIDTH = 8, 5  # steps
ALONG_AXIS_DEGREES = 4.0
FAINT, NARROW = 0.65, 0.85  # of the ink and the width of this sheet's usual road
LEAST_STATIONS, LEAST_EXCESS = 100, 0.2
LEAST_LABELS, FOLDS = 6, 3  # labelled parts of each class


def find_lookalikes(sampler: Sampler, track: Track, found: Trace, labels: Floats, progress: Progress) -> Flags:
    """The stations that were traced on something other than a road. `found` must not know the labels."""
    lookalike, traced = np.zeros(len(track.points), bool), np.flatnonzero(found.old > 0.1)
    if len(traced):
        lines, window = (
            track.select(traced),
            found.chances[traced].argmax(axis=1)[:, None] + np.arange(2 * HALF_WIDTH + 1),
        )
        profiles = np.take_along_axis(sampler.profiles(lines, HALF_WIDTH + REACH, progress), window[..., None], axis=1)
        lookalike[traced] = _ruled(profiles[..., 0], lines, found.old[traced]) | _like_marked(
            profiles, lines, labels[traced]
        )
    return lookalike & (labels != 1)


def _ruled(darkness: Floats, track: Track, old: Floats) -> Flags:
    """Grid lines and a survey's section lines: thin, single, along the sheet's axes, and much commoner there.

    A section line that is drawn with two lines, or as broadly as other roads, is a road.
    """
    along_axis = np.abs(track.headings).min(axis=1) < np.sin(np.radians(ALONG_AXIS_DEGREES))
    if min(along_axis.sum(), (~along_axis).sum()) < LEAST_STATIONS:
        return np.zeros(len(old), bool)
    darkness, steps = track.smoothed(darkness, 3), np.arange(-SYMBOL_HALF_WIDTH, SYMBOL_HALF_WIDTH + 1)
    ink = (darkness - np.quantile(darkness, 0.2, axis=1, keepdims=True)).clip(1e-6)[:, HALF_WIDTH + steps]
    amount, shares = ink.sum(axis=1), ink**2 / (ink**2).sum(axis=1, keepdims=True)
    width = np.sqrt(np.maximum(shares @ steps**2 - (shares @ steps) ** 2, 0))
    usual_amount, usual_width = (
        np.median(values[~along_axis & (old >= np.median(old[~along_axis]))]) for values in (amount, width)
    )
    single = ink[:, np.abs(steps) <= 1].max(axis=1) >= ink.max(axis=1)
    thin = single & ((amount < FAINT * usual_amount) | (width < NARROW * usual_width))
    return along_axis & thin & (thin[along_axis].mean() - thin[~along_axis].mean() > LEAST_EXCESS)


def _like_marked(profiles: Floats, track: Track, labels: Floats) -> Flags:
    """Lines drawn like those that the user marked as later, if cross-validation shows that they can be told apart."""
    parts, first, part = np.unique(track.parts, return_index=True, return_inverse=True)
    marks = labels[first]
    if min((marks == 0).sum(), (marks == 1).sum()) < LEAST_LABELS:
        return np.zeros(len(part), bool)
    folded = (profiles + profiles[:, ::-1])[:, : HALF_WIDTH + 1].reshape(len(part), -1)
    features = np.column_stack([mean_by(part, column, len(parts)) for column in folded.T])
    features = (features - features.mean(axis=0)) / (features.std(axis=0) + 0.02)
    known, model = np.isfinite(marks), require("sklearn.linear_model").LogisticRegression(C=0.3, max_iter=1000)
    guesses = require("sklearn.model_selection").cross_val_predict(model, features[known], marks[known], cv=FOLDS)
    if np.mean(guesses != marks[known]) > np.mean(marks[known] == 0) / 2:
        return np.zeros(len(part), bool)
    return model.fit(features[known], marks[known]).predict(features)[part] == 0
