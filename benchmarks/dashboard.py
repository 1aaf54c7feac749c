"""The dashboard's pages on the demo and on ten million jobs, and twenty readers during a run."""

import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import quote

import psutil

import condor_ledger
from benchmarks.ads import evenly, write_history
from benchmarks.bench import DAY, END, Bench
from benchmarks.measuring import COMMAND, ledger, measure, median_seconds, show, show_ratio
from support.dashboard import DIRECT

_READERS = 20


def _pages(site: Path) -> dict[str, str]:
    query = """select vo, project, owner, host, global_job_id, ended_at::date from jobs
               where vo is not null or project is not null order by ended_at desc limit 500"""
    rows = condor_ledger.connect(site / "warehouse").sql(query).fetchall()
    vo, project, user, host = (quote(next(row[n] for row in rows if row[n])) for n in range(4))
    job, day = rows[0][4:]
    return {
        "overview": "?",
        "usage": "usage?by=user",
        "usage by hardware": "usage?by=hardware",
        "VO": f"vo?vo={vo}",
        "project": f"project?project={project}",
        "user": f"user?user={user}",
        "host": f"host?host={host}",
        "jobs": f"jobs?vo={vo}",
        "job": f"job?id={quote(job)}&from={day}&to={day}",
        "farm": "farm?",
        "books": "books?",
        "reports": "reports?",
    }


@contextmanager
def _serving(site: Path) -> Iterator[tuple[psutil.Process, dict[str, str]]]:
    with psutil.Popen(
        [COMMAND, "serve", "--port", "0"], cwd=site, stdout=subprocess.PIPE
    ) as server:
        try:
            base, token = server.stdout.readline().decode().split()[1].split("?")
            yield server, {name: f"{base}{path}&{token}" for name, path in _pages(site).items()}
        finally:
            server.terminate()


def _seconds(url: str) -> float:
    began = time.perf_counter()
    DIRECT.open(url).read()
    return time.perf_counter() - began


def _first_and_later(urls: dict[str, str]) -> dict[str, tuple[float, float]]:
    return {
        name: (_seconds(url), statistics.median(_seconds(url) for _ in range(3)))
        for name, url in urls.items()
    }


def _download(server: psutil.Process, jobs_url: str, least_rows: int) -> None:
    base, token = jobs_url.partition("?")[0], jobs_url.rpartition("&")[2]
    began, rows = time.perf_counter(), -1
    before = peak = server.memory_info().rss
    with DIRECT.open(f"{base}?from=2025-09-01&to=2025-12-31&csv=job_list&{token}") as answer:
        while chunk := answer.read(2**18):
            rows += chunk.count(b"\n")
            peak = max(peak, server.memory_info().rss)
    added_mb = (peak - before) / 1e6
    measured = f"{time.perf_counter() - began:.0f} s, and {added_mb:.0f} MB more"
    show(f"A CSV of {rows:,} jobs", measured, "under 200 MB", added_mb < 200 and rows >= least_rows)


def _readers_during_a_run(
    bench: Bench, site: Path, server: psutil.Process, urls: list[str]
) -> None:
    night = write_history(
        site / "night", 40 * bench.million, evenly(bench.million // 10, END + 60 * DAY, 1)
    )
    is_over, outcomes = threading.Event(), []

    def read(number: int) -> None:
        while not is_over.is_set():
            number += 1
            try:
                outcomes.append(_seconds(urls[number % len(urls)]))
            except OSError:
                outcomes.append(None)

    with ThreadPoolExecutor(_READERS) as pool:
        readers = [pool.submit(read, number) for number in range(_READERS)]
        try:
            ledger(site, "import", night, "--source", "ap1")
            _seconds(urls[0])
        finally:
            is_over.set()
        for reader in readers:
            reader.result()
    errors = outcomes.count(None)
    show(
        f"{_READERS} readers during a night",
        f"{errors} errors in {len(outcomes)}",
        "none",
        not errors,
    )
    status = Path(f"/proc/{server.pid}/status").read_text()
    peak_gb = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
    show("The server's memory", f"{peak_gb:.2f} GB", "under 1 GB", peak_gb < 1)


def dashboard(bench: Bench) -> None:
    """Needs the warehouse that `years` leaves, and adds to it."""
    demo, ten = bench.folder / "demo", bench.folder / "ten"
    measure(COMMAND, "demo", "--dir", demo)
    status = median_seconds(partial(ledger, demo, "status"))
    with _serving(demo) as (_, urls):
        small = _first_and_later(urls)
    slowest = max(small, key=lambda name: small[name][1])
    show_ratio(f"The demo's slowest page, {slowest}", small[slowest][1], status, "`status`", 0.25)
    with _serving(ten) as (server, urls):
        for name, (first, later) in _first_and_later(urls).items():
            work = f"The first visit to the page {name} (later {later:.2f} s)"
            show_ratio(work, first, small[name][0], "the demo's", 3)
        _download(server, urls["jobs"], bench.million)
        _readers_during_a_run(bench, ten, server, list(urls.values()))
