"""Read and check every tile before training starts."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from historical_recon.contract.tile_folder import is_southern
from historical_recon.errors import InputError
from historical_recon.progress import usable_cores

from .joining import Joiner, Patch, add_to_its_photograph
from .layouts import Listing, find_listings
from .masks import mask_reader
from .places import Place
from .scene import BUILT, OPEN, Scene, label_counts
from .tile_files import TileFile, read_tile
from .tile_groups import Look
from .unplaced import Berth, lay_out, names_by_block

USUAL_RESOLUTION_M = 1.0
RESOLUTION_TOLERANCE = 0.02


@dataclass(frozen=True)
class Sources:
    folders: Sequence[Path]
    departments: Sequence[str] = ()
    resolution_m: float | None = None  # if none, that of the first exported folder, or 1 m
    unplaced_m: float | None = None  # the pixels of tiles that do not state them; if none, the resolution


@dataclass(frozen=True)
class _Folder:
    listing: Listing
    kind: str  # of its first tile, which all must share
    is_placed: bool
    crs: str
    factor: int  # its pixels along one of the scene's


def load_scenes(sources: Sources, labelled: bool, for_testing: bool = False) -> list[Scene]:
    """With `labelled`, for a segmenter; otherwise for a colorizer, which needs colour and no masks."""
    found = [
        listing for folder in sources.folders for listing in find_listings(folder, sources.departments, for_testing)
    ]
    listings = list({listing.folder.resolve(): listing for listing in found}.values())
    stated = [listing.manifest.resolution_m for listing in listings if listing.manifest]
    resolution_m = sources.resolution_m or (stated[0] if stated else USUAL_RESOLUTION_M)
    with ThreadPoolExecutor(usable_cores()) as pool:
        folders = list(pool.map(lambda listing: _examined(listing, resolution_m, sources.unplaced_m), listings))
        berths = _berths_of_unplaced(folders, pool)
        joined = pool.map(lambda folder: _join(folder, berths, resolution_m, labelled), folders)
        scenes = [scene for its_scenes in joined for scene in its_scenes]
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


def _examined(listing: Listing, resolution_m: float, unplaced_m: float | None) -> _Folder:
    first, manifest = _read_image(listing.pairs[0][0]), listing.manifest
    if manifest:
        pixel_m, crs = manifest.resolution_m, manifest.crs
    elif not first.place:
        pixel_m, crs = unplaced_m or resolution_m, ""
    elif first.place.in_metres:
        pixel_m, crs = first.place.pixel, first.place.crs
    else:
        raise InputError(
            f"The tiles in '{listing.folder}' are in degrees, feet or Web Mercator, and not in metres on the ground: "
            "make them with 'Export training tiles'."
        )
    factor = max(1, round(resolution_m / pixel_m))
    if not math.isclose(factor * pixel_m, resolution_m, rel_tol=RESOLUTION_TOLERANCE):
        raise InputError(
            f"The tiles in '{listing.folder}' have pixels of {pixel_m:g} m, which cannot be joined to "
            f"{resolution_m:g} m: export them at {resolution_m:g} m with 'Export training tiles'."
        )
    return _Folder(listing, _kind(first), bool(first.place), crs, factor)


def _berths_of_unplaced(folders: Sequence[_Folder], pool: ThreadPoolExecutor) -> dict[Path, Berth]:
    """All folders at once, as their tiles may be cut from one image."""
    berths: dict[Path, Berth] = {}
    unplaced = [folder for folder in folders if not folder.is_placed]
    for factor in {folder.factor for folder in unplaced}:
        alike = [folder.listing for folder in unplaced if folder.factor == factor]
        owners = {path: number for number, listing in enumerate(alike) for path, _ in listing.pairs}
        tiles = list(pool.map(lambda path: Look.of(path.name, _read_image(path).bands), owners))
        berths.update(zip(owners, lay_out(tiles, list(owners.values()), factor), strict=True))
    return berths


def _join(folder: _Folder, berths: dict[Path, Berth], resolution_m: float, labelled: bool) -> list[Scene]:
    """One scene for each photograph."""
    listing, manifest = folder.listing, folder.listing.manifest
    read_mask = mask_reader(listing) if labelled else None
    joiners, boxes = [Joiner()], []
    for path, mask in listing.pairs:
        tile = _read_image(path)
        if _kind(tile) != folder.kind:
            raise InputError(
                f"The tile '{path}' is {_kind(tile)}, and '{listing.pairs[0][0].name}' is {folder.kind}: "
                "put them in separate folders."
            )
        built = known = np.zeros_like(tile.valid)
        if read_mask:
            if mask is None:
                raise InputError(f"The image '{path}' has no mask: add one, or export the tiles with footprints.")
            built, known = read_mask(mask, tile)
        place, (height, width), layers = tile.place, tile.valid.shape, [tile.bands, tile.valid, built, known]
        boxes.append(manifest.degrees if manifest else place.degrees(width, height) if place else ())
        if place:
            top, left, layers = _on_common_grid(layers, place, resolution_m / folder.factor)
        else:
            (top, left), layers = berths[path].box[:2].tolist(), list(map(berths[path].turned, layers))
            layers[1] = layers[1] & berths[path].own_pixels()
        if is_southern(boxes[0]):  # so that shadows fall towards the top
            top, layers = -top - len(layers[0]), [layer[::-1] for layer in layers]
        patch = Patch.of(folder.factor, top, left, *layers)
        if place:
            add_to_its_photograph(joiners, patch)
        else:
            joiners[0].add(patch)
    if not (photographs := list(filter(None, map(Joiner.blocks, joiners)))):
        raise InputError(f"The tiles in '{listing.folder}' hold no data: check the image's nodata value.")
    degrees = (*np.min(boxes, axis=0)[:2], *np.max(boxes, axis=0)[2:]) if all(boxes) else ()
    own_berths = [] if folder.is_placed else [berths[path] for path, _ in listing.pairs]
    landmarks = names_by_block(own_berths, folder.factor, is_southern(boxes[0]))
    return [
        Scene(
            listing.name,
            resolution_m,
            blocks,
            credit=listing.credit,
            manifest=manifest,
            is_flair=listing.flair_building is not None,
            is_placed=folder.is_placed,
            crs=folder.crs,
            degrees=degrees,
            landmarks=landmarks,
            folder=listing.folder,
        )
        for blocks in photographs
    ]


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
