"""How well a scan's control points agree: as figures for scripts, and as a page with an arrow plot."""

import base64
from pathlib import PurePath
from typing import Any

import numpy as np

from ..arrays import Floats
from ..geo.crs import spatial_reference
from ..geo.ground import ground_matrices
from ..geo.jpeg import jpeg_bytes
from ..geo.polygons import convex_hull, ring_of
from ..geo.raster import Scan
from ..georeference.placement import Placement
from ..georeference.points import named_rows
from ..georeference.transforms import AFFINE, TITLES, fit
from .page import render_page

PLOT_SIZE, LONGEST_ARROW, MOST_ARROW = 1000, 150, 70


def _known(value: float) -> float | None:
    """JSON has no NaN."""
    return round(float(value), 4) if np.isfinite(value) else None


def warp_figures(placement: Placement) -> dict[str, Any]:
    points = placement.points
    return {
        "transform": placement.kind,
        "crs": spatial_reference(points.crs).GetName(),
        "points_used": int(placement.used.sum()),
        "rmse_m": _known(placement.rms_m),
        "leave_one_out_rmse_m": _known(placement.left_out_rms_m),
        "outside_hull": _known(placement.outside_hull),
        "scan_pixel_m": _known(placement.pixel_m),
        "suspected_blunders": points.rows[placement.suspect].tolist(),
        "warnings": placement.warnings,
        "transforms": [
            {"transform": trial.kind, "leave_one_out_rmse_m": _known(trial.left_out_rms_m), "fault": trial.fault}
            for trial in placement.trials
        ],
        "points": [
            {
                "row": int(row),
                "pixel": points.source[at].tolist(),
                "map": points.ground[at].tolist(),
                "residual_m": _known(np.hypot(*placement.residuals_m[at])),
                "leave_one_out_m": _known(np.hypot(*placement.left_out_m[at])),
                "leave_one_out_east_m": _known(placement.left_out_m[at, 0]),
                "leave_one_out_north_m": _known(placement.left_out_m[at, 1]),
                "suspect": bool(placement.suspect[at]),
                "used": bool(placement.used[at]),
            }
            for at, row in enumerate(points.rows)
        ],
    }


def warp_page(placement: Placement, scan: Scan, provenance: str) -> str:
    figures = warp_figures(placement)
    suspects = figures["suspected_blunders"]
    return render_page(
        "warp.html",
        **figures,
        scan=PurePath(scan.source.path).name,
        titles=TITLES,
        blunders=named_rows(suspects) if suspects else "none",
        plot=_plot(placement, scan, figures["points"]),
        provenance=provenance,
    )


def _plot(placement: Placement, scan: Scan, rows: list[dict[str, Any]]) -> dict[str, Any]:
    scale = PLOT_SIZE / scan.grid.size.max()
    starts, errors = placement.points.source * scale, np.nan_to_num(placement.left_out_m)
    lengths = np.hypot(*errors.T)
    key_m = float(f"{max(lengths[~placement.suspect].max(), placement.pixel_m / 2):.1g}")
    key_length = min(MOST_ARROW, PLOT_SIZE / np.sqrt(len(starts)))
    directions = errors @ _metres_to_pixels(placement).T
    directions /= np.maximum(np.hypot(*directions.T), 1e-12)[:, None]
    ends = starts + directions * np.minimum(lengths / key_m * key_length, LONGEST_ARROW)[:, None]
    width, height = (scan.grid.size * scale).round().tolist()
    overview = scan.overview(PLOT_SIZE)
    return {
        "width": width,
        "height": height,
        "jpeg": base64.b64encode(jpeg_bytes(np.where(overview.valid, overview.values, 255))).decode(),
        "hull": " ".join(f"{x:.1f},{y:.1f}" for x, y in ring_of(convex_hull(starts[placement.used]))),
        "arrows": list(zip(rows, np.hstack([starts, ends]).round(1).tolist(), strict=True)),
        "key_m": key_m,
        "key_length": round(key_length),
    }


def _metres_to_pixels(placement: Placement) -> Floats:
    points = placement.points.subset(placement.used)
    centre = points.ground.mean(axis=0, keepdims=True)
    per_unit = fit(AFFINE, points.ground, points.source).transform.jacobians(centre)[0]
    return np.asarray(per_unit @ np.linalg.inv(ground_matrices(centre, points.crs)[0]))
