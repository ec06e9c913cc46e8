"""The page of a parameter sweep."""

from collections.abc import Sequence

import numpy as np

from ..progress import Progress
from ..roads.indicator import PaperMethod
from ..validation.accuracy import Figures
from ..validation.sensitivity import Sweep
from .charts import Figure, chart, legend_below, panels
from .colours import BLUE, INK, ORANGE, PALE
from .maps import draw_lines, draw_shaded_lines, map_panels, usual_range
from .page import drawn_in_turn, render_page

MOST_MAPS, MAPS_PER_ROW = 24, 4


def sensitivity_page(figures: Figures, sweep: Sweep, provenance: str, progress: Progress) -> str:
    pictures = drawn_in_turn(
        progress,
        agreement=lambda: _agreement(figures["trials"], [_title(trial.method) for trial in sweep.trials]),
        verdicts=lambda: _maps(sweep, scores=False),
        scores=lambda: _maps(sweep, scores=True),
    )
    return render_page("sensitivity.html", **figures, pictures=pictures, most_maps=MOST_MAPS, provenance=provenance)


def _title(method: PaperMethod) -> str:
    image = f"{method.samples} \N{MULTIPLICATION SIGN} {method.axial_height}"
    return f"{method.length_m:g} m every {method.spacing_m:g} m, {image}"


@chart()
def _agreement(canvas: Figure, trials: Sequence[Figures], titles: Sequence[str]) -> None:
    measures = {
        "agreement": "Share of the same verdicts",
        "rank_correlation": "Rank correlation of scores",
        "historical_km": "Old roads (km)",
    }
    every = panels(canvas, 3, 3, 0.5 + 0.22 * len(trials), sharey=True)
    for axes, (measure, title) in zip(every, measures.items(), strict=True):
        axes.barh(titles, [trial[measure] for trial in trials], color=[INK, *[BLUE] * (len(trials) - 1)])
        axes.set(title=title)
    every[0].invert_yaxis()


@chart("jpeg")
def _maps(canvas: Figure, sweep: Sweep, scores: bool) -> None:
    scored, trials = np.isfinite(sweep.old_share()), sweep.trials[:MOST_MAPS]
    lines, usual = sweep.segments.in_metres.only(scored), sweep.trials[0].historical[scored]
    for axes, trial in zip(map_panels(canvas, lines.points, len(trials), MAPS_PER_ROW), trials, strict=True):
        score, found = trial.score[scored], trial.historical[scored]
        if scores:
            draw_shaded_lines(axes, lines, score, usual_range(score))
        else:
            draw_lines(
                axes, lines, [(found == 0, PALE), (found == 1, INK), (found > usual, ORANGE), (found < usual, BLUE)]
            )
        axes.set_title(_title(trial.method), fontsize=8)
    if not scores:
        legend_below(canvas, {"later": PALE, "old": INK, "turned old": ORANGE, "turned later": BLUE})
