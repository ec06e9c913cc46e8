"""Labelled sheets, real and generated, and the road methods' figures on them."""

from __future__ import annotations

import csv
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr
from sklearn.metrics import f1_score, roc_auc_score

from historical_recon.arrays import Floats
from historical_recon.geo.crs import Reprojector
from historical_recon.geo.ground import ground_matrices
from historical_recon.geo.raster import Raster, RasterSource
from historical_recon.geo.wkb import read_lines
from historical_recon.progress import SILENT
from historical_recon.roads.clustering import EVEN_ODDS, split_at, split_by_ckmeans
from historical_recon.roads.evidence import Method
from historical_recon.roads.indicator import PaperMethod
from historical_recon.roads.scoring import Atlas, Roads, score_roads
from historical_recon.roads.sheets import open_sheets
from synthetic.files import save_sample
from synthetic.styles import STYLES
from synthetic.town import make_town

from .measuring import SCRATCH, SHARED

MAPS = SHARED / "data" / "maps"
RESAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Outcome:
    """On the labelled segments. One with no verdict counts as called later."""

    truth: Floats
    score: Floats
    historical: Floats
    length_m: Floats

    @classmethod
    def joined(cls, parts: list[Outcome]) -> Outcome:
        return cls(*(np.concatenate(arrays) for arrays in zip(*map(astuple, parts), strict=True)))

    def figures(self, rows: slice | np.ndarray = slice(None)) -> Floats:
        """F1, length-weighted F1 and AUC."""
        truth, called = self.truth[rows], self.historical[rows]
        weighted = f1_score(truth, called, sample_weight=self.length_m[rows])
        return np.array([f1_score(truth, called), weighted, roc_auc_score(truth, self.score[rows])])

    def resampled(self, seed: int) -> Floats:
        rows = np.random.default_rng(seed).integers(len(self.truth), size=(RESAMPLES, len(self.truth)))
        return np.array([self.figures(sample) for sample in rows])


@dataclass(frozen=True, eq=False)
class Labelled:
    name: str
    sheet: Path
    roads: Roads
    truth: Floats  # NaN where there is no label

    def scores(self, method: Method) -> tuple[Floats, Floats]:
        """Each road's score and length."""
        sheets = open_sheets([RasterSource(str(self.sheet))], self.roads.crs, Reprojector(), SILENT)
        scores = score_roads(self.roads, Atlas(sheets, Reprojector()), method, SILENT)[0]
        return scores.score, scores.length_m

    def outcome(self, method: Method) -> Outcome:
        (score, lengths), known = self.scores(method), np.isfinite(self.truth)
        paper = isinstance(method, PaperMethod)
        classes = split_by_ckmeans(score, [0] * len(score), self.name) if paper else split_at(score, EVEN_ODDS)
        return Outcome(
            self.truth[known], np.nan_to_num(score[known]), np.nan_to_num(classes.historical[known]), lengths[known]
        )

    def shifted(self, east_m: float, north_m: float) -> Labelled:
        lines = self.roads.lines
        step = np.linalg.solve(ground_matrices(lines.points[:1], self.roads.crs)[0], [east_m, north_m])
        return replace(self, roads=replace(self.roads, lines=lines.with_points(lines.points + step)))

    def halved(self) -> Labelled:
        SCRATCH.mkdir(parents=True, exist_ok=True)
        path = SCRATCH / f"{self.name}_half.tif"
        gdal.Translate(str(path), str(self.sheet), widthPct=50, heightPct=50, resampleAlg="average").Close()
        return replace(self, sheet=path)

    def moved_onto(self, other: Labelled) -> Labelled:
        """These roads, at their true size, centred on the other's sheet."""
        lines, grid = self.roads.lines, Raster(RasterSource(str(other.sheet))).grid
        middle = (lines.points.min(axis=0) + lines.points.max(axis=0)) / 2
        here, there = ground_matrices(middle[None], self.roads.crs)[0], ground_matrices(grid.centre[None], grid.crs)[0]
        points = grid.centre + (lines.points - middle) @ np.linalg.solve(there, here).T
        return replace(
            self, sheet=other.sheet, roads=replace(self.roads, lines=lines.with_points(points), crs=grid.crs)
        )

    def taught(self, half: int) -> Labelled:
        """With every other label given as the user's, and judged on the rest."""
        told = np.isin(np.arange(len(self.truth)), np.flatnonzero(np.isfinite(self.truth))[half::2])
        roads = replace(self.roads, labels=np.where(told, self.truth, np.nan))
        return replace(self, roads=roads, truth=np.where(told, np.nan, self.truth))


def _load(name: str, sheet: Path, path: Path, labels: dict[int, float]) -> Labelled:
    with ogr.Open(str(path)) as file:
        layer = file.GetLayer()
        rows = [(road["seg_id"], bytes(road.GetGeometryRef().ExportToIsoWkb(ogr.wkbNDR))) for road in layer]
        crs = layer.GetSpatialRef().ExportToWkt(["FORMAT=WKT2"])
    roads = Roads(name, read_lines(wkb for _, wkb in rows), crs, np.zeros(len(rows), bool), np.full(len(rows), np.nan))
    return Labelled(name, sheet, roads, np.array([labels.get(key, np.nan) for key, _ in rows]))


def real_case(name: str) -> Labelled:
    table = MAPS / name / "labels.csv"
    rows = csv.DictReader(table.read_text().splitlines() if table.exists() else [])
    labels = {int(row["seg_id"]): float(row["label"]) for row in rows}
    return _load(name, MAPS / name / "map.tif", MAPS / name / "roads.gpkg", labels)


def labelled_cases() -> list[Labelled]:
    return [real_case(table.parent.name) for table in sorted(MAPS.glob("*/labels.csv"))]


def generated_case(style: str, seed: int) -> Labelled:
    town = make_town(seed, min(5000, 1800 * STYLES[style].pixel_m))
    roads, sheet = save_sample(SCRATCH / f"{style}_{seed}", town, STYLES[style], seed)
    return _load(style, sheet, roads, dict(enumerate(town.old.astype(float))))
