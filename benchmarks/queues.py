"""What polling a large queue costs: once, over a day, and over a year."""

import os
import re
import shutil
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import condor_ledger
from benchmarks.ads import chunks, evenly, write_history
from benchmarks.bench import DAY, END, SETTINGS, Bench
from benchmarks.measuring import disk_bytes, ledger, measure, median_seconds, show, show_ratio
from condor_ledger.config.loading import load_config
from condor_ledger.ledger.index import read_load
from condor_ledger.ledger.journal import prefix_of
from condor_ledger.ledger.loads import Stream
from condor_ledger.sources.polls.queue import asked_attributes
from condor_ledger.storage.warehouse import Warehouse
from support import pool

HOUR = 3600
FROM_FILES = SETTINGS + '[sources.ap1]\nhistory = "history"\nqueue = "queue"\n'
BARE_QUERY = """import sys, htcondor2
location = htcondor2.Collector(sys.argv[1]).locate(htcondor2.DaemonType.Schedd, "lab1.example.org")
assert htcondor2.Schedd(location).query(projection=sys.argv[2:])"""
_OF_ITS_END = re.compile(
    r"(?m)^(JobStatus|CompletionDate|Exit\w+|\w*Remote\w+(Time|Cpu)|CommittedTime|CumulativeSlotTime"
    r"|JobFinishedHookDone|EnteredCurrentStatus|\*\*\*) .*\n"
)
_OF_ITS_RUN = re.compile(
    r"(?m)^(Job\w*StartDate|LastRemoteHost|MachineAttr\w+|\w+Provisioned) .*\n"
)


def one_poll(bench: Bench) -> None:
    """A real schedd. Its jobs are idle, and have the attributes of jobs that ran before."""
    count = bench.million // 10
    pool.restart_schedd("lab1", "MAX_JOBS_PER_SUBMISSION = 1000000\nMAX_JOBS_PER_OWNER = 1000000")
    source = f'[sources.lab]\ncollector = "{pool.LAB}"\nschedd = "lab1.example.org"\nqueue = true\n'
    site = bench.site("queue", SETTINGS + source)
    attributes = asked_attributes(load_config(site / "condor-ledger.toml"))
    (record,) = next(chunks(0, np.array([int(time.time())]))).to_pylist()
    ran = re.compile(r"Remote|Provisioned|MachineAttr|Acct|Project|Cumulative|Committed")
    wanted = {name.lower() for name in attributes}
    lines = [
        n
        for n in record.splitlines()
        if n.split()[0].lower() in wanted and ran.search(n.split()[0])
    ]
    pool.submit("lab1", "queued", "nowhere", "true", *(f"My.{line}" for line in lines), count=count)
    pool.wait_until(
        lambda: (
            pool.on(
                "lab1", "condor_status", "-schedd", "lab1.example.org", "-af", "TotalJobAds"
            ).strip()
            == str(count)
        ),
        "the schedd has counted its jobs",
    )
    ledger(site, "poll")
    bare = partial(measure, sys.executable, "-c", BARE_QUERY, pool.LAB, *attributes)
    rounds = [(ledger(site, "poll"), bare()) for _ in range(3)]
    ours, theirs = (sorted(costs)[1] for costs in zip(*rounds, strict=True))
    show_ratio(f"`poll` of {count:,} jobs", ours.seconds, theirs.seconds, "`Schedd.query`", 2)
    took = "select median(epoch(finished_at - started_at)) from loads"
    ((seconds,),) = condor_ledger.connect(site / "warehouse").sql(took).fetchall()
    show_ratio("Of that, asking and storing", seconds, theirs.seconds, "`Schedd.query`", 2)
    show(
        "Its memory",
        f"{ours.peak_gb:.2f} GB, and {theirs.peak_gb:.2f} GB",
        "at most 1 GB",
        ours.peak_gb <= 1,
    )
    pool.restart_schedd("lab1", forgets_queue=True)


