"""Each kind of hole on a site whose million jobs are all of one day, under the default memory limit."""

import gzip
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import condor_ledger
from benchmarks.ads import evenly, write_history
from benchmarks.bench import DAY, SETTINGS, START, Bench
from benchmarks.measuring import Cost, ledger, show
from support.ads import job, long_form, running

_SOURCES = 'history = "ce"\n[sources.ap1]\nhistory = "history"\nqueue = "queue"\n'
_LATER = START + 3 * DAY


def _later_jobs(site: Path, bench: Bench, name: str = "later") -> bytes:
    return write_history(site / name, 2 * bench.million, evenly(1000, _LATER, 1)).read_bytes()


def _gap(site: Path, bench: Bench) -> None:
    (site / "history").unlink()
    (site / "history").write_bytes(_later_jobs(site, bench))


def _unread_file(site: Path, bench: Bench) -> None:
    (site / "history").rename(site / "history.20230102T000000")
    (site / "history.20230105T000000.gz").write_bytes(
        gzip.compress(_later_jobs(site, bench))[:-9000]
    )
    (site / "history").touch()


def _rejects(site: Path, bench: Bench) -> None:
    (site / "history").rename(site / "history.20230102T000000")
    text = write_history(
        site / "later", 2 * bench.million, evenly(10_000, START + DAY // 2, 0.4)
    ).read_bytes()
    (site / "history").write_bytes(text.replace(b"\nJobStatus = 4\n", b"\nJobStatus 4\n"))


def _voided_jobs(site: Path, bench: Bench) -> Cost:
    _gap(site, bench)
    return ledger(site, "void", "ap1:1", statuses=(0, 1))


def _damaged_file(site: Path, bench: Bench) -> Cost:
    min(site.glob("warehouse/ledger/job/ap1/*")).unlink()
    return _voided_jobs(site, bench)


def _missing_jobs(site: Path, bench: Bench) -> Cost:
    def listing(clusters: range, seen: int) -> None:
        (site / "queue").write_text(
            long_form(*(running(job(n, end=START + DAY), seen) for n in clusters))
        )

    listing(range(10**7, 10**7 + 20_000), START + DAY - 600)
    cost = ledger(site, "poll")
    listing(range(10**7, 10**7 + 10_000), START + DAY - 60)
    return cost


def _missing_routed_jobs(site: Path, bench: Bench) -> None:
    write_history(site / "ce", 3 * bench.million, evenly(bench.million, START, 1), at_ce=True)


def _failed_source(site: Path, bench: Bench) -> None:
    (site / "history").unlink()
    (site / "history").mkdir()


_MISHAPS: dict[str, tuple[str, Callable[[Path, Bench], Cost | None]]] = {
    "a gap": ("gap", _gap),
    "an unread file": ("unread_file", _unread_file),
    "10,000 rejects": ("rejects", _rejects),
    "a void of all jobs": ("voided_jobs", _voided_jobs),
    "a damaged file": ("voided_jobs", _damaged_file),
    "10,000 missing jobs": ("missing_jobs", _missing_jobs),
    "100,000 missing routed jobs": ("missing_routed_jobs", _missing_routed_jobs),
    "a failed source": ("failed_source", _failed_source),
}


def holes(bench: Bench) -> None:
    sound = bench.site("sound", SETTINGS + _SOURCES)
    os.link(bench.one_day(), sound / "history")
    for name in ("ce", "queue"):
        (sound / name).touch()
    ledger(sound, "run", statuses=(0, 1))
    for name in ("ce", "queue"):
        (sound / name).unlink()
    for title, (kind, mishap) in _MISHAPS.items():
        shutil.rmtree(site := bench.folder / "holed", ignore_errors=True)
        # A run only ever replaces a warehouse's files, so hard links make a copy.
        shutil.copytree(sound, site, copy_function=os.link)
        for name in ("ce", "queue"):
            (site / name).touch()
        costs = [*filter(None, [mishap(site, bench)]), ledger(site, "run", statuses=(1,))]
        kinds = condor_ledger.connect(site / "warehouse").sql("select kind from holes").fetchall()
        assert (kind,) in kinds, f"{title} left {kinds}"
        peak_gb = max(cost.peak_gb for cost in costs)
        measured = f"{sum(cost.seconds for cost in costs):.0f} s, {peak_gb:.2f} GB"
        show(f"A million jobs and {title}", measured, "at most 2 GB", peak_gb <= 2)
