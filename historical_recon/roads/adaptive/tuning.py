"""The constants that were chosen on labelled sheets, and switches for the steps. Benchmarks vary them; users do not."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    vote_weight: float = 1.0  # of the map against the smoothness of the alignment
    finder_bias: float = 2.5  # added to the finder's log odds: today's roads are likelier places for old ones
    learned_share: float = 0.6  # of the sheet's own symbol against the finder's opinion; 0 skips the learning
    network_weight: float = 1.0  # of what neighbouring roads say; 0 skips that
    temperature: float = 2.2  # divides the final log odds; it changes confidence and no verdict
    align: bool = True
    exclusive: bool = True  # a drawn road explains one of today's
