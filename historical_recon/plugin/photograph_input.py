"""The parameters that the algorithms on photographs share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..imagery.photograph import Photograph, open_photograph
from ..imagery.polarity import JUDGED, POSITIVE
from ..progress import Progress
from .call import Call
from .feedback import Feedback


def tell_of_negative(name: str, polarity: str, feedback: Feedback) -> None:
    if polarity == JUDGED:
        feedback.warn(
            f"'{name}' looks like a negative, and is inverted: if its shadows are dark, set POLARITY to {POSITIVE}."
        )


class PhotographInput:
    def __init__(self, call: Call) -> None:
        self.source, self._cut_border = call.raster("INPUT"), call.flag("CUT_BORDER")
        self._polarity = call.choice("POLARITY")

    @contextmanager
    def open(self, beside: Path, feedback: Feedback, progress: Progress) -> Iterator[Photograph]:
        with open_photograph(self.source, self._polarity, self._cut_border, beside, progress) as photograph:
            if photograph.is_inverted:
                tell_of_negative(photograph.name, self._polarity, feedback)
            if photograph.border is not None:
                feedback.info(f"The film border of '{photograph.name}' is not taken for ground (CUT_BORDER).")
            yield photograph
