"""The made-up site's machines and the groups that use them."""

from datetime import UTC, date, datetime
from typing import NamedTuple

from condor_ledger.periods import add_months, first_day

DOMAIN = "example.org"
MONTHS = 14


def month_start(first: str, months_later: int) -> date:
    return first_day(add_months(first, months_later))


def seconds_at(day: date) -> int:
    return int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())


class Generation(NamedTuple):
    name: str
    prefix: str
    machines: int
    cores: int
    score_per_core: float
    # How the site came to know the score; each generation shows another convention.
    advertised: str | None
    gpus: int = 0
    # The months, counted from the first, in which the machines are in service.
    first_month: int = 0
    last_month: int = MONTHS

    def hosts(self) -> list[str]:
        return [f"{self.prefix}{number:02d}.{DOMAIN}" for number in range(1, self.machines + 1)]


GENERATIONS = (
    Generation("Broadwell 2017", "bdw", 3, 16, 9.8, None, last_month=8),
    Generation("Skylake 2019", "skx", 4, 20, 11.4, "HEPSPEC06"),
    Generation("Rome 2021", "rome", 2, 32, 14.2, "HEPSPEC"),
    Generation("Genoa 2024", "gen", 2, 64, 21.6, "HEPscore23", first_month=6),
    Generation("GPU 2023", "gpu", 1, 32, 16.5, "HEPscore23", gpus=4),
)
# A machine on loan that nobody benchmarked, and one with a bad disk.
UNSCORED_HOST = f"loan01.{DOMAIN}"
FAULTY_HOST = f"skx03.{DOMAIN}"
DRAINING_HOST = f"gen02.{DOMAIN}"


class Group(NamedTuple):
    name: str
    share_of_jobs: float
    owners: tuple[str, ...]
    schedd: str
    cores: tuple[int, ...]
    typical_hours: float
    cpu_efficiency: float
    memory_mib_per_core: int
    ce: str | None = None
    project: str | None = None
    gpus: int = 0


GROUPS = (
    Group("atlas", 0.27, ("atlas001", "atlas002"), "ap1", (8, 8, 8, 1), 17, 0.91, 2000, ce="ce1"),
    Group("cms", 0.15, ("cms001",), "ap2", (8,), 19, 0.78, 2500, ce="ce2"),
    Group("lhcb", 0.12, ("lhcb001",), "ap1", (1,), 26, 0.97, 2000, ce="ce1"),
    Group("dune", 0.05, ("dune001",), "ap2", (1, 4), 9, 0.72, 4000, ce="ce2"),
    Group(
        "astro",
        0.14,
        ("astro01", "astro02"),
        "ap3",
        (1, 4, 16),
        6,
        0.84,
        2000,
        project="Sky survey",
    ),
    Group(
        "bio", 0.17, ("bio01", "bio02", "bio03"), "ap3", (1, 2), 3, 0.55, 8000, project="Genomics"
    ),
    Group("chem", 0.05, ("chem01",), "ap3", (8, 16), 8, 0.93, 1000, project="Catalysis"),
    Group("ml", 0.04, ("ml01", "ml02"), "ap3", (4,), 13, 0.35, 8000, project="Imaging", gpus=1),
    Group("guest", 0.01, ("guest01",), "ap3", (1,), 4, 0.6, 2000),
)
