"""The arguments of `historical-recon`."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

from ..errors import ReconError
from ..version import VERSION
from .install import install, usual_profile
from .processing import QgisProcess


def _count(text: str) -> int:
    if not text.isdigit() or not int(text):
        raise ArgumentTypeError(f"give a whole number above 0, and not {text}")
    return int(text)


def make_parser() -> ArgumentParser:
    parser = ArgumentParser("historical-recon", description="Set up the QGIS plugin, and run it over an archive.")
    parser.add_argument("--version", action="version", version=VERSION)
    commands = parser.add_subparsers(required=True)

    summary = "Put the plugin in a QGIS profile, and enable it."
    installing = commands.add_parser("install", help=summary, description=summary)
    installing.set_defaults(function=_install)
    installing.add_argument("--profile", type=Path, help="the profile's folder; default: QGIS 3's default profile")

    summary = "Run an algorithm or a chain once for each row of a table. The same command again resumes."
    batch = commands.add_parser("batch", help=summary, description=summary)
    batch.set_defaults(function=_batch)
    batch.add_argument("algorithm", help="such as reconstructroads")
    batch.add_argument("jobs", type=Path, help="a CSV file whose columns are parameters")
    batch.add_argument(
        "settings", nargs="*", metavar="NAME=VALUE", help="for every job; {COLUMN} is that cell's file name, bare"
    )
    batch.add_argument("--scheduler", help="a Dask scheduler's address; default: a cluster on this machine")
    batch.add_argument("--workers", type=_count, help="of that cluster; default: as cores and memory allow")
    batch.add_argument("--cores", type=_count, default=1, help="for each job; default: 1")
    batch.add_argument("--results", type=Path, help="the table of outcomes; default: JOBS.results.csv")
    batch.add_argument("--again", action="store_true", help="also run the jobs that are done")

    for command in (installing, batch):
        command.add_argument("--qgis-process", default="qgis_process", help="that program, if it is not on the PATH")
    return parser


def _install(options: Namespace) -> int:
    print(install(options.profile or usual_profile(), QgisProcess(options.qgis_process)))
    return 0


def _batch(options: Namespace) -> int:
    try:
        from .batch import run_batch
    except ModuleNotFoundError as error:
        sys.exit(f"The Python package {error.name} is not installed: install historical-recon[cluster] with pip.")
    return run_batch(options)


def main(arguments: Sequence[str] | None = None) -> None:
    options = make_parser().parse_args(arguments)
    try:
        sys.exit(options.function(options))
    except ReconError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command goes on from here.")
