"""A made-up aerial photograph at 1 m a pixel: fields, streets, trees, and houses with ridged roofs and shadows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from historical_recon.arrays import Flags, Floats
from historical_recon.setup.packages import require

from .fields import smooth_field
from .town import Town

PLOT_M, STREET_M = 32, 96
ROOFS = ((178, 96, 74), (150, 84, 66), (196, 194, 188), (112, 116, 124))
ASPHALT = (96, 97, 96)
SUN = np.array([3.0, -4.0])


@dataclass(frozen=True, eq=False)
class Aerial:
    image: NDArray[np.uint8]  # rows, columns, RGB
    built: Flags
    houses: Floats  # house, corner, column and row


class Canvas:
    def __init__(self, seed: int, side: int) -> None:
        self.cv2, self.random = require("cv2"), np.random.default_rng(seed)
        places = np.stack(np.meshgrid(*[np.arange(0, side, 8.0)] * 2), axis=-1)
        dryness = self.cv2.resize(smooth_field(self.random, 150)(places), (side, side))[..., None]
        self.image = np.ascontiguousarray((np.array([84, 108, 64]) + dryness * [12, 7, 6]).clip(0, 255), np.uint8)
        self._built = np.zeros((side, side), np.uint8)
        self._houses: list[Floats] = []

    def _fill(self, target: NDArray[np.uint8], corners: Floats, colour: object) -> None:
        self.cv2.fillConvexPoly(target, np.round((corners - 0.5) * 16).astype(np.int32), colour, self.cv2.LINE_8, 4)

    def street(self, path: Floats) -> None:
        self.cv2.polylines(self.image, [np.round((path - 0.5) * 16).astype(np.int32)], False, ASPHALT, 6, shift=4)

    def tree(self, centre: Floats) -> None:
        for shift, colour in ((SUN, (30, 40, 34)), (0, (52, 78, 46))):
            self.cv2.circle(self.image, np.round(centre + shift).astype(int).tolist(), 5, colour, -1)

    def house(self, centre: Floats, random: np.random.Generator) -> None:
        size = (random.uniform(12, 18), random.uniform(8, 11))
        corners = self.cv2.boxPoints((centre + random.uniform(-2, 2, 2), size, random.uniform(0, 180))).astype(float)
        roof = np.array(ROOFS[random.integers(len(ROOFS))])
        shadow = self.cv2.convexHull(np.array([*corners, *(corners + SUN)], np.float32))[:, 0]
        shaded_slope = np.array([corners[0], *(corners[[0, 2]] + corners[[1, 3]]) / 2, corners[3]])
        for outline, colour in (
            (shadow, (28, 32, 38)),
            (corners, roof.tolist()),
            (shaded_slope, (0.75 * roof).tolist()),
        ):
            self._fill(self.image, outline, colour)
        self._fill(self._built, corners, 1)
        self._houses.append(corners)

    def developed(self) -> Aerial:
        grained = self.cv2.GaussianBlur(self.image, (0, 0), 0.6) + self.random.normal(0, 3, (*self._built.shape, 1))
        return Aerial(grained.clip(0, 255).astype(np.uint8), self._built > 0, np.array(self._houses).reshape(-1, 4, 2))


def make_aerial(seed: int, side: int = 512, built_share: float = 0.6) -> Aerial:
    """`built_share` is that of the plots."""
    canvas = Canvas(seed, side)
    for street in range(0, side, STREET_M):
        canvas.image[:, max(0, street - 3) : street + 3] = ASPHALT
    for centre in (np.indices((side // PLOT_M,) * 2).reshape(2, -1).T + 0.5) * PLOT_M:
        if canvas.random.random() > built_share:
            canvas.tree(centre)
        else:
            canvas.house(centre, canvas.random)
    return canvas.developed()


def photograph_town(town: Town, north_west: Floats, side: int, today: bool) -> Aerial:
    """A square of the town, today or when its old sheet was drawn. What stood then still stands."""
    canvas, random = Canvas(today, side), np.random.default_rng(0)
    paths = (town.roads - north_west) * [1, -1]
    for path in paths[town.old | today]:
        canvas.street(path)
    plots = (np.indices((side // PLOT_M,) * 2).reshape(2, -1).T + 0.5) * PLOT_M
    plots += random.uniform(-5, 5, plots.shape)
    along = np.linspace(paths[:, :-1], paths[:, 1:], 8, axis=2).reshape(len(paths), -1, 2)
    distances, nearest = require("scipy.spatial").KDTree(along.reshape(-1, 2)).query(plots)
    for number, (centre, distance, road) in enumerate(zip(plots, distances, nearest // along.shape[1], strict=True)):
        luck = random.random()
        if 14 < distance < 45 and luck < 0.75 and (today or town.built_up[road]):
            canvas.house(centre, np.random.default_rng(number))
        elif distance > 10 and luck > 0.8:
            canvas.tree(centre)
    return canvas.developed()
