"""Files that hold several layers, where writing one must leave the others alone."""

import os
from pathlib import Path

from osgeo import gdal

from ..errors import InputError, OutputError
from .gdal_errors import gdal_errors

CONTAINER_SUFFIXES = (".gpkg", ".sqlite")


def is_existing_container(path: Path) -> bool:
    return path.suffix.lower() in CONTAINER_SUFFIXES and path.is_file() and path.stat().st_size > 0


def feature_counts(path: Path) -> dict[str, int]:
    """The vector layers of a file."""
    with gdal_errors(OutputError, f"'{path}' cannot be opened", "move it away or choose another output name"):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)
        layers = [dataset.GetLayerByIndex(index) for index in range(dataset.GetLayerCount())]
        return {layer.GetName(): layer.GetFeatureCount() for layer in layers}


def files_behind(path: str) -> list[str]:
    """A VRT's sources, and theirs. Other files have none."""
    files, seen = [path], {os.path.realpath(path)}
    with gdal_errors(InputError, f"'{path}' cannot be opened", "check the files that it refers to"):
        for file in files:
            if file.lower().endswith(".vrt"):
                named = gdal.OpenEx(file, gdal.OF_VECTOR | gdal.OF_RASTER).GetFileList() or ()
                new = {real: name for name in named if (real := os.path.realpath(name)) not in seen}
                files += new.values()
                seen |= new.keys()
    return files[1:]


def readable_features(path: Path) -> int:
    """How many features can really be read back. A file cut short by a full disk keeps its count in its header."""
    with gdal_errors(OutputError, f"'{path.name}' was not written whole", "check that the disk has room"):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        layers = [dataset.GetLayerByIndex(index) for index in range(dataset.GetLayerCount())]
        whole_or_absent = path.suffix.lower() in CONTAINER_SUFFIXES  # a database commits or it does not
        return sum(layer.GetFeatureCount() if whole_or_absent else sum(1 for _ in layer) for layer in layers)


def replace_layer(draft: Path, target: Path, name: str) -> None:
    """Copy the draft's layer into `target` in one transaction, so that a failure changes nothing."""
    remedy = "close it in other programs, check that the disk has room, or choose another name"
    with gdal_errors(OutputError, f"The layer '{name}' cannot be written to '{target}'", remedy):
        source = gdal.OpenEx(str(draft), gdal.OF_VECTOR)
        layer = source.GetLayerByIndex(0)
        options = [f"FID={layer.GetFIDColumn()}", f"GEOMETRY_NAME={layer.GetGeometryColumn() or 'geom'}"]
        if target.suffix.lower() == ".sqlite":
            options.append("LAUNDER=NO")
        elif description := layer.GetMetadataItem("DESCRIPTION"):
            options.append(f"DESCRIPTION={description}")
        container = gdal.OpenEx(str(target), gdal.OF_VECTOR | gdal.OF_UPDATE | gdal.OF_VERBOSE_ERROR)
        try:
            container.StartTransaction()
            try:
                for index in reversed(range(container.GetLayerCount())):
                    if container.GetLayerByIndex(index).GetName().lower() == name.lower():
                        container.DeleteLayer(index)
                copy = container.CreateLayer(name, layer.GetSpatialRef(), layer.GetGeomType(), options)
                copy.CreateFields(layer.schema)
                for feature in layer:
                    copy.CreateFeature(feature)
                container.CommitTransaction()
            except RuntimeError:
                with gdal.ExceptionMgr(useExceptions=False), gdal.quiet_errors():
                    container.RollbackTransaction()
                raise
        finally:
            container.Close()
            source.Close()
