"""One made-up town as an archive would hand it over, with today's data. The demo and the tutorials start from it."""

from pathlib import Path

import numpy as np

from historical_recon.contract.normalisation import LUMA
from historical_recon.georeference.point_files import qgis_points_text

from .aerial import photograph_town
from .drawing import draw_sheet
from .files import ORIGIN, crs, save_roads
from .houses import save_footprints
from .scans import bent, displaced, save_scan, with_collar, with_film_border
from .styles import STYLES
from .town import Town, make_town

SEED, COLLAR, LABELS = 1, 80, 200
PHOTO_M, FRAME_PIXELS, FILM_BORDER, FRAME_DEGREES = 1280, 1050, 50, 8


def save_archive(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    town = make_town(SEED)
    _save_map(folder, town)
    _save_photographs(folder, town)


def _save_map(folder: Path, town: Town) -> None:
    style, random = STYLES["topographic"], np.random.default_rng(SEED)
    sheet = draw_sheet(town, style, SEED)
    save_scan(folder / "scan.tif", with_collar(sheet, style, COLLAR))
    shares = np.indices((3, 3)).reshape(2, -1).T / 2
    clicked = (COLLAR + shares * len(sheet) + random.normal(0, 0.4, shares.shape)) * [1, -1]
    ground = ORIGIN + town.size_m * (shares * [1, -1] + [0, 1])
    (folder / "scan.points").write_text(qgis_points_text(clicked, ground, crs().ExportToWkt(), "synthetic"))
    save_roads(folder / "roads.gpkg", town.roads + ORIGIN, town.old)
    rows = (f"{road},{town.old[road]:d}\n" for road in np.sort(random.permutation(len(town.old))[:LABELS]))
    (folder / "labels.csv").write_text("".join(["seg_id,label\n", *rows]))


def _save_photographs(folder: Path, town: Town) -> None:
    corner = town.roads[town.built_up].mean(axis=(0, 1)).round(-1) + PHOTO_M * np.array([-0.2, 0.8])
    old, today = (photograph_town(town, corner, PHOTO_M, today) for today in (False, True))
    west, north = ORIGIN + corner
    save_scan(folder / "photo_2020.tif", today.image, (west, 1, 0, north, 0, -1), crs().ExportToWkt())
    save_footprints(folder / "buildings_2020.gpkg", corner + today.houses * [1, -1])
    turn = np.radians(FRAME_DEGREES)
    matrix = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    grey = (old.image @ LUMA).astype(np.uint8)
    frame = with_film_border(
        bent(grey, lambda pixels: (pixels - FRAME_PIXELS / 2) @ matrix + PHOTO_M / 2, FRAME_PIXELS), FILM_BORDER
    )
    margin = (PHOTO_M - len(frame)) / 2
    north_up = (west + margin, 1, 0, north - margin, 0, -1)
    rough = displaced(north_up, np.array(frame.shape, float), np.array([60.0, -40.0]), -5, 1.03)
    save_scan(folder / "frame_1950.tif", frame, rough, crs().ExportToWkt())
