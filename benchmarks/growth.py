"""What three years of jobs cost: to load, to ask about, and to add a night to."""

import itertools
import json
import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import condor_ledger
from benchmarks.ads import CHUNK_JOBS, evenly, write_history
from benchmarks.bench import DAY, END, SETTINGS, START, Bench, require_jobs
from benchmarks.measuring import Cost, evict, ledger, measure, median_seconds, show, show_ratio
from condor_ledger.ledger.index import read_load
from condor_ledger.ledger.journal import prefix_of
from condor_ledger.ledger.loads import Stream
from condor_ledger.storage.warehouse import Warehouse
from support.site import RECORDED

NIGHTLY = SETTINGS + 'history = "ce"\n[sources.ap1]\nhistory = "history"\n'
BARE_QUERY = """import duckdb, sys
print(duckdb.connect("warehouse/ledger.duckdb", read_only=True).sql(sys.argv[1]).fetchall())"""


def _write_night(site: Path, bench: Bench) -> None:
    """One job in a hundred reaches history up to 30 days late."""
    count = bench.million // 10
    ends = evenly(count, END, 1)
    ends[::100] -= np.random.default_rng(0).integers(DAY, 30 * DAY, len(ends[::100]))
    for name, at_ce in (("history", False), ("ce", True)):
        write_history(site / name, 10 * bench.million, ends, at_ce=at_ce)


def _night_on_copy(site: Path, bench: Bench) -> float:
    """A run only ever replaces a warehouse's files, so hard links make a copy."""
    shutil.rmtree(copy := bench.folder / "copy", ignore_errors=True)
    shutil.copytree(site, copy, copy_function=os.link)
    os.sync()
    return ledger(copy, "run").seconds


def _add_hourly_loads(site: Path, hours: int) -> None:
    """Copies of one real load that met a known job, file and all: quicker than 8,760 runs."""
    hour = write_history(site / "hour", 0, np.array([END - DAY]))
    for _ in range(2):
        ledger(site, "import", hour, "--source", "ap1")
    warehouse, stream = Warehouse.open(site / "warehouse"), Stream("ap1")
    journal = stream.journal(warehouse)
    load = read_load(warehouse, stream, journal.last_number())
    (file,) = load.files
    for number in range(load.number + 1, load.number + hours):
        path = f"{Path(file.path).parent}/{prefix_of(number)}-0001.parquet"
        os.link(warehouse.root / file.path, warehouse.root / path)
        copy = load.model_copy(
            update={"number": number, "files": [file.model_copy(update={"path": path})]}
        )
        journal.commit(number, copy.model_dump(mode="json"))
    ledger(site, "run")


def years(bench: Bench) -> None:
    count = 10 * bench.million
    # Ten files do not fit in the page cache, so both sizes are read from disk.
    files, site = [evict(bench.tenth(number)) for number in range(10)], bench.site("ten")
    small = bench.imported(files[0])
    evict(files[0])
    cost = ledger(site, "import", *files, "--source", "ap1")
    require_jobs(site, count)
    show_ratio("Ten times the ads", cost.seconds, small.seconds, "the time", 12)
    times = cost.peak_gb / small.peak_gb
    show("Its memory", f"{cost.peak_gb:.2f} GB, {times:.2f} x", "at most 1.5 x", times <= 1.5)
    for path in files[1:]:
        path.unlink()
    cost = ledger(site, "rebuild")
    show(
        f"`rebuild` of {count:,} jobs",
        f"{cost.seconds:.0f} s, {cost.peak_gb:.2f} GB",
        "at most 2 GB",
        cost.peak_gb <= 2,
    )


def totals(bench: Bench) -> None:
    """Needs the warehouse that `years` leaves."""
    ledger(folder := bench.site("for-demo"), "demo")
    demo, site = folder / "demo", bench.folder / "ten"
    for view in ("usage_monthly", "usage_daily"):
        query = f"select vo, sum(hepspec_hours) from {view} group by vo"
        ours, base = (median_seconds(partial(ledger, of, "sql", query), 7) for of in (site, demo))
        show_ratio(f"A query of `{view}`", ours, base, "on the demo", 2)
    bare = median_seconds(lambda: measure(sys.executable, "-c", BARE_QUERY, query, cwd=demo), 7)
    show_ratio("That query on the demo", base, bare, "bare Python", 2)


