"""The Processing provider."""

from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..version import PROVIDER, VERSION
from .algorithm import ICON, Algorithm
from .algorithms.binarize import Binarize
from .algorithms.built_up_fraction import BuiltUpFraction
from .algorithms.check_setup import CheckSetup
from .algorithms.colorize import Colorize
from .algorithms.copy_chain import CopyChain
from .algorithms.date_buildings import DateBuildings
from .algorithms.export_tiles import ExportTiles
from .algorithms.exposure import Exposure
from .algorithms.find_gcps import FindGcps
from .algorithms.find_neatline import FindNeatline
from .algorithms.install_dependencies import InstallDependencies
from .algorithms.mosaic import Mosaic
from .algorithms.pick_tiles import PickTiles
from .algorithms.reconstruct_roads import ReconstructRoads
from .algorithms.road_change import RoadChange
from .algorithms.road_sensitivity import RoadSensitivity
from .algorithms.sample_roads import SampleRoads
from .algorithms.score_roads import ScoreRoads
from .algorithms.segment_buildings import SegmentBuildings
from .algorithms.urban_growth import UrbanGrowth
from .algorithms.validate_buildings import ValidateBuildings
from .algorithms.validate_colour import ValidateColour
from .algorithms.validate_roads import ValidateRoads
from .algorithms.warp import Warp
from .chains.ready import CHAINS

ALGORITHMS: tuple[type[Algorithm], ...] = (
    ReconstructRoads,
    ScoreRoads,
    Binarize,
    SampleRoads,
    BuiltUpFraction,
    ValidateRoads,
    RoadChange,
    RoadSensitivity,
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
    DateBuildings,
    UrbanGrowth,
    Exposure,
    CopyChain,
    CheckSetup,
    InstallDependencies,
)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return PROVIDER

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
        if QgsApplication.processingRegistry().providerById(PROVIDER):  # a chain looks its steps up there
            for chain in CHAINS:
                self.addAlgorithm(chain())
