"""Writes the made-up site: histories with their rotations, machine ads, tables, configuration."""

import shutil
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from condor_ledger.classads.formats.old_syntax import ad_text
from condor_ledger.config.places import FILE_NAME
from condor_ledger.demo.farm import GENERATIONS, MONTHS
from condor_ledger.demo.jobs import Workload, Written, machine_attributes
from condor_ledger.errors import UsageError
from condor_ledger.periods import add_months, first_day, this_month
from condor_ledger.progress import Progress

_MARKER = "SYNTHETIC.txt"
_ROTATION_BYTES = 4 * 2**20
_TEMPLATES = Path(__file__).parent / "templates"
# HEPSPEC pledged to each VO before and after the farm grows, at a site of 30,000 jobs.
_PLEDGES = {"atlas": (800, 1350), "cms": (600, 1000), "lhcb": (85, 140), "dune": (30, 55)}


def _month_start(first: str, months_later: int) -> date:
    return first_day(add_months(first, months_later))


def _seconds(day: date) -> int:
    return int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())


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


def _write_machines(folder: Path, first: str) -> None:
    """Weekly machine ads, and a host table for the machines that advertise no score."""
    ads = []
    rows = ["host,score,cores,type,valid_from,valid_to"]
    for generation in GENERATIONS:
        since = _month_start(first, generation.first_month)
        until = _month_start(first, min(generation.last_month + 1, MONTHS)) - timedelta(days=1)
        days = {*(since + timedelta(days=n) for n in range(0, (until - since).days, 7)), until}
        for host in generation.hosts():
            ad = {
                "MyType": "Machine",
                "Name": f"slot1@{host}",
                "Machine": host,
                "TotalGPUs": generation.gpus,
            }
            ad |= dict.fromkeys(("TotalCpus", "TotalSlotCpus"), generation.cores)
            ad |= machine_attributes(generation) | {"TotalMemory": 4096 * generation.cores}
            ads += [ad_text(ad | {"LastHeardFrom": _seconds(day)}) for day in sorted(days)]
        if not generation.advertised:
            score = round(generation.score_per_core * generation.cores, 1)
            rows.append(f"{generation.prefix}*,{score},{generation.cores},HEPSPEC,,")
    (folder / "machines.long").write_bytes(b"\n".join(ads))
    (folder / "benchmarks.csv").write_text("\n".join(rows) + "\n")


def _write_pledges(folder: Path, first: str, jobs: int) -> None:
    """The pledges rise when the newest machines arrive."""
    raised = _month_start(first, max(generation.first_month for generation in GENERATIONS))
    rows = ["vo,hepspec,valid_from,valid_to"]
    for vo, sizes in _PLEDGES.items():
        before, after = (round(size * jobs / 30_000, 1) for size in sizes)
        rows.append(f"{vo},{before:g},{first_day(first)},{raised - timedelta(days=1)}")
        rows.append(f"{vo},{after:g},{raised},")
    (folder / "pledges.csv").write_text("\n".join(rows) + "\n")


def _prepare(folder: Path) -> None:
    if (folder / _MARKER).exists():
        shutil.rmtree(folder)
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(
            f"{folder} exists and is no earlier demo. Choose another place with --dir."
        )
    shutil.copytree(_TEMPLATES, folder, dirs_exist_ok=True)


def write_site(folder: Path, seed: int, jobs: int, progress: Progress) -> Path:
    """The site's last month is the calendar's last whole one. Returns its configuration file."""
    _prepare(folder)
    first = add_months(this_month(), -MONTHS)
    workload = Workload(seed, _seconds(first_day(first)), _seconds(_month_start(first, MONTHS)))
    task = progress.task("making up the site", "jobs")
    task.expect(jobs)
    files: dict[Path, list[Written]] = defaultdict(list)
    for written in workload.ads(jobs):
        for item in written:
            files[folder / item.schedd / item.file].append(item)
        task.advance(1, 1)
    for path, items in files.items():
        _write_history(path, items)
    _write_machines(folder, first)
    _write_pledges(folder, first, jobs)
    task.finish()
    return folder / FILE_NAME
