"""Read and check every tile before training starts."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from historical_recon.contract.tile_folder import is_southern
from historical_recon.errors import InputError
from historical_recon.progress import usable_cores

from .layouts import Listing, find_listings
from .masks import mask_reader
from .places import Place
from .scene import BLOCK, BUILT, OPEN, Joiner, Scene, label_counts
from .tile_files import TileFile, read_tile

USUAL_RESOLUTION_M = 1.0
RESOLUTION_TOLERANCE = 0.02
UNPLACED_GAP = 4 * BLOCK


@dataclass(frozen=True)
class Sources:
    folders: Sequence[Path]
    departments: Sequence[str] = ()
    resolution_m: float | None = None  # if none, that of the first exported folder, or 1 m
    unplaced_m: float | None = None  # the pixels of tiles that do not state them; if none, the resolution


def load_scenes(sources: Sources, labelled: bool, for_testing: bool = False) -> list[Scene]:
    """With `labelled`, for a segmenter; otherwise for a colorizer, which needs colour and no masks."""
    found = [
        listing for folder in sources.folders for listing in find_listings(folder, sources.departments, for_testing)
    ]
    listings = list({listing.folder.resolve(): listing for listing in found}.values())
    stated = [listing.manifest.resolution_m for listing in listings if listing.manifest]
    resolution_m = sources.resolution_m or (stated[0] if stated else USUAL_RESOLUTION_M)
    with ThreadPoolExecutor(usable_cores()) as pool:
        scenes = list(pool.map(lambda listing: _join(listing, resolution_m, sources.unplaced_m, labelled), listings))
    if labelled and not _holds(scenes, BUILT):
        raise InputError(f"No mask in '{listings[0].folder}' marks a building: check the footprints and their CRS.")
    if labelled and not _holds(scenes, OPEN):
        raise InputError(f"No mask in '{listings[0].folder}' marks open ground: give it the value 0, which is black.")
    for scene in scenes if not labelled else ():
        if not scene.tone.has_colour:
            raise InputError(f"The tiles of '{scene.name}' are grey: a colorizer needs colour images.")
    return scenes


def _holds(scenes: Sequence[Scene], label: int) -> bool:
    return any(label_counts(block)[label] for scene in scenes for block in scene.blocks.values())


def check_same_ground_same_crs(scenes: Sequence[Scene]) -> None:
    """Held-out ground is known by its coordinates."""
    for one, other in combinations([scene for scene in scenes if scene.degrees], 2):
        if one.crs == other.crs and one.is_placed and other.is_placed:
            continue
        low, high = np.maximum(one.degrees[:2], other.degrees[:2]), np.minimum(one.degrees[2:], other.degrees[2:])
        if (low < high).all():
            how = "in different CRSs" if one.crs != other.crs else "in tiles that have lost their georeferencing"
            raise InputError(
                f"'{one.name}' and '{other.name}' show the same ground {how}, so validation ground would "
                "leak into training: bring both images to one CRS, and export them again."
            )


def _join(listing: Listing, resolution_m: float, unplaced_m: float | None, labelled: bool) -> Scene:
    read_mask = mask_reader(listing) if labelled else None
    first = _read_image(listing.pairs[0][0])
    if first.place and not first.place.in_metres and not listing.manifest:
        raise InputError(
            f"The tiles in '{listing.folder}' are in degrees, feet or Web Mercator, and not in metres on the ground: "
            "make them with 'Export training tiles'."
        )
    manifest, own_m = listing.manifest, first.place.pixel if first.place else unplaced_m or resolution_m
    pixel_m = manifest.resolution_m if manifest else own_m
    factor = max(1, round(resolution_m / pixel_m))
    if not math.isclose(factor * pixel_m, resolution_m, rel_tol=RESOLUTION_TOLERANCE):
        raise InputError(
            f"The tiles in '{listing.folder}' have pixels of {pixel_m:g} m, which cannot be joined to "
            f"{resolution_m:g} m: export them at {resolution_m:g} m with 'Export training tiles'."
        )
    joiner, next_left, boxes = Joiner(factor), 0, []
    for path, mask in listing.pairs:
        tile = _read_image(path)
        if _kind(tile) != _kind(first):
            raise InputError(
                f"The tile '{path}' is {_kind(tile)}, and '{listing.pairs[0][0].name}' is {_kind(first)}: "
                "put them in separate folders."
            )
        built = known = np.zeros_like(tile.valid)
        if read_mask:
            if mask is None:
                raise InputError(f"The image '{path}' has no mask: add one, or export the tiles with footprints.")
            built, known = read_mask(mask, tile)
        # A tile that does not say where it lies is put in a row, far from the others.
        place, (height, width), layers = tile.place, tile.valid.shape, [tile.bands, tile.valid, built, known]
        top, left, layers = _on_common_grid(layers, place, resolution_m / factor) if place else (0, next_left, layers)
        next_left += -(-width // (BLOCK * factor)) * BLOCK * factor + UNPLACED_GAP * factor
        boxes.append(manifest.degrees if manifest else place.degrees(width, height) if place else ())
        if is_southern(boxes[0]):  # so that shadows fall towards the top
            top, layers = -top - len(layers[0]), [layer[::-1] for layer in layers]
        joiner.add(top, left, *layers)
    if not (blocks := joiner.blocks()):
        raise InputError(f"The tiles in '{listing.folder}' hold no data: check the image's nodata value.")
    crs = manifest.crs if manifest else first.place.crs if first.place else ""
    degrees = (*np.min(boxes, axis=0)[:2], *np.max(boxes, axis=0)[2:]) if all(boxes) else ()
    is_flair = listing.flair_building is not None
    return Scene(
        listing.name, resolution_m, blocks, listing.credit, manifest, is_flair, bool(first.place), crs, degrees
    )


def _on_common_grid(layers: list[np.ndarray], place: Place, pixel_m: float) -> tuple[int, int, list[np.ndarray]]:
    """The top row, the left column and the layers. Millions of metres from the origin, pixels of nearly the same size
    would put the same ground in other blocks, so a row or column is dropped or repeated here and there."""
    corner, scale = (-place.north / pixel_m, place.west / pixel_m), place.pixel / pixel_m
    for axis, start in enumerate(corner if not math.isclose(scale, 1) else ()):
        length = layers[0].shape[axis]
        centres = np.arange(round(start), round(start + length * scale)) + 0.5
        layers = [layer.take(((centres - start) / scale).astype(int), axis, mode="clip") for layer in layers]
    return round(corner[0]), round(corner[1]), layers


def _read_image(path: Path) -> TileFile:
    tile = read_tile(path)
    if tile.bands.dtype != np.uint8:
        raise InputError(f"The tile '{path}' is not 8-bit: make the tiles with 'Export training tiles'.")
    if tile.place and not tile.place.is_upright:
        raise InputError(f"The tile '{path}' is turned from north: make the tiles with 'Export training tiles'.")
    return TileFile(tile.bands[..., : 3 if tile.bands.shape[2] >= 3 else 1], tile.valid, tile.place)


def _kind(tile: TileFile) -> str:
    place = f"with pixels of {tile.place.pixel:.3g}" if tile.place else "not georeferenced"
    return f"{'RGB' if tile.bands.shape[2] == 3 else 'grey'} and {place}"
