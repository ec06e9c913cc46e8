"""A layer of reconstructed roads, read back: its segments, and what was found of each."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Integers, Texts
from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.ground import ground_lengths
from ..geo.lines import Lines
from ..geo.plane import Plane
from .clustering import EVEN_ODDS, Classes, are_probabilities, split_at, split_by_ckmeans

PER_SHEET, WHOLE_AREA = "per sheet", "whole area"


@dataclass(frozen=True, eq=False)
class Segments:
    name: str
    lines: Lines
    crs: str

    @cached_property
    def length_m(self) -> Floats:
        lengths = np.nan_to_num(ground_lengths(self.lines, self.crs))
        if not lengths.any():
            raise InputError(
                f"'{self.name}' has no lines with a length on the ground: check its CRS, its filter and its selection."
            )
        return lengths

    @cached_property
    def plane(self) -> Plane:
        return Plane.around(self.lines.points[self.lines.firsts[self.length_m[self.lines.owners] > 0]], self.crs)

    @cached_property
    def in_metres(self) -> Lines:
        return self.lines.with_points(self.plane.metres(self.lines.points))

    def lines_in(self, crs: str, reprojector: Reprojector) -> Lines:
        return self.lines.with_points(reprojector.move(self.lines.points, self.crs, crs))


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One value per segment; NaN where the layer has none."""

    name: str
    score: Floats
    historical: Floats
    confidence: Floats
    coverage: Floats
    sheet: Texts  # empty where there is none
    labelled: Flags  # given to the method as LABELS

    def of_rows(self, rows: Integers) -> Verdicts:
        """Row -1 has no verdict."""
        numbers = (self.score, self.historical, self.confidence, self.coverage)
        score, historical, confidence, coverage = (np.append(values, np.nan)[rows] for values in numbers)
        sheet, labelled = np.append(self.sheet, "")[rows], np.append(self.labelled, False)[rows]
        return Verdicts(self.name, score, historical, confidence, coverage, sheet, labelled)

    def clustered(self, scope: str) -> Verdicts:
        """With the verdicts of ck-means, PER_SHEET or over the WHOLE_AREA. The user's own verdicts stay."""
        groups = self.sheet if scope == PER_SHEET else [""] * len(self.sheet)
        return self._with(split_by_ckmeans(np.where(self.labelled, np.nan, self.score), groups, f"'{self.name}'"))

    def completed(self) -> Verdicts:
        """Of a layer with scores alone: with the verdicts that `reconstructroads` would give."""
        return (
            self._with(split_at(self.score, EVEN_ODDS)) if are_probabilities(self.score) else self.clustered(PER_SHEET)
        )

    def _with(self, classes: Classes) -> Verdicts:
        historical = np.where(self.labelled, self.score, classes.historical)
        return replace(self, historical=historical, confidence=classes.confidence)
