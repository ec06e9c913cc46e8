"""What a sheet shows across a road, station by station."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Integers
from ...contract.road_finder import DIRECTIONS
from ...progress import Progress
from ...setup.packages import require
from .finder import LEVELS_PER_LOG_ODDS, RoadOdds
from .network import Track

STATION_STEPS = 6  # the distance between stations
LEAST_LOG_ODDS = -7.0
BLOCK = 4000


@dataclass(frozen=True, eq=False)
class Sampler:
    """Samples lie one step apart, and a step is one pixel of `image`."""

    image: NDArray[np.uint8]
    step_m: float
    odds: Sequence[RoadOdds]

    def finder_odds(self, track: Track, reach: int) -> Floats:
        """Stations by offsets from -reach to reach: the finder's log odds, averaged over its scales."""
        cv2, total = require("cv2"), np.zeros((len(track.points), 2 * reach + 1), np.float32)
        turn = np.arctan2(track.headings[:, 1], track.headings[:, 0]) / np.pi * DIRECTIONS
        along, across = np.array([-2, 0, 2]), np.arange(-reach, reach + 1)
        for direction in range(DIRECTIONS):
            weight = 1 - np.abs((turn - direction + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2)
            stations = np.flatnonzero(weight > 0)
            for odds in self.odds:
                plane = odds.levels[direction].view(np.uint8) ^ 128  # OpenCV interpolates unsigned bytes only
                for block in np.array_split(stations, 1 + len(stations) // BLOCK) if len(stations) else ():
                    places = self._places(track, block, along, across, odds.step_m)
                    levels = cv2.remap(plane, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
                    chances = cv2.LUT(levels, _CHANCES).reshape(len(block), len(along), -1).mean(axis=1)
                    total[block] += weight[block, None] * np.log(chances / (1 - chances)) / len(self.odds)
        return np.maximum(total, LEAST_LOG_ODDS)

    def profiles(self, track: Track, reach: int, progress: Progress) -> Floats:
        """Stations, offsets, and: darkness, two hues, ink that crosses the road, and ink that runs along it."""
        cv2, result = require("cv2"), np.empty((len(track.points), 2 * reach + 1, 5), np.float32)
        along, across = np.arange(STATION_STEPS + 1) - STATION_STEPS / 2, np.arange(-reach, reach + 2) - 0.5
        for start in range(0, len(result), BLOCK):
            progress.advance(start / len(result))
            block = slice(start, start + BLOCK)
            strips = cv2.remap(self.image, *self._places(track, block, along, across, self.step_m), cv2.INTER_LINEAR)
            strips = cv2.transform(strips.astype(np.float32), _DARKNESS_AND_HUES).reshape(
                -1, len(along), len(across), 3
            )
            mean, darkness = strips.mean(axis=1), np.ascontiguousarray(strips[..., 0])
            crossing = np.abs(np.diff(darkness, axis=1)).mean(axis=1)
            result[block, :, :3] = (mean[:, 1:] + mean[:, :-1]) / 2
            result[block, :, 3] = crossing[:, 1:] + crossing[:, :-1]
            result[block, :, 4] = 2 * np.abs(np.diff(darkness, axis=2)).mean(axis=1)
        return result

    def _places(
        self, track: Track, block: slice | Integers, along: Floats | Integers, across: Floats | Integers, pixel_m: float
    ) -> list[Floats]:
        """Columns and rows of a patch around each station, as OpenCV wants them."""
        forward, sideways = (np.ravel(axis) * self.step_m for axis in np.meshgrid(along, across, indexing="ij"))
        patch = np.array([np.ones_like(forward), forward, sideways], np.float32)
        points, (right, down) = track.points[block] - pixel_m / 2, track.headings[block].T
        frames = np.column_stack([points[:, 0], right, -down]), np.column_stack([points[:, 1], down, right])
        return [(frame / pixel_m).astype(np.float32) @ patch for frame in frames]


_CHANCES = (1 / (1 + np.exp((128 - np.arange(256)) / LEVELS_PER_LOG_ODDS))).astype(np.float32)
_DARKNESS_AND_HUES = np.array([[1 / 3, 1 / 3, 1 / 3], [2, 0, -2], [-1, 2, -1]], np.float32) / 255
