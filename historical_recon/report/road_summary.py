"""The page on what one run of `reconstructroads` found."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Texts
from ..progress import Progress
from ..roads.results import Segments, Verdicts
from ..validation.accuracy import Figures
from .charts import Figure, chart, legend_below, panels
from .colours import BLUE, GREY, ORANGE
from .maps import draw_lines, map_panels, usual_range
from .page import drawn_in_turn, render_page


def road_summary(verdicts: Verdicts, length_m: Floats, offset_m: Floats, status: Texts, method: str) -> Figures:
    def kilometres(rows: slice | Sequence[int]) -> dict[str, float]:
        historical, km = verdicts.historical[rows], length_m[rows] / 1000
        return {f"{name}_km": km[historical == value].sum() for name, value in (("historical", 1), ("later", 0))}

    sheets: dict[str, list[int]] = {}
    for row in np.flatnonzero(np.isfinite(verdicts.historical)).tolist():
        sheets.setdefault(verdicts.sheet[row], []).append(row)
    reasons = sorted(filter(None, set(status[np.isnan(verdicts.historical)])))
    return kilometres(slice(None)) | {
        "method": method,
        "sheets": [
            {"sheet": name, **kilometres(rows), "offset_m": np.median(offset_m[rows])}
            for name, rows in sorted(sheets.items())
        ],
        "no_verdict": [{"status": reason, "km": length_m[status == reason].sum() / 1000} for reason in reasons],
        "warnings": [],
    }


def road_summary_page(
    figures: Figures, segments: Segments, verdicts: Verdicts, provenance: str, progress: Progress
) -> str:
    judged = np.isfinite(verdicts.historical).any()
    pictures = drawn_in_turn(
        progress, map=lambda: judged and _map(segments, verdicts), scores=lambda: judged and _scores(segments, verdicts)
    )
    return render_page("road_summary.html", **figures, pictures=pictures, provenance=provenance)


@chart("png")
def _map(canvas: Figure, segments: Segments, verdicts: Verdicts) -> None:
    """Of the roads with a verdict, as the others may reach far beyond the sheets."""
    lines, historical = segments.in_metres, verdicts.historical
    (axes,) = map_panels(canvas, lines.keep_parts(np.isfinite(historical)[lines.owners]).points)
    draw_lines(axes, lines, [(np.isnan(historical), GREY), (historical == 0, BLUE), (historical == 1, ORANGE)])
    legend_below(canvas, {"historical": ORANGE, "later": BLUE, "no verdict": GREY})


@chart()
def _scores(canvas: Figure, segments: Segments, verdicts: Verdicts) -> None:
    (axes,), limits = panels(canvas, 1, 1, 2.4), usual_range(verdicts.score)
    classes = [verdicts.historical == value for value in (0, 1)]
    scores, km = (
        [values[rows] for rows in classes] for values in (verdicts.score.clip(*limits), segments.length_m / 1000)
    )
    axes.hist(scores, 40, weights=km, stacked=True, color=[BLUE, ORANGE], label=["later", "historical"])
    axes.set(xlabel="Score", ylabel="km")
    axes.legend()
