"""Drawing with random tools."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from historical_recon.arrays import Floats

from ..fields import smooth_field, smooth_shift

SIZE = 384
FINE = 3  # drawn this many times as large
Tint = tuple[float, ...]
Mask = NDArray[np.uint8]
WHITE = (255.0, 255.0, 255.0)
FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_COMPLEX, cv2.FONT_HERSHEY_TRIPLEX, cv2.FONT_HERSHEY_SCRIPT_SIMPLEX)


def resample(path: Floats, step: float) -> Floats:
    reached = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
    places = np.linspace(0, reached[-1], max(2, round(reached[-1] / step) + 1))
    return np.column_stack([np.interp(places, reached, axis) for axis in path.T])


def tangents(path: Floats) -> Floats:
    steps = np.gradient(path, axis=0)
    return steps / (np.hypot(*steps.T)[:, None] + 1e-9)


def normals(path: Floats) -> Floats:
    return tangents(path)[:, ::-1] * [-1, 1]


def dashes(path: Floats, period: float, filled: float) -> list[Floats]:
    points = resample(path, period)
    return list(np.stack([points[:-1], points[:-1] + filled * np.diff(points, axis=0)], axis=1))


def blank_mask() -> Mask:
    return np.zeros((SIZE * FINE,) * 2, np.uint8)


def stroke(image: Mask, paths: Sequence[Floats] | Floats, tint: Tint | int, width: float) -> None:
    fixed = [np.round(((path + 0.5) * FINE - 0.5) * 16).astype(np.int32) for path in paths]
    cv2.polylines(image, fixed, False, tint, max(1, round(width * FINE) - 1), cv2.LINE_8, 4)


class Pen:
    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.image = np.full((SIZE * FINE,) * 2 + (3,), 255, np.uint8)
        self.width = self.between(0.5, 1.9)
        self.ink = self.vary((self.between(5, 90),) * 3, 10)

    def between(self, low: float, high: float) -> float:
        """Even on a logarithmic scale."""
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def chance(self, probability: float) -> bool:
        return bool(self.random.random() < probability)

    def times(self, mean: float) -> range:
        return range(self.random.poisson(mean))

    def vary(self, tint: Tint, spread: float = 18) -> Tint:
        return tuple(np.clip(tint + self.random.normal(0, spread, 3), 0, 255).tolist())

    def one_of(self, *tints: Tint) -> Tint:
        return self.vary(tints[self.random.integers(len(tints))], 10)

    def faded(self, tint: Tint, strength: float) -> Tint:
        return tuple(max(0, 255 - strength * (255 - value)) for value in tint)

    def line(self, paths: Sequence[Floats] | Floats, width: float, tint: Tint | None = None) -> None:
        stroke(self.image, paths, tint or self.ink, width)

    def ticks(self, centres: Floats, directions: Floats, length: float, width: float, tint: Tint | None = None) -> None:
        self.line(np.stack([centres - directions * length / 2, centres + directions * length / 2], axis=1), width, tint)

    def boxes(self, centres: Floats, along: Floats, sizes: Floats, image: Mask, tint: Tint | int) -> None:
        sides = along * sizes[:, :1] / 2, along[:, ::-1] * [-1, 1] * sizes[:, 1:] / 2
        corners = np.stack([centres + a * sides[0] + b * sides[1] for a, b in ((1, 1), (1, -1), (-1, -1), (-1, 1))], 1)
        for box in np.round((corners + 0.5) * FINE - 0.5).astype(np.int32):
            cv2.fillConvexPoly(image, box, tint)

    def paint(self, mask: Mask, tint: Tint) -> None:
        cv2.copyTo(cv2.add(np.zeros_like(self.image), (*tint, 0)), mask, self.image)

    def outline(self, mask: Mask, width: float, tint: Tint | None = None) -> None:
        size = max(2, round(width * FINE))
        self.paint(cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((size, size), np.uint8)), tint or self.ink)

    def hatch(self, mask: Mask, tint: Tint) -> None:
        lines, across = blank_mask(), self.direction()
        middles = SIZE / 2 + np.arange(-SIZE, SIZE, self.between(1.8, 5))[:, None] * across
        reach = SIZE * across[::-1] * [-1, 1]
        stroke(lines, np.stack([middles - reach, middles + reach], axis=1), 255, self.between(0.4, 1))
        self.paint(lines & mask, tint)

    def direction(self) -> Floats:
        angle = self.random.uniform(0, 2 * np.pi)
        return np.array([np.cos(angle), np.sin(angle)])

    def points(self, count: float) -> Floats:
        return self.random.uniform(0, SIZE, (int(count), 2))

    def curve(self, wiggle: float, wavelength: float, start: Floats | None = None) -> Floats:
        """From `start` outwards, or right across the scrap."""
        reach = np.arange(-SIZE, SIZE, 2.0) if start is None else np.arange(0, self.between(30, SIZE), 2.0)
        origin = self.points(1)[0] if start is None else start
        path = origin + reach[:, None] * self.direction()
        for size, length in ((wiggle, wavelength), (wiggle / 5, wavelength / 3)):
            shift = smooth_shift(self.random, length, size)
            path = path + shift(path) - shift(origin)
        return path

    def surface(self, wavelength: float) -> Floats:
        axis = np.linspace(0, SIZE, 96)
        coarse = smooth_field(self.random, wavelength)(np.stack(np.meshgrid(axis, axis), axis=-1))
        return cv2.resize(coarse.astype(np.float32), (SIZE * FINE,) * 2, interpolation=cv2.INTER_CUBIC)

    def patches(self, wavelength: float, level: float) -> Mask:
        return (self.surface(wavelength) > level).astype(np.uint8) * np.uint8(255)

    def within(self, mask: Mask, points: Floats) -> Floats:
        column, row = (points * FINE).astype(int).clip(0, SIZE * FINE - 1).T
        return points[mask[row, column] > 0]

    def word(self, centre: Floats, along: Floats, height: float, tint: Tint | None = None) -> None:
        letters = self.random.choice(list("aeilnorstuhmdbgwvR0148"), self.random.integers(2, 12))
        text = (" " * self.random.choice([0, 0, 1, 3])).join(letters)
        slip = np.zeros((64, 40 * len(text)), np.uint8)
        font, weight = FONTS[self.random.integers(len(FONTS))], int(self.random.integers(1, 4))
        cv2.putText(slip, text.upper() if self.chance(0.4) else text, (4, 44), font, 1.2, 255, weight)
        slant, zoom = self.random.choice([0, -0.3]), height * FINE / 28
        matrix = zoom * np.array([along, along[::-1] * [-1, 1]]).T @ np.array([[1, slant], [0, 1]])
        shift = centre * FINE - matrix @ [slip.shape[1] / 4, 32]
        placed = cv2.warpAffine(slip, np.column_stack([matrix, shift]), self.image.shape[:2])
        self.paint(cv2.compare(placed, 110, cv2.CMP_GT), tint or self.ink)
