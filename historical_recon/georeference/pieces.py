"""One sheet or frame of a mosaic: where it lies, which part of it counts, and a small copy to plan with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats, Integers, tiers_by
from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.date_line import in_one_piece
from ..geo.grid import Grid, densify
from ..geo.ground import pixel_metres
from ..geo.polygons import ring_mask
from ..geo.raster import Raster, RasterSource
from ..setup.packages import require

SKETCH_PIXELS = 256
STEP = 4  # pieces are compared at every fourth pixel of a sketch
RING_POINTS = 128
LEAST_SEEN = 0.01
CLEARLY_SHARPER = 1.5  # frames of one flight, or sheets of one series, differ by less
LEAST_PAPERINESS = 1.07
FAINTEST_COLOUR = 6  # grey levels between the bands
Values = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Piece:
    name: str
    source: RasterSource
    is_negative: bool
    grid: Grid
    area: Floats | None  # a ring of its pixel positions; None for all of it
    outline: Floats  # of that area, in the mosaic's CRS
    sketch: NDArray[np.float32]  # bands first; a negative's is not inverted
    shown: Flags  # of the sketch
    depth: NDArray[np.float32]  # metres from each pixel of the sketch to the edge of what is shown

    def as_positive(self, values: Values) -> Values:
        return np.subtract(255, values) if self.is_negative else values

    @property
    def is_grey(self) -> bool:
        return bool(np.ptp(self.sketch, axis=0)[self.shown].mean() < FAINTEST_COLOUR)

    @property
    def paperiness(self) -> float:
        """A map is light, little is lighter than its paper, and its fine detail is ink. From the air, roads and roofs
        are as often lighter."""
        grey = self.as_positive(self.sketch.mean(axis=0))
        detail = (grey - require("cv2").medianBlur(grey, 5))[self.shown]
        inked = (detail[detail < 0] ** 2).sum() / max(1, (detail**2).sum())
        dark, middle, light, lightest = np.quantile(grey[self.shown], (0.05, 0.5, 0.85, 0.95))
        return float(light / 255 - (lightest - middle) / max(1, lightest - dark) + inked)

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        return self.outline.min(axis=0), self.outline.max(axis=0)

    def is_near(self, other: Piece, reach: float = 0) -> bool:
        """Whether their boxes overlap, once this one's is grown by that share of its sides."""
        (low, high), (its_low, its_high) = self.box, other.box
        return bool((np.maximum(its_low - high, low - its_high) < reach * (high - low)).all())

    def pixels_of(self, places: Floats, crs: str, reprojector: Reprojector) -> Floats:
        return self.grid.to_pixels(reprojector.move(places.reshape(-1, 2), crs, self.grid.crs).reshape(places.shape))

    def sample(self, image: NDArray[np.float32], pixels: Floats) -> NDArray[np.float32]:
        """An image that covers the raster, at an array (rows, columns, 2) of the raster's pixel positions."""
        cv2 = require("cv2")
        places = np.nan_to_num(pixels / self.grid.size * image.shape[::-1] - 0.5, nan=-9).astype(np.float32)
        return np.asarray(cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def are_maps(pieces: Sequence[Piece]) -> bool:
    return bool(np.mean([piece.paperiness for piece in pieces]) >= LEAST_PAPERINESS)


def on_one_side(pieces: Sequence[Piece], crs: str) -> list[Piece]:
    """Of 180°, if their outlines lie on both."""
    outlines = in_one_piece(np.concatenate([piece.outline for piece in pieces]), crs)
    parts = np.split(outlines, np.cumsum([len(piece.outline) for piece in pieces])[:-1])
    return [replace(piece, outline=outline) for piece, outline in zip(pieces, parts, strict=True)]


def read_piece(
    name: str, raster: Raster, is_negative: bool, area: Floats | None, crs: str, reprojector: Reprojector
) -> Piece:
    cv2 = require("cv2")
    grid = raster.grid
    ring = grid.outline() if area is None else area
    outline = reprojector.move(grid.to_map(densify(ring, -(-RING_POINTS // len(ring)))), grid.crs, crs)
    if np.isnan(outline).any():
        raise InputError(f"'{name}' has no place in the mosaic's CRS: check its CRS, or choose another.")
    overview = raster.overview(SKETCH_PIXELS)
    scale = np.array(overview.valid.shape[::-1]) / grid.size
    shown = overview.valid & ring_mask(ring * scale, overview.valid.shape)
    if not shown.any():
        raise InputError(f"'{name}' holds no data: check its nodata value, or leave it out.")
    depth = cv2.distanceTransform(np.pad(shown, 1).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    metres = (depth - 1).clip(0) * np.float32(pixel_metres(grid) / scale.max())
    return Piece(name, raster.probed_source, is_negative, grid, area, outline, overview.values, shown, metres)


def overlaps_of(
    pieces: Sequence[Piece], number: int, reprojector: Reprojector
) -> Iterator[tuple[int, Floats, NDArray[np.float32]]]:
    """For this piece and then each near it: its number, and its pixel positions and depth at this one's samples."""
    own = pieces[number]
    rows, columns = ((np.arange(count) + 0.5) / count for count in -(-np.array(own.shown.shape) // STEP))
    places = own.grid.to_map(np.stack(np.meshgrid(columns, rows), axis=-1) * own.grid.size)
    for at in sorted(range(len(pieces)), key=lambda at: at != number):
        other = pieces[at]
        if own.is_near(other):
            pixels = other.pixels_of(places, own.grid.crs, reprojector)
            whole = other.sample(other.shown.astype(np.float32), pixels) > 0.99
            depth = other.sample(other.depth, pixels) * whole * other.grid.holds(pixels[..., 0], pixels[..., 1])
            yield at, pixels, depth


def tiers_of(pieces: Sequence[Piece]) -> Integers:
    """Each piece's tier, from 0 for the coarsest. Pieces of about one pixel size share a tier."""
    sizes = np.array([pixel_metres(piece.grid) for piece in pieces])
    return tiers_by(sizes, lambda finer, coarser: coarser >= CLEARLY_SHARPER * finer)


def hidden_pieces(pieces: Sequence[Piece], reprojector: Reprojector) -> Iterator[Piece]:
    """Those that lie almost wholly under sharper pieces, or deeper in others of their own tier."""
    tiers = tiers_of(pieces)
    for number, piece in enumerate(pieces):
        (_, _, own), *others = overlaps_of(pieces, number, reprojector)
        covered = np.zeros(own.shape, bool)
        for at, _, depth in others:
            if tiers[at] >= tiers[number]:
                covered |= depth > (own if tiers[at] == tiers[number] else 0)
        if covered[own > 0].sum() > (1 - LEAST_SEEN) * (own > 0).sum():
            yield piece
