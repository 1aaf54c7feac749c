"""What an APEL export publishes, set against what the server already holds."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from condor_ledger.exports.result import Export


@dataclass
class Work:
    jobs: int = 0
    hepspec_hours: float = 0


# By SubmitHost and VO.
Totals = defaultdict[tuple[str, str], Work]


@dataclass
class Faults:
    """Records that share a fault, or old keys of one kind."""

    records: int = 0
    hepspec_hours: float = 0
    example_keys: list[str] = field(default_factory=list)


@dataclass
class ApelExport(Export):
    # The messages that were written, or that would have been.
    messages: int = 0
    # Records by how they stand to earlier publications: new, changed, unchanged or old.
    changes: Counter[str] = field(default_factory=Counter)
    # Job records that were published with other values.
    corrected_jobs: int = 0
    totals: Totals = field(default_factory=lambda: defaultdict(Work))
    earlier_totals: Totals = field(default_factory=lambda: defaultdict(Work))
    faults: defaultdict[str, Faults] = field(default_factory=lambda: defaultdict(Faults))
    # By the name of their format.
    old_keys: defaultdict[str, Faults] = field(default_factory=lambda: defaultdict(Faults))
    # Whether the server would have counted twice, so that nothing was written.
    is_stopped: bool = False
    # Whether SSM expects another layout.
    is_unseen: bool = False

    @property
    def has_changes(self) -> bool:
        return any(self.changes[kind] for kind in ("new", "changed", "old"))

    @property
    def awaits_other_month(self) -> bool:
        return "held_elsewhere" in self.coverage

    @property
    def total(self) -> Work:
        works = self.totals.values()
        return Work(sum(work.jobs for work in works), sum(work.hepspec_hours for work in works))
