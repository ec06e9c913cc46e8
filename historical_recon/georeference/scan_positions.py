"""Tell what a file's scan positions mean, from where each reading would put them on the scan."""

from dataclasses import replace
from pathlib import PurePath

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..geo.grid import Grid
from ..geo.raster import Scan
from .points import ControlPoints, Dialect

UNITS = ("auto", "pixels", "map", "map_unrotated", "inches", "viewer")
OVERHANG = 0.02  # a torn corner's point may lie a little off the scan
LEAST_SHARE_ON_SCAN = 0.75  # so that a mistyped point is a blunder, and no riddle
LEAST_SPREAD = 0.03
SAME_PIXEL, SAME_SHAPE = 0.25, 0.01
# By EXIF orientation: whether a photo viewer reverses the columns and the rows, and then whether it swaps them.
VIEWS = {2: (1, 0, 0), 3: (1, 1, 0), 4: (0, 1, 0), 5: (0, 0, 1), 6: (0, 1, 1), 7: (1, 1, 1), 8: (1, 0, 1)}
TURNED = (
    " Its EXIF tag makes photo viewers and editors turn it: choose 'viewer' if you read the positions in one of those, "
    "and 'pixels' if in QGIS."
)


def locate(points: ControlPoints, scan: Scan, units: str = "auto") -> ControlPoints:
    """The points with `source` as pixel positions."""
    grid, scan_name = scan.grid, PurePath(scan.source.path).name
    readings = _readings(points, scan)
    if units != "auto" and (points.dialect != Dialect.PIXELS or len(readings) > 1):
        if units not in readings:
            raise InputError(
                f"The positions in '{points.name}' cannot be '{units}' on '{scan_name}': set SOURCE_UNITS to auto, or "
                f"to {' or '.join(readings)}."
            )
        readings = {units: readings[units]}
    fitting = {name: pixels for name, pixels in readings.items() if _is_on(grid, pixels)}
    if not fitting:
        (left, low), (right, high) = points.source.min(axis=0), points.source.max(axis=0)
        placed = "" if scan.has_geotransform else ", or were made on a placed copy of it and are in its map units"
        raise InputError(
            f"The scan positions in '{points.name}' (x {left:.7g} to {right:.7g}, y {low:.7g} to {high:.7g}) do not "
            f"lie on '{scan_name}' ({grid.width} by {grid.height} px), so they belong to another image{placed}: "
            "choose the raster that they were made on."
        )
    spread = {name: px for name, px in fitting.items() if (np.ptp(px, axis=0) / grid.size).max() > LEAST_SPREAD}
    if not spread and units == "auto" and points.dialect != Dialect.PIXELS and len(points) > 2:
        raise InputError(
            f"The points of '{points.name}' would all lie in one spot of '{scan_name}', so their scan positions seem "
            "to be in other units, such as those of a placed copy: choose the raster that they were made on, "
            "or state the units as SOURCE_UNITS."
        )
    likely = spread or fitting
    first, *others = likely.values()
    if any(np.abs(other - first).max() > SAME_PIXEL for other in others):
        hint = TURNED if "viewer" in likely else ""
        raise InputError(
            f"The scan positions in '{points.name}' fit '{scan_name}' in more than one way "
            f"({', '.join(likely)}), and the file does not say which is meant: choose one as SOURCE_UNITS.{hint}"
        )
    return replace(points, source=first, dialect=Dialect.PIXELS, image_size=None)


def _readings(points: ControlPoints, scan: Scan) -> dict[str, Floats]:
    source, grid = points.source, scan.grid
    if points.dialect == Dialect.PIXELS:
        return _on_download(points, points.image_size, scan) if points.image_size else {"pixels": source}
    upward = np.sign(source[:, 1]).sum() <= 0
    readings: dict[str, Floats] = {}
    if upward or points.dialect == Dialect.TABLE or not scan.has_geotransform:
        readings["pixels"] = source * [1, -1 if upward else 1]
    if points.dialect == Dialect.TABLE and not upward and (view := VIEWS.get(scan.exif_orientation())):
        readings["viewer"] = _as_stored(source, view, grid)
    if scan.has_geotransform:
        readings["map"] = grid.to_pixels(source)
        if grid.is_rotated and points.dialect == Dialect.QGIS and grid.matrix.diagonal().all():
            readings["map_unrotated"] = (source - grid.origin) / grid.matrix.diagonal()  # as QGIS converts them
    elif points.dialect == Dialect.TABLE and (resolution := scan.dots_per_inch() or 0) > 1:
        readings["inches"] = source * [resolution, -resolution] + [0, grid.height]  # ArcGIS's, from the bottom left
    return readings


def _as_stored(viewed: Floats, view: tuple[int, int, int], grid: Grid) -> Floats:
    unswapped = viewed[:, ::-1] if view[2] else viewed
    return np.where(view[:2], grid.size - unswapped, unswapped)


def _on_download(points: ControlPoints, size: tuple[float, float], scan: Scan) -> dict[str, Floats]:
    """An IIIF server hands out an image at any size, and some turn it by its EXIF tag."""
    grid, readings = scan.grid, {}
    for name, view in (("pixels", (0, 0, 0)), ("viewer", VIEWS.get(scan.exif_orientation()))):
        if view:
            scale = (grid.size[::-1] if view[2] else grid.size) / size
            if abs(scale[0] / scale[1] - 1) <= SAME_SHAPE:
                readings[name] = _as_stored(points.source * scale, view, grid)
    if not readings:
        raise InputError(
            f"The points of '{points.name}' were placed on an image of {size[0]:.0f} by {size[1]:.0f} px, "
            f"and the scan has {grid.width} by {grid.height}: use the whole image."
        )
    return readings


def _is_on(grid: Grid, pixels: Floats) -> bool:
    on_scan = (np.abs(pixels / grid.size - 0.5) <= 0.5 + OVERHANG).all(axis=1)
    return bool(on_scan.mean() >= LEAST_SHARE_ON_SCAN)


def embedded_points(scan: Scan) -> ControlPoints | None:
    pixels, ground, crs = scan.embedded_points()
    name = PurePath(scan.source.path).name
    return ControlPoints(name, np.arange(1, len(pixels) + 1), pixels, ground, crs) if len(pixels) else None
