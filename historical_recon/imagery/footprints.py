"""Footprints from probabilities, whole across windows. Their outlines wait in a file, and not in memory."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import IO

import numpy as np
from osgeo import gdal, gdal_array, ogr

from ..arrays import Floats, Integers
from ..errors import InputError
from ..geo.gdal_errors import gdal_errors
from ..geo.geotiff import TILE, rendered
from ..geo.grid import Grid, Window
from ..geo.ground import LENGTH_CELL_M, cells_of, ground_matrices, pixel_metres
from ..geo.polygons import rings_of, write_polygon
from ..geo.regions import Regions, label_pieces
from ..geo.shapes import memory_layer
from ..progress import Progress, Stage
from .buildings import is_built, probability_of
from .engine import Reader
from .outlines import outline

LENGTH = struct.Struct("<I")


@dataclass(frozen=True)
class Shaping:
    threshold: float
    least_m2: float  # of a footprint, and of a hole in one
    squared: bool


@dataclass(frozen=True, eq=False)
class Footprints:
    areas_m2: Floats
    confidences: Floats  # the mean probability of the pixels
    spool: IO[bytes]

    def wkbs(self) -> Iterator[bytes]:
        self.spool.seek(0)
        for _ in self.areas_m2:
            yield self.spool.read(LENGTH.unpack(self.spool.read(LENGTH.size))[0])


@dataclass(frozen=True, eq=False)
class _Piece:
    shape: ogr.Geometry  # in pixels
    pixels: int
    probability: float  # summed


def trace_footprints(grid: Grid, read: Reader, shaping: Shaping, spool: IO[bytes], progress: Progress) -> Footprints:
    least_pixels, regions = shaping.least_m2 / pixel_metres(grid) ** 2, Regions()
    unfinished: dict[int, _Piece] = {}
    rows: list[Floats] = [np.zeros((0, 4))]

    def finish(pieces: list[_Piece]) -> None:
        found = []
        for piece in pieces:
            if piece.pixels >= least_pixels:
                shape = outline(piece.shape, least_pixels, shaping.squared)
                rings = [grid.to_map(ring) for ring in rings_of(shape)]
                wkb = write_polygon(rings)
                spool.write(LENGTH.pack(len(wkb)) + wkb)
                found.append((*rings[0][0], shape.GetArea(), piece.probability / piece.pixels))
        rows.append(np.array(found).reshape(-1, 4))

    windows = grid.window.tiles(TILE, TILE)
    with (
        gdal_errors(InputError, "The footprints cannot be traced", "try another THRESHOLD"),
        gdal.quiet_errors(),  # the test of validity warns
        closing(
            rendered(lambda window: _trace(window, read, shaping.threshold), windows, Stage(progress, 0, 0.95))
        ) as traced,
    ):
        for window, (labels, pieces) in traced:
            first = regions.add(window, labels, len(pieces))
            at_edge = set(np.unique(np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])).tolist())
            unfinished |= {first + label - 1: piece for label, piece in pieces.items() if label in at_edge}
            finish([piece for label, piece in pieces.items() if label not in at_edge])
        groups, region_of = defaultdict(list), regions.of_pieces()
        for number, piece in unfinished.items():
            groups[region_of[number]].append(piece)
        for done, group in enumerate(groups.values()):
            progress.advance(0.95 + 0.05 * done / len(groups))
            finish([_joined(group)])
    table = np.concatenate(rows)
    centres, cell = cells_of(table[:, :2], grid.crs, LENGTH_CELL_M, grid.centre)
    pixel_m2 = np.abs(np.linalg.det(ground_matrices(centres, grid.crs) @ grid.matrix))[cell]
    return Footprints(table[:, 2] * pixel_m2, table[:, 3], spool)


def _trace(window: Window, read: Reader, threshold: float) -> tuple[Integers, dict[int, _Piece]]:
    tile = read(window)
    built = is_built(tile, threshold)
    labels, count = label_pieces(built)
    if not count:
        return labels, {}
    pixels, sums = np.bincount(labels[built]), np.bincount(labels[built], probability_of(tile[0][0][built]))
    with gdal_errors(InputError, "The footprints cannot be traced", "try another THRESHOLD"):
        source, mask = gdal_array.OpenArray(labels), gdal_array.OpenArray(built.view(np.uint8))
        source.SetGeoTransform((window.column, 1, 0, window.row, 0, 1))
        _dataset, layer = memory_layer(ogr.wkbPolygon)
        gdal.Polygonize(source.GetRasterBand(1), mask.GetRasterBand(1), layer, 0)
        shapes = {feature.GetField(0): feature.GetGeometryRef().Clone() for feature in layer}
    return labels, {label: _Piece(shape, int(pixels[label]), float(sums[label])) for label, shape in shapes.items()}


def _joined(pieces: list[_Piece]) -> _Piece:
    if len(pieces) == 1:
        return pieces[0]
    parts = ogr.Geometry(ogr.wkbMultiPolygon)
    for piece in pieces:
        parts.AddGeometry(piece.shape)
    whole = parts.UnionCascaded().SimplifyPreserveTopology(0)  # without the vertices that the windows' edges left
    return _Piece(whole, sum(piece.pixels for piece in pieces), sum(piece.probability for piece in pieces))
