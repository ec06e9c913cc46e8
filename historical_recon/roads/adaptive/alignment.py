"""How far from their true places a sheet draws things, as a smooth field, and whether it fits the roads at all."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import Floats, Integers
from ...contract.road_finder import DIRECTIONS, direction_of
from ...progress import Progress, Stage
from ...setup.packages import require
from .finder import LEVELS_PER_LOG_ODDS, RoadOdds
from .network import Track

REACH_M = 300.0  # around the shift of the sheet as a whole
MOST_SHIFTS = 28  # to each side, in one search
CELL_PIXELS = 40
STATION_PIXELS = 8
MOST_VOTES = 12e6  # cells times shifts
DRIFT_PIXELS = 2.8  # the usual change of the shift from one cell to the next
MEMORY = 0.95
FAINTEST = -30  # log odds, below which arithmetic is slow
BLOCK = 512  # stations gathered at once


@dataclass(frozen=True, eq=False)
class Field:
    shifts: Floats  # rows, columns, and metres right and down, at the centres of cells
    cell_m: float

    @classmethod
    def uniform(cls, shift: Floats) -> Field:
        return cls(shift[None, None], 1.0)

    def at(self, places: Floats) -> Floats:
        interpolate, where = require("scipy.ndimage").map_coordinates, (places / self.cell_m - 0.5).T[::-1]
        return np.column_stack([interpolate(self.shifts[..., axis], where, order=1, mode="nearest") for axis in (0, 1)])


@dataclass(frozen=True, eq=False)
class Votes:
    """For each random group of strokes, each cell and each trial shift, how much road lies under the shifted roads."""

    groups: Floats  # groups, rows, columns, shifts down, shifts right
    cell_m: float
    step_m: float
    drift: float  # in steps


def gather_votes(
    odds: RoadOdds, track: Track, size_m: Floats, reach_m: float, progress: Progress, groups: int = 2
) -> Votes:
    """Shifts are tried in steps of the odds' own pixels, or of several where that would be too many."""
    cv2, cell_m = require("cv2"), max(0.6 * reach_m, CELL_PIXELS * odds.pixel_m)
    columns, rows = (size_m // cell_m + 1).astype(int)
    pool = int(np.ceil(reach_m / odds.step_m / min(MOST_SHIFTS, np.sqrt(MOST_VOTES / (rows * columns)) / 2)))
    step_m = pool * odds.step_m
    reach = int(np.ceil(reach_m / step_m))
    sums = np.zeros((groups * rows * columns, 2 * reach + 1, 2 * reach + 1), np.float32)
    cell_column, cell_row = (track.points // cell_m).astype(int).clip(0, [columns - 1, rows - 1]).T
    cells = (_group_of(track.strokes, groups) * rows + cell_row) * columns + cell_column
    directions = direction_of(track.headings)
    chances = (1 / (1 + np.exp(-np.arange(256, dtype=np.uint8).view(np.int8) / LEVELS_PER_LOG_ODDS))).astype(np.float32)
    for direction in range(DIRECTIONS):
        progress.advance(direction / DIRECTIONS)
        plane = cv2.LUT(odds.levels[direction].view(np.uint8), chances)
        if pool > 1:
            plane = cv2.dilate(plane, np.ones((pool, pool), np.uint8), anchor=(0, 0))[::pool, ::pool]
        plane = plane - cv2.blur(plane, (15, 15))  # or roads would slide towards wherever the map is busiest
        windows = sliding_window_view(np.pad(plane, reach), (2 * reach + 1,) * 2)
        stations = np.flatnonzero(directions == direction)
        stations = stations[np.argsort(cells[stations], kind="stable")]
        column, row = (track.points[stations] // step_m).astype(int).clip(0, np.array(plane.shape[::-1]) - 1).T
        for start in range(0, len(stations), BLOCK):
            block = slice(start, start + BLOCK)
            distinct, which = np.unique(cells[stations[block]], return_inverse=True)
            weights = (which == np.arange(len(distinct))[:, None]) * track.spans[stations[block]].astype(np.float32)
            gathered = windows[row[block], column[block]]
            sums[distinct] += (weights @ gathered.reshape(len(which), -1)).reshape(-1, *sums.shape[1:])
    sums /= STATION_PIXELS * odds.pixel_m
    return Votes(
        sums.reshape(groups, rows, columns, *sums.shape[1:]), cell_m, step_m, DRIFT_PIXELS * odds.pixel_m / step_m
    )


def best_field(votes: Votes, weight: float, progress: Progress) -> Field:
    shifts = _solve(weight * votes.groups.sum(axis=0), votes.drift, progress)
    return Field(shifts * votes.step_m, votes.cell_m)


def fit(votes: Votes, progress: Progress) -> float:
    """How far above chance, in standard deviations, each group of strokes lies on roads when the others align it."""
    reach, everything, total = votes.groups.shape[-1] // 2, votes.groups.sum(axis=0), 0.0
    for number, held_out in enumerate(votes.groups):
        stage = Stage.nth(progress, number, len(votes.groups))
        right, down = (np.rint(_solve(everything - held_out, votes.drift, stage)).astype(int) + reach).transpose(
            2, 0, 1
        )
        total += held_out[(*np.indices(right.shape), down, right)].sum()
    variance = np.vdot(votes.groups, votes.groups) / (2 * reach + 1) ** 2
    return float(total / np.sqrt(variance)) if variance > 0 else 0.0


def _group_of(strokes: Integers, groups: int) -> Integers:
    return np.random.default_rng(0).integers(groups, size=strokes.max(initial=0) + 1)[strokes]


def _solve(votes: Floats, drift: float, progress: Progress) -> Floats:
    """Each cell's likeliest shift given all cells, by passing beliefs along rows and columns in turn."""
    side = votes.shape[-1]
    gaps = np.arange(side)[:, None] - np.arange(side)
    spread = (1 + (gaps / max(drift, 0.4)) ** 2 / 3) ** -2  # long-tailed, for folds and pasted joins
    spread = (spread / spread.sum(axis=1).max()).astype(np.float32)

    cv2, floor = require("cv2"), np.full((side, side), FAINTEST, np.float32)

    def chances(beliefs: Floats) -> Floats:
        """Against the likeliest shift. Overwrites `beliefs`. OpenCV's exp and log are the quicker by far."""
        beliefs -= beliefs.max(axis=(-2, -1), keepdims=True)
        np.maximum(beliefs, floor, out=beliefs)
        return cv2.exp(beliefs.reshape(-1, side**2)).reshape(beliefs.shape)

    def sweep(own: Floats, stage: int) -> Floats:
        progress.advance(stage / 4)
        total = own.copy()
        for order in (range(len(own)), range(len(own))[::-1]):
            message = np.zeros(own.shape[1:], np.float32)
            for index in order:
                total[index] += message
                message += own[index]
                message = cv2.log((spread @ chances(message) @ spread).reshape(len(message), -1)).reshape(message.shape)
                message *= MEMORY
        return total

    belief = sweep(sweep(votes, 0).swapaxes(0, 1) / 2, 1).swapaxes(0, 1)
    belief += sweep(sweep(votes.swapaxes(0, 1), 2).swapaxes(0, 1) / 2, 3)
    chance, shifts = chances(belief), np.arange(side, dtype=float) - side // 2
    by_axis = np.stack([np.ones(side, np.float32) @ chance, chance @ np.ones(side, np.float32)], axis=2)
    return by_axis @ shifts / by_axis.sum(axis=-1)
