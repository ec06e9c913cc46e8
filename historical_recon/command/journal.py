"""What became of each job: a journal that survives a kill, and the table that is made from it."""

import csv
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ..delimited import as_text
from ..errors import OutputError
from ..geo.staging import check_writable, publish, staged, writing
from .jobs import Job
from .processing import DONE, Outcome

COLUMNS = ("row", "job", "status", "seconds", "message")
NOT_RUN = Outcome("not run", 0, "")


class Journal:
    def __init__(self, table: Path) -> None:
        self.table, self._path = table, table.with_suffix(".jsonl")
        self._outcomes: dict[str, Outcome] = {}
        self._makers: dict[str, str] = {}  # by output, the key of the last job that wrote it
        check_writable(table)
        if table.exists() and not self._path.exists():
            raise OutputError(f"'{table}' exists, and is no batch's table of outcomes: choose another --results.")
        with writing(self._path):
            self._path.touch()
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError):  # a line that a kill cut short
                    key, targets, outcome = json.loads(line)
                    self._note(key, targets, Outcome(**outcome))

    def _note(self, key: str, targets: Sequence[str], outcome: Outcome) -> None:
        self._outcomes[key] = outcome
        self._makers |= dict.fromkeys(targets, key)

    def outcome(self, job: Job) -> Outcome:
        """A job is no longer done once an output is gone, or another job has written over it."""
        found = self._outcomes.get(job.key, NOT_RUN)
        kept = all(self._makers.get(str(target)) == job.key and target.exists() for target in job.targets)
        return found if kept or found.status != DONE else NOT_RUN

    def record(self, job: Job, outcome: Outcome) -> None:
        targets = list(map(str, job.targets))
        self._note(job.key, targets, outcome)
        with writing(self._path), self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([job.key, targets, asdict(outcome)]))

    def write_table(self, outcomes: Sequence[tuple[Job, Outcome]]) -> None:
        names = sorted(
            {name for _, one in outcomes for name, value in one.results.items() if not isinstance(value, dict)}
        )
        with staged(self.table) as draft:
            with draft.open("w", newline="", encoding="utf-8-sig") as file:
                writer = csv.writer(file)
                writer.writerow([*COLUMNS, *names])
                for job, one in outcomes:
                    cells = (job.number, job.label, one.status, one.seconds, one.message, *map(one.results.get, names))
                    writer.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in cells)
            publish(draft, self.table)
