"""What the road algorithms tell the user."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Flags, Floats, Texts
from ..roads.adaptive.scale import FARTHEST_M
from ..roads.clustering import EVEN_ODDS, Classes
from ..roads.evidence import Status
from ..roads.scoring import Scores
from ..roads.sheets import Sheet
from .feedback import Feedback

HEADINGS = {
    Status.UNCOVERED: "Uncovered",
    Status.NOT_A_ROAD: "Left out, as their tags say that they are no roads",
    Status.NO_GEOMETRY: "Empty or of no length",
    Status.TOO_FEW_SCORES: "On sheets with too few scores",
    Status.TOO_FEW_ROADS: "On sheets with too few roads",
    Status.BLANK: "On blank sheets",
    Status.NO_MATCH: "On sheets that do not match",
}
WARNINGS = {
    Status.TOO_FEW_ROADS: "Too few roads lie on the sheet '{}' to align them, or map and roads do not seem to match, "
    "so they have no verdict: give all the roads of the area, and select afterwards.",
    Status.BLANK: "The sheet '{}' is blank where the roads lie, so map and roads do not seem to match: "
    "check that it is the right file.",
    Status.NO_MATCH: "On the sheet '{}', map and roads do not seem to match, so these roads have no verdict: "
    f"check that it is the right sheet, that it lies within {FARTHEST_M:.0f} m, and that some of its roads survive.",
}
NEARLY_ALL = 0.9


def log_kilometres(feedback: Feedback, heading: str, chosen: Flags, length_m: Floats) -> float:
    kilometres, count = float(length_m[chosen].sum() / 1000), int(chosen.sum())
    feedback.info(f"{heading}: {kilometres:,.1f} km in {count:,} segment{'' if count == 1 else 's'}.")
    return kilometres


def log_statuses(feedback: Feedback, status: Texts, length_m: Floats) -> None:
    for reason, heading in HEADINGS.items():
        if (chosen := status == reason.value).any() or reason == Status.UNCOVERED:
            log_kilometres(feedback, heading, chosen, length_m)


def log_overhang(feedback: Feedback, scores: Scores) -> None:
    beyond = (scores.length_m * (1 - scores.coverage))[np.isfinite(scores.score) & (scores.coverage > 0)].sum() / 1000
    if beyond >= 0.05:
        feedback.info(f"{beyond:,.1f} km of the scored roads lie beyond their sheet: see the field 'coverage'.")


def warn_of_unused_sheets(feedback: Feedback, sheets: Sequence[Sheet], scores: Scores) -> None:
    used = set(scores.sheet)
    for sheet in sheets:
        if sheet.name not in used:
            feedback.warn(f"No road was scored on the sheet '{sheet.name}'.")


def log_matches(feedback: Feedback, scores: Scores) -> None:
    """What the adaptive method found on each sheet."""
    for name in sorted(filter(None, set(scores.sheet))):
        here = scores.sheet == name
        for status, warning in WARNINGS.items():
            if (scores.status[here] == status.value).any():
                feedback.warn(warning.format(name))
        if (aligned := here & np.isfinite(scores.offset_m)).any():
            share = np.average(scores.score[aligned] >= EVEN_ODDS, weights=(scores.length_m * scores.coverage)[aligned])
            remark = " Nearly all roads are old." if share > NEARLY_ALL else ""
            remark = " Nearly all roads are later." if share < 1 - NEARLY_ALL else remark
            offset = np.median(scores.offset_m[aligned])
            feedback.info(
                f"The sheet '{name}' lies about {offset:.0f} m off and shows {share:.0%} of the roads' length.{remark}"
            )


def warn_of_unsplit_groups(feedback: Feedback, classes: Classes) -> None:
    for group in classes.unsplit_groups:
        feedback.warn(f"'{group}' has fewer than two distinct scores, so its roads have no verdict.")
