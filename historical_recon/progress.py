"""How long-running code reports progress and learns that it should stop."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event
from typing import Protocol, TypeVar

from .errors import CancelledError

MOST_THREADS = 8  # each holds a sheet's working memory
POLL_SECONDS = 0.1
CORES_VARIABLE = "HISTORICAL_RECON_CORES"
Item = TypeVar("Item")
Result = TypeVar("Result")


class Progress(Protocol):
    def advance(self, fraction: float) -> None:
        """Report the share of the work done. Raises CancelledError once the user has cancelled."""


class Silent:
    def advance(self, fraction: float) -> None:
        """Nobody is listening."""


SILENT = Silent()


@dataclass(frozen=True)
class Stage:
    """The part of a job that lies between two fractions of the whole."""

    whole: Progress
    start: float
    end: float

    @classmethod
    def nth(cls, whole: Progress, number: int, count: int) -> Stage:
        """One of `count` equal parts, from 0."""
        return cls(whole, number / count, (number + 1) / count)

    def advance(self, fraction: float) -> None:
        self.whole.advance(self.start + fraction * (self.end - self.start))


def usable_cores() -> int:
    """The cores this process may run on, which on a cluster node are fewer than the machine's."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = os.environ.get(CORES_VARIABLE, "")
    return max(1, min(cores, int(allowed))) if allowed.isdecimal() else cores


class _Worker:
    """One thread's progress, which the calling thread collects: QGIS's feedback is not for several threads."""

    def __init__(self, stop: Event) -> None:
        self.stop, self.fraction = stop, 0.0

    def advance(self, fraction: float) -> None:
        if self.stop.is_set():
            raise CancelledError
        self.fraction = fraction


def map_in_threads(
    work: Callable[[Item, Progress], Result],
    items: Sequence[Item],
    progress: Progress,
    most_threads: int = MOST_THREADS,
) -> list[Result]:
    """Run `work` on every item, on every core. The first failure stops the others and is raised."""
    stop = Event()
    workers = [_Worker(stop) for _ in items]
    pool = ThreadPoolExecutor(min(usable_cores(), most_threads))
    try:
        futures = [pool.submit(work, item, worker) for item, worker in zip(items, workers, strict=True)]
        pending = set(futures)
        while pending:
            finished, pending = wait(pending, POLL_SECONDS, FIRST_EXCEPTION)
            for future in finished:
                future.result()
            shares = (1 if future.done() else worker.fraction for future, worker in zip(futures, workers, strict=True))
            progress.advance(sum(shares) / len(items))
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]
