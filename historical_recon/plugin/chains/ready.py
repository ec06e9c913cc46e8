"""The two jobs, each from the scanner to its result."""

from .chain import Builder, Chain

EDITING = "To change its steps, run 'Copy a chain to my models'."


class RoadsFromScan(Chain):
    ID = "roadsfromscan"
    TITLE = "Historical roads from a scan"
    TAGS = "chain, workflow, model, scan, map, georeference, roads, report"
    HELP = (
        "Places a scanned map by its control points, tells which of today's roads it draws, and reports on both.",
        "With labels of your own it also reports how accurate the result is.",
        EDITING,
    )

    def build(self, builder: Builder) -> None:
        warp, roads = builder.step("warp"), builder.step("reconstructroads")
        warp.ask("INPUT", "scan", "Scanned map")
        warp.ask("GCPS", "points")
        warp.ask("CRS", "crs")
        warp.ask("SOURCE_UNITS", "source_units")
        sheet = warp.gives("OUTPUT", "Georeferenced")
        warp.gives("REPORT", "Placement report")
        roads.ask("ROADS", "roads")
        roads.ask("METHOD", "method")
        roads.ask("SPLIT", "split")
        roads.take("MAPS", sheet)
        dated = roads.gives("OUTPUT", "Historical roads")
        roads.gives("REPORT", "Report")
        gate, validation = builder.step("native:condition", "labelled"), builder.step("validateroads")
        validation.only_if("@labels IS NOT NULL", "for the optional accuracy report", gate)
        validation.ask("LABEL_TABLE", "labels", "Your labels, in a column 'label'")
        validation.take("INPUT", dated)
        validation.take("MAPS", sheet)
        validation.gives("REPORT", "Accuracy report")


class BuildingsFromFrame(Chain):
    ID = "buildingsfromframe"
    TITLE = "Colour and buildings from a raw frame"
    TAGS = "chain, workflow, model, aerial, film, georeference, colour, buildings"
    HELP = (
        "Finds control points for an aerial photograph, places it, colorizes it and extracts its buildings.",
        "The frame must be roughly placed, as by an archive's world file, or come with two or three rough points.",
        EDITING,
    )

    def build(self, builder: Builder) -> None:
        search, warp = builder.step("findgcps"), builder.step("warp")
        warp.take("INPUT", search.ask("INPUT", "frame", "Aerial photograph"))
        search.ask("REFERENCE", "reference", "Reference: a placed photograph, or today's roads or buildings")
        search.ask("GCPS", "rough_points")
        search.ask("CRS", "crs", "CRS of the rough points, or of a frame that states none")
        search.ask("SOURCE_UNITS", "source_units")
        warp.take("GCPS", search.gives("OUTPUT", "Control points"))
        warp.ask("PIXEL_SIZE", "pixel_size")
        placed = warp.gives("OUTPUT", "Georeferenced")
        warp.gives("REPORT", "Placement report")
        colour, buildings = builder.step("colorize"), builder.step("segmentbuildings")
        colour.take("INPUT", placed)
        buildings.take("POLARITY", colour.ask("POLARITY", "polarity"))
        colour.gives("OUTPUT", "Colorized")
        buildings.take("INPUT", placed)
        buildings.ask("MODEL", "model", "Building model")
        buildings.gives("OUTPUT", "Buildings")
        buildings.gives("FOOTPRINTS", "Footprints")


CHAINS: tuple[type[Chain], ...] = (RoadsFromScan, BuildingsFromFrame)
