"""What a run costs when it has little to do, beside another release, and as the books age."""

import shutil
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.ads import evenly, write_history
from benchmarks.bench import DAY, SETTINGS, Bench
from benchmarks.measuring import COMMAND, Cost, ledger, measure, preload, show, show_ratio
from condor_ledger.ledger.entries import Entry, entry_journal
from condor_ledger.ledger.journal import record_bytes
from condor_ledger.periods import add_months, this_utc_month
from condor_ledger.storage.warehouse import Warehouse
from support.ads import job
from support.dashboard import DIRECT, serving
from support.site import Site

_NOW = int(time.time())


def _in_turns(first: Callable[[], float], second: Callable[[], float], times: int) -> list[float]:
    """The median seconds of each. The machine's speed drifts, so they take turns."""
    pairs = [(first(), second()) for _ in range(times)]
    return [statistics.median(side) for side in zip(*pairs, strict=True)]


def beside(bench: Bench) -> None:
    """Needs --beside, the command of another release."""
    if not bench.other_release:
        show("Beside another release", "not measured: give --beside")
        return
    commands = {"ours": COMMAND, "theirs": bench.other_release}

    def compare(work: str, action: Callable[[Path, str], Cost], times: int, most: float) -> None:
        sides = (lambda side=side: action(commands[side], side).seconds for side in commands)
        ours, theirs = _in_turns(*sides, times)
        show_ratio(work, ours, theirs, "the other release", most)

    def add_a_job(command: Path, side: str) -> Cost:
        site = Site(bench.folder / f"tiny-{side}")
        site.configure('sources.ap1.history = "history"\n')
        site.append("history", job(len(list(site.warehouse.glob("ledger/loads/*/*")))))
        return measure(command, "run", cwd=site.folder)

    def import_million(command: Path, side: str) -> Cost:
        return measure(command, "import", preload(bench.tenth(0)), cwd=bench.site("million"))

    for side, command in commands.items():
        measure(command, "demo", cwd=bench.site(side))
        shutil.rmtree(bench.folder / f"tiny-{side}", ignore_errors=True)
        add_a_job(command, side)
    idle = "A run of the demo with nothing new"
    compare(
        idle,
        lambda command, side: measure(command, "run", cwd=bench.folder / side / "demo"),
        5,
        0.35,
    )
    compare("A run that adds a job to a tiny site", add_a_job, 7, 0.6)
    compare("The import of a million ads", import_million, 3, 1)


def _aged_site(bench: Bench, tenths: int) -> Path:
    """Each tenth has 100 days of 100 jobs, three closings, and the records of 12,000 mails."""
    days, closings = 100 * tenths, 3 * tenths
    site = Site(bench.site(f"aged-{tenths}", SETTINGS + '[sources.ap1]\nhistory = "history"\n'))
    write_history(site.folder / "history", 0, evenly(100 * days, _NOW - days * DAY, days))
    site.cli("run")
    warehouse = Warehouse.open(site.warehouse)
    journal = entry_journal(warehouse)
    for month in (add_months(this_utc_month(), back) for back in range(-closings, 0)):
        site.cli("close", month, "--incomplete")
        first = journal.last_number() + 1
        for number in range(first, first + 4000):
            details = {"funder": f"project:{number}", "mailed": ["pi@example.org"]}
            entry = Entry(
                number=number,
                kind="month_end",
                subject=month,
                note="",
                entered_date=_NOW,
                details=details,
                attachments={},
            )
            journal.path(number).write_bytes(record_bytes(entry.model_dump(mode="json")))
    site.cli("run")
    return site.folder


def _first_page_seconds(site: Path) -> float:
    with serving(site) as link:
        began = time.perf_counter()
        DIRECT.open(link).read()
        return time.perf_counter() - began


def ageing(bench: Bench) -> None:
    young, old = _aged_site(bench, 1), _aged_site(bench, 10)
    for work, seconds_of in (
        ("A run with nothing new", lambda site: ledger(site, "run").seconds),
        ("`status`", lambda site: ledger(site, "status").seconds),
        ("The dashboard's first page", _first_page_seconds),
    ):
        ours, base = _in_turns(partial(seconds_of, old), partial(seconds_of, young), 7)
        show_ratio(
            f"{work} after 1,000 days, 30 closings and 120,000 mails",
            ours,
            base,
            "a tenth of those",
            1.3,
        )
