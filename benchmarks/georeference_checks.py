"""The error of found points at windows that the fit did not use, measured by code that the matcher does not share.

Decades change most windows beyond recognition, and those peak anywhere. So a window counts only if its peak is
clearer than those of 99% of pairs of unrelated windows.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from historical_recon.arrays import Flags, Floats
from historical_recon.geo.grid import Window
from historical_recon.geo.raster import Raster, RasterSource, Scan
from historical_recon.georeference.placement import AUTOMATIC, Placement, place
from historical_recon.georeference.points import ControlPoints
from historical_recon.georeference.warping import warp
from historical_recon.progress import SILENT

from .georeference_running import FOLDER

WINDOW, REACH = 200, 15  # pixels of 1 m
DECOYS, BEATEN = 500, 0.99
FOLDS = ((0, 0), (0, 1), (1, 0), (1, 1))


def _strength(grey: Floats) -> Floats:
    strength = np.sqrt(np.hypot(*np.gradient(grey)))
    return np.asarray(strength - cv2.blur(strength, (13, 13)), np.float32)


def _direction(grey: Floats) -> Floats:
    down, right = np.gradient(grey)
    energy = np.atleast_3d(right**2 + down**2 + 1)
    return np.asarray(np.dstack([right**2 - down**2, 2 * right * down]) / energy, np.float32)


MEASURES = {"direction": _direction, "strength": _strength}


@dataclass(frozen=True)
class Check:
    errors: Floats
    clear: Flags

    def __str__(self) -> str:
        median = f"{np.median(self.errors[self.clear]):.2f} m" if self.clear.any() else "unknown"
        return f"{median} at {self.clear.sum()} clear; {(self.errors <= 2).sum()} of all {len(self.errors)} within 2 m"


def placed(scan: Path, points: ControlPoints) -> Placement:
    return place(points, Scan(RasterSource(str(scan))).grid, AUTOMATIC, False, SILENT)


def held_out_errors(frame: Path, reference: Path, points: ControlPoints) -> list[Check]:
    """Each quarter of the windows in turn loses its points, and the rest warp the frame."""
    grid, fixed, pairs = Raster(RasterSource(str(reference))).grid, _grey(reference), []
    cells = grid.to_pixels(points.ground) // WINDOW
    for fold in FOLDS:
        placement = placed(frame, points.subset((cells % 2 != fold).any(axis=1)))
        warp(Scan(RasterSource(str(frame))), placement, grid, "cubic", FOLDER / "fold.tif", "", SILENT)
        moving = _grey(FOLDER / "fold.tif")
        for window in Window(0, 0, grid.width // WINDOW * WINDOW, grid.height // WINDOW * WINDOW).tiles(WINDOW, WINDOW):
            pair = np.array([fixed[window.slices], moving[window.slices]])
            if (window.column // WINDOW % 2, window.row // WINDOW % 2) == fold and np.isfinite(pair).all():
                pairs.append(pair)
    random, checks = np.random.default_rng(0), []
    decoys = [random.choice(len(pairs), 2, replace=False) for _ in range(DECOYS)]
    for measure in MEASURES.values():
        now, then = zip(*([measure(cv2.GaussianBlur(grey, (0, 0), 1)) for grey in pair] for pair in pairs), strict=True)
        errors, clarity = np.array(list(map(_shift, now, then))).T
        chance = np.quantile([_shift(now[first], then[second])[1] for first, second in decoys], BEATEN)
        checks.append(Check(errors, clarity > chance))
    return checks


def _grey(path: Path) -> Floats:
    raster = Raster(RasterSource(str(path)))
    return raster.read(raster.grid.window).grey()


def _shift(fixed: Floats, moving: Floats) -> tuple[float, float]:
    """How far the peak lies from the middle, and its height over the best that is more than 4 px from it."""
    surface = cv2.matchTemplate(fixed, moving[REACH:-REACH, REACH:-REACH], cv2.TM_CCOEFF_NORMED)
    fine = cv2.resize(surface - np.median(surface), None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)
    offsets = (np.indices(fine.shape) - len(fine) // 2) / 5
    peak = offsets.reshape(2, -1)[:, fine.argmax()]
    rest = fine[np.hypot(*(offsets - peak[:, None, None])) > 4]
    return float(np.hypot(*peak)), float(fine.max() / max(rest.max(), 1e-6))
