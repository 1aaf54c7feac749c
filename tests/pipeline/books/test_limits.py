"""Limits on threads and memory change how the work is cut, and never a byte of the result."""

import shutil
import signal
import threading
import time

import pytest

from condor_ledger.classads.parser import Parser
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.threads import TimeoutLock, map_in_threads
from condor_ledger.transform import batches, day_files, derive
from support.ads import NOON, Raw, changed, epoch, job, long_form, machine
from support.models import build_session
from support.site import Site

CONFIG = '[benchmarks]\ndefault = 10\n[sources.ce]\nkind = "ce"\nroutes_to = "ap1.example.org"\n'


def partitions(site):
    files = site.warehouse.glob("*/month=*/*.parquet")
    return {path.relative_to(site.warehouse): path.read_bytes() for path in files}


@pytest.fixture
def busy_day(site):
    """Twelve jobs of an hour. Copies, epochs and a CE ad lie hours from the jobs they belong to."""
    site.configure(CONFIG + 'history = "ce"\n')
    jobs = [job(n, end=NOON + n // 2 * 3600) for n in range(1, 12)]
    rerun = {"NumJobStarts": 2, "JobStartDate": NOON - 8000, "JobCurrentStartDate": NOON - 2600}
    jobs.append(job(12, queued=NOON - 9000, RoutedFromJobId="5.0", **rerun))
    shorter = changed(jobs[0], RemoteWallClockTime=60.0, CompletionDate=NOON + 30_000)
    site.load(*jobs, shorter, epoch(jobs[-1], NOON - 8000, NOON - 7000, "wn2"))
    incoming = job(5, schedd="ce", queued=NOON - 9000, end=NOON + 40_000, ProjectName="lent")
    site.load(incoming, source="ce")
    site.cli("close", "2026-03")
    # A later copy moves one job to the other end of the day, and doubles its time.
    site.load(
        changed(jobs[1], RemoteWallClockTime=7200.0, CompletionDate=NOON + 35_000), status=None
    )
    return site


def test_a_day_that_is_derived_in_time_slices_gives_the_same_files(busy_day, tmp_path, monkeypatch):
    monkeypatch.setattr(day_files, "ROW_GROUP_ROWS", 5)
    busy_day.cli("rebuild")
    cut = Site(shutil.copytree(busy_day.folder, tmp_path / "cut"))
    monkeypatch.setattr(ResourceBudget, "batch_jobs", 3)
    cuts, whole_cuts = [], derive._slice_bounds
    monkeypatch.setattr(derive, "_slice_bounds", lambda *a: cuts.append(whole_cuts(*a)) or cuts[-1])
    cut.cli("rebuild")
    assert max(map(len, cuts)) == 6
    assert partitions(cut) == partitions(busy_day)
    assert cut.row("select count(*), sum(hepspec_hours), max(project), sum(runs) from jobs") == (
        12,
        pytest.approx(130),
        "lent",
        13,
    )
    assert cut.row("select sum(jobs), sum(core_hours) from adjustments") == (0, 1)
    cut.cli("verify")


def test_days_that_are_derived_in_parallel_give_the_same_files(site, monkeypatch):
    site.configure('[benchmarks]\nmachine_ads = "machines"\n[limits]\nthreads = 2\n')
    site.write("machines", long_form(machine("wn1", NOON, ApelSpecs=Raw("[ HEPSPEC = 20 ]"))))
    site.cli("run")
    site.load(*(job(n, end=NOON + n * 40_000) for n in range(20)))
    in_series = partitions(site)
    shutil.rmtree(site.warehouse / "derived")
    monkeypatch.setattr(batches, "_LEAST_WORKER_JOBS", 2)
    sessions, derive_batch = set(), batches.derive_batch
    monkeypatch.setattr(
        batches,
        "derive_batch",
        lambda session, days: sessions.add(session) or derive_batch(session, days),
    )
    site.cli("rebuild")
    assert len(sessions) == 2
    assert partitions(site) == in_series
    assert site.row("select count(*), sum(hepspec_hours) from jobs") == (20, 400)


def test_with_one_thread_sources_are_parsed_one_block_at_a_time(site, monkeypatch):
    sources = "".join(f'[sources.ap{n}]\nhistory = "ap{n}"\n' for n in range(4))
    site.configure(sources + "[limits]\nthreads = 1\n")
    for n in range(4):
        site.append(f"ap{n}", job(n))
    only_one, parse = threading.Lock(), Parser.parse

    def parse_alone(*arguments):
        assert only_one.acquire(blocking=False)
        try:
            # Long enough for another source to come in, if it could.
            time.sleep(0.1)
            return parse(*arguments)
        finally:
            only_one.release()

    monkeypatch.setattr(Parser, "parse", parse_alone)
    site.cli("run")
    assert site.value("select count(*) from jobs") == 4


def test_a_thread_that_hangs_with_the_lock_is_passed():
    lock, is_inside, is_over = TimeoutLock(0.1), threading.Event(), threading.Event()

    def work(hangs):
        assert hangs or is_inside.wait(20)
        with lock.held():
            (is_inside if hangs else is_over).set()
            return is_over.wait(20)

    assert map_in_threads(work, [True, False], 2) == [True, True]


def test_an_interrupt_stops_the_threads_that_wait_for_the_lock():
    lock, is_inside, entered = TimeoutLock(), threading.Event(), []

    def work(number):
        assert not number or is_inside.wait(20)
        with lock.held():
            entered.append(number)
            is_inside.set()
            time.sleep(0.3)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            for _ in range(2000):
                time.sleep(0.01)
                lock.note_progress()

    with pytest.raises(KeyboardInterrupt):
        map_in_threads(work, range(3), 3)
    assert entered == [0]
    lock.note_progress()


def test_more_threads_than_the_memory_allows_read_no_ads(site):
    site.configure("[limits]\nthreads = 32\n")
    with build_session(site) as session:
        assert session.connection.sql("select current_setting('threads')").fetchall() == [(7,)]
