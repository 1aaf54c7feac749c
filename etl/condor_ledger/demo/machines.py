"""Writes the made-up site's machine ads, and a host table for the machines that advertise no score."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from condor_ledger.classads.formats.old_syntax import ad_text
from condor_ledger.demo.farm import (
    DRAINING_HOST,
    FAULTY_HOST,
    GENERATIONS,
    MONTHS,
    Generation,
    month_start,
    seconds_at,
)
from condor_ledger.demo.jobs import Ad, Run, machine_attributes

_HOUR, _WEEK = 3600, 7 * 86_400
_HOURLY_POLLS = 24


def _reading_dates(first: str, until_date: int) -> list[int]:
    """Weekly, on each month's first and last day, and hourly on the last day of all."""
    starts = [month_start(first, month) for month in range(MONTHS + 1)]
    days = [*starts, *(start - timedelta(days=1) for start in starts[1:])]
    weekly = range(seconds_at(starts[0]), until_date, _WEEK)
    hourly = range(until_date, until_date - _HOURLY_POLLS * _HOUR, -_HOUR)
    return sorted({*map(seconds_at, days), *weekly, *hourly})


def _ads(generation: Generation, host: str, runs: list[Run], dates: list[int]) -> Iterator[Ad]:
    ad: Ad = {
        "MyType": "Machine",
        "Name": f"slot1@{host}",
        "Machine": host,
        "SlotType": "Partitionable",
    }
    ad |= dict.fromkeys(("TotalCpus", "TotalSlotCpus"), generation.cores)
    ad |= dict.fromkeys(("TotalGPUs", "TotalSlotGPUs"), generation.gpus)
    ad |= machine_attributes(generation) | {"TotalMemory": 4096 * generation.cores}
    ad |= {"GPUs_DeviceName": "NVIDIA L40S"} if generation.gpus else {}
    for date in dates:
        busy: Counter[str] = Counter()
        for run in runs:
            if run.start_date <= date < run.end_date:
                busy.update(cores=run.cores, gpus=run.gpus)
        hours_ago = (dates[-1] - date) / _HOUR
        if not (host == FAULTY_HOST and 3 <= hours_ago < 9):
            yield ad | {
                "Cpus": max(generation.cores - busy["cores"], 0),
                "GPUs": max(generation.gpus - busy["gpus"], 0),
                "Draining": (host == DRAINING_HOST and hours_ago < 5) or None,
                "LastHeardFrom": date,
            }


def write_machines(folder: Path, first: str, until_date: int, runs: list[Run]) -> None:
    runs_on = defaultdict(list)
    for run in runs:
        runs_on[run.host].append(run)
    ads: list[bytes] = []
    rows = ["host,score,cores,type,valid_from,valid_to"]
    for generation in GENERATIONS:
        since = seconds_at(month_start(first, generation.first_month))
        retired = seconds_at(month_start(first, generation.last_month + 1))
        dates = [date for date in _reading_dates(first, until_date) if since <= date < retired]
        for host in generation.hosts():
            ads += map(ad_text, _ads(generation, host, runs_on[host], dates))
        if not generation.advertised:
            score = round(generation.score_per_core * generation.cores, 1)
            rows.append(f"{generation.prefix}*,{score},{generation.cores},HEPSPEC,,")
    (folder / "machines.long").write_bytes(b"\n".join(ads) + b"\n")
    (folder / "benchmarks.csv").write_text("\n".join(rows) + "\n")
