"""QGIS's feedback as the domain code's Progress."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from qgis.core import QgsProcessingContext, QgsProcessingFeedback

from ..errors import CancelledError
from ..progress import Progress, Stage

ITEMS_PER_REPORT = 2000
Item = TypeVar("Item")


@dataclass(frozen=True)
class Feedback:
    qgis: QgsProcessingFeedback
    context: QgsProcessingContext  # the background thread's, which owns the layers that a job makes

    def advance(self, fraction: float) -> None:
        self.qgis.setProgress(100 * fraction)
        if self.qgis.isCanceled():
            raise CancelledError

    def stage(self, start: float, end: float) -> Stage:
        return Stage(self, start, end)

    def info(self, message: str) -> None:
        self.qgis.pushInfo(message)

    def warn(self, message: str) -> None:
        self.qgis.pushWarning(message)


def reporting(items: Iterable[Item], count: int, progress: Progress) -> Iterator[Item]:
    """`count` may be a guess."""
    for index, item in enumerate(items):
        if not index % ITEMS_PER_REPORT:
            progress.advance(index / max(count, index + 1))
        yield item
