"""Join predicted chroma to a photograph's own lightness, at its own resolution."""

from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..contract.colour import MEDIAN_PIXELS, joined, packed, smoothed
from ..contract.normalisation import as_grey
from ..geo.geotiff import TILE, Tile, rendered, write_geotiff
from ..geo.grid import Window
from ..geo.raster import Layout
from ..progress import Progress
from ..setup.packages import require
from .engine import Packing, Reader
from .photograph import View

CHROMA = Packing(2, packed, nodata=int(packed(np.zeros(1, np.float32))[0]))  # no answer, no colour
MOST_THREADS = 4


def write_colour(view: View, read_chroma: Reader, path: Path, description: str, progress: Progress) -> None:
    """A film border stays in the picture, and stays grey."""
    photograph, cv2 = view.photograph, require("cv2")

    def to_view(pixels: Floats) -> Floats:
        return view.grid.to_pixels(photograph.grid.to_map(pixels))

    def paint(window: Window) -> Tile | None:
        bands, valid = photograph.read_bordered(window)
        part = photograph.grid.part(window)
        corner = np.array([window.column, window.row])
        covered = view.grid.window_over(to_view(part.outline() + corner), MEDIAN_PIXELS // 2 + 1)
        if not covered or not valid.any():
            return None
        centres = to_view(corner + np.array([[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]])) - [covered.column, covered.row]
        matrix = np.column_stack([centres[1] - centres[0], centres[2] - centres[0], centres[0] - 0.5])
        how = {"flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, "borderMode": cv2.BORDER_REPLICATE}
        size = (window.width, window.height)
        chroma = np.stack([cv2.warpAffine(band, matrix, size, **how) for band in smoothed(read_chroma(covered)[0])])
        colour = joined(as_grey(bands.astype(np.float32)), chroma * photograph.inside_border(window))
        return (colour + 0.5).astype(np.uint8), valid

    # A coarse photograph's window covers many more pixels of the view.
    enlargement = np.sqrt(abs(np.linalg.det(photograph.grid.matrix) / np.linalg.det(view.grid.matrix)))
    side = TILE if enlargement < 2 else TILE // 4
    tiles = rendered(paint, photograph.grid.window.tiles(side, side), progress, MOST_THREADS)
    write_geotiff(path, photograph.grid, Layout.picture(3), tiles, description)
