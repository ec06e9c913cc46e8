"""What one exposure allows: high ground is shown further from the point under the camera, and never sideways."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..setup.packages import require
from .refinement import Ties

TILT_SHARE = 0.03  # of a frame's side: how far the nadir usually is from its middle
LEVELLING = 0.003  # sideways misses leave the scale free, and this little weight on the others settles it
LEAST_RELIEF_PX, RELIEF_OVER_SIDEWAYS, MOST_SIDEWAYS_PX = 3, 2.5, 4


@dataclass(frozen=True, eq=False)
class Camera:
    nadir: Floats  # where the rough placement puts it
    foot: Floats  # the same, on the reference
    matrix: Floats  # turns a step on level ground into one in the rough placement

    @classmethod
    def fitted(cls, ties: Ties, middle: Floats, side: float) -> Camera:
        """`middle` and `side` are the frame's. This is the radial alignment of Tsai (1987), with a free nadir."""

        def camera(terms: Floats) -> Camera:
            return cls(terms[:2], terms[2:4], terms[4:].reshape(2, 2) / side)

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
        """Not on a plain, and seldom on a map, whose errors run in every direction."""
        outwards, sideways = np.quantile(np.abs(self.misses(ties)), 0.9, axis=1)
        return bool(sideways < MOST_SIDEWAYS_PX and outwards > max(LEAST_RELIEF_PX, RELIEF_OVER_SIDEWAYS * sideways))
