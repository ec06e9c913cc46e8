"""The Processing provider."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..version import VERSION
from .algorithm import ICON, Algorithm
from .algorithms.binarize import Binarize
from .algorithms.check_setup import CheckSetup
from .algorithms.colorize import Colorize
from .algorithms.export_tiles import ExportTiles
from .algorithms.find_gcps import FindGcps
from .algorithms.find_neatline import FindNeatline
from .algorithms.install_dependencies import InstallDependencies
from .algorithms.mosaic import Mosaic
from .algorithms.pick_tiles import PickTiles
from .algorithms.reconstruct_roads import ReconstructRoads
from .algorithms.score_roads import ScoreRoads
from .algorithms.segment_buildings import SegmentBuildings
from .algorithms.validate_buildings import ValidateBuildings
from .algorithms.validate_colour import ValidateColour
from .algorithms.warp import Warp
from .finding_algorithms import FINDING_ALGORITHMS

ALGORITHMS: tuple[type[Algorithm], ...] = (
    ReconstructRoads,
    ScoreRoads,
    Binarize,
    Warp,
    FindGcps,
    FindNeatline,
    Mosaic,
    Colorize,
    SegmentBuildings,
    PickTiles,
    ExportTiles,
    ValidateBuildings,
    ValidateColour,
    *FINDING_ALGORITHMS,
    CheckSetup,
    InstallDependencies,
)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "historical_recon"

    def name(self) -> str:
        return "Historical Reconstruction"

    def versionInfo(self) -> str:
        return VERSION

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
