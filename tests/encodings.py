"""The same pixels and the same roads, stored in other ways."""

import numpy as np
from osgeo import gdal, osr

from .helpers import save_like


def _read(sheet):
    """RGB, the mask as an alpha band, and the geotransform."""
    with gdal.Open(str(sheet)) as file:
        return file.ReadAsArray()[:3], file.GetRasterBand(1).GetMaskBand().ReadAsArray()[None], file.GetGeoTransform()


RGBA = ["PHOTOMETRIC=RGB", "ALPHA=YES"]


def sixteen_bit(sheet, path):
    rgb, alpha, _ = _read(sheet)
    return save_like(path, sheet, np.concatenate([rgb, alpha]).astype(np.uint16) * 257, options=RGBA)


def float_grey(sheet, path):
    rgb, alpha, _ = _read(sheet)
    return save_like(path, sheet, np.where(alpha, rgb.mean(axis=0) / 255, np.nan).astype(np.float32))


def palette(sheet, path):
    """A colour for each sum of R, G and B, which is all that the paper's method sees. They are out of order."""
    rgb, alpha, _ = _read(sheet)
    index = np.random.default_rng(0).permutation(766).astype(np.uint16)
    save_like(path, sheet, np.where(alpha, index[rgb.sum(axis=0)], 766).astype(np.uint16), nodata=766)
    table = gdal.ColorTable()
    for total, entry in enumerate(index.tolist()):
        table.SetColorEntry(entry, (total // 3, (total + 1) // 3, (total + 2) // 3))
    with gdal.Open(str(path), gdal.GA_Update) as file:
        file.GetRasterBand(1).SetColorTable(table)
    return str(path)


def rotated(sheet, path):
    rgb, alpha, (x, dx, _, y, _, dy) = _read(sheet)
    turned = np.ascontiguousarray(np.rot90(np.concatenate([rgb, alpha]), axes=(1, 2)))
    return save_like(path, sheet, turned, (x + dx * rgb.shape[2], 0, -dx, y, dy, 0), options=RGBA)


def in_feet(sheet, path):
    rgb, alpha, geotransform = _read(sheet)
    with gdal.Open(str(sheet)) as file:
        definition = file.GetSpatialRef().ExportToProj4().replace("+units=m", "+units=ft")
        crs = file.GetSpatialRef().Clone()
    if "+nadgrids=@null" in definition:  # Web Mercator keeps its method only as a PROJ string
        crs = osr.SpatialReference()
        crs.ImportFromProj4(definition)
    else:
        crs.SetLinearUnitsAndUpdateParameters("foot", 0.3048)
    feet = tuple(np.array(geotransform) / 0.3048)
    return save_like(path, sheet, np.concatenate([rgb, alpha]), feet, crs.ExportToWkt(["FORMAT=WKT2"]), options=RGBA)


def virtual(sheet, path):
    gdal.Translate(f"{path}.vrt", str(sheet)).Close()
    return f"{path}.vrt"


ENCODINGS = [sixteen_bit, float_grey, palette, rotated, in_feet, virtual]


def reprojected(roads, path, crs):
    gdal.VectorTranslate(str(path), str(roads), dstSRS=crs).Close()
    return str(path)
