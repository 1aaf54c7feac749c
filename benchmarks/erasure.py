"""What forgetting one person costs among ten million jobs."""

import re

from benchmarks.ads import chunks, evenly
from benchmarks.bench import DAY, START, Bench
from benchmarks.measuring import ledger, show, show_ratio

JOBS, DAYS = 1000, 90


def forgetting(bench: Bench) -> None:
    """Needs the warehouse that `years` leaves. The person's jobs lie among those of a quarter."""
    site = bench.folder / "ten"
    with (site / "theirs").open("w") as file:
        for chunk in chunks(30 * bench.million, evenly(30 * JOBS, START + 400 * DAY, DAYS)):
            for number, record in enumerate(chunk.to_pylist()):
                file.write(record if number % 30 else re.sub(r"\buser\d+", "leaver", record))
    ledger(site, "import", "theirs", "--source", "ap1")
    files = {path: path.stat().st_ino for path in site.glob("warehouse/ledger/job/*/*")}
    rebuild = ledger(site, "rebuild")
    cost = ledger(site, "forget", "leaver", "--yes")
    show_ratio(
        f"Forgetting a user with {JOBS:,} jobs", cost.seconds, rebuild.seconds, "`rebuild`", 1
    )
    rewritten = sum(path.stat().st_ino != inode for path, inode in files.items())
    show("Files of jobs that it rewrote", f"{rewritten} of {len(files)}")
    show("Its memory", f"{cost.peak_gb:.2f} GB", "at most 2 GB", cost.peak_gb <= 2)
