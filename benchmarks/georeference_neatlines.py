"""What `findneatline` cuts from real sheets and frames, and how long it takes."""

import time

import numpy as np

from historical_recon.geo.polygons import polygon, ring_mask
from historical_recon.geo.raster import RasterSource, Scan
from historical_recon.georeference.neatline import find_map_area

from .georeference_running import DATA
from .tables import heading, row

BLACK = 10


def main() -> None:
    heading("Map areas", "Raster", "Pixels", "Kept", "Seconds", "Check")
    hesperia = DATA / "maps" / "hesperia_1902"
    for path in [hesperia / "scan.jpg", *sorted(DATA.glob("maps/*/map.tif")), *sorted(DATA.glob("film/*/raw/*.jpg"))]:
        scan, start = Scan(RasterSource(str(path))), time.perf_counter()
        ring, seconds, check = find_map_area(scan), time.perf_counter() - start, ""
        if ring is not None and path.name == "scan.jpg":
            corners = np.loadtxt(hesperia / "corners.csv", delimiter=",", skiprows=1)[:, 2:]
            check = f"corners within {np.linalg.norm(ring[:, None] - corners, axis=2).min(axis=0).max():.1f} px"
        elif ring is not None and path.parent.name == "raw":
            black = scan.overview(1000).grey() < BLACK
            kept = ring_mask(ring / scan.grid.size * 1000, black.shape)
            check = f"black pixels: {black.mean():.1%} before, {black[kept].mean():.2%} after"
        share = "all" if ring is None else f"{polygon(ring).GetArea() / scan.grid.size.prod():.0%}"
        row(path.relative_to(DATA), f"{scan.grid.width} x {scan.grid.height}", share, f"{seconds:.2f}", check)
