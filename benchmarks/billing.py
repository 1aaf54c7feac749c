"""What pricing ten million jobs or many rates costs, and writing the statements of 500 projects."""

import re
from functools import partial
from pathlib import Path

from benchmarks.ads import chunks, evenly, write_history
from benchmarks.bench import DAY, END, Bench
from benchmarks.measuring import ledger, median_seconds, show, show_ratio

PROJECTS = 500
RATES = "resource,rate,condition\ncore_hours,0.02,\ncore_hours,0.03,cores > 1\nmemory_gib_hours,0.001,\n"


def _write_month(path: Path, bench: Bench) -> None:
    """One more month at the usual pace, in which each project has three users."""
    ends = evenly(10 * bench.million // 36, END + 31 * DAY, 28)
    with path.open("w") as file:
        for chunk in chunks(20 * bench.million, ends):
            for record in chunk.to_pylist():
                cluster = int(record.partition("\nClusterId = ")[2].split()[0])
                file.write(
                    re.sub('(?<=ProjectName = "project)\\d+', str(cluster % PROJECTS), record)
                )


def conditions(bench: Bench) -> None:
    history = write_history(bench.folder / "few", 0, evenly(bench.million // 50, END, 28))
    for count in (1000, 2000):
        site = bench.site("conditions", 'rates = "rates.csv"\n')
        rows = (f"core_hours,0.0{n % 9 + 1},host = 'wn{n}.example.org'\n" for n in range(count))
        (site / "rates.csv").write_text(
            "resource,rate,condition\ncore_hours,0.05,\n" + "".join(rows)
        )
        cost = ledger(site, "import", history)
        work = (
            f"`import` of {bench.million // 50:,} jobs, with {count:,} rates that have conditions"
        )
        show(work, f"{cost.seconds:.1f} s, {cost.peak_gb:.2f} GB")


def statements(bench: Bench) -> None:
    """Needs the warehouse that `years` leaves, and adds to it."""
    site = bench.folder / "ten"
    _write_month(site / "month", bench)
    ledger(site, "import", "month", "--source", "ap1")
    grants = (f"project{number},money,5000,2026-01-01,2026-12-31\n" for number in range(PROJECTS))
    (site / "allocations.csv").write_text(
        "project,unit,amount,valid_from,valid_to\n" + "".join(grants)
    )
    (site / "rates.csv").write_text(RATES)
    settings = site / "condor-ledger.toml"
    settings.write_text(
        'rates = "rates.csv"\nallocations = "allocations.csv"\n' + settings.read_text()
    )
    (site / "month").write_text("")
    cost = ledger(site, "import", "month")
    show("Pricing all of them at new rates", f"{cost.seconds:.0f} s, {cost.peak_gb:.2f} GB")
    report = median_seconds(partial(ledger, site, "report", "2026-02", "--out", "out"))
    cost = ledger(site, "statement", "2026-02")
    assert len(list(site.glob("statements/*/*.pdf"))) == PROJECTS
    show_ratio(f"{PROJECTS} statements", cost.seconds, report, "one report", 20)
    show("Its memory", f"{cost.peak_gb:.2f} GB", "at most 2 GB", cost.peak_gb <= 2)
