"""The parameters that `scoreroads` and `reconstructroads` share."""

from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
)

from ..roads.indicator import FEWEST_SAMPLES, PaperMethod
from .algorithm import Algorithm
from .kinds import DOUBLE, LINES, POLYGONS, RASTERS, WHOLE

METHODS = ["adaptive", "paper"]


def declare_scoring(algorithm: Algorithm, output_title: str, output_help: str) -> None:
    add, paper = algorithm.add, PaperMethod()
    add(
        QgsProcessingParameterFeatureSource("ROADS", "Today's roads", [LINES]),
        "Road centre lines in any CRS. A raw OpenStreetMap download works too.",
    )
    add(
        QgsProcessingParameterMultipleLayers("MAPS", "Old map sheets", RASTERS),
        "One or more georeferenced sheets of one date, each in its own CRS.",
    )
    add(
        QgsProcessingParameterEnum("METHOD", "Method", METHODS, defaultValue=METHODS[0], usesStaticStrings=True),
        "'adaptive' aligns the roads to each sheet and learns its symbols. "
        "'paper' is the road overlap indicator of Uhl et al. (2022).",
    )
    add(
        QgsProcessingParameterBoolean("SPLIT", "Split roads at junctions", False),
        "Gives each stretch between junctions its own verdict. Use it where one line is a whole street. "
        "Roads are not split at bridges or tunnels.",
    )
    add(
        QgsProcessingParameterBoolean("ROADS_ONLY", "Leave out railways, streams and footways", True),
        "Lines whose OpenStreetMap or US Census tags say that they are no roads are not scored.",
    )
    add(
        QgsProcessingParameterFeatureSource("COVERAGE", "Surveyed area", [POLYGONS], optional=True),
        "Polygons around what the sheets really map. Roads on insets and blanks outside them are not called later.",
    )
    add(
        QgsProcessingParameterField("LABELS", "Field with your own verdicts", None, "ROADS", optional=True),
        "For the adaptive method. 1 for old, 0 for later, empty for the rest. Your verdicts are kept, and teach it.",
    )
    add(
        QgsProcessingParameterBoolean("OFFSETS", "Add each road's offset", False),
        "For the adaptive method. 'offset_m' is how far from its true place the sheet has the road, in metres.",
        advanced=True,
    )
    add(
        QgsProcessingParameterBoolean("CUT_COLLARS", "Leave out each sheet's collar", True),
        "Roads over the margin and the legend count as not covered, and a neighbouring sheet gets them.",
        advanced=True,
    )
    add(
        QgsProcessingParameterBoolean("ALLOW_OVERLAP", "Allow sheets that lie on top of each other", False),
        "Such sheets are usually different editions, and are refused. Allow them only if they are of one date.",
        advanced=True,
    )
    for name, title, kind, default, least, most, help_text in (
        ("SPACING", "Cross-section spacing (m)", DOUBLE, paper.spacing_m, 0.5, 10_000, "The step along each road."),
        (
            "LENGTH",
            "Cross-section length (m)",
            DOUBLE,
            paper.length_m,
            1,
            10_000,
            "Half lies on each side of the road.",
        ),
        (
            "SAMPLES",
            "Samples per cross-section",
            WHOLE,
            paper.samples,
            FEWEST_SAMPLES,
            1000,
            "The width of the axial image.",
        ),
        ("AXIAL_HEIGHT", "Axial image height", WHOLE, paper.axial_height, 1, 1000, "It scales all scores alike."),
    ):
        number = QgsProcessingParameterNumber(name, title, kind, default, minValue=least, maxValue=most)
        add(number, f"For the paper's method. {help_text}", advanced=True)
    add(QgsProcessingParameterFeatureSink("OUTPUT", output_title, LINES), output_help)
    add(
        QgsProcessingParameterFeatureSink(
            "ALIGNED", "Roads moved onto the map", LINES, optional=True, createByDefault=False
        ),
        "For the adaptive method. The scored roads where the sheet has them, for checking and for pictures.",
    )
    add(
        QgsProcessingParameterFeatureSink(
            "CROSS_SECTIONS", "Cross-sections", LINES, optional=True, createByDefault=False
        ),
        "The lines along which the paper's method samples the map. 'road' is the road's row, from 1.",
    )
