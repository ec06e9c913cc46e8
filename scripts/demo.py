"""Run both jobs on a synthetic town, and leave a QGIS project with styled layers, the reports and a picture."""

import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from qgis.core import (
    QgsMapLayer,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
)
from qgis.PyQt.QtCore import QSize

from historical_recon.version import PROVIDER
from synthetic.archive import save_archive

from .standalone import start_qgis

ROOT = Path(__file__).parents[1]
PANEL_PIXELS = 560


class Demo:
    def __init__(self, folder: Path) -> None:
        self.folder, self.project = folder, QgsProject()
        self.layers: dict[str, QgsMapLayer] = {}

    def run(self, algorithm: str, inputs: Mapping[str, object], files: dict[str, str], shown: dict[str, str]) -> None:
        """`shown` outputs are loaded and styled, as after a dialog. The last lies on top."""
        import processing

        print(f"Running {algorithm}.", flush=True)
        context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
        parameters = dict(inputs) | {name: self.path(file) for name, file in files.items()}
        for name, file in shown.items():
            parameters[name] = QgsProcessingOutputLayerDefinition(self.path(file), self.project)
        processing.run(f"{PROVIDER}:{algorithm}", parameters, context=context, feedback=feedback)
        for file in shown.values():
            layer = QgsProcessingUtils.mapLayerFromString(self.path(file), context)
            if styler := context.layerToLoadOnCompletionDetails(self.path(file)).postProcessor():
                styler.postProcessLayer(layer, context, feedback)
            self.add(context.temporaryLayerStore().takeMapLayer(layer), file)

    def path(self, file: str) -> str:
        return str(self.folder / file)

    def add(self, layer: QgsMapLayer, file: str) -> None:
        name = Path(file).stem
        layer.setName(name.replace("_", " ").capitalize())
        self.layers[name] = self.project.addMapLayer(layer, False)
        self.project.layerTreeRoot().insertLayer(0, layer)

    def rendered(self, *names: str) -> np.ndarray:
        """The first is on top, and the last gives the extent."""
        settings, layers = QgsMapSettings(), [self.layers[name] for name in names]
        settings.setLayers(layers)
        settings.setDestinationCrs(layers[-1].crs())
        settings.setOutputSize(QSize(PANEL_PIXELS, PANEL_PIXELS))
        settings.setExtent(layers[-1].extent())
        job = QgsMapRendererSequentialJob(settings)
        job.start()
        job.waitForFinished()
        image = job.renderedImage()
        pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
        return pixels.reshape(PANEL_PIXELS, PANEL_PIXELS, 4)[..., 2::-1]


def run_jobs(demo: Demo) -> None:
    path = demo.path
    demo.run(
        "roadsfromscan",
        {
            "scan": path("scan.tif"),
            "points": path("scan.points"),
            "roads": path("roads.gpkg"),
            "labels": path("labels.csv"),
        },
        {"placement_report": "scan_placement.html", "report": "roads.html", "accuracy_report": "roads_accuracy.html"},
        {"georeferenced": "old_sheet.tif", "historical_roads": "historical_roads.gpkg"},
    )
    demo.add(QgsRasterLayer(path("photo_2020.tif")), "photo_2020.tif")
    demo.run(
        "buildingsfromframe",
        {"frame": path("frame_1950.tif"), "reference": path("photo_2020.tif"), "pixel_size": 1},
        {"control_points": "frame_1950.points", "placement_report": "frame_placement.html"},
        {
            "georeferenced": "photo_1950.tif",
            "colorized": "colorized_1950.tif",
            "buildings": "mask_1950.tif",
            "footprints": "footprints_1950.gpkg",
        },
    )
    demo.run("segmentbuildings", {"INPUT": path("photo_2020.tif")}, {"OUTPUT": "mask_2020.tif"}, {})
    masks = {"INPUTS": [path("mask_1950.tif"), path("mask_2020.tif")], "FOOTPRINTS": path("buildings_2020.gpkg")}
    demo.run("datebuildings", masks, {"REPORT": "building_dates.html"}, {"OUTPUT": "building_periods.tif"})
    periods = {"INPUT": path("building_periods.tif")}
    demo.run("urbangrowth", periods, {"REPORT": "growth.html"}, {"OUTPUT": "growth.gpkg"})


def draw(demo: Demo, picture: Path) -> None:
    panels = {
        "A synthetic old sheet": ("old_sheet",),
        "Today's roads: red ones are on it": ("historical_roads", "old_sheet"),
        "A synthetic frame of 1950, placed": ("photo_1950",),
        "Its buildings, and those built since": ("building_periods", "photo_1950"),
    }
    figure = Figure(figsize=(14, 3.8), layout="constrained")
    for axes, (title, names) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        axes.imshow(demo.rendered(*names))
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(picture, dpi=110)


def main(folder: Path) -> None:
    save_archive(folder)
    demo = Demo(folder)
    run_jobs(demo)
    draw(demo, folder / "demo.jpg")
    sheet = demo.layers["old_sheet"]
    for name in ("growth", "mask_1950", "photo_2020"):
        demo.project.layerTreeRoot().findLayer(demo.layers[name]).setItemVisibilityChecked(False)
    demo.project.setCrs(sheet.crs())
    demo.project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(sheet.extent(), sheet.crs()))
    if not demo.project.write(demo.path("demo.qgz")):
        sys.exit(demo.project.error())
    demo.project.clear()
    print(f"\nThe town is synthetic. Open '{demo.path('demo.qgz')}' in QGIS, or look at '{demo.path('demo.jpg')}'.")
    print("The reports beside them:", ", ".join(sorted(report.name for report in folder.glob("*.html"))))


if __name__ == "__main__":
    with start_qgis():
        main(ROOT / "build" / "demo")
