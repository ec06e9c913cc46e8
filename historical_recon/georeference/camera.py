"""What one exposure allows: high ground is shown further from the point under the camera, and never sideways."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..setup.packages import require
from .refinement import Ties
from .transforms import CUBIC, fit, is_determined

TILT_SHARE, MOST_TILT_SHARE = 0.03, 0.2  # of a frame's side: how far the nadir is from its middle, usually and at most
LEVELLING = 0.003  # sideways misses leave the scale free, and this little weight on the others settles it
LEAST_RELIEF_PX, RELIEF_OVER_SIDEWAYS, MOST_SIDEWAYS_PX = 3, 2.5, 4
# What a cubic leaves, over what the camera does. Noise alone gives 1.3.
AS_GOOD_AS_CUBIC, BETTER_THAN_CUBIC = 1.1, 2


@dataclass(frozen=True, eq=False)
class Camera:
    nadir: Floats  # where the rough placement puts it
    foot: Floats  # the same, on the reference
    matrix: Floats  # turns a step on level ground into one in the rough placement
    is_central: bool  # as it is over a whole frame, and need not be over a cutting

    @classmethod
    def fitted(cls, ties: Ties, middle: Floats, side: float) -> Camera:
        """`middle` and `side` are the frame's. This is the radial alignment of Tsai (1987), with a free nadir."""

        def camera(terms: Floats) -> Camera:
            is_central = bool(np.hypot(*(terms[:2] - middle)) < MOST_TILT_SHARE * side)
            return cls(terms[:2], terms[2:4], terms[4:].reshape(2, 2) / side, is_central)

        def misses(terms: Floats) -> Floats:
            outwards, sideways = camera(terms).misses(ties)
            return np.r_[sideways / ties.levels, LEVELLING * outwards, (terms[:2] - middle) / (TILT_SHARE * side)]

        back = np.linalg.lstsq(np.c_[ties.rough - middle, np.ones(len(ties.rough))], ties.places, rcond=None)[0]
        start = np.r_[middle, back[2], side * np.linalg.inv(back[:2]).ravel()]
        # The minimum is flat, and stopping short of it would let rounding errors change the points.
        fully = {"jac": "3-point", "x_scale": "jac", "ftol": None, "xtol": 1e-12, "gtol": None}
        return camera(require("scipy.optimize").least_squares(misses, start, loss="soft_l1", **fully).x.round(3))

    def rays(self, places: Floats) -> Floats:
        """From the nadir to where level ground would be shown."""
        return np.asarray((places - self.foot) @ self.matrix)

    def radii(self, places: Floats) -> Floats:
        return np.asarray(np.hypot(*self.rays(places).T).clip(1))

    def misses(self, ties: Ties) -> tuple[Floats, Floats]:
        """Outwards and sideways, from where level ground would be shown."""
        rays = self.rays(ties.places)
        (x, y), (miss_x, miss_y) = rays.T / self.radii(ties.places), (ties.rough - self.nadir - rays).T
        return x * miss_x + y * miss_y, x * miss_y - y * miss_x

    def sees_relief(self, ties: Ties) -> bool:
        """Not on a plain, and seldom on a map, whose errors run in every direction.

        Almost any smooth bend suits some camera, so it must fit as well as a cubic, or better if it is far out.
        """
        if not is_determined(CUBIC, ties.places):
            return False
        unexplained = np.hypot(*(fit(CUBIC, ties.places, ties.rough).transform(ties.places) - ties.rough).T)
        outwards, sideways, uneven = np.quantile(np.abs([*self.misses(ties), unexplained]), 0.9, axis=1)
        radial = sideways < MOST_SIDEWAYS_PX and outwards > max(LEAST_RELIEF_PX, RELIEF_OVER_SIDEWAYS * sideways)
        return bool(radial and uneven > (AS_GOOD_AS_CUBIC if self.is_central else BETTER_THAN_CUBIC) * sideways)
