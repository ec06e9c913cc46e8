"""The parameters that several algorithms declare."""

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ..geo.resampling import KERNEL_RADII
from ..georeference.scan_positions import UNITS
from ..imagery.models import DEVICES
from ..imagery.polarity import JUDGED, POLARITIES
from ..roads.strata import USUAL_PERCENTILE
from .algorithm import Algorithm
from .kinds import DOUBLE, LINES, POLYGONS, TABLES, WHOLE

FILE_FILTER = "Control points (*.points *.csv *.tsv *.txt *.json *.gpkg *.shp *.geojson);;All files (*.*)"
RESAMPLINGS = list(KERNEL_RADII)
GEOTIFF = (".tif", ".tiff")


def declare_reports(algorithm: Algorithm, by_default: bool = True) -> None:
    algorithm.add(
        QgsProcessingParameterFileDestination("REPORT", "Report", "HTML files (*.html)", None, True, by_default),
        "One file with a summary, charts, maps and the method.",
    )
    algorithm.add(
        QgsProcessingParameterFileDestination("METRICS", "Figures", "JSON files (*.json)", None, True, False),
        "The report's figures, for scripts.",
    )


def declare_percentile(algorithm: Algorithm) -> None:
    algorithm.add(
        QgsProcessingParameterNumber(
            "PERCENTILE", "Long roads from percentile", DOUBLE, USUAL_PERCENTILE, False, 1, 99
        ),
        "Segments from this percentile of length up are long, and stand for rural roads.",
        advanced=True,
    )


def declare_points(algorithm: Algorithm, title: str, help_text: str) -> None:
    algorithm.add(
        QgsProcessingParameterFile("GCPS", title, optional=True, fileFilter=FILE_FILTER),
        f"{help_text} QGIS .points, CSV or TSV, an ArcGIS link table, an Allmaps annotation, or a point layer's file.",
    )
    algorithm.add(
        QgsProcessingParameterFeatureSource(
            "GCP_LAYER", "Or a layer of points", [Qgis.ProcessingSourceType.VectorPoint], optional=True
        ),
        "Each point is a place on the ground. Fields such as 'col' and 'row' give its place on the scan.",
    )
    algorithm.add(
        QgsProcessingParameterCrs("CRS", "CRS of the points", optional=True),
        "Needed only if the file does not state one.",
    )
    algorithm.add(
        QgsProcessingParameterEnum(
            "SOURCE_UNITS", "Units of scan positions", UNITS, False, UNITS[0], usesStaticStrings=True
        ),
        "Needed only if a message says that the positions can be read in more than one way. 'map' is the map units of "
        "a scan that is already placed, and 'map_unrotated' the same as QGIS's Georeferencer converts them. 'viewer' "
        "is the pixels of a JPEG as a photo viewer turns it.",
        advanced=True,
    )


def model_parameter(name: str, title: str) -> QgsProcessingParameterFile:
    return QgsProcessingParameterFile(name, title, optional=True, fileFilter="ONNX models (*.onnx)")


def declare_running(algorithm: Algorithm) -> None:
    algorithm.add(
        QgsProcessingParameterEnum("DEVICE", "Run on", list(DEVICES), False, DEVICES[0], usesStaticStrings=True),
        "'auto' takes an NVIDIA GPU if one works. With 'gpu', having none is an error.",
        advanced=True,
    )
    algorithm.add(
        QgsProcessingParameterNumber("TILE_SIZE", "Tile size (pixels)", WHOLE, None, True, 128, 2048),
        "If empty, the model's own. It is rounded to a multiple of 32. The paper's is 512.",
        advanced=True,
    )
    algorithm.add(
        QgsProcessingParameterNumber("OVERLAP", "Overlap of tiles (pixels)", WHOLE, None, True, 32, 1024),
        "If empty, the model's own. The paper's is 128.",
        advanced=True,
    )


def declare_photograph(algorithm: Algorithm) -> None:
    algorithm.add(
        QgsProcessingParameterRasterLayer("INPUT", "Photograph"),
        "Georeferenced, grey or in colour, in any CRS and at any resolution.",
    )
    algorithm.add(
        QgsProcessingParameterBoolean("CUT_BORDER", "Leave out the film's border", True),
        "The log says when one is found.",
        advanced=True,
    )
    declare_polarity(algorithm)


def declare_polarity(algorithm: Algorithm) -> None:
    algorithm.add(
        QgsProcessingParameterEnum(
            "POLARITY", "Positive or negative", POLARITIES, False, JUDGED, usesStaticStrings=True
        ),
        "A negative, whose shadows are light, is inverted. 'auto' judges by the picture, and says when it inverts.",
        advanced=True,
    )


def declare_polygons(algorithm: Algorithm, name: str, title: str, help_text: str) -> None:
    algorithm.add(QgsProcessingParameterFeatureSource(name, title, [POLYGONS], optional=True), help_text)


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


def declare_years(algorithm: Algorithm) -> None:
    algorithm.add(
        QgsProcessingParameterString("YEARS", "Their years", optional=True),
        "In the inputs' order, such as 1954, 1968, 1990. If empty, they are read from the inputs' names.",
    )
    algorithm.add(
        QgsProcessingParameterFeatureSource("YEAR_TABLE", "Table of years", [TABLES], optional=True),
        "Instead of the list: a column 'year', and a column with each input's file or layer name.",
        advanced=True,
    )


class LineLayers(QgsProcessingParameterMultipleLayers):
    """Leaves the checking to `line_layers`, which can name the layer that is wrong."""

    def __init__(self, name: str, title: str, optional: bool = False) -> None:
        super().__init__(name, title, LINES, optional=optional)

    def checkValueIsAcceptable(self, value: object, context: QgsProcessingContext | None = None) -> bool:
        return bool(value or super().checkValueIsAcceptable(value, context))
