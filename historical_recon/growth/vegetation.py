"""Vegetation of one year, and how much of it was built on afterwards."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags
from ..errors import InputError
from ..geo.geotiff import Tiles, write_geotiff
from ..geo.grid import Window
from ..geo.overlay import Convert, Overlay, ValueRaster, as_shares
from ..geo.raster import Raster
from ..progress import Progress
from ..validation.accuracy import Figures, ratio
from .census import HECTARE, Areas, Classes, Tally
from .periods import LAYOUT, NO_DATA, NODATA, PeriodRaster, Series
from .zones import WHOLE

BARE, GREEN = 0, 1  # as regions, and in the raster of loss, where lost vegetation holds its period's year
USUAL_GREENNESS, USUAL_INDEX = 0.05, 0.3
PROBE_PIXELS, LEAST_COLOUR = 512, 1.0  # grey levels, left over once brightness has explained what it can
MUCH_ON_ROOFS = 0.25


@dataclass(frozen=True)
class Greenery:
    """How to read one raster as vegetation."""

    name: str
    is_photograph: bool
    threshold: float
    is_default: bool

    @classmethod
    def of(cls, raster: ValueRaster, threshold: float | None) -> Greenery:
        is_photograph = len(raster.layout.meanings) >= 3
        if is_photograph:
            _refuse_monochrome(Raster(raster.source), raster.name)
        else:
            raster.require_one_band("a vegetation raster")
            raster.refuse_zero_as_nodata()
        usual = USUAL_GREENNESS if is_photograph else USUAL_INDEX
        return cls(raster.name, is_photograph, usual if threshold is None else threshold, threshold is None)

    @property
    def reader(self) -> Convert:
        """Gives 255 for vegetation, so that finer pixels average to their majority."""
        return lambda stored, valid: self.classify(stored, valid) * np.uint8(255)

    def classify(self, stored: NDArray[Any], valid: Flags) -> NDArray[np.uint8]:
        """BARE or GREEN."""
        return self._is_green(stored, valid).view(np.uint8)

    def _is_green(self, stored: NDArray[Any], valid: Flags) -> Flags:
        if self.is_photograph:
            red, green, blue = stored[:3].astype(np.float32)
            return 2 * green - red - blue > self.threshold * (red + green + blue)
        if self.is_default and as_shares(np.abs(stored[0]), valid) is None:
            raise InputError(
                f"'{self.name}' has one band with values up to {stored[0][valid].max():g}, so it is no mask and "
                "no index, and a grey photograph cannot show vegetation: if it is vegetation on another scale, "
                "give THRESHOLD."
            )
        return stored[0] > self.threshold


def _refuse_monochrome(raster: Raster, name: str) -> None:
    """Also sepia and other tints, whose colour follows from their brightness."""
    overview = raster.overview(PROBE_PIXELS)
    bands = overview.values[:, overview.valid].astype(float)
    if not bands.size or len(np.unique(bands, axis=1).T) <= 16:
        varied = np.ptp(bands, axis=0).any()  # a drawing's few colours can all be explained
    else:
        powers = np.vander(bands.mean(axis=0) / 255, 4)
        varied = np.abs(bands.T - powers @ np.linalg.lstsq(powers, bands.T, rcond=None)[0]).mean() >= LEAST_COLOUR
    if not varied:
        raise InputError(
            f"'{name}' is grey or of one tint, and cannot show vegetation: choose a real colour photograph or a "
            "vegetation raster."
        )


@dataclass(frozen=True, eq=False)
class Vegetation:
    greenery: Greenery
    overlay: Overlay
    year: int
    series: Series

    def __post_init__(self) -> None:
        if self.year >= self.series.years[-1]:
            raise InputError(
                f"'{self.greenery.name}' is of {self.year}, and the last epoch is {self.series.years[-1]}: "
                "choose vegetation from before that."
            )

    @property
    def later(self) -> Flags:
        """The periods that end after the vegetation's year. What was green then was not yet built on."""
        return np.array(self.series.period_codes) > self.year

    @property
    def regions(self) -> Classes:
        return Classes(2, lambda window: self.overlay.read_classes(window, self.greenery.classify, 2))

    def _labels(self, window: Window) -> NDArray[np.uint8]:
        """BARE or GREEN plus one, and 0 where there is no data."""
        if (band := self.overlay.read(window, self.greenery.reader)) is None:
            return np.zeros((window.height, window.width), np.uint8)
        return ((band[0] > 127) + np.uint8(1)) * band[1]

    def figures(self, tally: Tally, total: Areas) -> Figures:
        name, built, later = self.greenery.name, self.series.built, self.later
        ground, green_m2 = tally.union.ground_m2, tally.each.regions()[GREEN].ground_m2
        if not ground:
            raise InputError(
                f"'{name}' has no data on the ground that every epoch covers: check that they overlap, and its CRS."
            )
        green, shown, coverage = tally.each.m2[GREEN, built], tally.union.m2[built], ground / total.ground_m2
        on_roofs = ratio(green[~later].sum(), shown[~later].sum())
        warnings = [f"'{name}' covers {coverage:.0%} of the ground. Vegetation is counted there only."] * bool(
            coverage < WHOLE
        )
        warnings += [f"'{name}' shows no vegetation at all: check it, and THRESHOLD."] * (not green_m2)
        warnings += [
            f"{on_roofs:.0%} of the area already built on by {self.year} counts as vegetation in '{name}', so the "
            "loss is overstated: check its year, or raise THRESHOLD."
        ] * (on_roofs > MUCH_ON_ROOFS)
        errors = self.series.error_m2(tally.union.m2, tally.union.m4)
        return {
            "input": name,
            "year": self.year,
            "from_photograph": self.greenery.is_photograph,
            "threshold": self.greenery.threshold,
            "coverage": coverage,
            "vegetation_ha": green_m2 / HECTARE,
            "lost_ha": green[later].sum() / HECTARE,
            "lost_share": ratio(green[later].sum(), green_m2),
            "green_on_standing_buildings": on_roofs,
            "periods": [
                {
                    "period": self.series.names[at],
                    "new_ha": shown[at] / HECTARE,
                    "lost_ha": green[at] / HECTARE,
                    "share_on_vegetation": ratio(green[at], shown[at]),
                    "within_error": bool(shown[at] <= errors[at]) if np.isfinite(errors[at]) else None,
                }
                for at in np.flatnonzero(later)
            ],
            "warnings": warnings,
        }

    def write_loss(self, path: Path, raster: PeriodRaster, description: str, progress: Progress) -> None:
        if_green = np.full(len(self.series.class_codes), GREEN, np.int16)
        if_green[self.series.built] = np.where(self.later, self.series.period_codes, BARE)

        def tiles() -> Tiles:
            for done, window in enumerate(windows := raster.windows):
                progress.advance(done / len(windows))
                classes, labels = raster.classes(window), self._labels(window)
                yield window, ((if_green[classes] * (labels == GREEN + 1))[None], (classes != NO_DATA) & (labels > 0))

        write_geotiff(path, raster.grid, LAYOUT, tiles(), description, nodata=NODATA)
