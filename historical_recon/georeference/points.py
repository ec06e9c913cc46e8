"""Control points: pairs of a place on a scan and a place on the ground."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..errors import InputError
from ..geo.crs import Reprojector, epsg_wkt, spatial_reference
from ..geo.date_line import in_one_piece
from ..geo.ground import ground_matrices

MOST_ROWS_NAMED = 12
WGS84, WEB_MERCATOR = 4326, 3857


class Dialect(Enum):
    """What a file's scan positions may be, which it does not say."""

    PIXELS = "columns and rows, for certain"
    QGIS = "columns and negative rows, or a placed scan's map units"
    TABLE = "those, or positive rows, or inches"


@dataclass(frozen=True, eq=False)
class ControlPoints:
    name: str  # of the file or layer
    rows: Integers  # each point's place in it, from 1
    source: Floats  # on the scan: as the file has them, until `locate` makes them pixel positions
    ground: Floats
    crs: str  # empty if it is not stated
    dialect: Dialect = Dialect.PIXELS
    in_degrees: bool = False  # the columns are named as longitude and latitude, with no datum
    drawn_crs: str = ""  # in which the points' maker fits them, if not `crs`
    image_size: tuple[float, float] | None = None  # of the image that they were placed on

    def __len__(self) -> int:
        return len(self.rows)

    def subset(self, keep: Flags) -> ControlPoints:
        return replace(self, rows=self.rows[keep], source=self.source[keep], ground=self.ground[keep])

    def with_crs(self, given: str) -> ControlPoints:
        """The file's own CRS wins. Longitudes and latitudes are WGS 84, unless the given CRS is in degrees too."""
        crs = self.crs or given
        if not self.crs and self.in_degrees and not (given and spatial_reference(given).IsGeographic()):
            crs = epsg_wkt(WGS84) if self._could_be_degrees else given
        if not crs:
            raise InputError(f"'{self.name}' does not say which CRS its map coordinates are in: choose it as CRS.")
        reference = spatial_reference(crs)
        impossible = ~np.isfinite(ground_matrices(self.ground, crs)).all(axis=(1, 2))
        if reference.IsGeographic():
            impossible |= np.abs(self.ground[:, 0]) > 400
        if impossible.any():
            raise InputError(
                f"In '{self.name}', the map coordinates of {named_rows(self.rows[impossible])} are impossible in "
                f"'{reference.GetName()}': correct them, or choose their true CRS."
            )
        if not self.crs and reference.IsProjected() and self._could_be_degrees:
            raise InputError(
                f"The map coordinates in '{self.name}' look like degrees, which '{reference.GetName()}' does not use: "
                "choose their true CRS, such as EPSG:4326."
            )
        return replace(self, crs=crs)

    @property
    def _could_be_degrees(self) -> bool:
        return bool((np.abs(self.ground) <= [360, 90]).all())

    def moved_to(self, crs: str, reprojector: Reprojector) -> ControlPoints:
        ground = reprojector.move(self.ground, self.crs, crs)
        if (lost := np.isnan(ground[:, 0])).any():
            raise InputError(
                f"In '{self.name}', {named_rows(self.rows[lost])} cannot be placed in "
                f"'{spatial_reference(crs).GetName()}': check the coordinates and both CRSs."
            )
        return replace(self, ground=in_one_piece(ground, crs), crs=crs)


def named_rows(rows: Iterable[int]) -> str:
    """'row 3', or 'rows 3, 5 and 8'."""
    names = [str(row) for row in rows]
    if len(names) > MOST_ROWS_NAMED:
        names[MOST_ROWS_NAMED - 1 :] = [f"{len(names) - MOST_ROWS_NAMED + 1} more"]
    return f"row {names[0]}" if len(names) == 1 else f"rows {', '.join(names[:-1])} and {names[-1]}"
