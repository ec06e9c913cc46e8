"""The road overlap indicator of Uhl, Leyk, Chiang and Knoblock (2022)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Floats, mean_by
from ..progress import Progress, Stage
from .cross_sections import cross_sections
from .evidence import Case, Evidence

SAMPLES_PER_BATCH = 500_000

FEWEST_SAMPLES = 4


def gradient_areas(axial_rows: Floats) -> Floats:
    """Per row, the trapezoid area under the absolute second difference; NaN for a row with a gap."""
    gradient = np.abs(np.diff(axial_rows, n=2, axis=1))
    return np.asarray(gradient.sum(axis=1, dtype=float) - (gradient[:, 0] + gradient[:, -1]) / 2)


@dataclass(frozen=True)
class PaperMethod:
    MOST_AT_ONCE: ClassVar[int] = 4  # sheets, each with its own working memory
    spacing_m: float = 25.0
    length_m: float = 100.0
    samples: int = 20
    axial_height: int = 20

    def examine(self, case: Case, progress: Progress) -> Evidence:
        raster, lines, grid = case.raster, case.lines, case.raster.grid
        sections = cross_sections(lines, grid, self.spacing_m)
        centres, across = grid.to_pixels(sections.stations.points), grid.pixel_steps(sections.across)
        # The last sample is the road itself, which tells whether the sheet covers it.
        offsets = np.append(((np.arange(self.samples) + 0.5) / self.samples - 0.5) * self.length_m, 0)
        areas, shown = np.full(len(centres), np.nan), np.zeros(len(centres), bool)
        on_sheet = np.flatnonzero(case.area.holds(*centres.T))
        top_down = on_sheet[np.argsort(centres[on_sheet, 1])]  # so that batches read different rows
        batches = np.array_split(top_down, 1 + len(top_down) * len(offsets) // SAMPLES_PER_BATCH)
        for number, batch in enumerate(batches):
            columns, rows = (centres[batch, axis, None] + across[batch, axis, None] * offsets for axis in (0, 1))
            grey = raster.sample_grey(columns, rows, Stage.nth(progress, number, len(batches)))
            if case.area.mask is not None:
                grey[~case.area.holds(columns, rows)] = np.nan
            areas[batch], shown[batch] = gradient_areas(grey[:, :-1]), ~np.isnan(grey[:, -1])
        # The paper draws or reflects rows to a fixed height and sums them. The mean is that without the chance.
        whole, owners = ~np.isnan(areas), sections.stations.lines
        score = self.axial_height * mean_by(owners[whole], areas[whole], lines.count)
        return Evidence(score, np.nan_to_num(mean_by(owners, shown, lines.count, sections.stations.spans)))
