"""Users' own verdicts, as they type them."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..numerals import BLANKS

MEANINGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y", "old", "historical"), 1.0),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n", "new", "later"), 0.0),
    **dict.fromkeys((*BLANKS, "?"), np.nan),
}


def read_labels(values: Sequence[object], where: str) -> Floats:
    """1, 0, or NaN for a road that is not marked. `where` names the column in messages."""
    words = [str(value).strip().lower() for value in values]
    for row, word in enumerate(words, start=1):
        if word not in MEANINGS:
            raise InputError(
                f"In {where}, row {row} holds '{values[row - 1]}': use 1 for old, 0 for later, or leave it empty."
            )
    return np.array([MEANINGS[word] for word in words], float)
