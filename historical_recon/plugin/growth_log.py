"""What the algorithms on buildings tell the user."""

from ..report.page import figure, percent
from ..validation.accuracy import Figures
from .feedback import Feedback


def log_detection(feedback: Feedback, figures: Figures) -> None:
    for epoch in figures["epochs"]:
        feedback.info(
            f"Detected in {epoch['year']}: {percent(epoch['detection_rate'])} of {epoch['tested_buildings']:,} "
            f"buildings {epoch['basis']}."
        )


def log_periods(feedback: Feedback, figures: Figures, heading: str = "Built") -> None:
    for period in figures["periods"]:
        doubt = f", within the error of {figure(period['error_ha'])} ha" * bool(
            period["within_error"] and period["new_ha"]
        )
        feedback.info(f"{heading} {period['period']}: {figure(period['new_ha'])} ha{doubt}.")
