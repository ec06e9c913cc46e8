"""Join sheets or frames. Sharper pieces lie on top, and among equals each place comes from the one it is deepest in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.geotiff import TILE, Tile, rendered, write_geotiff
from ..geo.grid import Grid, Window
from ..geo.lattice import interpolated, lattice_nodes
from ..geo.polygons import ring_mask
from ..geo.raster import Layout, Raster, ThreadRasters
from ..geo.resampling import Resampler, shrinkage_of
from ..progress import Progress, Stage
from .pieces import Piece, tiers_of
from .tones import Tone, match_tones

FEATHER_SHARE = 0.08  # of a piece's half width
FAINTEST_WEIGHT = 1e-3
Image = NDArray[np.float32]


@dataclass(frozen=True)
class Blending:
    feather_m: float  # 0 for hard seams
    match_tones: bool


def usual_feather_m(pieces: Sequence[Piece]) -> float:
    return FEATHER_SHARE * float(np.median([piece.depth.max() for piece in pieces]))


@dataclass(frozen=True, eq=False)
class _Layer:
    """A piece on the mosaic's grid."""

    piece: Piece
    resampler: Resampler
    extent: Window
    tone: Tone | None

    def meets(self, window: Window) -> bool:
        spans = zip(self.extent.slices, window.slices, strict=True)
        return all(mine.start < theirs.stop and theirs.start < mine.stop for mine, theirs in spans)

    def render(self, raster: Raster, window: Window) -> tuple[Image, Image] | None:
        """The matched values, and how deep each lies in the piece: minus infinity off it."""

        def read(part: Window) -> Tile:
            values, valid = raster.read_bytes(part)
            area = self.piece.area
            return values, valid if area is None else valid & ring_mask(area - [part.column, part.row], valid.shape)

        if (tile := self.resampler.render(raster, window, read)) is None:
            return None
        nodes = lattice_nodes(window)
        pixels = self.resampler.to_source(nodes.reshape(-1, 2)).reshape(nodes.shape)

        def spread(image: Image) -> Image:
            return interpolated(self.piece.sample(image, pixels), window)

        values: Image = self.piece.as_positive(tile[0]).astype(np.float32)
        if self.tone:
            values = values * self.tone.gains[:, None, None] + np.array([spread(band) for band in self.tone.offsets])
        return values, np.where(tile[1], spread(self.piece.depth), np.float32("-inf"))


def write_mosaic(
    pieces: Sequence[Piece],
    grid: Grid,
    blending: Blending,
    method: str,
    reprojector: Reprojector,
    path: Path,
    description: str,
    progress: Progress,
) -> None:
    bands = max(len(piece.sketch) for piece in pieces)
    tones = match_tones(pieces, bands, reprojector, Stage(progress, 0, 0.05)) if blending.match_tones else None
    ranks = tiers_of(pieces)
    tiers: list[list[_Layer]] = [[] for _ in range(ranks.max() + 1)]
    for number, piece in enumerate(pieces):
        pixels = grid.to_pixels(piece.outline)
        resampler = _resampler(piece.grid, grid, pixels, method, reprojector)
        extent = grid.window_over(pixels, 2) or grid.window
        tiers[ranks[number]].append(_Layer(piece, resampler, extent, tones[number] if tones else None))
    # A feather that suits large frames would wash out a small inset.
    fades_m = [min(blending.feather_m, usual_feather_m([layer.piece for layer in layers])) for layers in tiers]
    with ThreadRasters(Raster) as rasters:

        def render(window: Window) -> Tile | None:
            below = None
            for layers, fade_m in zip(tiers, fades_m, strict=True):
                blend = _Blend(bands, window, blending.feather_m)
                for layer in layers:
                    if layer.meets(window) and (drawn := layer.render(rasters[layer.piece.source], window)):
                        blend.add(*drawn)
                below = blend.over(below, fade_m)
            return below

        tiles = rendered(render, grid.window.tiles(TILE, TILE), Stage(progress, 0.05, 1))
        if not write_geotiff(path, grid, Layout.picture(bands), tiles, description):
            raise InputError("No input lies on the mosaic's grid: check the raster to snap to, and the pixel size.")


def _resampler(own: Grid, grid: Grid, at: Floats, method: str, reprojector: Reprojector) -> Resampler:
    def to_source(pixels: Floats) -> Floats:
        return own.to_pixels(reprojector.move(grid.to_map(pixels), grid.crs, own.crs))

    return Resampler(to_source, method, shrinkage_of(to_source, at))


class _Blend:
    """A running mean, in which a piece's weight halves for each quarter of the feather that it lies less deep."""

    def __init__(self, bands: int, window: Window, feather_m: float) -> None:
        shape = (window.height, window.width)
        self.feather_m, self.deepest = feather_m, np.full(shape, -1, np.float32)
        self.total, self.weight = np.zeros((bands, *shape), np.float32), np.zeros(shape, np.float32)

    def add(self, values: Image, depth: Image) -> None:
        if self.feather_m:
            deepest = np.maximum(self.deepest, depth)
            fading, weight = (
                np.exp2((level - deepest) * np.float32(4 / self.feather_m)) for level in (self.deepest, depth)
            )
            weight *= (depth / self.feather_m).clip(FAINTEST_WEIGHT, 1)  # so that no piece ends in a step
        else:
            deepest, weight = np.maximum(self.deepest, depth), (depth > self.deepest).astype(np.float32)
            fading = 1 - weight
        self.total *= fading
        self.total += values * weight
        self.weight, self.deepest = self.weight * fading + weight, deepest

    def over(self, below: Tile | None, fade_m: float) -> Tile | None:
        """The mean, laid over the coarser pieces. They show through within `fade_m` of its edge."""
        valid = self.weight > 0
        if not valid.any():
            return below
        values = self.total / np.where(valid, self.weight, 1)
        if below:
            opacity = valid * np.where(below[1], (self.deepest / fade_m).clip(0, 1) if fade_m else 1, 1)
            values, valid = opacity * values + (1 - opacity) * below[0], valid | below[1]
        return (values + 0.5).clip(0, 255).astype(np.uint8), valid
