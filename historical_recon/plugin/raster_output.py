"""The parameters by which `warp` and `mosaic` choose their output's grid."""

from pathlib import PurePath

from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterEnum,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
)

from ..arrays import Floats
from ..errors import InputError
from ..geo.crs import same_crs
from ..geo.grid import Grid
from ..geo.raster import Raster
from ..geo.resampling import KERNEL_RADII
from ..georeference.output_grid import grid_over, north_up, with_pixel_size
from .algorithm import Algorithm
from .call import Call
from .kinds import DOUBLE

RESAMPLINGS = list(KERNEL_RADII)
GEOTIFF = (".tif", ".tiff")


def declare_grid(algorithm: Algorithm, usual_crs: str, usual_size: str) -> None:
    add = algorithm.add
    add(QgsProcessingParameterCrs("TARGET_CRS", "Target CRS", optional=True), f"If empty, {usual_crs}.")
    add(
        QgsProcessingParameterNumber("PIXEL_SIZE", "Pixel size (m)", DOUBLE, None, True, 0.001, 1_000_000),
        f"Metres on the ground, whatever the CRS. If empty, {usual_size}.",
    )
    add(
        QgsProcessingParameterEnum(
            "RESAMPLING", "Resampling", RESAMPLINGS, False, RESAMPLINGS[0], usesStaticStrings=True
        ),
        "'cubic' is bicubic. 'nearest' blends no values.",
    )
    add(
        QgsProcessingParameterRasterLayer("SNAP_TO", "Snap to the grid of", optional=True),
        "The output takes this raster's CRS and pixel size, and its pixels line up with it.",
    )
    add(
        QgsProcessingParameterBoolean("SAME_EXTENT", "Also take that raster's extent", False),
        "The two then match pixel for pixel.",
        advanced=True,
    )


class GeoTiffDestination(QgsProcessingParameterRasterDestination):
    def clone(self) -> "GeoTiffDestination":
        return GeoTiffDestination(self)

    def defaultFileExtension(self) -> str:
        return "tif"

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in GEOTIFF]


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