def _queued_ad(record: str, is_running: bool, seen_date: int, cpu_share: float) -> str:
    ad = _OF_ITS_END.sub("", record)
    if not is_running:
        return f"{_OF_ITS_RUN.sub('', ad)}JobStatus = 1\nServerTime = {seen_date}\n\n"
    start = int(record.partition("\nJobCurrentStartDate = ")[2].split()[0])
    cpu_seconds = int(max(seen_date - start, 0) * cpu_share)
    return ad.replace("LastRemoteHost", "RemoteHost") + (
        f"JobStatus = 2\nShadowBday = {start}\nRemoteUserCpu = {cpu_seconds}.0\n"
        f"RemoteSysCpu = {cpu_seconds // 50}.0\nServerTime = {seen_date}\n\n"
    )


def _poll_for_a_day(site: Path, bench: Bench, hours: int) -> None:
    """A fifth of the jobs run. Each hour a twentieth leave, and as many come."""
    count, first = bench.million // 10, 10 * bench.million
    turnover = count // 20
    # The last listing is of now, since an old one is a finding.
    start = int(time.time()) - hours * HOUR
    ends = evenly(count + hours * turnover, start, (20 + hours) / 24)
    records = [record for chunk in chunks(first, ends) for record in chunk.to_pylist()]
    random = np.random.default_rng(0)
    for hour in range(hours + 1):
        listed = enumerate(records[hour * turnover :][:count])
        with (site / "queue").open("w") as file:
            for place, record in listed:
                file.write(
                    _queued_ad(record, place < count // 5, start + hour * HOUR, random.random())
                )
        ledger(site, "poll")
    (site / "history").write_text("".join(records[: hours * turnover]))


def day_of_polls(bench: Bench) -> None:
    site = bench.site("day-of-polls", FROM_FILES)
    (site / "history").touch()
    _poll_for_a_day(site, bench, 24)
    # Replaced tables are kept for half an hour, which these polls do not wait for.
    manifest = (site / "warehouse/derived/manifest.json").read_text().partition('"retired"')
    for path in re.findall(r"derived/parts/(?:unfinished|open_dep|queue_)[^\"]*", manifest[2]):
        (site / "warehouse" / path).unlink()
    added_mb = disk_bytes(site / "warehouse") / 1e6
    kept_mb = disk_bytes(site / "warehouse/ledger/departure") / 1e6
    measured = f"{added_mb:.1f} MB on an empty warehouse, of which each further day repeats {kept_mb:.1f} MB"
    show("A day of hourly polls of it", measured, "at most 30 MB", added_mb <= 30)


def _repeat_polls(site: Path, times: int) -> None:
    """Copies of the last poll, which are quicker to make than real ones."""
    warehouse, stream = Warehouse.open(site / "warehouse"), Stream("ap1").polled
    journal = stream.journal(warehouse)
    load = read_load(warehouse, stream, journal.last_number())
    for number in range(load.number + 1, load.number + times):
        files = []
        for file in load.files:
            path = f"{Path(file.path).parent}/{prefix_of(number)}-0001.parquet"
            if file.kind == "departure" or number == load.number + times - 1:
                os.link(warehouse.root / file.path, warehouse.root / path)
            files.append(file.model_copy(update={"path": path}))
        copy = load.model_copy(update={"number": number, "files": files})
        journal.commit(number, copy.model_dump(mode="json"))


def year_of_polls(bench: Bench) -> None:
    """On a year of a million jobs. Each poll sees a hundred of them leave."""
    site = bench.site("year-of-polls", FROM_FILES)
    write_history(site / "year", 0, evenly(bench.million, END - 365 * DAY, 365))
    (site / "history").touch()
    ledger(site, "import", "year", "--source", "ap1")
    (site / "year").unlink()
    _poll_for_a_day(site, Bench(bench.folder, 20_000), 1)
    ledger(site, "run")
    later = Path(shutil.copytree(site, bench.site("polled-for-a-year"), dirs_exist_ok=True))
    _repeat_polls(later, 8760)
    ledger(later, "run")
    for command in (
        ["run"],
        ["poll"],
        ["status", "--max-age", "1e9"],
        ["sql", "select vo, sum(core_hours) from usage_to_date group by vo"],
        ["report", "2025-12", "--out", "out"],
        ["rebuild"],
    ):
        times = 1 if command == ["rebuild"] else 3
        ours, base = (median_seconds(partial(ledger, of, *command), times) for of in (later, site))
        show_ratio(f"`{command[0]}` after a year of hourly polls", ours, base, "before them", 1.5)
