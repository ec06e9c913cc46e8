"""Polynomials and thin plate splines between two planes: the same fits as GDAL's, with their leave-one-out errors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

SPLINE = "tps"
ORDERS = {"polynomial1": 1, "polynomial2": 2, "polynomial3": 3, SPLINE: 1}
TITLES = {
    "polynomial1": "polynomial 1 (affine)",
    "polynomial2": "polynomial 2",
    "polynomial3": "polynomial 3",
    SPLINE: "thin plate spline",
}
AFFINE, CUBIC = "polynomial1", "polynomial3"
DISTANCES_PER_BATCH = 2**16  # stays in the processor's cache
NEWTON_STEPS = 10
LEAST_CONDITION = 1e-5


def term_count(kind: str) -> int:
    """Also the fewest points that fix it."""
    return (ORDERS[kind] + 1) * (ORDERS[kind] + 2) // 2


@dataclass(frozen=True, eq=False)
class Transform:
    order: int
    centre: Floats
    scale: float
    coefficients: Floats
    knots: Floats  # none for a polynomial
    weights: Floats

    def __call__(self, points: Floats) -> Floats:
        scaled = (points - self.centre) / self.scale
        result = _terms(scaled, self.order) @ self.coefficients
        if len(self.knots):
            batch = max(1, DISTANCES_PER_BATCH // len(self.knots))
            for start in range(0, len(points), batch):
                result[start : start + batch] += _bending(scaled[start : start + batch], self.knots) @ self.weights
        return result

    def jacobians(self, points: Floats) -> Floats:
        """At each point, the matrix that turns a small step before into the step after."""
        steps = 1e-4 * self.scale * np.eye(2)
        return np.stack([self(points + step) - self(points - step) for step in steps], axis=-1) / (2 * steps[0, 0])

    def solve(self, targets: Floats, guesses: Floats, tolerance: float) -> Floats:
        """The points that it takes to `targets`, by Newton's method. Where that fails, as in a fold, the guesses."""
        points, unsolved = guesses.copy(), np.arange(len(guesses))
        typical = np.linalg.pinv(self.jacobians(self.centre[None])[0])
        for attempt in range(NEWTON_STEPS):
            misses = targets[unsolved] - self(points[unsolved])
            steps = misses @ typical.T  # good enough for a small miss, and four times as cheap
            far = np.hypot(*steps.T) > tolerance
            if attempt and far.any():
                steps[far] = np.einsum("nij,nj->ni", np.linalg.pinv(self.jacobians(points[unsolved[far]])), misses[far])
            points[unsolved] += steps
            if not len(unsolved := unsolved[far]):
                break
        points[unsolved] = guesses[unsolved]
        return points


@dataclass(frozen=True, eq=False)
class Fit:
    transform: Transform
    precision: Floats  # row i, times the targets and over its diagonal, is the error at i of a fit without i
    targets: Floats  # about their mean

    def left_out_errors(self) -> Floats:
        """Each target minus what the other points predict for it; NaN where they cannot."""
        return left_out_errors(self.precision, self.targets)


def left_out_errors(precision: Floats, targets: Floats) -> Floats:
    diagonal = precision.diagonal()
    return np.asarray(precision @ targets / np.where(diagonal > 1e-9, diagonal, np.nan)[:, None])


def is_determined(kind: str, points: Floats) -> bool:
    """False for too few points, and for points on a line or curve that leaves some term free."""
    if len(points) < term_count(kind):
        return False
    spread = np.linalg.svd(_terms(_standardised(points)[2], ORDERS[kind]), compute_uv=False)
    return bool(spread[-1] > LEAST_CONDITION * spread[0])


def fit(kind: str, points: Floats, targets: Floats, smoothing: Floats | float = 0.0) -> Fit:
    """`smoothing` lets a spline miss its points: one number, or one for each."""
    centre, scale, scaled = _standardised(points)
    terms, mean, count = _terms(scaled, ORDERS[kind]), targets.mean(axis=0), len(points)
    if kind == SPLINE:
        bending = _bending(scaled, scaled)
        bending[np.diag_indices(count)] = smoothing
        inverse = np.linalg.inv(np.block([[bending, terms], [terms.T, np.zeros((3, 3))]]))
        solution, precision, knots = inverse[:, :count] @ (targets - mean), inverse[:count, :count], scaled
        weights, coefficients = solution[:count], solution[count:]
    else:
        solver = np.linalg.pinv(terms)
        coefficients, precision = solver @ (targets - mean), np.eye(count) - terms @ solver
        knots = weights = np.empty((0, 2))
    coefficients[0] += mean
    return Fit(Transform(ORDERS[kind], centre, scale, coefficients, knots, weights), precision, targets - mean)


def _standardised(points: Floats) -> tuple[Floats, float, Floats]:
    centre = points.mean(axis=0)
    scale = float(np.sqrt(((points - centre) ** 2).sum(axis=1).mean())) or 1.0
    return centre, scale, (points - centre) / scale


def _terms(points: Floats, order: int) -> Floats:
    x, y = points.T
    return np.column_stack(
        [x ** (total - power) * y**power for total in range(order + 1) for power in range(total + 1)]
    )


def _bending(points: Floats, knots: Floats) -> Floats:
    """r squared, times its logarithm. One matrix product gives all the squared distances."""
    left = np.column_stack([points, (points**2).sum(axis=1), np.ones(len(points))])
    squared = left @ np.vstack([-2 * knots.T, np.ones(len(knots)), (knots**2).sum(axis=1)])
    np.maximum(squared, 1e-300, out=squared)
    squared *= np.log(squared)
    return np.asarray(squared)
