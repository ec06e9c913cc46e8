"""The algorithms that turn results into findings."""

from .algorithm import Algorithm

FINDING_ALGORITHMS: tuple[type[Algorithm], ...] = ()
