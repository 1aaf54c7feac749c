"""Proves that the ledger is as it was written, and that the derived tables follow from it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from datetime import date

import pyarrow as pa

from condor_ledger.catalog.checks import Finding, check_unique_keys, run_checks
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.stored import built_manifest
from condor_ledger.catalog.views import refresh_catalog
from condor_ledger.config.model import Config
from condor_ledger.errors import DamageError, LedgerError
from condor_ledger.ledger.entries import Entry, entry_journal, read_entries
from condor_ledger.ledger.erasures import checksums_of, erasures_in
from condor_ledger.ledger.index import read_index
from condor_ledger.ledger.journal import Journal
from condor_ledger.ledger.kinds import KINDS
from condor_ledger.ledger.loads import Load, streams_in
from condor_ledger.ledger.polls import lost_listings
from condor_ledger.progress import Progress
from condor_ledger.sqlmodels.graph import daily_tables, single_tables
from condor_ledger.storage import database
from condor_ledger.storage.files import sha256_of
from condor_ledger.storage.manifest import Manifest, read_manifest
from condor_ledger.storage.parquet import read_part
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.derive import derived_pieces
from condor_ledger.transform.fingerprints import rule_digests
from condor_ledger.transform.plan import Plan, planned
from condor_ledger.transform.pricing import PRICED_DAYS, is_priced, price_days
from condor_ledger.transform.publish import files_under, partition_paths
from condor_ledger.transform.queues import derive_queue_tables
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.staleness import staleness
from condor_ledger.transform.totals import are_equal_totals, sum_days

_RESTORE = "Restore it from a backup of the ledger."
_REBUILD = "Nothing is lost; run: condor-ledger rebuild"


@dataclass
class Verification:
    records: int = 0
    files: int = 0
    days: int = 0
    is_derived_again: bool = False
    findings: list[Finding] = field(default_factory=list)

    @property
    def has_errors(self) -> bool:
        return any(finding.is_error for finding in self.findings)

    def fail(self, message: str) -> None:
        self.findings.append(Finding("verify", True, message))


def _read_records(
    journal: Journal, at_least: int, result: Verification
) -> Iterator[dict[str, object]]:
    try:
        at_least = max(at_least, journal.last_number())
    except DamageError as error:
        result.fail(f"{error.finding}. {_RESTORE}")
        at_least = max(journal.numbers(), default=0)
    for number in range(1, at_least + 1):
        try:
            yield journal.read(number)[0]
            result.records += 1
        except DamageError as error:
            result.fail(f"{error.finding}. {_RESTORE}")


def _ledger_checksums(warehouse: Warehouse, result: Verification) -> dict[str, str]:
    """Read every record, and return the checksum that it gives each of its files."""
    built = read_manifest(warehouse)
    checksums: dict[str, str] = {}
    streams = {str(stream): stream for stream in streams_in(warehouse)}
    for name in built.heads.keys() - streams.keys():
        result.fail(f"All load records of {name} are missing from {warehouse.loads}. {_RESTORE}")
    for name, stream in streams.items():
        head = built.heads.get(name)
        for body in _read_records(stream.journal(warehouse), head.number if head else 0, result):
            load = Load.model_validate(body)
            # Only a queue's latest listing is kept, and it is checked with the build.
            checksums |= {file.path: file.sha256 for file in load.files if file.kind != "queue"}
            rows = sum(file.rows for file in load.files if KINDS[file.kind].is_counted)
            if rows != load.stored + load.rejected:
                result.fail(
                    f"The files of load {load.load_id} do not hold what it counted. {_RESTORE}"
                )
    for body in _read_records(entry_journal(warehouse), built.entry_count, result):
        checksums |= {a.path: a.sha256 for a in Entry.model_validate(body).attachments.values()}
    return checksums


def _erased_checksums(warehouse: Warehouse, result: Verification) -> dict[str, str]:
    """Each rewritten file must be as its last erasure left it, which began from the one before."""
    latest: dict[str, str] = {}
    for entry in erasures_in(read_entries(warehouse)).rewritings:
        for path, checksums in checksums_of(warehouse, entry).items():
            if latest.get(path, checksums["before"]) != checksums["before"]:
                result.fail(f"{warehouse.root / path} was changed between two erasures.")
            latest[path] = checksums["after"]
    return {path: sum_ for path, sum_ in latest.items() if not path.startswith("ledger/queue/")}


def _check_files(
    warehouse: Warehouse,
    checksums: Mapping[str, str],
    advice: str,
    result: Verification,
    progress: Progress,
) -> None:
    task = progress.task("checksums", "files")
    task.expect(len(checksums))
    for name, checksum in checksums.items():
        path = warehouse.root / name
        if not path.is_file():
            result.fail(f"{path} is missing. {advice}")
        elif sha256_of(path) != checksum:
            result.fail(f"{path} was changed after it was written. {advice}")
        result.files += 1
        task.advance(1, 1)
    task.finish()


def _digest(plan: Plan, rows: pa.Table | list[str]) -> Counter[str]:
    """The count and the hash of a table, or of some files, whatever the order of their rows."""
    connection = plan.session.connection
    with ExitStack() as stack:
        if isinstance(rows, pa.Table):
            relation = stack.enter_context(database.registered(connection, rows))
        else:
            relation = database.parquet_scan(plan.session.warehouse.root, rows)
        query = f"select count(*) as rows, sum(hash(row)) as hash from (from {relation}) as row"
        (digest,) = database.rows(connection, query)
    return Counter(digest if digest["rows"] else ())


def _derive_single_tables(plan: Plan, result: Verification) -> None:
    for table in single_tables():
        if plan.fingerprints[table] != plan.built.fingerprints.get(table):
            message = f"{table} follows older settings until the next run, and was not verified."
            result.findings.append(Finding("verify", False, message))
        elif _digest(plan, plan.session.table(table)) != _digest(
            plan, [plan.built.tables[table].path]
        ):
            result.fail(f"{table} differs from the ledger. {_REBUILD}")


def _derive_queue_tables(plan: Plan, result: Verification) -> None:
    session = plan.session
    if lost := lost_listings(session.warehouse, session.index):
        message = f"{session.warehouse.root / lost[0]} is missing or changed. A poll replaces it."
        result.findings.append(Finding("verify", False, message))
    elif rule_digests(session.rules) == plan.built.rule_digests:
        for table, rows in derive_queue_tables(plan).items():
            part = plan.built.tables.get(table)
            if not part or _digest(plan, rows) != _digest(plan, [part.path]):
                result.fail(f"{table} differs from the ledger. {_REBUILD}")


def _derive_daily_tables(plan: Plan, result: Verification, progress: Progress) -> None:
    built = plan.built
    plan.days |= {date.fromisoformat(name) for name in built.days}
    task = progress.task("deriving again", "days")
    task.expect(len(plan.days))
    for batch in plan.batches():
        stored_days = [built.days[name] for day in batch if (name := str(day)) in built.days]
        digests: dict[str, Counter[str]] = defaultdict(Counter)
        for table, piece in derived_pieces(plan.session, batch):
            digests[table] += _digest(plan, piece)
        for table in daily_tables():
            paths = [day.parts[table].path for day in stored_days if table in day.parts]
            if digests[table] != (_digest(plan, paths) if paths else Counter()):
                result.fail(
                    f"{table} differs from the ledger between {batch[0]} and {batch[-1]}. {_REBUILD}"
                )
        result.days += len(batch)
        task.advance(len(batch), len(batch))
    task.finish()


def _derive_again(
    warehouse: Warehouse, rules: Rules, built: Manifest, result: Verification, progress: Progress
) -> None:
    stale = staleness(rules.config, warehouse, built)
    result.findings += [Finding("verify", False, text) for text in stale.problems + stale.warnings]
    index = read_index(warehouse, built, from_scratch=True, as_built=True)
    with planned(warehouse, rules, index=index) as plan:
        if any(plan.fingerprints[n] != built.fingerprints.get(n) for n in daily_tables()) or (
            rule_digests(rules)["host_table"] != built.rule_digests.get("host_table")
        ):
            message = (
                "The tables follow other rules until the next run, and were not derived again."
            )
            result.findings.append(Finding("verify", False, message))
            return
        _derive_single_tables(plan, result)
        _derive_queue_tables(plan, result)
        _derive_daily_tables(plan, result, progress)
    _sum_again(warehouse, rules, built, result)
    result.is_derived_again = True


def _sum_again(warehouse: Warehouse, rules: Rules, built: Manifest, result: Verification) -> None:
    for name, fresh in sum_days(warehouse, built, rules.config.limits, built.days).items():
        stored = read_part(warehouse, built.tables.get(name))
        if stored is None or not are_equal_totals(stored, fresh):
            result.fail(f"{name} differs from the sum of the jobs. {_REBUILD}")
    if is_priced(rules) and rule_digests(rules) == built.rule_digests:
        # A rate that only moved to another line prices as it did.
        fresh = price_days(warehouse, built, rules, built.days).drop_columns("cause")
        stored = read_part(warehouse, built.tables.get(PRICED_DAYS))
        if stored is None or not stored.drop_columns("cause").cast(fresh.schema).equals(fresh):
            result.fail(f"The charges differ from the price of the jobs. {_REBUILD}")


def verify(config: Config, progress: Progress) -> Verification:
    rules = Rules.read(config)
    warehouse = Warehouse.open(config.warehouse)
    refresh_catalog(warehouse)
    result = Verification()
    checksums = _ledger_checksums(warehouse, result)
    if not result.has_errors:
        # A record and its file from before an erasure would vouch for each other.
        checksums |= _erased_checksums(warehouse, result)
    _check_files(warehouse, checksums, _RESTORE, result, progress)
    if result.has_errors:
        return result
    # Nothing can build on a read-only copy, and no lock can be taken there.
    with warehouse.lock("build") if warehouse.is_writable else nullcontext():
        try:
            built = built_manifest(warehouse)
        except LedgerError as error:
            result.fail(str(error))
            return result
        partitions = partition_paths(built)
        derived = {part.path: part for part in built.parts()} | partitions
        _check_files(
            warehouse, {path: p.sha256 for path, p in derived.items()}, _REBUILD, result, progress
        )
        for path in (
            path for table in daily_tables() for path in files_under(warehouse.root, table)
        ):
            if path.endswith(".parquet") and path not in partitions:
                result.fail(
                    f"{warehouse.root / path} is from no build, and misleads other readers. {_REBUILD}"
                )
        if not result.has_errors:
            _derive_again(warehouse, rules, built, result, progress)
            with QuerySession(warehouse, built, config.limits) as queries:
                result.findings += [*run_checks(queries), *check_unique_keys(queries)]
    return result
