"""Prints the table in docs/performance.md. Needs root, zstd, strace, and 50 GB of disk."""

import argparse
import shutil
from pathlib import Path

from filelock import FileLock

from benchmarks.bench import Bench
from benchmarks.billing import conditions, statements
from benchmarks.dashboard import dashboard
from benchmarks.erasure import forgetting
from benchmarks.growth import nights, portal, questions, totals, years
from benchmarks.holes import holes
from benchmarks.idling import ageing, beside
from benchmarks.measuring import show
from benchmarks.queues import day_of_polls, one_poll, year_of_polls
from benchmarks.reading import limits, peers, per_job_files, profile, reading, remote, threads
from support import pool

_ORDER = (
    reading,
    beside,
    ageing,
    holes,
    conditions,
    threads,
    profile,
    limits,
    peers,
    per_job_files,
    remote,
    one_poll,
    day_of_polls,
    year_of_polls,
    portal,
    years,
    totals,
    questions,
    nights,
    dashboard,
    forgetting,
    statements,
)
SCENARIOS = {scenario.__name__: scenario for scenario in _ORDER}

parser = argparse.ArgumentParser(prog="make benchmark ARGS=", description=__doc__)
parser.add_argument("scenarios", nargs="*", help=f"Default: all of {', '.join(SCENARIOS)}.")
parser.add_argument("--million", type=int, default=10**6, help="Scales every size.")
parser.add_argument("--keep", action="store_true", help="Leave the files for another run.")
parser.add_argument("--beside", type=Path, help="The command of another release, to compare with.")
options = parser.parse_args()

bench = Bench(pool.CHROOT / "var/tmp/benchmark", options.million, options.beside)
with FileLock(pool.LOCK):
    needs_pool = not set(options.scenarios or SCENARIOS) <= {
        "beside",
        "ageing",
        "holes",
        "conditions",
        "reading",
        "profile",
    }
    try:
        if needs_pool:
            pool.control("reset")
            pool.control("up")
        print("| Work | Measured | Target | |\n|---|---|---|---|")
        for name in options.scenarios or SCENARIOS:
            try:
                SCENARIOS[name](bench)
            except RuntimeError as error:
                show(name, f"failed: {error}")
    finally:
        if needs_pool:
            pool.control("down")
        if not options.keep:
            shutil.rmtree(bench.folder, ignore_errors=True)
