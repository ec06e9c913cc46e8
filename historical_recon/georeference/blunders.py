"""Points that disagree with what all the others predict."""

import numpy as np

from ..arrays import Floats
from .transforms import ORDERS, SPLINE, Fit, fit, is_determined, left_out_errors, term_count

TIMES_TYPICAL = 5
LEAST_BLUNDER_PX = 3
MOST_BLUNDERS = 0.3  # of the points


def find_blunders(
    pixels: Floats, places: Floats, pixel_size: float, spline_allowed: bool
) -> tuple[dict[int, float], float]:
    """Each suspect's index and error, and the median error of the rest.

    `places` are in a plane with one unit both ways, which is that of `pixel_size`.
    Each kind of transform names its own suspects. The one that then predicts the rest best is believed.
    """
    best_error, best = np.inf, {}
    for kind in ORDERS:
        ample = len(pixels) >= (
            term_count(kind) + 2 if ORDERS[kind] == 1 and kind != SPLINE else 2 * term_count(kind) + 2
        )
        if ample and is_determined(kind, pixels) and (spline_allowed or kind != SPLINE):
            suspects, error = _peel(fit(kind, pixels, places), term_count(kind), LEAST_BLUNDER_PX * pixel_size)
            if error < best_error:
                best_error, best = error, suspects
    return best, best_error


def _peel(fitted: Fit, terms: int, least_error: float) -> tuple[dict[int, float], float]:
    """Take out the worst point in turn, so that one blunder neither hides another nor accuses its neighbours."""
    precision, count = fitted.precision.copy(), len(fitted.targets)

    def errors() -> tuple[Floats, Floats]:
        """Plain, and allowing for how hard each point is to predict."""
        plain = np.hypot(*left_out_errors(precision, fitted.targets).T)
        return plain, plain * np.sqrt(precision.diagonal().clip(0))

    plain, weighed = errors()
    taken: dict[int, float] = {}
    suspects: dict[int, float] = {}
    typical = float(np.nanmedian(plain))
    while len(taken) < max(1, int(MOST_BLUNDERS * count)) and (spare := count - len(taken) - 1 - terms) > 0:
        worst = int(np.nanargmax(weighed))
        taken[worst], size = float(plain[worst]), weighed[worst]
        precision -= np.outer(precision[worst] / precision[worst, worst], precision[worst])
        precision[worst] = precision[:, worst] = 0
        plain, weighed = errors()
        if np.isnan(plain).all():
            break
        # A few points tell the typical error only roughly.
        if taken[worst] > least_error and size > TIMES_TYPICAL * (1 + 4 / spare) * np.nanmedian(weighed):
            suspects = {index: error for index, error in taken.items() if error > least_error}
            typical = float(np.nanmedian(plain))
        elif len(taken) > len(suspects) + 3:
            break
    return suspects, typical
