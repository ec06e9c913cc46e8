"""The raster of construction periods: its values, and what it records about its epochs.

A built pixel holds the first year in which its building stands. A demolished one holds minus the first year in which
it is gone.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal

from ..arrays import Flags, Floats, Integers
from ..errors import InputError, OutputError
from ..geo.gdal_errors import gdal_errors
from ..geo.geotiff import TILE, Tiles, write_geotiff
from ..geo.grid import Window
from ..geo.overlay import ValueRaster
from ..geo.raster import Layout, RasterSource
from ..progress import Progress
from ..validation.accuracy import Figures
from .dates import period_names
from .survey import Survey
from .years import EARLIEST, LATEST

AFTER_LAST, POSSIBLY_DEMOLISHED, NOT_IN_FOOTPRINTS, NODATA = 9999, -1, -2, -9999
LAYOUT = Layout(gdal.GDT_Int16, (gdal.GCI_GrayIndex,))
SERIES_TAG = "HISTORICAL_RECON_SERIES"
NO_DATA, UNBUILT, DOUBTFUL, UNMAPPED, FIRST_PERIOD = range(5)  # classes; the periods follow, and then demolitions
UNKNOWN_CLASS, MOST_YEARS = 255, 120
MARGIN = 3  # standard deviations: a report has hundreds of zones and periods to mark by chance


@dataclass(frozen=True, eq=False)
class Series:
    years: list[int]
    has_after: bool  # a period after the last epoch, for footprints that no epoch shows
    doubts: list[float] | None  # for each period but the first, the share of the built area that may pass for growth
    epochs: list[Figures] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def period_codes(self) -> list[int]:
        return [*self.years, *[AFTER_LAST] * self.has_after]

    @property
    def names(self) -> list[str]:
        return period_names(self.years)[: len(self.period_codes)]

    @property
    def class_codes(self) -> list[int]:
        """By class."""
        gone = [-year for year in self.years[1:]]
        return [NODATA, 0, POSSIBLY_DEMOLISHED, NOT_IN_FOOTPRINTS, *self.period_codes, *gone]

    @property
    def built(self) -> slice:
        """The classes of the periods."""
        return slice(FIRST_PERIOD, FIRST_PERIOD + len(self.period_codes))

    @property
    def demolished(self) -> slice:
        return slice(self.built.stop, None)

    def states_in(self, year: int) -> dict[int, float]:
        """For each negative code, whether it stood at the latest epoch up to the year: 1, 0 or NaN."""
        is_last = year >= self.years[-1]
        states = {POSSIBLY_DEMOLISHED: 0 if is_last else np.nan, NOT_IN_FOOTPRINTS: 1 if is_last else np.nan}
        # Two epochs showed a demolished building, so it stood at least from the second before it was gone.
        for stood, gone in zip(self.years, self.years[2:], strict=False):
            states[-gone] = np.nan if year < stood else float(year < gone)
        return states

    def error_m2(self, m2: Floats, m4: Floats) -> Floats:
        """For each period, the most that would look new if nothing were. `m4` sums the buildings' squared areas."""
        standing_m2 = np.cumsum(m2[self.built])
        doubt = np.array([np.nan, *(self.doubts or [np.nan] * (len(self.names) - 1))])
        spread = np.sqrt(doubt * (1 - doubt) * np.cumsum(m4[self.built]))
        return np.minimum(standing_m2, doubt * standing_m2 + MARGIN * spread)


def write_periods(
    path: Path, survey: Survey, codes: Integers, series: Series, description: str, progress: Progress
) -> None:
    """Ground that an epoch lacks is nodata."""
    spans, grid = survey.spans.take(codes[survey.spans.owners] != 0), survey.grid

    def tiles() -> Tiles:
        for band in grid.window.tiles(grid.width, TILE):
            progress.advance(band.row / grid.height)
            in_band = spans.within(band)
            for window in filter(survey.common.__contains__, band.tiles(TILE, TILE)):
                here, shape = in_band.within(window.relative_to(band)), (window.height, window.width)
                yield (
                    window,
                    (here.paint(shape, codes[here.owners].astype(np.int16))[None], survey.common[window].mask(shape)),
                )

    write_geotiff(path, grid, LAYOUT, tiles(), description, nodata=NODATA)
    with (
        gdal_errors(OutputError, f"'{path.name}' cannot be written", "check that the disk has room"),
        gdal.Open(str(path), gdal.GA_Update) as file,
    ):
        file.SetMetadataItem(SERIES_TAG, json.dumps(asdict(series), default=lambda number: number.item()))


def recorded_series(raster: ValueRaster) -> Series | None:
    return Series(**json.loads(tag)) if (tag := raster.tag(SERIES_TAG)) else None


class PeriodRaster(ValueRaster):
    """Ours, or any raster of the years in which ground was first built on."""

    def __init__(self, source: RasterSource, progress: Progress) -> None:
        super().__init__(source)
        self.require_one_band("the output of 'Date buildings'")
        self.refuse_zero_as_nodata()
        self.series = recorded_series(self) or self._guess_series(progress)

    @property
    def windows(self) -> list[Window]:
        return self.grid.window.tiles(TILE, TILE)

    def classes(self, window: Window) -> NDArray[np.uint8]:
        stored, valid = self.read_values(window)
        codes = self._codes(stored, valid)
        classes = self._class_of_code.take(codes.view(np.uint16))
        if classes.max() == UNKNOWN_CLASS:
            raise self._not_periods(codes[classes == UNKNOWN_CLASS][0])
        return classes

    @cached_property
    def _class_of_code(self) -> NDArray[np.uint8]:
        table = np.full(2**16, UNKNOWN_CLASS, np.uint8)
        table[self.series.class_codes] = range(len(self.series.class_codes))
        return table

    def _codes(self, stored: NDArray[Any], valid: Flags) -> NDArray[np.int16]:
        return np.where(valid, stored[0], np.int16(NODATA)).astype(np.int16, copy=False)

    def _guess_series(self, progress: Progress) -> Series:
        codes: set[int] = set()
        for done, window in enumerate(self.windows):
            progress.advance(done / len(self.windows))
            codes.update(np.unique(self._codes(*self.read_values(window))).tolist())
        years = sorted({abs(code) for code in codes - {NODATA, 0, POSSIBLY_DEMOLISHED, NOT_IN_FOOTPRINTS, AFTER_LAST}})
        if strays := [year for year in years or [0] if not EARLIEST <= year <= LATEST]:
            raise self._not_periods(strays[0])
        if len(years) > MOST_YEARS:
            raise InputError(
                f"'{self.name}' holds {len(years)} years: reclassify it into {MOST_YEARS} periods or fewer."
            )
        warning = (
            f"'{self.name}' does not record its epochs, so its values are taken for years "
            f"({', '.join(map(str, years))}), and the error of the growth is unknown."
        )
        return Series(years, AFTER_LAST in codes, None, warnings=[warning])

    def _not_periods(self, value: int) -> InputError:
        return InputError(
            f"'{self.name}' holds the value {value}, which is no period of construction: choose the output of "
            "'Date buildings', resampled by nearest neighbour if at all."
        )
