"""One pass over all epochs, tile by tile: which buildings there are, and how much of each every epoch shows.

The buildings are today's footprints, or else the pieces of the last mask. What the masks show apart from those is
added, as it may have been demolished.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..geo.geotiff import TILE, rendered
from ..geo.grid import Grid, Window
from ..geo.ground import pixel_metres
from ..geo.lines import Lines
from ..geo.outlines import Outlines
from ..geo.overlay import Overlay
from ..geo.spans import Spans
from ..progress import Progress
from ..setup.packages import require
from .masks import FULL, chance_reader, no_common_ground
from .pieces import LARGEST_CELL, Sizes, pieces_of, widened, without_slivers
from .registration import Image, Registration

HALO = 2 * LARGEST_CELL
NEAR_PLOTS = 5  # empty ground is tested this near to buildings, where it looks most like them
LEAST_COVER = 0.5
MOST_THREADS = 4


@dataclass(frozen=True, eq=False)
class Survey:
    """One row per building, the footprints first, and one column per epoch."""

    grid: Grid
    footprints: int
    spans: Spans
    pixels: Floats
    centres_m: Floats
    is_latest: Flags  # a footprint, or without those a piece of the last mask
    is_known_old: Flags  # by the user's word
    scores: Floats  # the share of it that the epoch shows; NaN where the epoch has no data
    empty_scores: Integers  # by epoch, how many house-sized plots of empty ground have each score up to FULL
    clear_share: float  # of the common ground: what is not on or beside the latest buildings
    common: dict[Window, Spans]  # the ground that every epoch covers
    mask_m2: Floats  # by epoch, on that ground
    shifts_m: Floats


@dataclass(frozen=True, eq=False)
class _Tile:
    footprints: Integers  # the numbers of its first buildings
    spans: Spans
    is_latest: Flags
    sums: Floats  # by building: pixels, column, row, known old; then each epoch's pixels with data, and its chances
    empty_scores: Integers
    clear_pixels: int
    common: Spans
    mask_pixels: Integers
    shifts: list[Floats]


@dataclass(frozen=True, eq=False)
class Surveyor:
    grid: Grid
    names: Sequence[str]
    epochs: Sequence[Overlay]
    footprints: Outlines | None
    known_old: Outlines | None
    tolerance_m: float

    def survey(self, progress: Progress) -> Survey:
        pixel_m, count = pixel_metres(self.grid), self.footprints.rings.count if self.footprints else 0
        windows = self.grid.window.tiles(TILE, TILE)
        found = rendered(lambda window: self._tile(window, pixel_m), windows, progress, MOST_THREADS)
        tiles = {window: tile for window, tile in found if tile}
        if not (common_pixels := sum(tile.common.lengths.sum() for tile in tiles.values())):
            raise no_common_ground(self.names)
        numbers, total = [], count
        for tile in tiles.values():
            added = len(tile.sums) - len(tile.footprints)
            numbers.append(np.concatenate([tile.footprints, total + np.arange(added)]))
            total += added
        sums, is_latest = np.zeros((total, 4 + 2 * len(self.epochs))), np.arange(total) < count
        for tile, rows in zip(tiles.values(), numbers, strict=True):
            sums[rows] += tile.sums
            is_latest[rows] = tile.is_latest
        pixels, (shown, chances) = sums[:, 0], np.hsplit(sums[:, 4:], 2)
        whole = pixels.copy()
        if self.footprints:
            beyond = np.flatnonzero(~self.footprints.lie_within(self.grid))
            whole[beyond] = np.maximum(whole[beyond], self.footprints.area_m2[beyond] / pixel_m**2)
        covered = (shown >= LEAST_COVER * whole[:, None]) & (shown > 0)
        shifts = [np.concatenate(each) for each in zip(*(tile.shifts for tile in tiles.values()), strict=True)]
        return Survey(
            self.grid,
            count,
            Spans.joined(
                [
                    tile.spans.owned_by(rows[tile.spans.owners])
                    for tile, rows in zip(tiles.values(), numbers, strict=True)
                ]
            ),
            pixels,
            sums[:, 1:3] / pixels.clip(1)[:, None] * pixel_m,
            is_latest,
            sums[:, 3] > pixels / 2,
            np.where(covered, chances / shown.clip(1) / FULL, np.nan),
            np.sum([tile.empty_scores for tile in tiles.values()], axis=0),
            sum(tile.clear_pixels for tile in tiles.values()) / common_pixels,
            {window: tile.common for window, tile in tiles.items()},
            np.sum([tile.mask_pixels for tile in tiles.values()], axis=0) * pixel_m**2,
            np.array([np.median(each) * pixel_m if len(each) else 0 for each in shifts]),
        )

    def _tile(self, window: Window, pixel_m: float) -> _Tile | None:
        whole, sizes = window.grown(HALO), Sizes.at(pixel_m)
        core, shape = window.relative_to(whole), (whole.height, whole.width)
        read = [epoch.read(whole, chance_reader(name)) for epoch, name in zip(self.epochs, self.names, strict=True)]
        if not any(read):
            return None
        bands = [band or (np.zeros(shape, np.uint8), np.zeros(shape, bool)) for band in read]
        common = np.logical_and.reduce([valid[core.slices] for _, valid in bands])
        mask_pixels = np.array([np.count_nonzero((image[core.slices] > FULL // 2) & common) for image, _ in bands])
        if self.footprints:
            drawn = _at_least_a_pixel(self.footprints.rings, whole)
            latest, own = drawn.mask(shape), drawn.within(core).moved(HALO, HALO)
            footprints, owners = np.unique(own.owners, return_inverse=True)
            groups = [own.owned_by(owners)]
        else:
            footprints, latest = np.empty(0, int), bands[-1][0] > FULL // 2
            groups = [pieces_of(latest, core, sizes)]
        registration = Registration(latest, round(self.tolerance_m / pixel_m))
        to_move = bands if self.footprints else bands[:-1]
        moved = [registration.apply(*band) for band in to_move] + [
            (*band, np.empty(0)) for band in bands[len(to_move) :]
        ]
        near_latest = claimed = widened(latest, sizes.outline)
        for image, _, _ in reversed(moved[: len(to_move)]):
            others = without_slivers((image > FULL // 2) & ~claimed, sizes)
            if others.any():
                groups.append(pieces_of(others, core, sizes))
                claimed = claimed | widened(others, sizes.outline)
        counts = [group.owners.max(initial=-1) + 1 for group in groups]
        spans = Spans.joined([group.owned_by(group.owners + sum(counts[:at])) for at, group in enumerate(groups)])
        images, valids, shifts = zip(*moved, strict=True)
        return _Tile(
            footprints,
            spans.moved(whole.column, whole.row).compact(),
            np.arange(sum(counts)) < counts[0],
            self._sums(spans, whole, images, valids),
            _empty_ground([image[core.slices] for image in images], near_latest[core.slices], common, sizes),
            int(np.count_nonzero(common & ~widened(latest, min(1, sizes.outline))[core.slices])),
            Spans.of_labels(common),
            mask_pixels,
            list(shifts),
        )

    def _sums(self, spans: Spans, whole: Window, images: Sequence[Image], valids: Sequence[Flags]) -> Floats:
        lengths, old = spans.lengths, np.zeros(len(spans.rows), int)
        if self.known_old:
            old = spans.sums(Spans.of_rings(self.known_old.rings, whole).mask(images[0].shape))
        columns = [
            lengths,
            lengths * (whole.column + (spans.starts + spans.ends) / 2),
            lengths * (whole.row + spans.rows),
            old,
        ]
        columns += [lengths if valid.all() else spans.sums(valid) for valid in valids]
        columns += [spans.sums(image) for image in images]
        return np.column_stack([np.bincount(spans.owners, column) for column in columns])


def _at_least_a_pixel(rings: Lines, window: Window) -> Spans:
    """A footprint that holds no pixel's centre gets the pixel in the middle of its box."""
    corner = np.array([window.column, window.row])
    spans, middles = Spans.of_rings(rings, window), np.floor(np.mean(rings.part_boxes, axis=0)).astype(int) - corner
    here = np.flatnonzero(((middles >= 0) & (middles < [window.width, window.height])).all(axis=1))
    missed = here[~np.isin(rings.owners[here], spans.owners)]
    columns, rows = middles[missed].T
    return Spans.joined([spans, Spans(rings.owners[missed], rows, columns, columns + 1)])


def _empty_ground(images: Sequence[Image], built: Flags, common: Flags, sizes: Sizes) -> Integers:
    """Each epoch's histogram of scores on the empty plots near buildings."""
    cv2, side = require("cv2"), max(1, sizes.cell // 4)
    rows, columns = max(1, len(built) // side), max(1, built.shape[1] // side)

    def by_plot(image: Image) -> Image:
        return cv2.resize(image[: rows * side, : columns * side], (columns, rows), interpolation=cv2.INTER_AREA)

    occupied, shown = by_plot(built * np.uint8(FULL)) > 0, by_plot(common * np.uint8(FULL)) == FULL
    tested = shown & ~occupied & widened(occupied, NEAR_PLOTS)
    return np.array([np.bincount(by_plot(image)[tested], minlength=FULL + 1) for image in images])
