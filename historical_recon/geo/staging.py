"""Safe writing: a file is made in a folder beside its place, and moved there only once it is whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import OutputError

# Indexes and statistics of an earlier file would be wrong for the new one.
STALE_SIDECARS = {".shp": (".qix", ".sbn", ".sbx", ".qpj", ".prj", ".cpg"), ".csv": (".csvt",), ".gml": (".gfs",)}
LEAST_FREE_BYTES = 2**20
STALE_ENDINGS = (".aux.xml", ".ovr", ".msk")


@contextmanager
def writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"'{target}' cannot be written ({error.strerror or error}): close it in other programs, "
            "or choose a folder that you can write to and that has room."
        ) from error


def same_file(first: str | Path, second: str | Path) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)
    return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))


def check_writable(target: Path) -> None:
    """Fail before the work, and not after it."""
    with writing(target):
        if target.is_dir():
            raise OutputError(f"'{target}' is a folder: give the output a file name.")
        if not target.parent.is_dir():
            raise OutputError(
                f"'{target}' cannot be written, as its folder does not exist: create it or choose another."
            )
        if target.exists() and not os.access(target, os.W_OK):
            raise OutputError(f"'{target}' is read-only and cannot be written: choose another name.")
        if shutil.disk_usage(target.parent).free < LEAST_FREE_BYTES:
            raise OutputError(f"'{target}' cannot be written, as its disk is full: make room, or choose another disk.")
    with staged(target):
        pass


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path of the same name to write to. All that `publish` has not moved is removed afterwards."""
    with writing(target):
        folder = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=target.parent))
        try:
            yield folder / target.name
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def publish(draft: Path, target: Path) -> None:
    """Move a staged file and its sidecars into place. If one cannot be moved, the earlier files come back."""
    with writing(target):
        arrivals = sorted(draft.parent.iterdir())
        earlier = {target.with_name(file.name) for file in arrivals}
        earlier |= {target.with_name(target.name + ending) for ending in STALE_ENDINGS}
        earlier |= {target.with_suffix(suffix) for suffix in STALE_SIDECARS.get(target.suffix.lower(), ())}
        if len(arrivals) == 1:
            earlier.discard(target)  # one rename replaces it atomically
        aside = Path(tempfile.mkdtemp(dir=draft.parent))
        moves = [(file, aside / file.name) for file in sorted(earlier) if file.exists()]
        moves += [(file, target.with_name(file.name)) for file in arrivals]
        for done, (source, destination) in enumerate(moves):
            try:
                _move(source, destination)
            except OSError:
                for home, moved in reversed(moves[:done]):
                    os.replace(moved, home)
                raise


def publish_folder(draft: Path, target: Path) -> None:
    """Put a staged folder in the place of `target`, and of all that it holds."""
    with writing(target):
        earlier = Path(tempfile.mkdtemp(dir=draft.parent)) / target.name
        if target.exists():
            os.replace(target, earlier)
        try:
            os.replace(draft, target)
        except OSError:
            if earlier.exists():
                os.replace(earlier, target)
            raise


def _move(source: Path, destination: Path) -> None:
    if source.is_file():
        with source.open("rb+") as file:  # on Windows this also finds a file that another program holds
            os.fsync(file.fileno())
    os.replace(source, destination)
