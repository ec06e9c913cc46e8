"""The algorithms that turn results into findings."""

from .algorithm import Algorithm
from .algorithms.built_up_fraction import BuiltUpFraction
from .algorithms.date_buildings import DateBuildings
from .algorithms.exposure import Exposure
from .algorithms.road_change import RoadChange
from .algorithms.road_sensitivity import RoadSensitivity
from .algorithms.sample_roads import SampleRoads
from .algorithms.urban_growth import UrbanGrowth
from .algorithms.validate_roads import ValidateRoads

FINDING_ALGORITHMS: tuple[type[Algorithm], ...] = (
    SampleRoads,
    BuiltUpFraction,
    ValidateRoads,
    RoadChange,
    RoadSensitivity,
    DateBuildings,
    UrbanGrowth,
    Exposure,
)
