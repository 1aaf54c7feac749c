"""Reading ads: from one file, from many, from a schedd, and by the peers."""

import json
import os
import subprocess
import sys

from benchmarks.ads import chunks, evenly, write_history
from benchmarks.bench import SETTINGS, START, Bench, require_jobs
from benchmarks.measuring import (
    COMMAND,
    Cost,
    disk_bytes,
    ledger,
    measure,
    preload,
    show,
    show_ratio,
)
from support import pool

CLASSAD2 = """import sys, classad2
for text in open(sys.argv[1]).read().split("\\n***")[:-1]:
    classad2.parseOne(text.partition("\\n")[2], parser=classad2.ParserType.Old).eval("QDate")"""


def reading(bench: Bench) -> None:
    path, count = bench.tenth(0), bench.million
    # The peer's long runs stand between ours, so that a change in the machine's load hits both.
    costs = [bench.imported(preload(path))]
    history_rate = bench.history_rate
    costs += [bench.imported(preload(path)) for _ in range(2)]
    fastest, cost, slowest = sorted(costs)
    times = count / cost.seconds / history_rate
    measured = (
        f"{cost.seconds:.1f} s ({fastest.seconds:.1f} to {slowest.seconds:.1f}), "
        f"{count / cost.seconds:,.0f} ads/s, {times:.1f} x `condor_history`"
    )
    show(
        f"`import` of {count:,} ads of {path.stat().st_size // count:,} bytes",
        measured,
        "at least 5 x",
        times >= 5,
    )
    peak_gb = max(each.peak_gb for each in costs)
    show("Its memory", f"{peak_gb:.2f} GB", "at most 1.5 GB", peak_gb <= 1.5)
    share = path.stat().st_size / disk_bytes(bench.folder / "million/warehouse")
    show("Warehouse size", f"1/{share:.1f} of the text", "at most 1/8", share >= 8)
    cost = bench.imported(preload(bench.one_day()))
    measured = f"{cost.seconds:.1f} s, {cost.peak_gb:.2f} GB"
    show("The same, all on one day", measured, "at most 1.5 GB", cost.peak_gb <= 1.5)


def threads(bench: Bench) -> None:
    path = preload(bench.tenth(0))
    one, two = (
        bench.imported(path, f"{SETTINGS}[limits]\nthreads = {n}\n").seconds for n in (1, 2)
    )
    measured = f"{one:.1f} s and {two:.1f} s, {one / two:.2f} x"
    show("That import with one thread and with two", measured, "at least 1.7 x", one >= 1.7 * two)


def profile(bench: Bench) -> None:
    command = [sys.executable, "-m", "benchmarks.stages", "import", preload(bench.tenth(0))]
    settings = bench.site("million") / "condor-ledger.toml"
    done = subprocess.run([*command, "--config", settings], capture_output=True, check=True)
    for stage, seconds in json.loads(done.stdout.splitlines()[-1]).items():
        show(f"Import: {stage}", f"{seconds / bench.million * 1e6:.1f} µs of CPU time per ad")


def limits(bench: Bench) -> None:
    settings = SETTINGS + "[limits]\nthreads = 1\nmemory_mib = 600\n"
    cost = bench.imported(preload(bench.one_day()), settings)
    bench.one_day().unlink()
    show(
        "That day with `threads = 1` and `memory_mib = 600`",
        f"{cost.seconds:.0f} s, {cost.cpu_seconds / cost.seconds:.2f} cores, "
        f"{cost.peak_gb * 1e9 / 2**20:.0f} MiB",
    )


def peers(bench: Bench) -> None:
    cost = measure("zstd", "-1", "--single-thread", "--stdout", preload(bench.tenth(0)))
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
    require_jobs(site, count)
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


def _backlog(bench: Bench, count: int) -> Cost:
    history = write_history(pool.folder("lab1") / "spool/history", 0, evenly(count, START, 1))
    preload(history)
    source = f'[sources.lab]\ncollector = "{pool.LAB}"\nschedd = "lab1.example.org"\n'
    site = bench.site("remote", SETTINGS + source)
    path = f"PATH={bench.client.parent}:{os.environ['PATH']}"
    cost = measure("env", path, COMMAND, "run", cwd=site)
    history.unlink()
    require_jobs(site, count)
    return cost


def remote(bench: Bench) -> None:
    count = bench.million // 10
    small, large = _backlog(bench, count), _backlog(bench, 4 * count)
    show_ratio(
        f"A remote backlog of {4 * count:,} ads", large.seconds, small.seconds, "a quarter", 5
    )
    show("Its memory", f"{large.peak_gb:.2f} GB", "at most 2 GB", large.peak_gb <= 2)
