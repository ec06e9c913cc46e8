"""Cut a photograph and its footprints into a folder of training tiles."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal

from ..arrays import Floats
from ..contract.tile_folder import BUILDING, IMAGES, MANIFEST, MASKS, OPEN_GROUND, UNLABELLED, Manifest
from ..errors import InputError
from ..geo.crs import Reprojector, epsg_wkt, spatial_reference
from ..geo.geotiff import Tile, rendered, write_small_geotiff
from ..geo.grid import Grid, Window
from ..geo.ground import WGS_84, ground_matrices
from ..geo.raster import Layout
from ..geo.shapes import Shapes
from ..georeference.output_grid import TRUE_SCALE
from ..progress import Progress
from .photograph import View

LABELLED_REACH_M = 250.0  # beyond the outermost footprints
UTM_NORTH, UTM_SOUTH = 32600, 32700


@dataclass(frozen=True)
class Exported:
    tiles: int
    labelled_pixels: int
    built_pixels: int


def metric_crs(grid: Grid) -> str:
    """The grid's own CRS if its unit is a metre on the ground, and otherwise the place's UTM zone."""
    scales = np.linalg.svd(ground_matrices(grid.centre[None], grid.crs)[0], compute_uv=False)
    if np.allclose(scales, 1, rtol=TRUE_SCALE) or spatial_reference(grid.crs).IsLocal():
        return grid.crs
    longitude, latitude = Reprojector().move(grid.centre[None], grid.crs, epsg_wkt(WGS_84))[0]
    return epsg_wkt((UTM_NORTH if latitude >= 0 else UTM_SOUTH) + int((longitude + 180) % 360 // 6) + 1)


def crs_name(grid: Grid) -> str:
    reference = spatial_reference(grid.crs)
    code = reference.GetAuthorityCode(None)
    return f"{reference.GetAuthorityName(None)}:{code}" if code else str(reference.ExportToWkt())


def export_tiles(
    view: View,
    footprints: Shapes | None,
    areas: Shapes | None,
    side: int,
    keeps_surroundings: bool,
    folder: Path,
    progress: Progress,
) -> Exported:
    """Without `areas`, the ground that counts as labelled is the box around the footprints."""
    grid = view.grid
    labelled_box = _box_around(footprints, grid) if footprints and not areas else grid.window

    def cut(window: Window) -> Tile | None:
        reach = window.grown(side) if keeps_surroundings else window
        if (areas and not len(areas.near(grid, reach))) or not (picture := view.read(window)):
            return None
        bands, valid = picture
        labelled = valid & (areas.mask(grid, window) if areas else _inside(labelled_box, window))
        valid = labelled if areas and not keeps_surroundings else valid
        built = footprints.mask(grid, window) if footprints else np.zeros_like(valid)
        mask = np.select([~labelled, built], [UNLABELLED, BUILDING], OPEN_GROUND).astype(np.uint8)
        return (
            (np.concatenate([bands * valid, valid[None] * np.uint8(255), mask[None]]), valid) if valid.any() else None
        )

    picture = Layout.picture(view.photograph.band_count)
    layouts = {IMAGES: Layout(gdal.GDT_Byte, (*picture.meanings, gdal.GCI_AlphaBand))}
    layouts |= {MASKS: Layout.picture(1)} if footprints else {}
    for name in layouts:
        (folder / name).mkdir(parents=True)
    count, labelled_pixels, built_pixels = 0, 0, 0
    for window, tile in rendered(cut, grid.window.tiles(side, side), progress):
        if tile:
            planes = {IMAGES: tile[0][:-1], MASKS: tile[0][-1:]}
            for name, layout in layouts.items():
                path = folder / name / f"r{window.row // side:03}_c{window.column // side:03}.tif"
                write_small_geotiff(path, grid.part(window), layout, planes[name])
            count += 1
            labelled_pixels += int(np.count_nonzero(planes[MASKS] != UNLABELLED))
            built_pixels += int(np.count_nonzero(planes[MASKS] == BUILDING))
    if not count:
        raise InputError(f"'{view.photograph.name}' has no data inside the areas: check where they lie, and their CRS.")
    return Exported(count, labelled_pixels, built_pixels)


def _box_around(footprints: Shapes, grid: Grid) -> Window:
    corners: Floats = np.concatenate([footprints.boxes[:, :2], footprints.boxes[:, 2:]])
    return grid.window_over(grid.to_pixels(corners), LABELLED_REACH_M / grid.geotransform[1]) or grid.window


def _inside(box: Window, window: Window) -> np.ndarray:
    inside = np.zeros((window.height, window.width), bool)
    if part := box.within(window):
        inside[part.relative_to(window).slices] = True
    return inside


def digest_of(folder: Path) -> str:
    """Of every file but the manifest."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*"), key=lambda path: path.as_posix()):
        if path.is_file() and path.name != MANIFEST and not _is_litter(path):
            digest.update(path.relative_to(folder).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()


def _is_litter(path: Path) -> bool:
    """What QGIS and file managers leave behind when they have shown a tile."""
    return path.name in (".DS_Store", "Thumbs.db", "desktop.ini") or path.match("._*") or path.match("*.aux.xml")


def can_be_replaced(folder: Path) -> bool:
    """Only if nothing in it is anybody's work."""
    if not folder.exists() or all(map(_is_litter, folder.iterdir())):
        return True
    manifest = Manifest.read(folder)
    return manifest is not None and manifest.digest == digest_of(folder)
