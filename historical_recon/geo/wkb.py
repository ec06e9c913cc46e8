"""Straight lines to and from little-endian well-known binary, which is QGIS's quickest way in and out."""

import struct
from collections.abc import Iterable, Iterator

import numpy as np

from ..arrays import Floats, expand
from .lines import Lines

HEADER = struct.Struct("<BII")  # byte order, type, count
COUNT = struct.Struct("<I")
LINE, POLYGON, MULTILINE, MULTIPOLYGON = 2, 3, 5, 6
OLD_Z_FLAG = 0x80000000


def _flat_type_and_width(code: int) -> tuple[int, int]:
    """The type without Z and M, and the numbers per vertex."""
    if code & OLD_Z_FLAG:
        return code ^ OLD_Z_FLAG, 3
    return code % 1000, (2, 3, 3, 4)[code // 1000]


def _parts(wkb: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The type code, width and coordinates of each part or ring that has two vertices or more."""
    _, code, count = HEADER.unpack_from(wkb)
    offset, parts = (HEADER.size, count) if _flat_type_and_width(code)[0] in (MULTILINE, MULTIPOLYGON) else (0, 1)
    for _ in range(parts):
        _, code, count = HEADER.unpack_from(wkb, offset)
        (kind, width), offset = _flat_type_and_width(code), offset + HEADER.size
        if kind == POLYGON:
            for _ in range(count):
                start = offset + COUNT.size
                offset = start + 8 * width * COUNT.unpack_from(wkb, offset)[0]
                if offset > start:
                    yield code, width, wkb[start:offset] + wkb[start : start + 8 * width]  # some files leave it open
        else:
            start, offset = offset, offset + 8 * width * count
            if count > 1:
                yield code, width, wkb[start:offset]


def read_lines(geometries: Iterable[bytes | None]) -> Lines:
    """Lines, or the rings of polygons, without their Z and M. None is an empty line."""
    blocks, widths, owners, count = [], [], [], 0
    for count, wkb in enumerate(geometries, start=1):
        for _, width, block in _parts(wkb) if wkb else ():
            blocks.append(block)
            widths.append(width)
            owners.append(count - 1)
    numbers, width_of = np.frombuffer(b"".join(blocks), "<f8"), np.array(widths, int)
    lengths = np.array([len(block) // 8 for block in blocks], int)
    part, place = expand(lengths // width_of)
    x = (np.cumsum(lengths) - lengths)[part] + place * width_of[part]
    points = np.column_stack([numbers[x], numbers[x + 1]])
    return Lines(points, lengths // width_of, np.array(owners, int), count).with_points(points)


def read_paths(wkb: bytes) -> list[tuple[int, Floats]]:
    """The parts that `read_lines` keeps of one geometry, each with its type code, Z and M."""
    paths = [(code, np.frombuffer(block, "<f8").reshape(-1, width)) for code, width, block in _parts(wkb)]
    return [(code, path) for code, path in paths if np.isfinite(path[:, :2]).all()]


def write_path(path: Floats, code: int = LINE) -> bytes:
    return HEADER.pack(1, code, len(path)) + path.astype("<f8").tobytes()
