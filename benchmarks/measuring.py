"""Runs a command and records its time and the peak memory of all its processes."""

import os
import select
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

COMMAND = Path(sys.executable).with_name("condor-ledger")


class Cost(NamedTuple):
    seconds: float
    peak_gb: float
    cpu_seconds: float


def _resident_bytes(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            total += member.memory_info().rss
    return total


def _children_cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def disk_bytes(folder: Path) -> int:
    return sum({s.st_ino: s.st_size for s in map(os.stat, folder.rglob("*"))}.values())


def preload(path: Path) -> Path:
    """Put a file in the page cache."""
    os.sync()
    subprocess.run(["cat", path], stdout=subprocess.DEVNULL, check=True)
    return path


def evict(path: Path) -> Path:
    """Take a file out of the page cache."""
    os.sync()
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return path


def measure(*command: object, cwd: Path | None = None, statuses: Collection[int] = (0,)) -> Cost:
    with tempfile.TemporaryFile() as errors:
        began, cpu_before = time.perf_counter(), _children_cpu_seconds()
        process = psutil.Popen(
            list(map(str, command)), cwd=cwd, stdout=subprocess.DEVNULL, stderr=errors
        )
        peak = 0
        # Unlike a wait with a timeout, this wakes the moment that the process ends.
        ending = os.pidfd_open(process.pid)
        while not select.select([ending], [], [], 0.1)[0]:
            peak = max(peak, _resident_bytes(process))
        seconds, status = time.perf_counter() - began, process.wait()
        os.close(ending)
        if status not in statuses:
            errors.seek(0)
            raise RuntimeError(f"{command} ended with {status}:\n{errors.read().decode()[-2000:]}")
    return Cost(seconds, peak / 1e9, _children_cpu_seconds() - cpu_before)


def ledger(site: Path, *arguments: object, statuses: Collection[int] = (0,)) -> Cost:
    return measure(COMMAND, *arguments, cwd=site, statuses=statuses)


def median_seconds(action: Callable[[], Cost], times: int = 3) -> float:
    return statistics.median(action().seconds for _ in range(times))


def show(work: str, measured: str, target: str = "", is_met: bool | None = None) -> None:
    verdict = "" if is_met is None else "met" if is_met else "missed"
    print(f"| {work} | {measured} | {target} | {verdict} |", flush=True)


def show_ratio(work: str, ours: float, base: float, what: str, most: float) -> None:
    measured = f"{ours:.2f} s, {ours / base:.2f} x {what} ({base:.2f} s)"
    show(work, measured, f"at most {most:g} x", ours <= most * base)
