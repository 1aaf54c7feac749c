"""Proves that the ledger is as it was written, and that the derived tables follow from it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from datetime import date

import pyarrow as pa

from condor_ledger.books import Books
from condor_ledger.catalog.file import refresh_catalog
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.errors import DamageError, LedgerError
from condor_ledger.health.attempts import (
    LOST_TABLES,
    VERIFY,
    WRONG_TABLES,
    attempting,
    damage_finding,
    record_damage,
    table_finding,
)
from condor_ledger.health.findings import Finding, notice
from condor_ledger.health.of_tables import check_findings
from condor_ledger.ledger.audit import Audit
from condor_ledger.ledger.column_check import column_fault
from condor_ledger.ledger.erasures import read_erasures
from condor_ledger.ledger.index import read_index, read_stored
from condor_ledger.ledger.polls import lost_listings
from condor_ledger.ledger.pseudonyms import Pseudonyms
from condor_ledger.ledger.sent_copies import SentCopies
from condor_ledger.pipeline.confirming import broken_closings
from condor_ledger.progress import Progress
from condor_ledger.sqlmodels.graph import BUILD, daily_tables, stored_inputs, total_tables
from condor_ledger.storage import database
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.files import sha256_of
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.threads import map_in_threads
from condor_ledger.transform.derive import derived_pieces
from condor_ledger.transform.digests import EVERY_DAY, rule_digests
from condor_ledger.transform.plan import Plan, planned
from condor_ledger.transform.pricing import PRICED_DAYS, is_priced, price_days
from condor_ledger.transform.publish import files_under, partition_paths
from condor_ledger.transform.single_tables import derive_tables, given_tables, sessions_and_tables
from condor_ledger.transform.totals import Summing, are_equal_totals

_MOST_ON_RECORD = 20


@dataclass
class Verification:
    records: int = 0
    files: int = 0
    days: int = 0
    is_derived_again: bool = False
    findings: list[Finding] = field(default_factory=list)

    @property
    def has_errors(self) -> bool:
        return any(each.needs_attention for each in self.findings)

    def fail(self, text: str, kind: str = WRONG_TABLES) -> None:
        self.findings.append(table_finding(text, kind))

    def remark(self, text: str) -> None:
        self.findings.append(notice("unverified", text, text, ""))


def require_sound_ledger(books: Books) -> None:
    for error in Audit(books.warehouse, books.config.limits, books.progress).damage[:1]:
        record_damage(books.warehouse, error)
        raise error


def _forgeries(books: Books) -> Iterator[DamageError]:
    """What an edit leaves behind, even if the checksums were made to fit it."""
    index = read_index(books.warehouse, Manifest(), from_scratch=True)
    files = index.live_files().select(["path", "kind", "load_id"]).to_pylist()
    task = books.progress.task("columns", "files")
    task.expect(len(files))

    def check(file: dict[str, str]) -> DamageError | None:
        task.advance(1, 1)
        return column_fault(books.warehouse, file)

    yield from filter(
        None, map_in_threads(check, files, ResourceBudget(books.config.limits).threads)
    )
    task.finish()
    yield from map(DamageError, broken_closings(books))


def _check_ledger(books: Books, result: Verification) -> None:
    audit = Audit(books.warehouse, books.config.limits, books.progress)
    result.records, result.files = audit.records, audit.files
    result.findings += map(damage_finding, audit.damage)
    if not audit.damage:
        result.findings += map(damage_finding, _forgeries(books))
        if SentCopies(books.config, books.warehouse).forgotten():
            result.remark(
                "The ledger lacks things that were sent. See which with: condor-ledger status"
            )
    try:
        if key_digest := not audit.damage and read_erasures(books.warehouse).key_digest:
            Pseudonyms.open(books.config, books.warehouse, key_digest)
    except DamageError as error:
        result.findings.append(damage_finding(error))


def _check_derived_files(books: Books, result: Verification) -> None:
    root, partitions = books.warehouse.root, partition_paths(books.manifest)
    parts = {part.path: part for part in books.manifest.parts()} | partitions
    result.files += len(parts)
    for name, part in parts.items():
        if not (root / name).is_file():
            result.fail(f"{root / name} is missing.", LOST_TABLES)
        elif sha256_of(root / name) != part.sha256:
            result.fail(f"{root / name} was changed after it was written.")
    for name in (name for table in daily_tables() for name in files_under(root, table)):
        if name.endswith(".parquet") and name not in partitions:
            result.fail(f"{root / name} is from no build, and misleads other readers.")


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
    warehouse, built = plan.session.warehouse, plan.built
    has_same_rules = rule_digests(plan.session.rules) == built.rule_digests
    lost = lost_listings(warehouse, plan.session.index)
    if lost:
        result.remark(f"{warehouse.root / lost[0]} is missing or changed. A poll replaces it.")
    given = given_tables(plan)
    fresh = {
        name: given.get(name) for name in stored_inputs() if name not in plan.session.rules.rows
    }
    for session, names in sessions_and_tables(plan):
        if session is plan.session:
            due = [name for name in names if plan.table_rules[name] == built.table_rules.get(name)]
            for name in set(names) - set(due):
                result.remark(
                    f"{name} follows older settings until the next run, and was not verified."
                )
        else:
            due = names if has_same_rules and not lost else []
        fresh |= dict.fromkeys(due) | derive_tables(session, due)
    for name, rows in fresh.items():
        stored = _digest(plan, [built.tables[name].path]) if name in built.tables else Counter()
        if stored != (Counter() if rows is None else _digest(plan, rows)):
            result.fail(f"{name} differs from the ledger.")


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
                result.fail(f"{table} differs from the ledger between {batch[0]} and {batch[-1]}.")
        result.days += len(batch)
        task.advance(len(batch), len(batch))
    task.finish()


def _derive_again(books: Books, built: Manifest, result: Verification) -> None:
    stale, rules = books.staleness(), books.rules
    for text in stale.problems + stale.warnings:
        result.remark(text)
    index = read_index(books.warehouse, built, from_scratch=True, as_built=True)
    with planned(books.warehouse, rules, index=index) as plan:
        if any(
            plan.table_rules[n] != built.table_rules.get(n) for n in (*daily_tables(), EVERY_DAY)
        ) or (rule_digests(rules)["host_table"] != built.rule_digests.get("host_table")):
            result.remark(
                "The tables follow other rules until the next run, and were not derived again."
            )
            return
        _derive_single_tables(plan, result)
        _derive_daily_tables(plan, result, books.progress)
    _sum_again(books, built, result)
    result.is_derived_again = True


def _sum_again(books: Books, built: Manifest, result: Verification) -> None:
    warehouse, rules = books.warehouse, books.rules
    with Summing(warehouse, built, rules.config.limits) as summing:
        for name in total_tables():
            stored = read_stored(warehouse, built, name)
            if stored is None or not are_equal_totals(stored, summing.total(name, built.days)):
                result.fail(f"{name} differs from the sum of the jobs.")
    if is_priced(rules) and rule_digests(rules) == built.rule_digests:
        # A rate that only moved to another line prices as it did.
        fresh = price_days(warehouse, built, rules, built.days).drop_columns("cause")
        stored = read_stored(warehouse, built, PRICED_DAYS)
        if stored is None or not stored.drop_columns("cause").cast(fresh.schema).equals(fresh):
            result.fail("The charges differ from the price of the jobs.")


def tables_with_repeated_keys(queries: QuerySession) -> Iterator[str]:
    """The check that the tags `unique` of the stored tables stand for."""
    for name, model in BUILD.layer("marts").items():
        table, key = f"stored.{name}", model.columns_in("unique")
        if key and queries.has_rows(table) and len(queries.repeated_keys(table, key)):
            yield name


def _check_tables(books: Books, result: Verification) -> None:
    try:
        built = books.manifest
    except LedgerError:
        result.fail(
            f"The tables in {books.warehouse.derived} are missing or incomplete.", LOST_TABLES
        )
        return
    _check_derived_files(books, result)
    if result.has_errors:
        return
    _derive_again(books, built, result)
    with books.queries() as queries:
        result.findings += check_findings(queries)
        for name in tables_with_repeated_keys(queries):
            result.fail(f"A key stands in {name} more than once.")


def verify(books: Books) -> Verification:
    """What it finds wrong stays on record until it next passes."""
    warehouse, result = books.warehouse, Verification()
    with attempting(warehouse, VERIFY) as on_record:
        _check_ledger(books, result)
        if not result.has_errors:
            refresh_catalog(warehouse)
            # Nothing can build on a read-only copy, and no lock can be taken there.
            with warehouse.lock("build") if warehouse.is_writable else nullcontext():
                _check_tables(books, result)
        on_record += [
            each for each in result.findings if each.kind in ("damage", LOST_TABLES, WRONG_TABLES)
        ][:_MOST_ON_RECORD]
    return result
