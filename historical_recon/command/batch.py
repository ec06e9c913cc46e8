"""Run a table of jobs on Dask distributed."""

import logging
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import dask
from distributed import Client, KilledWorker, LocalCluster, as_completed
from distributed.system import MEMORY_LIMIT

from ..errors import SetupError
from ..geo.staging import writing
from ..progress import usable_cores
from ..version import PROVIDER
from .jobs import Job, read_jobs
from .journal import Journal
from .processing import DONE, FAILED, Outcome, QgisProcess

BYTES_PER_JOB = 2 * 10**9
MOST_SUBMITTED = 10_000  # so that a national archive does not fill the scheduler
MOST_FAILURES_SHOWN = 50
LOOPBACK = "127.0.0.1"


def run_batch(options: Namespace) -> int:
    """Returns the exit code, which is 1 if a job failed."""
    qgis, algorithm = QgisProcess(options.qgis_process, options.cores), options.algorithm.removeprefix(f"{PROVIDER}:")
    with _connect(options) as client:
        parameters = client.submit(qgis.parameters, algorithm).result()
        jobs = read_jobs(options.jobs, algorithm, parameters, options.settings)
        journal = Journal(options.results or options.jobs.with_suffix(".results.csv"))
        waiting = [job for job in jobs if options.again or journal.outcome(job).status != DONE]
        for folder in {target.parent for job in waiting for target in job.targets}:
            with writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
        print(f"{len(jobs) - len(waiting):,} of {len(jobs):,} jobs are done already.", flush=True)
        try:
            for count, (job, outcome) in enumerate(_outcomes(client, qgis, waiting), start=1):
                journal.record(job, outcome)
                print(f"[{count:,}/{len(waiting):,}] {job.label}: {outcome.status}, {outcome.seconds} s", flush=True)
        finally:
            outcomes = [(job, journal.outcome(job)) for job in jobs]
            journal.write_table(outcomes)
    return _sum_up(outcomes, journal.table)


@contextmanager
def _connect(options: Namespace) -> Iterator[Client]:
    if options.scheduler:
        try:
            client = Client(options.scheduler)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise SetupError(f"No scheduler answers at '{options.scheduler}' ({error}): check the address.") from error
        with client:
            if not client.nthreads():
                print("Waiting for a worker to join the scheduler.", flush=True)
            yield client
        return
    workers = options.workers or max(1, min(usable_cores() // options.cores, MEMORY_LIMIT // BYTES_PER_JOB))
    with (
        dask.config.set({"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}),
        # Whoever reaches a scheduler can run code as its user. Keys that last for this run keep other users out.
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=LOOPBACK,
            security=True,
            dashboard_address=f"{LOOPBACK}:0",
            worker_dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=None,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def _outcomes(client: Client, qgis: QgisProcess, jobs: Sequence[Job]) -> Iterator[tuple[Job, Outcome]]:
    """As they end. Dask itself gives a lost worker's job to another."""
    waiting, running, ending = iter(jobs), {}, as_completed()

    def submit(count: int) -> None:
        for job in islice(waiting, count):
            future = client.submit(qgis.run, job.algorithm, job.inputs, pure=False)
            running[future] = job
            ending.add(future)

    submit(MOST_SUBMITTED)
    for future in ending:
        if future.cancelled():
            raise SetupError("The scheduler was lost. The same command goes on from here.")
        try:
            outcome = future.result()
        except KilledWorker:
            outcome = Outcome(FAILED, 0, "Every worker that took this job was lost.")
        except (SetupError, OSError, ValueError) as error:
            outcome = Outcome(FAILED, 0, str(error))
        yield running.pop(future), outcome
        submit(1)


def _sum_up(outcomes: Sequence[tuple[Job, Outcome]], table: Path) -> int:
    failures = [(job, outcome) for job, outcome in outcomes if outcome.status != DONE]
    warned = sum(outcome.status == DONE and bool(outcome.message) for _, outcome in outcomes)
    print(f"\n{len(outcomes) - len(failures):,} done ({warned:,} with warnings), {len(failures):,} failed.")
    if shown := failures[:MOST_FAILURES_SHOWN]:
        width = max(len(job.label) for job, _ in shown)
        print(f"\n{'Row':>6}  {'Job':{width}}  Why")
        for job, outcome in shown:
            print(f"{job.number:>6}  {job.label:{width}}  {outcome.message or 'An output was not written.'}")
    print(f"\nEvery job's outcome is in '{table}'.")
    return int(bool(failures))
