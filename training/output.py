"""Write a file whole or not at all."""

import json
import math
import os
from contextlib import suppress
from pathlib import Path

from historical_recon.errors import OutputError


def write_whole(path: Path, content: bytes) -> None:
    draft = path.parent / f".unfinished-{path.name}"
    try:
        draft.write_bytes(content)
        os.replace(draft, path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OutputError(
            f"'{path}' cannot be written ({error.strerror}): choose a folder that you can write to and that has room."
        ) from error


def write_json(path: Path, figures: object) -> None:
    write_whole(path, json.dumps(_finite(figures), indent=2, ensure_ascii=False).encode())


def _finite(value: object) -> object:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
