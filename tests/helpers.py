"""Run algorithms as users do, and make small inputs for them."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsVectorLayer,
)

from historical_recon.geo.raster import Raster, RasterSource
from historical_recon.plugin.inputs import plain
from synthetic.files import EPSG, ORIGIN, save_sheet

ROOT = Path(__file__).parents[1]
SCRIPT = ROOT / "scripts" / "qgis_process"
SHARED = ROOT.parent / "shared"
MAPS = SHARED / "data" / "maps"
needs_shared = pytest.mark.skipif(not MAPS.exists(), reason="the real sheets in ../shared/data are absent")


@dataclass
class Run:
    results: dict
    log: str

    def layer(self, name="OUTPUT"):
        output = self.results[name]
        return QgsVectorLayer(output) if isinstance(output, str) else output

    def features(self, name="OUTPUT"):
        return list(self.layer(name).getFeatures())

    def __getitem__(self, field):
        return [plain(feature[field]) for feature in self.features()]

    def numbers(self, field):
        return np.array(self[field], float)


def run(algorithm, feedback=None, context=None, **parameters):
    import processing

    feedback = feedback or QgsProcessingFeedback()
    parameters = {name: str(value) if isinstance(value, Path) else value for name, value in parameters.items()}
    parameters.setdefault("OUTPUT", "TEMPORARY_OUTPUT")
    results = processing.run(f"historical_recon:{algorithm}", parameters, feedback=feedback, context=context)
    return Run(results, feedback.textLog())


def refusal(algorithm, **parameters):
    with pytest.raises(QgsProcessingException) as caught:
        run(algorithm, **parameters)
    assert "Traceback" not in str(caught.value)
    return str(caught.value)


def memory_layer(geometries, kind="LineString", crs=f"EPSG:{EPSG}", **columns):
    """Geometries are WKT in metres from the synthetic origin."""
    types = {str: "string", int: "long", float: "double"}
    fields = [
        f"&field={name}:{types[type(next(v for v in values if v is not None))]}" for name, values in columns.items()
    ]
    layer = QgsVectorLayer(f"{kind}?crs={crs}{''.join(fields)}", "streets", "memory")
    for number, wkt in enumerate(geometries):
        feature = QgsFeature(layer.fields())
        if wkt:
            geometry = QgsGeometry.fromWkt(wkt)
            geometry.translate(*ORIGIN)
            feature.setGeometry(geometry)
        feature.setAttributes([values[number] for values in columns.values()])
        assert layer.dataProvider().addFeature(feature)
    return layer


def ruled_sheet(path, east=0, ink=55):
    """1 km of paper at 255, in 5 m pixels, with one line of `ink` from y = 500 to 505."""
    image = np.full((200, 200, 3), 255, np.uint8)
    image[99] = ink
    Path(path).parent.mkdir(exist_ok=True)
    save_sheet(path, image, 1000, ORIGIN + np.array([east, 0]))
    return str(path)


# One dark sample gives second differences of 200, 400 and 200, in each of 20 rows.
RULED_SCORE = 16_000
ON_RULE, OFF_RULE = "LineString(100 500, 400 500)", "LineString(100 200, 400 200)"


def read_raster(path):
    """Its bands, where they are valid, and its grid."""
    raster = Raster(RasterSource(str(path)))
    return (*raster.read_values(raster.grid.window), raster.grid)


def copied(folder, path):
    """A file of ../shared with its sidecars, in `folder`, since QGIS writes statistics beside a raster."""
    for file in path.parent.glob(f"{path.stem}.*"):
        shutil.copyfile(file, folder / file.name)
    return folder / path.name


def save_like(path, model, values, geotransform=None, crs=None, nodata=None, options=()):
    """Bands of `values` in the place of the raster `model`."""
    from osgeo import gdal_array

    kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    bands, rows, columns = values.shape
    driver = gdal.GetDriverByName("GTiff")
    with gdal.Open(str(model)) as source, driver.Create(str(path), columns, rows, bands, kind, list(options)) as file:
        file.SetGeoTransform(geotransform or source.GetGeoTransform())
        file.SetProjection(crs or source.GetProjection())
        for band in range(bands):
            file.GetRasterBand(band + 1).WriteArray(values[band])
            if nodata is not None:
                file.GetRasterBand(band + 1).SetNoDataValue(nodata)
    return str(path)
