"""Save a synthetic town and its sheet as users would have them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr, osr

from historical_recon.arrays import Flags, Floats
from historical_recon.geo.wkb import write_path

from .drawing import Image, draw_sheet
from .styles import Style
from .town import Town

gdal.UseExceptions()

EPSG = 32631
ORIGIN = np.array([400_000.0, 4_000_000.0])


def crs() -> osr.SpatialReference:
    reference = osr.SpatialReference()
    reference.ImportFromEPSG(EPSG)
    return reference


def save_sheet(path: Path, image: Image, size_m: float, origin: Floats = ORIGIN, options: Sequence[str] = ()) -> None:
    rows, columns, bands = image.shape
    with gdal.GetDriverByName("GTiff").Create(str(path), columns, rows, bands, options=["TILED=YES", *options]) as file:
        file.SetGeoTransform((origin[0], size_m / columns, 0, origin[1] + size_m, 0, -size_m / rows))
        file.SetSpatialRef(crs())
        file.SetMetadataItem("TIFFTAG_IMAGEDESCRIPTION", "A synthetic map sheet")
        file.WriteArray(image.transpose(2, 0, 1))


def save_roads(path: Path, roads: Floats, old: Flags) -> None:
    """`roads` are in the CRS's coordinates. The field `truth` is 1 for those on the sheet."""
    path.unlink(missing_ok=True)
    with ogr.GetDriverByName("GPKG").CreateDataSource(str(path)) as file:
        layer = file.CreateLayer("roads", crs(), ogr.wkbLineString)
        layer.CreateFields([ogr.FieldDefn("seg_id", ogr.OFTInteger64), ogr.FieldDefn("truth", ogr.OFTInteger)])
        definition = layer.GetLayerDefn()
        file.StartTransaction()
        for number, (road, truth) in enumerate(zip(roads, old.tolist(), strict=True)):
            feature = ogr.Feature(definition)
            feature.SetFieldInteger64(0, number)
            feature.SetFieldInteger64(1, truth)
            feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(write_path(road)))
            layer.CreateFeature(feature)
        file.CommitTransaction()


def save_sample(folder: Path, town: Town, style: Style, seed: int) -> tuple[Path, Path]:
    """The paths of the roads and the sheet."""
    folder.mkdir(parents=True, exist_ok=True)
    roads, sheet = folder / "synthetic_roads.gpkg", folder / "synthetic_sheet.tif"
    save_roads(roads, town.roads + ORIGIN, town.old)
    save_sheet(sheet, draw_sheet(town, style, seed), town.size_m, options=["COMPRESS=DEFLATE", "ZLEVEL=1"])
    return roads, sheet
