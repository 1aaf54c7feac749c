"""What each unattended command has on record: that it began, how it ended, and what only it could see.

A command that is alive holds a lock on its record, so one that was killed is told from one at work.
"""

import fcntl
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from condor_ledger.errors import DamageError, LedgerError, UsageError, as_ledger_error
from condor_ledger.health.findings import Finding, finding
from condor_ledger.storage.files import has_checksum, make_folder, write_durably
from condor_ledger.storage.manifest import read_manifest
from condor_ledger.storage.warehouse import Warehouse

# Damage stays on record until this command passes, whichever command met it.
VERIFY = "verify"
# Its findings of these kinds go sooner: one with any build, the other with a rebuild.
LOST_TABLES, WRONG_TABLES = "lost_tables", "wrong_tables"


class Attempt(BaseModel):
    name: str
    began_date: float
    # When the latest attempt began that ended well, or else the first one.
    since_date: float | None = None
    # None while it is under way, and if it was killed.
    ended_date: float | None = None
    # The tasks of a DAG hold no lock between them, so only their time limit shows that they died.
    is_of_dag: bool = False
    # While it is under way, those of the attempt before it.
    findings: list[Finding] = []


def attempts_folder(warehouse: Warehouse) -> Path:
    return warehouse.derived / "attempts"


def _path(warehouse: Warehouse, name: str) -> Path:
    return attempts_folder(warehouse) / f"{quote(name, safe='')}.json"


def _lock_path(warehouse: Warehouse, name: str) -> Path:
    return warehouse.root / "locks" / f"attempt-{quote(name, safe='')}.lock"


def _read(path: Path) -> Attempt | None:
    with suppress(OSError, ValidationError):
        return Attempt.model_validate_json(path.read_bytes())
    return None


def read_attempt(warehouse: Warehouse, name: str) -> Attempt | None:
    return _read(_path(warehouse, name))


def read_attempts(warehouse: Warehouse) -> list[Attempt]:
    return list(filter(None, map(_read, sorted(attempts_folder(warehouse).glob("*.json")))))


def _write(warehouse: Warehouse, attempt: Attempt) -> None:
    """A record that cannot be written must not hide the fault that it is about."""
    if warehouse.ledger.is_dir():
        with suppress(OSError):
            write_durably(_path(warehouse, attempt.name), attempt.model_dump_json().encode())


def record_beginning(warehouse: Warehouse, name: str, *, is_of_dag: bool = False) -> None:
    now = time.time()
    earlier = read_attempt(warehouse, name) or Attempt(name=name, began_date=now, since_date=now)
    begun = {"began_date": now, "ended_date": None, "is_of_dag": is_of_dag}
    _write(warehouse, earlier.model_copy(update=begun))


def record_end(warehouse: Warehouse, name: str, findings: Iterable[Finding] = ()) -> None:
    earlier, now, findings = read_attempt(warehouse, name), time.time(), list(findings)
    if not (earlier or findings):
        return
    began = earlier.began_date if earlier and earlier.ended_date is None else now
    ended = Attempt(name=name, began_date=began, ended_date=now, findings=findings)
    ended.since_date = (earlier.since_date if earlier and findings else None) or began
    _write(warehouse, ended)


def withdraw(warehouse: Warehouse, name: str, is_mended: Callable[[Finding], bool]) -> None:
    if (attempt := read_attempt(warehouse, name)) and any(map(is_mended, attempt.findings)):
        attempt.findings = [each for each in attempt.findings if not is_mended(each)]
        _write(warehouse, attempt)


def damage_finding(error: DamageError) -> Finding:
    return finding("damage", error.damage, f"{error.damage}.", error.next_step)


def table_finding(text: str, kind: str = WRONG_TABLES) -> Finding:
    return finding(kind, text, text, "Nothing is lost; run: condor-ledger rebuild")


def _add_to_verify(warehouse: Warehouse, found: Finding) -> None:
    known = earlier.findings if (earlier := read_attempt(warehouse, VERIFY)) else []
    record_end(warehouse, VERIFY, dict.fromkeys([*known, found]))


def record_damage(warehouse: Warehouse, error: DamageError) -> None:
    _add_to_verify(warehouse, damage_finding(error))


def record_unreadable_tables(warehouse: Warehouse, error: Exception) -> None:
    """The derived files that a query's error names, if they are indeed damaged."""
    for part in read_manifest(warehouse).parts():
        if part.path in str(error) and not has_checksum(warehouse.root / part.path, part.sha256):
            _add_to_verify(warehouse, table_finding(f"{warehouse.root / part.path} is damaged."))


def failure(name: str, cause: str) -> Finding:
    again = f"condor-ledger {name}" if name.isalpha() else name
    # Without the flag it would close last month before its day.
    again += " --scheduled" * (name == "monthly")
    return finding("failure", name, f"The last {name} {cause}", f"Mend that, and then run: {again}")


def record_failure(warehouse: Warehouse, name: str, error: BaseException) -> None:
    if isinstance(error, DamageError):
        record_damage(warehouse, error)
        if name != VERIFY:
            record_end(warehouse, name)
        return
    known = (
        as_ledger_error(error)
        if isinstance(error, Exception)
        else LedgerError("It was interrupted")
    )
    verb = "refused its configuration" if isinstance(error, UsageError) else "failed"
    cause = str(known) if known else f"{type(error).__name__}: {error}"
    # That `verify` could not check the books does not make them sound.
    earlier = read_attempt(warehouse, name)
    lasting = [f for f in earlier.findings if f.kind == "damage"] if earlier else []
    record_end(warehouse, name, [*lasting, failure(name, f"{verb}: {cause.rstrip('.')}.")])


@contextmanager
def attempting(warehouse: Warehouse, name: str) -> Iterator[list[Finding]]:
    """Yields a list for what the command finds. That stands until the command next ends."""
    findings: list[Finding] = []
    with ExitStack() as stack:
        with suppress(OSError):
            make_folder(_lock_path(warehouse, name).parent)
            fcntl.flock(stack.enter_context(_lock_path(warehouse, name).open("a+")), fcntl.LOCK_SH)
        record_beginning(warehouse, name)
        try:
            yield findings
        except BaseException as error:
            record_failure(warehouse, name, error)
            raise
        record_end(warehouse, name, findings)


def is_under_way(warehouse: Warehouse, attempt: Attempt) -> bool:
    if attempt.ended_date is not None or attempt.is_of_dag:
        return attempt.ended_date is None
    try:
        with _lock_path(warehouse, attempt.name).open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    # It may have ended since its record was read.
    return read_attempt(warehouse, attempt.name) != attempt


def findings_of(warehouse: Warehouse, attempt: Attempt, timeout_hours: float) -> list[Finding]:
    began = f"began at {datetime.fromtimestamp(attempt.began_date, UTC):%Y-%m-%d %H:%M} UTC"
    if attempt.ended_date is not None:
        return attempt.findings
    if not is_under_way(warehouse, attempt):
        cause = f"{began}, and died. Its machine may have stopped, or run out of memory."
    elif time.time() - attempt.began_date > timeout_hours * 3600:
        cause = f"{began}, and has still not ended."
    else:
        return attempt.findings
    return [*attempt.findings, failure(attempt.name, cause)]
