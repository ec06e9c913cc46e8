"""What the values in a folder's masks mean."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from historical_recon.arrays import Flags
from historical_recon.contract.tile_folder import BUILDING, OPEN_GROUND, UNLABELLED
from historical_recon.errors import InputError

from .layouts import Listing
from .tile_files import TileFile, read_tile

KNOWN_VALUES = {OPEN_GROUND, 1, UNLABELLED, BUILDING}
LEAST_ONES = 0.01  # of the pixels of 255
MaskReader = Callable[[Path, TileFile], tuple[Flags, Flags]]  # of a mask and its image: where it is built, and labelled


def mask_reader(listing: Listing) -> MaskReader:
    flair = listing.flair_building
    building = _building_value(listing) if flair is None else flair

    def read(path: Path, image: TileFile) -> tuple[Flags, Flags]:
        mask = _read_mask(path) if flair is None else read_tile(path, is_mask=True)  # FLAIR's are in the first band
        _check_match(path, mask, image)
        values = mask.bands[..., 0]
        built = values == building
        return built, built | (values == OPEN_GROUND) if flair is None else np.ones_like(built)

    return read


def _read_mask(path: Path) -> TileFile:
    """In one band, though a paint program saves three."""
    mask = read_tile(path, is_mask=True)
    return replace(mask, bands=mask.bands.max(axis=2, keepdims=True))


def _check_match(path: Path, mask: TileFile, image: TileFile) -> None:
    if mask.valid.shape != image.valid.shape:
        raise InputError(
            f"The mask '{path}' has {mask.valid.shape[1]} by {len(mask.valid)} pixels, and its image "
            f"{image.valid.shape[1]} by {len(image.valid)}: make them the same size."
        )
    if mask.place and image.place:
        ours, theirs = ((at.west, at.north, at.pixel * len(mask.valid)) for at in (mask.place, image.place))
        if not np.allclose(ours, theirs, rtol=0, atol=image.place.pixel):
            raise InputError(f"The mask '{path}' lies on other ground than its image: pair it with the right one.")


def _building_value(listing: Listing) -> int:
    """255, or 1 in a folder that has 1s. There 255 is unlabelled, unless the 1s seem to be an edit of a few masks."""
    held = {}
    for mask in filter(None, (mask for _, mask in listing.pairs)):
        tile = _read_mask(mask)
        stated = tile.valid | (tile.bands[..., 0] != BUILDING)  # 255 as the nodata value leaves no doubt
        values, counts = np.unique(tile.bands[stated], return_counts=True)
        held[mask] = dict(zip(values.tolist(), counts.tolist(), strict=True))
        if strange := held[mask].keys() - KNOWN_VALUES:
            raise InputError(
                f"The mask '{mask}' holds the value {min(strange):g}: use 0 for open ground, 255 or 1 for buildings "
                "and 128 for unlabelled ground, and save it without smoothing, as PNG or TIFF."
            )
    ones, whites = ({mask: held[mask][value] for mask in held if value in held[mask]} for value in (1, BUILDING))
    are_few = 2 * len(ones) < len(whites) or sum(ones.values()) < LEAST_ONES * sum(whites.values())
    if ones and whites and (are_few or not ones.keys() & whites.keys()):
        raise InputError(
            f"The mask '{min(ones)}' holds 1 and '{min(whites).name}' holds 255, which could be a building or "
            "unlabelled ground: mark buildings in one way throughout the folder, and unlabelled ground with 128."
        )
    return 1 if ones else BUILDING
