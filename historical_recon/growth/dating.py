"""Each building's period of construction, or its demolition, from what the epochs show of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Integers, Texts
from ..errors import InputError
from ..geo.ground import pixel_metres
from ..progress import Progress
from ..validation.accuracy import Figures, ratio
from .dates import Dates, most_likely_steps
from .detection import KNOWN, POOR_RATE, Detection, measure_detection, worst_useless_epoch
from .periods import AFTER_LAST, NOT_IN_FOOTPRINTS, POSSIBLY_DEMOLISHED, Series
from .survey import Survey, Surveyor

# The odds that a building outlived the epochs that miss it, below which it is possibly, and surely, gone.
POSSIBLY_GONE, SURELY_GONE = np.log(0.2), np.log(0.08)
NEAR_LIMIT = 0.9


@dataclass(frozen=True, eq=False)
class Dating:
    survey: Survey
    years: Sequence[int]
    names: Sequence[str]
    detections: Sequence[Detection]
    tolerance_m: float
    left_out: Sequence[str]  # why, for each epoch that is

    @cached_property
    def _log_odds(self) -> Floats:
        return np.column_stack([detection.log_odds() for detection in self.detections])

    @cached_property
    def _seen(self) -> Flags:
        return np.column_stack([detection.seen for detection in self.detections])

    @cached_property
    def likeliest(self) -> tuple[Dates, Floats]:
        steps, chance = most_likely_steps(self._log_odds)
        return Dates.of(steps, np.isfinite(self.survey.scores), self.years), chance

    @cached_property
    def codes(self) -> Integers:
        """Each building's value in the raster of periods."""
        seen, count, years = self._seen, len(self.years), np.array([*self.years, AFTER_LAST])
        steps, gone_from = self.likeliest[0].steps, count - seen[:, ::-1].argmax(axis=1)
        if self.survey.footprints:
            stands, sure = self.survey.is_latest, True
        else:
            absence = np.nansum(self._log_odds * (np.arange(count) >= gone_from[:, None]), axis=1)
            stands = self.survey.is_latest | ((absence > POSSIBLY_GONE) & (seen.sum(axis=1) > 1))
            steps, sure = np.where(steps == count, seen.argmax(axis=1), steps), absence <= SURELY_GONE
        cases = [stands, ~seen.any(axis=1), gone_from == count, sure & (seen.sum(axis=1) > 1)]
        return np.select(cases, [years[steps], 0, NOT_IN_FOOTPRINTS, -years[gone_from]], POSSIBLY_DEMOLISHED)

    def conflicts(self) -> Floats:
        """How many epochs contradict each building's date."""
        covered, stood = np.isfinite(self.survey.scores), np.arange(len(self.years)) >= self.likeliest[0].steps[:, None]
        return np.where(covered.any(axis=1), (covered & (self._seen != stood)).sum(axis=1), np.nan)

    def statuses(self) -> Texts:
        covered = np.isfinite(self.survey.scores)
        missing = covered & ~self._seen & np.maximum.accumulate(self._seen, axis=1)
        status = np.full(len(covered), None)
        status[~covered.all(axis=1)] = "not in every epoch"
        status[(missing[:, 1:] & missing[:, :-1]).any(axis=1)] = "possibly rebuilt"
        status[~self._seen.any(axis=1)] = "never seen"
        status[~covered.any(axis=1)] = "not covered"
        return status

    def series(self) -> Series:
        area, built = self.detections[0].area_m2, self.codes > 0
        doubts = [detection.miss_rate for detection in self.detections]
        if not self.survey.footprints:
            # Nothing later confirms what the last epoch adds. It may be as false as what the one before shows alone.
            alone = self._seen[:, -2] & (self._seen.sum(axis=1) == 1)
            false_share = np.nan_to_num(ratio(area[alone].sum(), area[built].sum()))
            doubts = [*doubts[:-2], min(1.0, max(doubts[-2:]) + false_share)]
        epochs = [
            {"year": year, "input": name, "mask_ha": mask_m2 / 1e4, "shift_m": shift} | detection.figures()
            for year, name, mask_m2, shift, detection in zip(
                self.years, self.names, self.survey.mask_m2, self.survey.shifts_m, self.detections, strict=True
            )
        ]
        return Series(list(self.years), bool(self.survey.footprints), doubts, epochs, self._warnings())

    def _warnings(self) -> list[str]:
        warnings = list(self.left_out)
        for name, detection, shift in zip(self.names, self.detections, self.survey.shifts_m, strict=True):
            if detection.is_useless:
                warnings.append(
                    f"'{name}' hardly tells buildings from empty ground, so all growth is within the error."
                )
            elif detection.is_trusted:
                warnings.append(
                    f"Too few earlier buildings remain in '{name}' to measure its detection rate, so it is taken at "
                    "its word, and what it lacks counts as gone: check the mask, or give FOOTPRINTS or STANDING."
                )
            elif not detection.tested.any():
                warnings.append(
                    f"'{name}' shows too few buildings to measure its detection rate, so no growth after it is "
                    "beyond the error: check the mask, or give STANDING."
                )
            elif detection.basis == KNOWN and detection.rate < POOR_RATE:
                warnings.append(f"'{name}' shows only {detection.rate:.0%} of the buildings known to stand.")
            if shift and shift >= NEAR_LIMIT * self.tolerance_m:
                warnings.append(f"'{name}' lies {shift:.0f} m off or more: raise TOLERANCE, or georeference it again.")
        return warnings

    def footprint_figures(self) -> Figures | None:
        if not (count := self.survey.footprints):
            return None
        dates, chance = self.likeliest
        everywhere = np.isfinite(self.survey.scores[:count]).all(axis=1)
        return {
            "count": count,
            "not_covered": np.isnan(chance[:count]).sum(),
            "partly_covered": (~everywhere & np.isfinite(chance[:count])).sum(),
            "by_period": np.bincount(dates.steps[:count][everywhere], minlength=len(self.years) + 1),
            "mean_confidence": np.nanmean(chance[:count]),
        }


