"""One function for each group of figures in docs/performance.md."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import numpy as np

import condor_ledger
from benchmarks.ads import CHUNK_JOBS, chunks, evenly, write_history
from benchmarks.measuring import Cost, ledger, measure, median_seconds, show, show_ratio
from condor_ledger.warehouse.index import read_load
from condor_ledger.warehouse.journal import prefix_of
from condor_ledger.warehouse.layout import Warehouse
from condor_ledger.warehouse.loads import Stream
from support import pool
from support.site import RECORDED

DAY = 86_400
DAYS = 1096
START = int(datetime(2023, 1, 1, tzinfo=UTC).timestamp())
END = START + DAYS * DAY
ATTRIBUTES = """GlobalJobId ClusterId ProcId Owner AcctGroup ProjectName JobUniverse JobStatus ExitCode QDate
    JobStartDate CompletionDate RemoteWallClockTime RemoteUserCpu RemoteSysCpu CpusProvisioned
    RequestMemory LastRemoteHost RoutedFromJobId MachineAttrApelSpecs0"""
SETTINGS = """
[[mapping]]
accounting_group = "group_1*"
vo = "atlas"
[sources.ce1]
kind = "ce"
routes_to = "ap1.example.org"
"""
NIGHTLY = SETTINGS + 'history = "ce"\n[sources.ap1]\nhistory = "history"\n'
CLASSAD2 = """import sys, classad2
for text in open(sys.argv[1]).read().split("\\n***")[:-1]:
    classad2.parseOne(text.partition("\\n")[2], parser=classad2.ParserType.Old).eval("QDate")"""
BARE_QUERY = f"""import os, htcondor2
location = htcondor2.Collector("{pool.LAB}").locate(htcondor2.DaemonType.Schedd, "lab1.example.org")
print(len(ads := htcondor2.Schedd(location).history()), flush=True)
os._exit(0)"""


def _require_jobs(site: Path, count: int) -> None:
    found = condor_ledger.connect(site / "warehouse").sql("select count(*) from jobs").fetchall()
    assert found == [(count,)], f"{site} holds {found} jobs, not {count}"


def _disk_bytes(folder: Path) -> int:
    return sum({s.st_ino: s.st_size for s in map(os.stat, folder.rglob("*"))}.values())


@dataclass
class Bench:
    # Inside the pool's chroot, where HTCondor's own tools can see it.
    folder: Path
    million: int

    def site(self, name: str, settings: str = SETTINGS) -> Path:
        shutil.rmtree(site := self.folder / name, ignore_errors=True)
        site.mkdir(parents=True)
        (site / "condor-ledger.toml").write_text(settings)
        return site

    def peer(self, *command: object) -> Cost:
        inside = (f"/{c.relative_to(pool.CHROOT)}" if isinstance(c, Path) else c for c in command)
        return measure(pool.SCRIPT, "on", "ap1", *inside)

    @cached_property
    def ends(self) -> np.ndarray:
        return evenly(10 * self.million, START, DAYS)

    def tenth(self, number: int) -> Path:
        first = number * self.million
        path = self.folder / "years" / f"history.{number}"
        return (
            path
            if path.exists()
            else write_history(path, first, self.ends[first : first + self.million])
        )

    @cached_property
    def history_rate(self) -> float:
        cost = self.peer(
            "condor_history", "-forwards", "-file", self.tenth(0), "-af", *ATTRIBUTES.split()
        )
        show("`condor_history -af`, 20 attributes", f"{self.million / cost.seconds:,.0f} ads/s")
        return self.million / cost.seconds

    @cached_property
    def first_import(self) -> Cost:
        path, site = self.tenth(0), self.site("million")
        os.sync()
        cost = ledger(site, "import", path)
        _require_jobs(site, self.million)
        return cost


def reading(bench: Bench) -> None:
    path, count, cost = bench.tenth(0), bench.million, bench.first_import
    times = count / cost.seconds / bench.history_rate
    measured = (
        f"{cost.seconds:.1f} s, {count / cost.seconds:,.0f} ads/s, {times:.1f} x `condor_history`"
    )
    show(
        f"`import` of {count:,} ads of {path.stat().st_size // count:,} bytes",
        measured,
        "at least 5 x",
        times >= 5,
    )
    show("Its memory", f"{cost.peak_gb:.2f} GB", "at most 1.5 GB", cost.peak_gb <= 1.5)
    share = path.stat().st_size / _disk_bytes(bench.folder / "million/warehouse")
    show("Warehouse size", f"1/{share:.1f} of the text", "at most 1/8", share >= 8)
    dense = write_history(bench.folder / "dense", 0, evenly(count, START, 1))
    cost = ledger(bench.site("dense-site"), "import", dense)
    show("The same number of ads, all on one day", f"{cost.seconds:.1f} s, {cost.peak_gb:.2f} GB")
    dense.unlink()


def peers(bench: Bench) -> None:
    cost = measure("zstd", "-1", "--single-thread", "--stdout", bench.tenth(0))
    show("`zstd -1`, one core", f"{bench.million / cost.seconds:,.0f} ads/s")
    count = bench.million // 50
    sample = write_history(bench.folder / "sample", 0, bench.ends[:count])
    show(
        f"`classad2`, on {count:,} ads",
        f"{count / measure(sys.executable, '-c', CLASSAD2, sample).seconds:,.0f} ads/s",
    )
    (out := bench.site("adstash")).chmod(0o777)
    cost = bench.peer(
        *("env", "-C", out),
        *("condor_adstash", "--standalone", "--ad_file", sample, "--interface", "jsonfile"),
        *("--log_file", out / "log", "--checkpoint_file", out / "checkpoint"),
    )
    written = sum(path.read_text().count('"GlobalJobId"') for path in out.glob("[0-9]*.json"))
    assert written, "condor_adstash wrote no ads"
    show(f"`condor_adstash` to JSON, on {written:,} ads", f"{written / cost.seconds:,.0f} ads/s")


def _write_night(site: Path, bench: Bench, number: int) -> None:
    """One job in a hundred reaches history up to 30 days late."""
    count = bench.million // 10
    ends = evenly(count, END + number * DAY, 1)
    ends[::100] -= np.random.default_rng(number).integers(DAY, 30 * DAY, len(ends[::100]))
    for name, at_ce in (("history", False), ("ce", True)):
        if (site / name).exists():
            (site / name).rename(site / f"{name}.2026010{number}T000000")
        write_history(site / name, 10 * bench.million + number * count, ends, at_ce=at_ce)
    os.sync()


def _night(site: Path, bench: Bench, number: int) -> float:
    _write_night(site, bench, number)
    return ledger(site, "run").seconds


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
    small, count = bench.first_import, 10 * bench.million
    files, site = [bench.tenth(number) for number in range(10)], bench.site("ten")
    os.sync()
    cost = ledger(site, "import", *files, "--source", "ap1")
    _require_jobs(site, count)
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
    (job,) = (
        condor_ledger.connect(month / "warehouse")
        .sql("select global_job_id from jobs where cluster_id = 7 and proc_id = 0")
        .fetchall()[0]
    )
    for work, base, command in (
        ("One month's report", year, ("report", "2023-12", "--out", "out")),
        ("`explain` by GlobalJobId", month, ("explain", job)),
        ("`explain` by cluster.proc", month, ("explain", "7.0")),
    ):
        ours, theirs = (median_seconds(lambda s=s, c=command: ledger(s, *c)) for s in (site, base))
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
    on_empty = _night(bench.site("empty", NIGHTLY), bench, 0)
    show_ratio(
        f"A night of {bench.million // 10:,} jobs, on top of three years",
        _night(site, bench, 0),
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


def per_job_files(bench: Bench) -> None:
    count = bench.million // 10
    ends = evenly(count, START, 1)
    site = bench.site("files", SETTINGS + '[sources.ap1]\nper_job_dir = "each"\n')
    (site / "each").mkdir()
    records = (record for chunk in chunks(0, ends) for record in chunk.to_pylist())
    for number, record in enumerate(records):
        (site / f"each/history.{number}.0").write_text(record.partition("***")[0])
    whole = write_history(site / "whole", 0, ends)
    os.sync()
    cat = measure("sh", "-c", "find each -type f -print0 | xargs -0 cat", cwd=site).seconds
    as_one = ledger(bench.site("one-file"), "import", whole).seconds
    seconds = ledger(site, "run").seconds
    _require_jobs(site, count)
    measured = (
        f"{seconds:.1f} s; `cat` takes {cat:.1f} s, and their import as one file {as_one:.1f} s"
    )
    show(
        f"{count:,} per-job files",
        measured,
        "at most 3 x `cat` + that import",
        seconds <= 3 * cat + as_one,
    )
    trace = site / "trace"
    command = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=openat",
        "-o",
        trace,
        sys.executable,
        "-m",
        "condor_ledger",
        "run",
    ]
    subprocess.run(command, cwd=site, check=True, capture_output=True)
    opened = trace.read_text().count('"history.')
    show(
        "A later run",
        f"{ledger(site, 'run').seconds:.1f} s, {opened} of them opened",
        "none opened",
        opened == 0,
    )


def remote(bench: Bench) -> None:
    count = bench.million // 5
    history = write_history(pool.folder("lab1") / "spool/history", 0, evenly(count, START, 1))
    os.sync()
    bare = measure(sys.executable, "-c", BARE_QUERY)
    site = bench.site(
        "remote",
        f'{SETTINGS}[sources.lab]\ncollector = "{pool.LAB}"\nschedd = "lab1.example.org"\n',
    )
    cost = ledger(site, "run")
    history.unlink()
    _require_jobs(site, count)
    show_ratio(
        f"A remote backlog of {count:,} ads",
        cost.seconds,
        bare.seconds,
        "a bare `Schedd.history`",
        1.5,
    )
    show(
        "Its memory",
        f"{cost.peak_gb:.2f} GB; the bare query's {bare.peak_gb:.1f} GB",
        "at most 2 GB",
        cost.peak_gb <= 2,
    )


SCENARIOS = {
    f.__name__: f for f in (reading, peers, per_job_files, remote, years, questions, nights)
}
