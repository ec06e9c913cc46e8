"""Follow a photograph's relief onto ground that has changed too much for any one window to be trusted.

A height is one unknown where a shift is two, so that a lone edge says something of it. All cells vote on their heights
together. A `rise` is a height as a share of the camera's, and lengths are in canvas pixels.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..progress import Progress, Stage
from ..setup.packages import require
from .camera import Camera
from .refinement import CLEAR, SAME_FEATURE, Look, Pair, Ties
from .transforms import SPLINE, Transform, fit

CELL = 48
SWEEPS = ((4, 0.03), (2, 0.008))  # a level, and how far the rise is searched either way
RISE_SMOOTHING, SIDEWAYS_SMOOTHING, CELL_SMOOTHING = 0.05, 1.0, 0.7
USUAL_SLOPE = 0.24  # with the frame's side standing in for the camera's height
EVIDENCE, FAINT_SHARE = 0.5, 0.3
PASSES, DAMPING = 40, 0.9
LOOK, AS_EXPECTED_PX = Look(1, 96, 8, 1500), 3


@dataclass(frozen=True, eq=False)
class Terrain:
    camera: Camera
    rises: Floats  # by each cell's row and column
    film_error: Transform  # what is left sideways: shrinkage, and the scanner's own

    def __call__(self, places: Floats) -> Floats:
        """Where the rough placement puts them."""
        cells = (places / CELL - 0.5).T[::-1]
        rises = require("scipy.ndimage").map_coordinates(self.rises, cells, order=1, mode="nearest")
        return np.asarray(self.camera.nadir + self.camera.rays(places) * (1 + rises[:, None]) + self.film_error(places))


def with_relief(pair: Pair, ties: Ties, middle: Floats, side: float, progress: Progress) -> Ties:
    """The ties, and in their gaps those windows that match best where the relief would put them."""
    camera = Camera.fitted(ties, middle, side)
    if not camera.sees_relief(ties):
        return ties
    columns, rows = np.array(pair.reference.size) // CELL
    cells = CELL * (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).reshape(-1, 2) + 0.5)
    terrain = _between(ties, camera, cells, (rows, columns))
    for number, (level, reach) in enumerate(SWEEPS):
        progress.advance(number / (len(SWEEPS) + 1))
        step = level / camera.radii(cells).max()
        changes = step * np.arange(-int(reach / step), int(reach / step) + 1)
        chances = _agreed(_votes(pair, terrain, level, changes), changes / (USUAL_SLOPE * CELL / side))
        rises = require("cv2").GaussianBlur(terrain.rises + chances @ changes, (0, 0), CELL_SMOOTHING)
        terrain = replace(terrain, rises=rises)
    found, moves, window = pair.match(LOOK, terrain, CLEAR, Stage.nth(progress, len(SWEEPS), len(SWEEPS) + 1))
    return ties.filled_from(found.subset(moves < AS_EXPECTED_PX), window / 2).thinned(SAME_FEATURE * window)


def _between(ties: Ties, camera: Camera, cells: Floats, shape: tuple[int, int]) -> Terrain:
    radii = camera.radii(ties.places)
    rises = (camera.misses(ties)[0] / radii)[:, None]
    looseness = (ties.levels * radii.mean() / radii) ** 2  # no height shows at the nadir
    at_cells = fit(SPLINE, ties.places, rises, RISE_SMOOTHING * looseness).transform(cells)
    sideways = ties.rough - camera.nadir - camera.rays(ties.places) * (1 + rises)
    film_error = fit(SPLINE, ties.places, sideways, SIDEWAYS_SMOOTHING).transform
    return Terrain(camera, at_cells.clip(*np.quantile(rises, (0.02, 0.98))).reshape(shape), film_error)


def _votes(pair: Pair, terrain: Terrain, level: int, changes: Floats) -> Floats:
    """The log odds of each change of each cell's rise, by how well the edges then agree."""
    cv2, (rows, columns), cell = require("cv2"), terrain.rises.shape, CELL // level
    fixed, moving = (field[: rows * cell, : columns * cell] for field in pair.fields(level, terrain)[:2])
    pixels = np.dstack(np.meshgrid(*(np.arange(count * cell, dtype=np.float32) for count in (columns, rows))))
    rays = (pixels + 0.5 - terrain.camera.foot / level).astype(np.float32)

    def means(products: Floats) -> Floats:
        return np.asarray(cv2.resize(products, (columns, rows), interpolation=cv2.INTER_AREA).sum(axis=2))

    swept = (cv2.remap(moving, cv2.scaleAdd(rays, change, pixels), None, cv2.INTER_LINEAR) for change in changes)
    agreement, most = np.dstack([means(seen * fixed) for seen in swept]), np.sqrt(means(fixed**2) * means(moving**2))
    return np.asarray(EVIDENCE * cell * agreement / (most + FAINT_SHARE * np.median(most[most > 0]))[..., None])


def _agreed(votes: Floats, changes: Floats) -> Floats:
    """The chance of each change, by belief propagation. Neighbours differ by about 1, and at a cliff by far more."""
    softmax = require("scipy.special").softmax
    likeness = ((1 + (changes[:, None] - changes) ** 2 / 4) ** -2.5).astype(np.float32)
    heard = np.zeros((4, *votes.shape), np.float32)  # from above, below, the left and the right
    for _ in range(PASSES):
        said = DAMPING * np.log(softmax(votes + heard.sum(axis=0) - heard[[1, 0, 3, 2]], axis=-1) @ likeness)
        heard[0, 1:], heard[1, :-1] = said[0, :-1], said[1, 1:]
        heard[2, :, 1:], heard[3, :, :-1] = said[2, :, :-1], said[3, :, 1:]
    return np.asarray(softmax(votes + heard.sum(axis=0), axis=-1))
