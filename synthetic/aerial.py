"""A made-up aerial photograph at 1 m a pixel: fields, streets, trees, and houses with ridged roofs and shadows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from historical_recon.arrays import Flags, Floats
from historical_recon.setup.packages import require

from .fields import smooth_field

PLOT_M, STREET_M = 32, 96
ROOFS = ((178, 96, 74), (150, 84, 66), (196, 194, 188), (112, 116, 124))
SUN = np.array([3.0, -4.0])


@dataclass(frozen=True, eq=False)
class Aerial:
    image: NDArray[np.uint8]  # rows, columns, RGB
    built: Flags
    houses: Floats  # house, corner, column and row


def make_aerial(seed: int, side: int = 512, built_share: float = 0.6) -> Aerial:
    """`built_share` is that of the plots."""
    cv2, random = require("cv2"), np.random.default_rng(seed)
    places = np.stack(np.meshgrid(*[np.arange(0, side, 8.0)] * 2), axis=-1)
    dryness = cv2.resize(smooth_field(random, 150)(places), (side, side))[..., None]
    image = np.ascontiguousarray((np.array([84, 108, 64]) + dryness * [12, 7, 6]).clip(0, 255), np.uint8)
    for street in range(0, side, STREET_M):
        image[:, max(0, street - 3) : street + 3] = (140, 140, 138)

    def fill(target: NDArray[np.uint8], corners: Floats, colour: object) -> None:
        cv2.fillConvexPoly(target, np.round((corners - 0.5) * 16).astype(np.int32), colour, cv2.LINE_8, 4)

    built, houses = np.zeros((side, side), np.uint8), []
    for centre in (np.indices((side // PLOT_M,) * 2).reshape(2, -1).T + 0.5) * PLOT_M:
        if random.random() > built_share:
            for shift, colour in ((SUN, (30, 40, 34)), (0, (52, 78, 46))):
                cv2.circle(image, np.round(centre + shift).astype(int).tolist(), 5, colour, -1)
            continue
        size = (random.uniform(12, 18), random.uniform(8, 11))
        corners = cv2.boxPoints((centre + random.uniform(-2, 2, 2), size, random.uniform(0, 180))).astype(float)
        roof = np.array(ROOFS[random.integers(len(ROOFS))])
        fill(image, cv2.convexHull(np.array([*corners, *(corners + SUN)], np.float32))[:, 0], (28, 32, 38))
        fill(image, corners, roof.tolist())
        fill(
            image, np.array([corners[0], *(corners[[0, 2]] + corners[[1, 3]]) / 2, corners[3]]), (0.75 * roof).tolist()
        )
        fill(built, corners, 1)
        houses.append(corners)
    grained = cv2.GaussianBlur(image, (0, 0), 0.6) + random.normal(0, 3, (side, side, 1))
    return Aerial(grained.clip(0, 255).astype(np.uint8), built > 0, np.array(houses).reshape(-1, 4, 2))
