"""What the road algorithms tell the user."""

from collections.abc import Sequence

from ..arrays import Flags, Floats, Texts
from ..roads.clustering import Classes
from ..roads.evidence import Status
from ..roads.scoring import Scores
from ..roads.sheets import Sheet
from .feedback import Feedback

HEADINGS = {
    Status.UNCOVERED: "Uncovered",
    Status.NOT_A_ROAD: "Left out, as their tags say that they are no roads",
    Status.NO_GEOMETRY: "Empty or of no length",
    Status.TOO_FEW_SCORES: "On sheets with too few scores",
}


def log_kilometres(feedback: Feedback, heading: str, chosen: Flags, length_m: Floats) -> float:
    kilometres, count = float(length_m[chosen].sum() / 1000), int(chosen.sum())
    feedback.info(f"{heading}: {kilometres:,.1f} km in {count:,} segment{'' if count == 1 else 's'}.")
    return kilometres


def log_statuses(feedback: Feedback, status: Texts, length_m: Floats) -> None:
    for reason, heading in HEADINGS.items():
        if (chosen := status == reason.value).any() or reason == Status.UNCOVERED:
            log_kilometres(feedback, heading, chosen, length_m)


def warn_of_unused_sheets(feedback: Feedback, sheets: Sequence[Sheet], scores: Scores) -> None:
    used = set(scores.sheet)
    for sheet in sheets:
        if sheet.name not in used:
            feedback.warn(f"No road was scored on the sheet '{sheet.name}'.")


def warn_of_unsplit_groups(feedback: Feedback, classes: Classes) -> None:
    for group in classes.unsplit_groups:
        feedback.warn(f"'{group}' has fewer than two distinct scores, so its roads have no verdict.")