def questions(bench: Bench) -> None:
    """Needs the warehouse that `years` leaves."""
    site, count = bench.folder / "ten", 10 * bench.million
    query = "select month, vo, sum(hepspec_hours) from jobs group by all"
    seconds = median_seconds(lambda: ledger(site, "sql", query))
    times = count / bench.history_rate / seconds
    show(
        "HEPSPEC-hours by month and VO",
        f"{seconds:.2f} s, {times:,.0f} x faster than a scan",
        "at least 300 x",
        times >= 300,
    )

    # The first year's last month shows that year; `explain` shows one month of it.
    year, month = bench.site("year"), bench.site("month")
    for target, days in ((year, 365), (month, 31)):
        history = write_history(target / "all", 0, bench.ends[bench.ends < START + days * DAY])
        ledger(target, "import", history, "--source", "ap1")
        history.unlink()

    def explain_by_id(of: Path) -> Callable[[], Cost]:
        seventh = "select global_job_id from jobs where cluster_id = 7 and proc_id = 0"
        ((job,),) = condor_ledger.connect(of / "warehouse").sql(seventh).fetchall()
        return partial(ledger, of, "explain", job)

    for work, base, command in (
        (
            "One month's report",
            year,
            lambda of: partial(ledger, of, "report", "2023-12", "--out", "out"),
        ),
        ("`explain` by GlobalJobId", month, explain_by_id),
        ("`explain` by cluster.proc", month, lambda of: partial(ledger, of, "explain", "7.0")),
    ):
        ours, theirs = (median_seconds(command(of)) for of in (site, base))
        show_ratio(work, ours, theirs, "with only its months", 2)


def nights(bench: Bench) -> None:
    """Needs the warehouse that `years` leaves, and adds to it."""
    site = bench.folder / "ten"
    (site / "condor-ledger.toml").write_text(NIGHTLY)
    # A site's first CE ad names its schedd, which derives every day again.
    ledger(
        site,
        "import",
        write_history(site / "first", 0, bench.ends[:CHUNK_JOBS], at_ce=True),
        "--source",
        "ce1",
    )
    empty = bench.site("empty", NIGHTLY)
    for target in (empty, site):
        _write_night(target, bench)
    rounds = [(_night_on_copy(site, bench), _night_on_copy(empty, bench)) for _ in range(3)]
    on_years, on_empty = np.median(rounds, axis=0)
    ledger(site, "run")
    show_ratio(
        f"A night of {bench.million // 10:,} jobs, on top of three years",
        on_years,
        on_empty,
        "on an empty warehouse",
        1.5,
    )
    recorded = Path(shutil.copytree(RECORDED, bench.site("recorded"), dirs_exist_ok=True))
    ledger(recorded, "run")
    base = median_seconds(lambda: ledger(recorded, "run"))
    show_ratio(
        "A run with nothing new",
        median_seconds(lambda: ledger(site, "run")),
        base,
        "on the recorded site",
        2,
    )
    _add_hourly_loads(site, 8760)
    show_ratio(
        "The same after a year of hourly loads",
        median_seconds(lambda: ledger(site, "run")),
        base,
        "on the recorded site",
        2,
    )


def portal(bench: Bench) -> None:
    """`reconcile` on a file of 500 MB, of which one row in 400 is the site's."""
    site = bench.site("portal", 'site = "SITE-0"')
    ledger(site, "import", write_history(site / "history", 0, evenly(1000, START, 1)))
    columns = "time benchmark ce country federation infrastructure site tier vo ngi number_of_jobs"
    columns += " raw_cpu_eff raw_cpu_time raw_cpu_work raw_wc_time raw_wc_work"
    with (site / "portal.json").open("w") as file:
        file.write(f'{{"results":[{{"series":[{{"columns":{json.dumps(columns.split())},"values":[')
        for number in itertools.count():
            names = [
                "HEPSCORE23",
                "ce",
                "Country",
                "XX-T2",
                "Grid",
                f"SITE-{number % 400}",
                "2",
                "vo",
            ]
            row = [
                "2023-01-01T00:00:00Z",
                *names,
                "NGI_XX",
                *[0 if number % 400 == 0 else 12345.678] * 6,
            ]
            file.write("," * bool(number) + json.dumps(row))
            if number % 1000 == 0 and file.tell() > 500 * bench.million:
                break
        file.write("]}]}]}")
    cost = ledger(site, "reconcile", "portal.json", statuses=(0, 1))
    measured = f"{cost.seconds:.0f} s, {cost.peak_gb:.2f} GB"
    show("`reconcile` of a 500 MB file", measured, "at most 1 GB", cost.peak_gb <= 1)
