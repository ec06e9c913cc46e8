"""Users' own verdicts, as they type them."""

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..numerals import BLANKS

FORMATTED = re.compile(r"([01])(?:[.,]0+)?(?:e\+?0+)?")
# A spreadsheet writes TRUE and FALSE in its own language.
MEANINGS = {
    **dict.fromkeys("1 true t yes y old historical vrai wahr vero verdadero waar".split(), 1.0),
    **dict.fromkeys("0 false f no n new later faux falsch falso onwaar".split(), 0.0),
    **dict.fromkeys((*BLANKS, "?"), np.nan),
}


def read_labels(values: Sequence[object], where: str, row_names: Sequence[str] = ()) -> Floats:
    """1, 0, or NaN for a road that is not marked. `where` names the column in messages, and `row_names` the rows."""
    words = [str(value).strip().lower() for value in values]
    plain = {word: number[1] for word in set(words) if (number := FORMATTED.fullmatch(word))}
    words = [plain.get(word, word) for word in words]
    for row, word in enumerate(words, start=1):
        if word not in MEANINGS:
            name = f"the row of {row_names[row - 1]}" if row_names else f"row {row}"
            raise InputError(
                f"In {where}, {name} holds '{values[row - 1]}': use 1 for old, 0 for later, or leave it empty."
            )
    return np.array([MEANINGS[word] for word in words], float)
