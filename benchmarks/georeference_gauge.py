"""Read the shift between two images of one place in 200 m windows, and test that reading on known shifts.

Decades change many windows beyond recognition, and those correlate best anywhere. So each is looked for up to 100 m
away, and counts as recognised if its best place is within 20 m. An error of 15 m passes that as readily as none.
A changed window passes 3 times in 100, or more often along a straight edge, and its large reading counts as error.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from historical_recon.arrays import Flags, Floats
from historical_recon.geo.grid import Window
from historical_recon.geo.raster import Raster, RasterSource

from .georeference_running import DATA
from .tables import heading, row

WINDOW, SEARCHED, RECOGNISED = 200, 100, 20  # pixels of 1 m
PLANTED = (0.5, 2, 5, 15)
# None of these films is one of the raw frames that the gauge is used on.
PRACTICE = (("montbard", 1990, 2010), ("saint_mande", 1965, 2011))
Cue = Callable[[Floats], Floats]


def direction(grey: Floats) -> Floats:
    down, right = np.gradient(cv2.GaussianBlur(grey, (0, 0), 1))
    return np.asarray(np.dstack([right**2 - down**2, 2 * right * down]) / np.atleast_3d(right**2 + down**2 + 1))


def strength(grey: Floats) -> Floats:
    edges = np.sqrt(np.hypot(*np.gradient(cv2.GaussianBlur(grey, (0, 0), 1))))
    return np.asarray(edges - cv2.GaussianBlur(edges, (0, 0), 4))


# The first is the one that is judged. The second is weaker, but is not the cue that findgcps matches by.
CUES = (direction, strength)


def read_grey(path: Path) -> Floats:
    raster = Raster(RasterSource(str(path)))
    return raster.read(raster.grid.window).grey()


def whole_windows(image: Floats) -> list[Window]:
    rows, columns = (length // WINDOW * WINDOW for length in image.shape)
    return [
        window
        for window in Window(0, 0, columns, rows).tiles(WINDOW, WINDOW)
        if np.isfinite(image[window.slices]).all()
    ]


def shifts(now: Floats, then: Floats, windows: Sequence[Window], cue: Cue) -> Floats:
    """From each window of `now` to its best place in `then`, which has a margin of SEARCHED. NaN is no data."""
    fixed, moving = (np.nan_to_num(cue(image)).astype(np.float32) for image in (now, then))
    found = []
    for window in windows:
        around = Window(window.column, window.row, WINDOW + 2 * SEARCHED, WINDOW + 2 * SEARCHED)
        surface = cv2.matchTemplate(moving[around.slices], fixed[window.slices], cv2.TM_CCORR)
        y, x = np.unravel_index(surface[1:-1, 1:-1].argmax(), (2 * SEARCHED - 1,) * 2)
        peak = surface[y : y + 3, x : x + 3]
        found.append([x + _summit(peak[1]), y + _summit(peak[:, 1])])
    return np.array(found).reshape(-1, 2) + 1 - SEARCHED


def _summit(heights: Floats) -> float:
    before, top, after = heights
    return float((after - before) / (2 * max(2 * top - before - after, 1e-9)))


def recognised(readings: Floats) -> Flags:
    return np.asarray(np.hypot(*readings.T) <= RECOGNISED)


def main() -> None:
    heading(
        "The gauge on known shifts: windows recognised, and the median and 90th percentile of its error in metres",
        *("Film", "Cue", "Windows", "As it lies", *(f"Moved {metres} m" for metres in PLANTED), "Upside down"),
    )
    for site, *years in PRACTICE:
        film, now = (read_grey(DATA / "film" / site / f"{year}.tif") for year in years)
        windows, then = whole_windows(now + film), np.pad(film, SEARCHED, constant_values=np.nan)
        for cue in CUES:
            before, cells = shifts(now, then, windows, cue), []
            for metres in PLANTED:
                planted = metres * np.array([np.cos(1), -np.sin(1)])  # no whole pixels
                moved = cv2.warpAffine(then, np.column_stack([np.eye(2), planted]), None, flags=cv2.INTER_CUBIC)
                after = shifts(now, moved, windows, cue)
                misses = np.hypot(*(after - before - planted)[recognised(after)].T)
                cells.append(f"{len(misses)}: {np.median(misses):.2f}, {np.quantile(misses, 0.9):.2f}")
            by_chance = recognised(shifts(now, then[::-1, ::-1], windows, cue)).sum()
            row(f"{site} {years[0]}", cue.__name__, len(windows), recognised(before).sum(), *cells, by_chance)
