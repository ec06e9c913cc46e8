"""What the inputs of a mosaic are: maps or photographs, and positives or negatives."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

import numpy as np

from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.raster import Raster, RasterSource
from ..geo.resampling import all_in_tiles
from ..georeference.film_border import Rings
from ..georeference.neatline import find_rings
from ..georeference.pieces import Piece, are_maps, read_piece
from ..imagery.polarity import JUDGED, NEGATIVE, are_negatives
from ..progress import Progress, Stage, map_in_threads
from .call import Call
from .feedback import Feedback
from .photograph_input import tell_of_negative


class MosaicInputs:
    def __init__(self, call: Call) -> None:
        self.sources = sorted(set(call.rasters("INPUTS")), key=repr)
        self._names = [PurePath(source.path).name for source in self.sources]
        self._kind, self._cut, self._polarity = call.choice("KIND"), call.flag("CUT"), call.choice("POLARITY")

    @contextmanager
    def open(
        self, beside: Path, crs: str, reprojector: Reprojector, feedback: Feedback, progress: Progress
    ) -> Iterator[tuple[list[Piece], bool]]:
        """The pieces, and whether they are maps. JPEGs and striped files are copied to the folder of `beside`."""

        def read(name: str, source: RasterSource, is_negative: bool, progress: Progress) -> tuple[Piece, Rings]:
            raster = Raster(source)
            rings = find_rings(raster, progress, is_negative) if self._cut else Rings()
            return read_piece(name, raster, is_negative, rings.innermost, crs, reprojector), rings

        with all_in_tiles(Raster, self.sources, beside.with_name("tiled.tif"), Stage(progress, 0, 0.5)) as quick:
            found = map_in_threads(
                lambda at, its_own: read(self._names[at], quick[at], self._polarity == NEGATIVE, its_own),
                range(len(quick)),
                Stage(progress, 0.5, 0.8),
            )
            maps = are_maps([piece for piece, _ in found]) if self._kind == "auto" else self._kind == "maps"
            negatives = self._negatives_among(found, maps, Stage(progress, 0.8, 0.9))
            for number, at in enumerate(negatives):
                piece, stage = found[at][0], Stage.nth(Stage(progress, 0.9, 1), number, len(negatives))
                tell_of_negative(piece.name, self._polarity, feedback)
                found[at] = read(piece.name, piece.source, True, stage)
            pieces = [
                read_piece(piece.name, Raster(piece.source), piece.is_negative, rings.plain, crs, reprojector)
                if maps and rings.light is not None
                else piece
                for piece, rings in found
            ]
            yield pieces, maps

    def _negatives_among(self, found: list[tuple[Piece, Rings]], maps: bool, progress: Progress) -> list[int]:
        """The judge knows nothing of maps, so it is asked only where something looks like film in a clear border."""
        has_film = any(rings.light is not None and piece.is_grey for piece, rings in found)
        if self._polarity != JUDGED or self._kind == "maps" or not has_film:
            return []
        negatives = np.flatnonzero(are_negatives([piece.source for piece, _ in found], self._names, JUDGED, progress))
        if maps and len(negatives):
            name = self._names[negatives[0]]
            raise InputError(f"'{name}' may be a negative or a map: set POLARITY to {NEGATIVE}, or KIND to maps.")
        return list(map(int, negatives))
