"""The parameters by which `warp` and `mosaic` choose their output's grid."""

from pathlib import PurePath

from ..arrays import Floats
from ..errors import InputError
from ..geo.crs import same_crs
from ..geo.grid import Grid
from ..geo.raster import Raster
from ..georeference.output_grid import grid_over, north_up, with_pixel_size
from .call import Call


class GridChoice:
    def __init__(self, call: Call) -> None:
        self.crs, self.resampling = call.crs("TARGET_CRS"), call.choice("RESAMPLING")
        self._pixel_m = call.number("PIXEL_SIZE") if call.given("PIXEL_SIZE") else None
        snap_to = call.raster("SNAP_TO") if call.given("SNAP_TO") else None
        self._model = Raster(snap_to).grid if snap_to else None
        self._model_name = PurePath(snap_to.path).name if snap_to else ""
        self._same_extent = call.flag("SAME_EXTENT")
        if self._model and self.crs and not same_crs(self.crs, self._model.crs):
            raise InputError("TARGET_CRS is not the CRS of the raster to snap to: clear one of them.")
        if self._same_extent and not self._model:
            raise InputError("SAME_EXTENT needs a raster to take the extent from: choose one as SNAP_TO.")
        self.crs = self._model.crs if self._model else self.crs

    def grid(self, places: Floats, crs: str, usual: Grid | float, source_pixels: float) -> Grid:
        """Over the places. Unless the user chose otherwise, with the pixels of the `usual` grid or size in metres."""
        if self._model:
            model = with_pixel_size(self._model, self._pixel_m) if self._pixel_m else self._model
            if self._same_extent:
                if self._model.window_over(self._model.to_pixels(places)) is None:
                    raise InputError(
                        f"The result lies wholly outside '{self._model_name}', whose extent it is to take: "
                        "check the placement and the CRS, or turn off SAME_EXTENT."
                    )
                places = self._model.to_map(self._model.outline())
        elif self._pixel_m:
            model = north_up(places, crs, self._pixel_m)
        else:
            model = usual if isinstance(usual, Grid) else north_up(places, crs, usual)
        return grid_over(places, model, source_pixels)
