"""One image's tiles, joined again, so that a crop can lie anywhere and no ground is held twice."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from historical_recon.contract.normalisation import Bands, Tone
from historical_recon.contract.tile_folder import Manifest, is_southern

from .places import graticule_in

BLOCK = 256
OPEN, BUILT, UNKNOWN, NO_DATA = range(4)
SAMPLE_PIXELS = 2**18
Key = tuple[int, int]  # a block's row and column, counted from the CRS's origin
Seen = dict[str, bool]  # by a name of a block's ground: whether it was trained on, or else held out
Bytes = NDArray[np.uint8]  # rows, columns, and the image's bands with a last one of labels


@dataclass(frozen=True, eq=False)
class Scene:
    name: str
    resolution_m: float
    blocks: dict[Key, Bytes]
    credit: str = ""
    manifest: Manifest | None = None
    is_flair: bool = False
    is_placed: bool = True
    crs: str = ""
    degrees: tuple[float, ...] = ()  # west, south, east, north
    landmarks: Mapping[Key, set[str]] = field(default_factory=dict)  # if not placed: the names of some in each block
    folder: Path | None = None  # which may hold several scenes

    def names_of(self, key: Key) -> list[str]:
        """Names for a block's ground that stay the same when tiles are added."""
        if self.is_placed:
            side_m = BLOCK * self.resolution_m
            south = side_m * (key[0] if is_southern(self.degrees) else -1 - key[0])
            may_move = self.degrees and not self.is_flair  # FLAIR has one CRS, and too many blocks to name so
            in_any_crs = graticule_in(self.crs, side_m * key[1], south, side_m) if may_move else []
            return [f"{key[0]},{key[1]}", *in_any_crs]
        whole = hashlib.sha256(self.blocks[key][..., :-1].tobytes()).hexdigest()[:12]
        return [whole, *sorted(self.landmarks.get(key, ()))]

    @cached_property
    def band_count(self) -> int:
        return int(next(iter(self.blocks.values())).shape[2]) - 1

    @cached_property
    def sample(self) -> Bands:
        """Bands by valid pixels, from all over the scene."""
        step = max(1, len(self.blocks) * BLOCK**2 // SAMPLE_PIXELS) | 1  # odd, so that it passes every column
        pixels = np.concatenate([block.reshape(BLOCK**2, -1)[::step] for block in self.blocks.values()])
        return pixels[pixels[:, -1] != NO_DATA, :-1].T.astype(np.float32)

    @cached_property
    def tone(self) -> Tone:
        """One of FLAIR's zones may be all sea or forest, and would pass for tinted grey."""
        return Tone.of_image(self.sample, self.is_flair)

    def read(self, top: int, left: int, side: int) -> Bytes:
        square = np.zeros((side, side, self.band_count + 1), np.uint8)
        square[..., -1] = NO_DATA
        for key, in_block, in_square in block_parts(top, left, side, side):
            if key in self.blocks:
                square[in_square] = self.blocks[key][in_block]
        return square

    def around(self, key: Key, margin: int) -> tuple[Bands, Bytes]:
        """A block's bands and labels, with its surroundings."""
        square = self.read(key[0] * BLOCK - margin, key[1] * BLOCK - margin, BLOCK + 2 * margin)
        return square[..., :-1].transpose(2, 0, 1).astype(np.float32), square[..., -1]


def digest_of(scenes: Sequence[Scene]) -> str:
    digest = hashlib.sha256()
    for scene in scenes:
        for block in scene.blocks.values():
            digest.update(block.tobytes())
    return digest.hexdigest()


def seen_by_either(one: Seen, other: Seen) -> Seen:
    return {ground: one.get(ground, False) or other.get(ground, False) for ground in sorted(one | other)}


def label_counts(block: Bytes) -> NDArray[np.int64]:
    return np.bincount(block[..., -1].ravel(), minlength=NO_DATA + 1)


def block_parts(
    top: int, left: int, height: int, width: int
) -> Iterator[tuple[Key, tuple[slice, slice], tuple[slice, slice]]]:
    """Each block that a rectangle meets, and their common part in the block and in the rectangle."""

    def spans(start: int, length: int) -> Iterator[tuple[int, slice, slice]]:
        for index in range(start // BLOCK, (start + length - 1) // BLOCK + 1):
            low, high = max(start, index * BLOCK), min(start + length, (index + 1) * BLOCK)
            yield index, slice(low - index * BLOCK, high - index * BLOCK), slice(low - start, high - start)

    for rows, columns in product(spans(top, height), spans(left, width)):
        yield (rows[0], columns[0]), (rows[1], columns[1]), (rows[2], columns[2])
