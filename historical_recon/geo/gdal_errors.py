"""GDAL's failures as our own errors, without changing GDAL's settings for other plugins."""

from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import gdal, ogr, osr

from ..errors import ReconError


@contextmanager
def gdal_errors(kind: type[ReconError], problem: str, remedy: str) -> Iterator[None]:
    """Raise `kind` with GDAL's own reason between the problem and the remedy."""
    try:
        with gdal.ExceptionMgr(), ogr.ExceptionMgr(), osr.ExceptionMgr():
            yield
    except RuntimeError as error:
        raise kind(_sentence(problem, str(error), remedy)) from error


@contextmanager
def reported_failures(kind: type[ReconError], problem: str, remedy: str) -> Iterator[None]:
    """The same where QGIS calls GDAL: it logs a failure and goes on, as if the file ended there."""
    failures: list[str] = []

    def collect(severity: int, code: int, message: str) -> None:
        if severity >= gdal.CE_Failure:
            failures.append(message)

    gdal.PushErrorHandler(collect)
    try:
        yield
    finally:
        gdal.PopErrorHandler()
    if failures:
        raise kind(_sentence(problem, failures[0], remedy))


def _sentence(problem: str, reason: str, remedy: str) -> str:
    return f"{problem} ({(reason.splitlines() or ['no reason given'])[0].rstrip('. ')}): {remedy}."
