"""The load record: what one extraction read, stored and missed, and where the next one resumes."""

from datetime import date
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, unquote

from pydantic import BaseModel, Field, model_validator

from condor_ledger.ledger.format_1 import completed_gap
from condor_ledger.ledger.journal import Journal
from condor_ledger.ledger.kinds import KINDS
from condor_ledger.storage.warehouse import Warehouse

Cursor = dict[str, Any]


class Stream(NamedTuple):
    """The unit with one writer and one series of loads: a source's files, or one remote schedd."""

    source: str
    schedd: str | None = None

    def __str__(self) -> str:
        return f"{self.source}@{self.schedd}" if self.schedd else self.source

    @classmethod
    def named(cls, name: str) -> "Stream":
        source, _, schedd = name.partition("@")
        return cls(source, schedd or None)

    @property
    def polled(self) -> "Stream":
        """The stream of the polls that go with this one. No source can have its name."""
        return Stream(f"{self.source}/poll", self.schedd)

    @property
    def folder_name(self) -> str:
        return quote(str(self), safe="@")

    def load_id(self, number: int) -> str:
        return f"{self}:{number}"

    def journal(self, warehouse: Warehouse) -> Journal:
        file_folders = [warehouse.ledger / kind / self.folder_name for kind in KINDS]
        return Journal(warehouse.loads / self.folder_name, file_folders)


def streams_in(warehouse: Warehouse) -> list[Stream]:
    """Every stream that left a record or a file."""
    parents = [warehouse.loads, *(warehouse.ledger / kind for kind in KINDS)]
    names = {folder.name for parent in parents for folder in parent.glob("*/")}
    return [Stream.named(unquote(name)) for name in sorted(names)]


class LedgerFile(BaseModel):
    """A Parquet file of the ledger, with enough about its rows to decide whether to open it."""

    path: str
    kind: str
    rows: int
    bytes: int
    sha256: str
    # The days on which its jobs ended, and those on which their ids were made.
    days: list[date]
    born_days: list[date]
    first_queued_date: int
    last_record_date: int
    schedds: list[str]
    has_routed_jobs: bool
    # Equal for files that have the same columns.
    columns_digest: str = ""
    # The end of the job that was read first.
    opening_date: int | None = None


class Gap(BaseModel):
    """Jobs that an input could not give. They lay between two jobs, where those are known."""

    input: str
    cause: str
    after_job_id: str | None = None
    after_date: int | None = None
    before_job_id: str | None = None
    before_date: int | None = None
    # A job that certainly came after the lost ones. Whatever covers the gap must hold it.
    later_job_id: str | None = None
    # Whether the cursor stayed, so that the next read reports the gap again or finds its place.
    holds_cursor: bool = False
    outlives_void: bool = True
    # The load that read the job before the gap, if that belongs to another stream.
    follows_load_id: str | None = None
    # The file, if one could not be read to its end, and what a whole copy is known by.
    unread_file: str | None = None
    file_keys: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _of_any_format(cls, gap: dict[str, Any]) -> dict[str, Any]:
        return completed_gap(gap)


class LateBound(BaseModel):
    """For a gap that no job had followed when it was reported: the first job that then did."""

    input: str
    after_job_id: str
    # The job must have ended after this, the end of the newest job that had been read.
    newest_date: int
    later_job_id: str | None = None


class QueueReading(BaseModel):
    is_ce: bool
    # Whether a schedd gave it. A file may be the output of a command that failed.
    is_asked: bool
    # By the schedd's own clock.
    seen_date: int
    schedds: list[str]
    jobs: int
    idle_jobs: int
    running_jobs: int
    held_jobs: int
    finished_jobs: int
    # The schedd's own counters, as its collector had them at `counted_date`.
    daemon_start_date: int | None = None
    counted_date: int | None = None
    submitted_jobs: int | None = None
    counted_jobs: int | None = None


class Load(BaseModel):
    source: str
    schedd: str | None
    number: int
    command: Literal["run", "import", "poll"]
    # The source as it was configured, so that removing it later changes no past job.
    source_kind: str
    routes_to: list[str]
    router: str | None
    started_date: float
    finished_date: float = 0
    inputs: list[str] = []
    records_read: int = 0
    stored: int = 0
    already_known: int = 0
    not_final: int = 0
    rejected: int = 0
    errors: list[str] = []
    gaps: list[Gap] = []
    # Those without a job yet are handed from load to load, and to a source's next name.
    late_bounds: list[LateBound] = []
    # The last loads of the source's earlier names, where this stream went on from them.
    continued_loads: list[str] = []
    thinned_inputs: list[str] = []
    files: list[LedgerFile] = []
    cursors: dict[str, Cursor] = {}
    # The reversals that the cursors have been wound back for.
    rewound_for: list[int] = []
    history_held_seconds: float | None = None
    has_rotated: bool = False
    # The keys of files that an earlier load could not read to their end, and this one did.
    whole_files: list[str] = []
    # The load since which the per-job folder was read without a break, under whatever name.
    folder_read_since: str | None = None
    warnings: list[str] = []
    queue: QueueReading | None = None
    # For a read of a history: the last poll of its queue before it, and the history's age if that
    # may be a copy.
    follows_queue_number: int | None = None
    copied_date: float | None = None
    # Why per-job files were not deleted. That comes after the commit, so no record has it.
    undeleted: str | None = Field(default=None, exclude=True)

    @property
    def stream(self) -> Stream:
        return Stream(self.source, self.schedd)

    @property
    def load_id(self) -> str:
        return self.stream.load_id(self.number)
