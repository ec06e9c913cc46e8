"""Draw a town's old roads as an aged, displaced map sheet, among all else that such a sheet shows."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from historical_recon.arrays import Floats

from .fields import Field, smooth_field, smooth_shift
from .styles import Colour, Style
from .town import Town

OVERSAMPLING = 2
FIELD_CELLS = 200
BROWN, BLUE = (176, 112, 60), (80, 140, 175)
Image = NDArray[np.uint8]


def displacement(seed: int, style: Style) -> Field:
    """How far from its true place the sheet draws each point: one shift, and a smaller one that varies."""
    random = np.random.default_rng([seed, 1])
    angle, local = random.uniform(0, 2 * np.pi), smooth_shift(random, 5000, 0.3 * style.displacement_m)
    return lambda points: style.displacement_m * np.array([np.cos(angle), np.sin(angle)]) + local(points)


def draw_sheet(town: Town, style: Style, seed: int) -> Image:
    """Rows, columns and RGB, covering the town's square."""
    canvas = _Canvas(town.size_m, style, seed)
    canvas.relief()
    canvas.streams()
    canvas.roads(town)
    canvas.railway()
    canvas.grid_and_names()
    return canvas.aged()


class _Canvas:
    def __init__(self, size_m: float, style: Style, seed: int) -> None:
        self.size_m, self.style, self.random = size_m, style, np.random.default_rng([seed, 2])
        self.shift = displacement(seed, style)
        self.pixels = round(size_m / style.pixel_m)
        self.scale = OVERSAMPLING * self.pixels / size_m
        self.image = np.full((OVERSAMPLING * self.pixels,) * 2 + (3,), style.paper, np.uint8)
        self.pen_m = style.pen_px * style.pixel_m

    def stroke(self, paths: Iterable[Floats], colour: Colour, width_m: float) -> None:
        placed = [(path + self.shift(path)) * [1, -1] + [0, self.size_m] for path in paths]
        fixed = [np.round((path * self.scale - 0.5) * 16).astype(np.int32) for path in placed]
        # OpenCV's thick lines come out a pixel wider than asked.
        cv2.polylines(self.image, fixed, False, colour, max(1, round(width_m * self.scale) - 1), cv2.LINE_AA, 4)

    def surface(self, wavelength_m: float, pixels: int) -> Floats:
        axis = np.linspace(0, self.size_m, FIELD_CELLS)
        coarse = smooth_field(self.random, wavelength_m)(np.stack(np.meshgrid(axis, axis), axis=-1))
        return np.asarray(cv2.resize(coarse.astype(np.float32), (pixels, pixels), interpolation=cv2.INTER_CUBIC))

    def crossing(self, wiggle_m: float, wavelength_m: float) -> Floats:
        """A line from one side of the sheet to the other."""
        ends = np.array([[0, self.random.random()], [1, self.random.random()]])[:, :: self.random.choice([1, -1])]
        path = np.linspace(ends[0] * self.size_m, ends[1] * self.size_m, int(self.size_m / (4 * self.style.pixel_m)))
        return np.asarray(path + smooth_shift(self.random, wavelength_m, wiggle_m)(path))

    def ticks(self, centres: Floats, directions: Floats, length_m: float) -> Floats:
        half = directions / np.hypot(*directions.T)[:, None] * length_m / 2
        return np.stack([centres - half, centres + half], axis=1)

    def relief(self) -> None:
        if self.style.relief == "contours":
            height = self.surface(3500, len(self.image)) + 0.12 * self.surface(600, len(self.image))
            bands = (height * 4 + 100).astype(np.uint8)
            self.image[cv2.morphologyEx(bands, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0] = BROWN
        elif self.style.relief == "hachures":
            terrain, step = smooth_field(self.random, 1800), 4 * self.style.pixel_m
            points = self.random.uniform(0, self.size_m, (int((self.size_m / step) ** 2), 2))
            slope = np.column_stack([terrain(points + axis) - terrain(points) for axis in np.eye(2)])
            steep = np.hypot(*slope.T) > np.quantile(np.hypot(*slope.T), 0.6)
            self.stroke(self.ticks(points[steep], slope[steep], 2 * step), (105, 100, 92), self.pen_m / 2)

    def streams(self) -> None:
        self.stroke([self.crossing(35, 400) for _ in range(3)], BLUE, 1.5 * self.pen_m)

    def roads(self, town: Town) -> None:
        style, pen = self.style, self.pen_m
        drawn = np.concatenate([town.roads[town.old], town.vanished])
        wide, built = town.roads[town.old & town.main], town.roads[town.built_up]
        if style.block_fill:
            self.stroke(built, style.block_fill, 150)
        fronts, along = built[:, 1:-1].reshape(-1, 2), (built[:, 2:] - built[:, :-2]).reshape(-1, 2)
        outward = along[:, ::-1] * [-1, 1] / np.hypot(*along.T)[:, None] * self.random.choice([-1, 1], (len(along), 1))
        if style.parcels:
            self.stroke(self.ticks(fronts + 25 * outward, outward, 50), style.ink, pen / 2)
            self.stroke([self.crossing(20, 900) for _ in range(int(self.size_m / 150))], style.ink, pen / 2)
        if style.road != "blocks":
            houses = self.ticks(fronts + (style.road_m / 2 + 2 * pen) * outward, along, 1.5 * pen)
            self.stroke(houses[self.random.random(len(houses)) < 0.4], style.ink, 2.5 * pen)
        if style.road == "single":
            self.stroke(drawn, style.ink, style.road_m)
            self.stroke(wide, style.ink, 1.4 * style.road_m)
            return
        for colour, edge in ((style.ink, pen), (style.road_fill or style.paper, -pen)):
            self.stroke(drawn, colour, style.road_m + edge)
            self.stroke(wide, colour, 1.25 * style.road_m + edge)

    def railway(self) -> None:
        path = self.crossing(150, 5000)
        self.stroke([path], self.style.ink, 1.5 * self.pen_m)
        across = np.gradient(path, axis=0)[:, ::-1] * [-1, 1]
        self.stroke(self.ticks(path[::2], across[::2], 5 * self.pen_m), self.style.ink, self.pen_m)

    def grid_and_names(self) -> None:
        for place in np.arange(self.random.uniform(200, 900), self.size_m, 1500):
            line = np.array([[place, 0], [place, self.size_m]])
            self.stroke([line, line[:, ::-1]], self.style.ink, self.pen_m / 2)
        for _ in range(max(3, self.pixels**2 // 60_000)):
            name = "".join(self.random.choice(list("aeilnorstuhmdb"), self.random.integers(5, 10))).capitalize()
            corner = self.random.integers(0, len(self.image), 2).tolist()
            cv2.putText(self.image, name, corner, cv2.FONT_HERSHEY_COMPLEX, 1.1, self.style.ink, 2, cv2.LINE_AA)
        cv2.putText(
            self.image, "SYNTHETIC SHEET", (20, 50), cv2.FONT_HERSHEY_COMPLEX, 1.3, self.style.ink, 2, cv2.LINE_AA
        )

    def aged(self) -> Image:
        image = cv2.resize(self.image, (self.pixels,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32)
        paper = np.array(self.style.paper, np.float32)
        fading = (0.85 + 0.07 * self.surface(self.size_m / 2, self.pixels))[..., None]
        stains = (0.97 + 0.015 * self.surface(self.size_m / 5, self.pixels))[..., None]
        image = cv2.GaussianBlur((paper + (image - paper) * fading) * stains, (0, 0), 0.5)
        image += self.style.grain * self.random.standard_normal((self.pixels, self.pixels, 1), np.float32)
        if self.style.grey:
            image[:] = image.mean(axis=2, keepdims=True)
        return np.asarray(image.clip(0, 255), np.uint8)
