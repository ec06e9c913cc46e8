"""What the algorithms with a report share: its two files, and putting all outputs in place together."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from ..geo.staging import publish, staged
from ..progress import Progress, Stage
from ..report.page import figures_json
from ..setup.packages import require
from ..validation.accuracy import Figures
from .algorithm import Results
from .call import Call
from .destination import FileDestination
from .feedback import Feedback
from .writing import Output, write_outputs

SUFFIXES = {"REPORT": (".html", ".htm"), "METRICS": (".json",)}
Page = Callable[[str, Progress], str]  # of the provenance


class Reports:
    def __init__(self, call: Call) -> None:
        self._files = [call.file_destination(name, *ends) for name, ends in SUFFIXES.items() if call.given(name)]

    @property
    def wanted(self) -> bool:
        return bool(self._files)

    def check_packages(self) -> None:
        """Before the long part."""
        if any(file.parameter == "REPORT" for file in self._files):
            require("matplotlib")

    def publish(
        self,
        figures: Figures,
        page: Page,
        layers: Sequence[Output],
        feedback: Feedback,
        start: float,
        rasters: Mapping[FileDestination, Path] | None = None,
    ) -> Results:
        """Takes the progress from `start` to its end. `rasters` are drafts that are staged already."""
        drafts, rest = dict(rasters or {}), feedback.stage(start, 1)
        with ExitStack() as stack:
            for file in self._files:
                drafts[file] = stack.enter_context(staged(file.path))
                if file.parameter == "REPORT":
                    text = page(file.provenance, Stage(rest, 0, 0.6))
                else:
                    text = figures_json(figures | {"provenance": file.provenance})
                drafts[file].write_text(text, encoding="utf-8")
            results: Results = write_outputs(layers, feedback, Stage(rest, 0.6, 1))
            for file, draft in drafts.items():
                publish(draft, file.path)
        for warning in figures["warnings"]:
            feedback.warn(warning)
        return results | {file.parameter: str(file.path) for file in drafts}