def date_buildings(surveyor: Surveyor, years: Sequence[int], progress: Progress) -> Dating:
    """An epoch that is no better than chance is left out, and the rest are surveyed again."""
    left_out: list[str] = []
    while True:
        survey = surveyor.survey(progress)
        _refuse_empty(surveyor, survey)
        detections = measure_detection(survey, pixel_metres(survey.grid) ** 2)
        bad = worst_useless_epoch(survey, detections)
        if bad is None or (bad == 0 and len(years) == 2):  # what stands is still known, if not since when
            return Dating(survey, years, surveyor.names, detections, surveyor.tolerance_m, left_out)
        problem = f"'{surveyor.names[bad]}' ({years[bad]}) hardly tells buildings from empty ground"
        if len(years) == 2:
            raise InputError(
                f"{problem}, which leaves one epoch: check that it marks buildings with 1, and lies right."
            )
        left_out.append(f"{problem}, so it is left out and the periods around it are joined.")
        kept = [epoch for epoch in range(len(years)) if epoch != bad]
        years = [years[epoch] for epoch in kept]
        surveyor = replace(
            surveyor, names=[surveyor.names[at] for at in kept], epochs=[surveyor.epochs[at] for at in kept]
        )


def _refuse_empty(surveyor: Surveyor, survey: Survey) -> None:
    covered = np.isfinite(survey.scores).any(axis=1)
    for polygons, found in ((surveyor.footprints, survey.is_latest), (surveyor.known_old, survey.is_known_old)):
        if polygons and not (covered & found).any():
            raise InputError(
                f"No polygon of '{polygons.name}' lies on buildings that the masks cover: check its CRS and its filter."
            )
    if not (survey.scores > 0).any():
        listed = ", ".join(f"'{name}'" for name in surveyor.names)
        raise InputError(f"None of {listed} shows a building to date: check that they mark buildings with 1.")
