"""What the scenarios share: the sites, the files of ads, and the rate of condor_history."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import numpy as np

import condor_ledger
from benchmarks.ads import evenly, write_history
from benchmarks.measuring import (
    Cost,
    ledger,
    measure,
    preload,
    show,
)
from support import pool
from support.site import ROOT

PEER = ROOT / ".tools/peer"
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


def require_jobs(site: Path, count: int) -> None:
    found = condor_ledger.connect(site / "warehouse").sql("select count(*) from jobs").fetchall()
    assert found == [(count,)], f"{site} holds {found} jobs, not {count}"


@dataclass
class Bench:
    # Inside the pool's chroot, where HTCondor's own tools can see it.
    folder: Path
    million: int
    other_release: Path | None = None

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
    def client(self) -> Path:
        """The newest condor_history of conda-forge, which is the fastest that we know."""
        if not (path := PEER / "bin/condor_history").exists():
            create = ["micromamba", "create", "--quiet", "--yes", "--prefix", PEER]
            measure(*create, "--channel", "conda-forge", "htcondor-utils")
        return path

    @cached_property
    def history_rate(self) -> float:
        command = [self.client, "-forwards", "-file", preload(self.tenth(0))]
        whole = ["env", "CONDOR_CONFIG=ONLY_ENV", *command, "-af", *ATTRIBUTES.split()]
        cost = min(measure(*whole) for _ in range(3))
        version = next(PEER.glob("conda-meta/htcondor-utils-*")).name.split("-")[2]
        rate = self.million / cost.seconds
        show(f"`condor_history -af` {version}, 20 attributes, best of 3", f"{cost.seconds:.1f} s")
        return rate

    def imported(self, path: Path, settings: str = SETTINGS) -> Cost:
        """The import of a million ads into a new site."""
        site = self.site("million", settings)
        cost = ledger(site, "import", path)
        require_jobs(site, self.million)
        return cost

    def one_day(self) -> Path:
        path = self.folder / "one-day"
        return path if path.exists() else write_history(path, 0, evenly(self.million, START, 1))
