"""Where a whole scan may lie: every turn and scale in a range, and for each every shift at once by FFT."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Flags, Floats
from ..progress import Progress
from ..setup.packages import require
from .pictures import Field, Picture, without_trend

MOST_TURN_DEGREES, TURN_STEP_DEGREES = 16, 2
MOST_SCALE, SCALE_STEP = 1.17, 1.032
POOLING = 2  # edges are found at twice the resolution that is searched
TREND_PX = 15
LEAST_OVERLAP = 0.1  # of the most that is possible
DISTINCT_PX = 6


@dataclass(frozen=True, eq=False)
class Guess:
    """A point of the reference lies at `matrix @ point + shift` on the scan as it was roughly placed."""

    matrix: Floats
    shift: Floats
    score: float

    def __call__(self, points: Floats) -> Floats:
        return np.asarray(points @ self.matrix.T + self.shift)


def best_guesses(
    scan: Picture, reference: Picture, origin: Floats, pivot: Floats, reach: float, count: int, progress: Progress
) -> list[Guess]:
    """Distinct guesses, best first, in the reference's pixels.

    The scan's corner lies at `origin`. It is turned about `pivot`, which may move by `reach`.
    """
    cv2 = require("cv2")
    (moving, moving_valid), (fixed, fixed_valid) = _pooled(scan), _pooled(reference)
    origin, pivot, pad = origin / POOLING, pivot / POOLING, int(reach / POOLING) + 1
    size = [cv2.getOptimalDFTSize(length + 2 * pad) for length in fixed.shape[1::-1]]

    def spectrum(image: Field) -> Field:
        margins = (0, size[1] - image.shape[0], 0, size[0] - image.shape[1])
        return np.asarray(cv2.dft(cv2.copyMakeBorder(image, *margins, cv2.BORDER_CONSTANT, value=0)))

    def correlation(image: Field, other: Field) -> Field:
        spectra = cv2.mulSpectrums(cv2.dft(image), other, 0, conjB=True)
        return np.asarray(cv2.idft(spectra, flags=cv2.DFT_SCALE)[: 2 * pad + 1, : 2 * pad + 1])

    # Energy, and not mere overlap, sets how large a chance correlation is.
    moving_energy, fixed_energy = ((field**2).sum(axis=2) for field in (moving, fixed))
    fixed_spectrum, energy_spectrum = spectrum(fixed), spectrum(fixed_energy)
    fullest = moving_energy[moving_valid].mean() * fixed_energy[fixed_valid].mean()
    floor = LEAST_OVERLAP * fullest * min(moving_valid.sum(), fixed_valid.sum()) + 1e-12
    too_far = np.hypot(*(np.indices((2 * pad + 1,) * 2) - pad)) > pad
    turns = np.radians(np.arange(-MOST_TURN_DEGREES, MOST_TURN_DEGREES + 1, TURN_STEP_DEGREES))
    steps = round(np.log(MOST_SCALE) / np.log(SCALE_STEP))
    poses, guesses = list(product(turns, SCALE_STEP ** np.arange(-steps, steps + 1.0))), []
    for number, (turn, scale) in enumerate(poses):
        progress.advance(number / len(poses))
        matrix = scale * _rotation(turn)
        affine = np.column_stack([matrix, matrix @ (0.5 - pad - pivot) + pivot - origin - 0.5])
        turned = cv2.warpAffine(moving, affine, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        energy = correlation(cv2.transform(turned * turned, np.ones((1, 2))), energy_spectrum)
        real, imaginary = correlation(turned, fixed_spectrum).transpose(2, 0, 1)
        scores = (real * np.cos(2 * turn) + imaginary * np.sin(2 * turn)) / np.sqrt(np.maximum(energy, floor))
        scores[too_far] = 0
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        shift = matrix @ (np.array([column, row]) - pad - pivot) + pivot
        guesses.append(Guess(matrix, shift * POOLING, float(scores[row, column])))
    return _distinct(sorted(guesses, key=lambda guess: -guess.score), np.array(reference.size), count)


def _rotation(turn: float) -> Floats:
    return np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])


def _pooled(picture: Picture) -> tuple[Field, Flags]:
    cv2 = require("cv2")
    valid = picture.shrunk(POOLING).valid
    field = cv2.GaussianBlur(picture.edge_field(), (0, 0), POOLING * 0.7)
    field = field[: len(valid) * POOLING, : valid.shape[1] * POOLING]
    return without_trend(cv2.resize(field, valid.shape[::-1], interpolation=cv2.INTER_AREA), valid, TREND_PX), valid


def _distinct(guesses: list[Guess], size: Floats, count: int) -> list[Guess]:
    probes, kept = np.array([[1, 1], [3, 1], [1, 3], [3, 3]]) * size / 4, guesses[:1]
    for guess in guesses[1:]:
        apart = (np.hypot(*(guess(probes) - other(probes)).T).mean() > DISTINCT_PX * POOLING for other in kept)
        if len(kept) < count and all(apart):
            kept.append(guess)
    return kept
