"""Writes the made-up site: histories with their rotations, machine ads, tables, configuration."""

import shutil
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from condor_ledger.classads.formats.old_syntax import ad_text
from condor_ledger.config.places import FILE_NAME
from condor_ledger.demo.farm import GENERATIONS, GROUPS, MONTHS, month_start, seconds_at
from condor_ledger.demo.jobs import Queued, Workload, Written
from condor_ledger.demo.machines import write_machines
from condor_ledger.errors import UsageError
from condor_ledger.periods import add_months, first_day, this_utc_month
from condor_ledger.progress import Progress
from condor_ledger.storage.files import write_durably

_MARKER = "SYNTHETIC.txt"
_ROTATION_BYTES = 4 * 2**20
_TEMPLATES = Path(__file__).parent / "templates"
# HEPSPEC pledged to each VO before and after the farm grows, at a site of 30,000 jobs.
_PLEDGES = {"atlas": (800, 1350), "cms": (600, 1000), "lhcb": (85, 140), "dune": (30, 55)}
_ALLOCATIONS = (
    ("Sky survey", "core_hours", 200_000),
    ("Genomics", "money", 700),
    ("Imaging", "gpu_hours", 12_000),
    ("Catalysis", "core_hours", 60_000),
)


@dataclass(frozen=True)
class DemoSite:
    configuration: Path
    # The last is the moment up to which the histories go.
    poll_dates: list[int]
    queued: list[Queued]

    def write_queues(self, date: int) -> None:
        for schedd in {group.schedd for group in GROUPS} | {g.ce for g in GROUPS if g.ce}:
            ads = (
                q.ad
                for q in self.queued
                if q.schedd == schedd and q.from_date <= date < q.until_date
            )
            text = b"".join(ad_text(ad | {"ServerTime": date}) + b"\n" for ad in ads)
            write_durably(self.configuration.parent / schedd / "queue", text)


def _banner(item: Written, offset: int) -> str:
    ad = item.ad
    if item.file == "epoch_history":
        run = f"RunInstanceId={ad['NumShadowStarts'] - 1}"
        job = f"ClusterId={ad['ClusterId']} ProcId=0"
        return f'*** EPOCH {job} {run} Owner="{ad["Owner"]}" CurrentTime={item.date}\n'
    return (
        f'*** Offset = {offset} ClusterId = {ad["ClusterId"]} ProcId = 0 Owner = "{ad["Owner"]}" '
        f"CompletionDate = {ad['CompletionDate']}\n"
    )


def _write_history(path: Path, items: list[Written]) -> None:
    path.parent.mkdir(exist_ok=True)
    text = bytearray()
    for item in sorted(items, key=lambda item: item.date):
        if len(text) > _ROTATION_BYTES:
            stamp = datetime.fromtimestamp(item.date, UTC).strftime("%Y%m%dT%H%M%S")
            path.with_name(f"{path.name}.{stamp}").write_bytes(text)
            text.clear()
        text += ad_text(item.ad) + _banner(item, len(text)).encode()
    path.write_bytes(text)


def _write_pledges(folder: Path, first: str, jobs: int) -> None:
    """The pledges rise when the newest machines arrive."""
    raised = month_start(first, max(generation.first_month for generation in GENERATIONS))
    rows = ["vo,hepspec,valid_from,valid_to"]
    for vo, sizes in _PLEDGES.items():
        before, after = (round(size * jobs / 30_000, 1) for size in sizes)
        rows.append(f"{vo},{before:g},{first_day(first)},{raised - timedelta(days=1)}")
        rows.append(f"{vo},{after:g},{raised},")
    (folder / "pledges.csv").write_text("\n".join(rows) + "\n")


def _write_allocations(folder: Path, first: str, jobs: int) -> None:
    """For a year that began eight months ago. One of them will not last, and one is overdrawn."""
    since, until = (
        month_start(first, MONTHS - 8),
        month_start(first, MONTHS + 4) - timedelta(days=1),
    )
    rows = ["project,unit,amount,valid_from,valid_to"]
    rows += [
        f"{name},{unit},{round(size * jobs / 30_000)},{since},{until}"
        for name, unit, size in _ALLOCATIONS
    ]
    (folder / "allocations.csv").write_text("\n".join(rows) + "\n")


def _write_manual_charges(folder: Path, first: str, jobs: int) -> None:
    month, size = add_months(first, MONTHS - 1), jobs / 30_000
    rows = [
        "month,project,amount,reason",
        f"{month},Genomics,{-12.5 * size:.2f},Credit for a failed disk",
    ]
    rows.append(f"{month},Sky survey,{40 * size:.2f},Storage of 4 TB")
    (folder / "manual.csv").write_text("\n".join(rows) + "\n")


def _prepare(folder: Path) -> None:
    if (folder / _MARKER).exists():
        shutil.rmtree(folder)
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(
            f"{folder} exists and is no earlier demo. Choose another place with --dir."
        )
    shutil.copytree(_TEMPLATES, folder, dirs_exist_ok=True)


def write_site(folder: Path, seed: int, jobs: int, progress: Progress) -> DemoSite:
    """The site has some whole months, and the present one up to the last full hour."""
    _prepare(folder)
    first = add_months(this_utc_month(), -MONTHS)
    this_month_date, now = seconds_at(month_start(first, MONTHS)), int(time.time()) // 3600 * 3600
    poll_dates = [*range(max(now - 2 * 3600, this_month_date), now + 1, 3600)]
    workload = Workload(seed, seconds_at(first_day(first)), this_month_date, now)
    task = progress.task("making up the site", "jobs")
    task.expect(jobs)
    files: dict[Path, list[Written]] = defaultdict(list)
    for written in workload.ads(jobs):
        for item in written:
            files[folder / item.schedd / item.file].append(item)
        task.advance(1, 1)
    for path, items in files.items():
        _write_history(path, items)
    if len(poll_dates) > 1:
        workload.lose_job(poll_dates[0], now - 1800)
    write_machines(folder, first, now, workload.runs)
    _write_pledges(folder, first, jobs)
    _write_allocations(folder, first, jobs)
    _write_manual_charges(folder, first, jobs)
    with (folder / FILE_NAME).open("a") as configuration:
        configuration.write(f'since = "{add_months(this_utc_month(), -1)}"\n')
    task.finish()
    return DemoSite(folder / FILE_NAME, poll_dates, workload.queued)
