"""The aerial paper's measures, as sums that add up over tiles. A measure that is undefined is NaN."""

from __future__ import annotations

import math
from dataclasses import astuple, dataclass

import numpy as np

from ..arrays import Flags
from ..setup.packages import require
from .normalisation import Bands

SSIM_SIDE, SSIM_SIGMA = 11, 1.5  # Wang and others, 2004
SSIM_MEAN_FLOOR, SSIM_VARIANCE_FLOOR = (0.01 * 255) ** 2, (0.03 * 255) ** 2


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


@dataclass(frozen=True)
class Confusion:
    found: int = 0
    false: int = 0
    missed: int = 0
    open_ground: int = 0

    @classmethod
    def of(cls, predicted: Flags, true: Flags, counted: Flags) -> Confusion:
        cases = (predicted & true, predicted & ~true, ~predicted & true, ~predicted & ~true)
        return cls(*(int(np.count_nonzero(case & counted)) for case in cases))

    def __add__(self, other: Confusion) -> Confusion:
        return Confusion(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def total(self) -> int:
        return sum(astuple(self))

    def figures(self) -> dict[str, float]:
        wrong = self.false + self.missed
        iou = _share(self.found, self.found + wrong)
        return {
            "iou": iou,
            "miou": (iou + _share(self.open_ground, self.open_ground + wrong)) / 2,
            "accuracy": _share(self.total - wrong, self.total),
            "precision": _share(self.found, self.found + self.false),
            "recall": _share(self.found, self.found + self.missed),
            "f1": _share(2 * self.found, 2 * self.found + wrong),
        }


@dataclass(frozen=True)
class Likeness:
    """Of two RGB images on a scale of 0 to 255."""

    squared_error: float = 0
    pixels: int = 0
    similarity: float = 0
    windows: int = 0

    @classmethod
    def of(cls, image: Bands, true: Bands, valid: Flags, counted: Flags) -> Likeness:
        """Valid pixels that are not counted serve SSIM's windows. A window that is not wholly valid is left out."""
        cv2, counted = require("cv2"), counted & valid
        square = np.ones((SSIM_SIDE, SSIM_SIDE), np.uint8)
        whole = counted & (cv2.erode(valid.astype(np.uint8), square, borderValue=0) > 0)
        similarity = sum(_ssim(*pair)[whole].sum(dtype=float) for pair in zip(image, true, strict=True)) / 3
        error = np.square(image - true).sum(axis=0)[counted].sum(dtype=float) / 3
        return cls(float(error), int(counted.sum()), float(similarity), int(whole.sum()))

    def __add__(self, other: Likeness) -> Likeness:
        return Likeness(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    def figures(self) -> dict[str, float]:
        mean_error = _share(self.squared_error, self.pixels)
        return {
            "psnr": 10 * math.log10(255**2 / mean_error) if mean_error else math.inf,
            "ssim": _share(self.similarity, self.windows),
        }


def _ssim(first: Bands, second: Bands) -> Bands:
    def mean(values: Bands) -> Bands:
        return require("cv2").GaussianBlur(values, (SSIM_SIDE, SSIM_SIDE), SSIM_SIGMA)

    first_mean, second_mean = mean(first), mean(second)
    product, squares = first_mean * second_mean, first_mean**2 + second_mean**2
    covariance, variances = mean(first * second) - product, mean(first**2 + second**2) - squares
    brightness = (2 * product + SSIM_MEAN_FLOOR) / (squares + SSIM_MEAN_FLOOR)
    return brightness * (2 * covariance + SSIM_VARIANCE_FLOOR) / (variances + SSIM_VARIANCE_FLOOR)
