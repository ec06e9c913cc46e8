"""Match small windows of two pictures that nearly line up, and keep the matches that agree with their neighbours."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from ..progress import Progress
from ..setup.packages import require
from .pictures import Field
from .transforms import SPLINE, Fit, fit, is_determined

LEAST_SHOWN = 0.6  # of a window
PEAK_RADIUS_PX = 3
FEWEST_AGREEING = 6
ROUNDS, OVERLAPPING = 4, 4
NEIGHBOURS, FEWEST_FRIENDS = 8, 3
SMOOTHINGS = (0.01, 0.1, 1, 10)


@dataclass(frozen=True, eq=False)
class Matches:
    centres: Floats  # of the scan's windows
    shifts: Floats  # to where the reference shows the same
    clarity: Floats  # the highest peak over the next, from 1 up


def match_windows(
    moving: Field, fixed: Field, shown: Flags, window: int, stride: int, reach: int, progress: Progress
) -> Matches:
    """`fixed` has a margin of `reach` on every side."""
    cv2 = require("cv2")
    rows, columns = (np.arange((length - window) % stride // 2, length - window + 1, stride) for length in shown.shape)
    taper = np.sqrt(np.outer(*[np.hanning(window + 2)[1:-1]] * 2)).astype(np.float32)[..., None]
    found = []
    for number, row in enumerate(rows):
        progress.advance(number / len(rows))
        for column in columns:
            place = np.s_[row : row + window, column : column + window]
            if np.count_nonzero(shown[place]) < LEAST_SHOWN * window**2:
                continue
            around = fixed[row : row + window + 2 * reach, column : column + window + 2 * reach]
            template = moving[place] * taper
            if peak := _peak(cv2.matchTemplate(around, template, cv2.TM_CCORR)):
                x, y, clarity = peak
                # The shift is true of where the agreeing edges are, which is not always the middle.
                under = around[round(y) : round(y) + window, round(x) : round(x) + window]
                agreement = cv2.moments(cv2.transform(template * under, np.ones((1, 2))).clip(0) ** 2)
                if agreement["m00"] > 0:
                    middle = [agreement[moment] / agreement["m00"] + 0.5 for moment in ("m10", "m01")]
                    found.append((column + middle[0], row + middle[1], x - reach, y - reach, clarity))
    table = np.array(found).reshape(-1, 5)
    return Matches(table[:, :2], table[:, 2:4], table[:, 4])


def _peak(surface: Field) -> tuple[float, float, float] | None:
    """Column, row and clarity. None on a blank surface, or where the best lies at the limit of the search."""
    row, column = map(int, np.unravel_index(surface.argmax(), surface.shape))
    if not (0 < row < surface.shape[0] - 1 and 0 < column < surface.shape[1] - 1):
        return None
    surface = surface - surface.mean()
    top = float(surface[row, column])
    if top < 1e-3:
        return None

    def summit(before: float, after: float) -> float:
        return float((after - before) / (2 * max(2 * top - before - after, 1e-9)))

    x = column + summit(surface[row, column - 1], surface[row, column + 1])
    y = row + summit(surface[row - 1, column], surface[row + 1, column])
    # A lone straight edge makes a ridge, which is as high outside the peak as in it.
    near = PEAK_RADIUS_PX
    surface[max(0, row - near) : row + near + 1, max(0, column - near) : column + near + 1] = 0
    return x, y, top / max(float(surface.max()), top / 10)


def affine_consensus(places: Floats, targets: Floats, tolerance: float) -> Flags:
    cv2 = require("cv2")
    if len(places) < FEWEST_AGREEING:
        return np.zeros(len(places), bool)
    # OpenCV seeds its own generator afresh for each call.
    inliers = cv2.estimateAffine2D(places, targets, ransacReprojThreshold=tolerance, maxIters=3000, confidence=0.999)[1]
    return np.zeros(len(places), bool) if inliers is None else np.asarray(inliers.ravel() > 0)


def smoothest_fit(places: Floats, targets: Floats, looseness: Floats | float = 1.0) -> Fit:
    """The smoothing spline that best predicts each point from the others."""
    fits = (fit(SPLINE, places, targets, smoothing * looseness) for smoothing in SMOOTHINGS)
    return min(fits, key=lambda fitted: np.nanmean(np.hypot(*fitted.left_out_errors().T)))


def smooth_consensus(places: Floats, targets: Floats, seeds: Flags, tolerance: float) -> Flags:
    """Grow and prune the seeds, until each match kept is one that a smooth fit of the others predicts."""
    kept = seeds
    for _ in range(ROUNDS):
        if kept.sum() < FEWEST_AGREEING or not is_determined(SPLINE, places[kept]):
            return np.zeros(len(places), bool)
        fitted = smoothest_fit(places[kept], targets[kept])
        errors = targets - fitted.transform(places)
        errors[kept] = fitted.left_out_errors()
        agreeing = np.hypot(*errors.T) < tolerance
        agreeing[kept] &= np.hypot(*_errors_without_neighbours(fitted, places[kept]).T) < 2 * tolerance
        kept, before = agreeing, kept
        if (kept == before).all():
            break
    return kept


def _errors_without_neighbours(fitted: Fit, places: Floats) -> Floats:
    """Overlapping windows can share one mistake, and then vouch for each other."""
    groups = np.argsort(distances(places, places), axis=1)[:, :OVERLAPPING]
    precisions = fitted.precision[groups[:, :, None], groups[:, None]]
    return np.asarray(np.linalg.pinv(precisions) @ (fitted.precision @ fitted.targets)[groups])[:, 0]


def distances(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.hypot(first[:, :1] - second[:, 0], first[:, 1:] - second[:, 1]))


def among_friends(places: Floats, agreeing: Flags) -> Flags:
    """Where the ground has changed, a few windows agree by chance. They stand alone among those that do not."""
    nearest = np.argsort(distances(places, places), axis=1)[:, 1 : NEIGHBOURS + 1]
    return agreeing & (agreeing[nearest].sum(axis=1) >= FEWEST_FRIENDS)
