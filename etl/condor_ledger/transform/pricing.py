"""Prices a build's day files. It reads them as they are, so a change of rates derives no job again."""

from collections.abc import Collection, Iterable
from datetime import date
from decimal import Decimal
from itertools import groupby

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.stored import JOBS_WITH_SITE_COLUMNS, StoredTables
from condor_ledger.config.model import Limits
from condor_ledger.errors import UsageError
from condor_ledger.ledger.index import read_stored
from condor_ledger.ledger.pseudonyms import Pseudonyms
from condor_ledger.sqlmodels.graph import stored_types
from condor_ledger.storage import database
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.memos import digest_of
from condor_ledger.storage.parquet import read_part, write_tables
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.billing_rules import RUN_COLUMNS
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.totals import without_days

PRICED_DAYS, PRICED_QUEUE = "priced_days", "priced_queue"
_JOBS = "(select *, cpu_hours / nullif(core_hours, 0) as cpu_efficiency from ({}))"
# NULL stands for an error, which one job's odd value must not turn into a failed build.
_OUTCOME = (
    "case when try({0} is not true) then null when try({0} is true) then '{1} ' else '-{1} ' end"
)


class PricingSession(QuerySession):
    """Its `judged_runs` are the runs of the listed days' jobs, with the conditions that each meets."""

    def __init__(self, warehouse: Warehouse, manifest: Manifest, rules: Rules) -> None:
        super().__init__(warehouse, manifest, rules.config.limits, "days_listed")
        self._tables = StoredTables(warehouse, manifest)
        self._lines = {
            r["condition_sql"]: r["line"] for r in rules.rows["rates"] if r["condition_sql"]
        }
        # A condition can name a person, so an erased job knows it by a keyed digest.
        pseudonyms = Pseudonyms.read(rules.config, warehouse) if self._lines else None
        rows = [
            {
                "position": n,
                "condition_sql": sql,
                "digest": pseudonyms and pseudonyms.digest(sql)[:8],
            }
            for n, sql in enumerate(self._lines, start=1)
        ]
        self.offer("conditions", rows)
        self.offer("billing_settings", rules.rows["billing_settings"])
        self._rate_table = rules.config.rates

    def require_usable_conditions(self) -> None:
        """They may name the site's own columns, so the manifest must follow today's rules."""
        if self._lines and self._fault_of(self._lines):
            sql = next(sql for sql in self._lines if self._fault_of([sql]))
            raise UsageError(
                f"{self._rate_table}, line {self._lines[sql]}: the condition cannot be used: "
                f"{self._fault_of([sql])}. What was read is stored. Correct the line, and run again."
            )

    def _fault_of(self, conditions: Iterable[str]) -> str | None:
        try:
            types = self.connection.sql(
                f"select {', '.join(conditions)} from {self._runs([])}"
            ).types
        except duckdb.Error as error:
            return str(error).splitlines()[0].rstrip(".")
        return (
            None
            if {str(each).lower() for each in types} == {"boolean"}
            else "it is not true or false"
        )

    def _runs(self, days: Collection[date], *, of_queues: bool = False) -> str:
        """Each with its job's columns. A queued job is taken as one run."""
        jobs = _JOBS.format(self._tables.query(JOBS_WITH_SITE_COLUMNS, days))
        own = [name for name in RUN_COLUMNS if name not in self._tables.site_column_types]
        runs = f"select ad_hash, run_number, {', '.join(own)} from ({self._tables.query('job_runs', days)})"
        hidden = ", ".join(name for name in own if name in stored_types("jobs"))
        joined = f"from (select * exclude ({hidden}) from {jobs}) join ({runs}) using (ad_hash)"
        if of_queues:
            theirs = ", ".join(map(database.quoted, self._tables.site_column_types)) or "''"
            joined += f""" union all by name select columns(lambda name: name not in ({theirs})),
                1 as run_number from ({self._tables.query("unfinished_jobs")})"""
        return f"({joined})"

    def needs(self, name: str) -> set[str]:
        return {"listed_days"} if name == "judged_runs" else super().needs(name)

    def definition(self, name: str) -> str:
        if name != "judged_runs":
            return super().definition(name)
        if not self._lines:
            return database.no_rows(self.graph.inputs[name].types)
        # Listing only what is met keeps a row short, however many conditions there are.
        met = ", ".join(_OUTCOME.format(sql, n) for n, sql in enumerate(self._lines, start=1))
        days = database.column(self.connection, "from listed_days")
        runs = self._runs(days, of_queues=not days)
        return f"select ad_hash, run_number, concat({met}) as met from {runs}"


def is_priced(rules: Rules) -> bool:
    return any(rules.rows[name] for name in ("rates", "allocations", "manual_charges"))


def price_days(
    warehouse: Warehouse, manifest: Manifest, rules: Rules, days: Collection[str]
) -> pa.Table:
    """With all manual charges. A month at a time, so that memory does not grow with the years."""
    months = [list(names) for _, names in groupby(sorted(days), lambda name: name[:7])]
    schema = database.arrow_schema(stored_types(PRICED_DAYS))
    pieces = [schema.empty_table()]
    with PricingSession(warehouse, manifest, rules) as session:
        session.require_usable_conditions()
        for names in months:
            session.supply_values("listed_days", map(date.fromisoformat, names))
            pieces.append(session.table(PRICED_DAYS).cast(schema))
        if rules.rows["manual_charges"]:
            session.supply("manual_charges", rules.rows["manual_charges"])
            pieces.append(pa.Table.from_pylist(session.rows("manual_days"), schema))
    return in_order(pa.concat_tables(pieces))


def in_order(priced: pa.Table) -> pa.Table:
    """The sort keeps the order within a day."""
    keys = [("end_day", "ascending"), ("manual_amount", "ascending")]
    return priced.sort_by(keys).combine_chunks()


def price_queue(warehouse: Warehouse, manifest: Manifest, rules: Rules) -> pa.Table:
    with PricingSession(warehouse, manifest, rules) as session:
        session.require_usable_conditions()
        session.supply_values("listed_days", [])
        session.supply("priced_runs", session.table("queued_runs"))
        return session.table(PRICED_DAYS).select(list(stored_types(PRICED_QUEUE)))


def add_prices(warehouse: Warehouse, built: Manifest, manifest: Manifest, rules: Rules) -> None:
    """Only the days whose files changed are priced again, unless the rates did."""
    if not is_priced(rules):
        return
    factors = [(row["project"], row["rate_factor"]) for row in rules.rows["projects"]]
    tables = [rules.rows[n] for n in ("rates", "allocations", "billing_settings")]
    inputs = digest_of([manifest.code_digest, factors, tables, rules.rows["manual_charges"]])

    def is_alike(name: str, own_inputs: str) -> bool:
        manifest.table_inputs[name] = own_inputs
        if is_held := built.holds(warehouse, name, own_inputs):
            manifest.tables |= {n: part for n, part in built.tables.items() if n == name}
        return is_held

    queue = manifest.tables.get("unfinished_jobs")
    if rules.rows["allocations"] and queue and not is_alike(PRICED_QUEUE, inputs + queue.sha256):
        manifest.tables |= write_tables(
            warehouse, {PRICED_QUEUE: price_queue(warehouse, manifest, rules)}
        )
    has_same_rates, changed = is_alike(PRICED_DAYS, inputs), manifest.days_unlike(built)
    if has_same_rates and not changed:
        return
    manifest.tables.pop(PRICED_DAYS, None)
    earlier = read_stored(warehouse, built, PRICED_DAYS) if has_same_rates else None
    days = manifest.days.keys() if earlier is None else manifest.days.keys() & changed
    priced = price_days(warehouse, manifest, rules, days)
    if earlier is not None:
        kept = without_days(earlier, changed).filter(pc.field("manual_amount").is_null())
        priced = in_order(pa.concat_tables([kept.cast(priced.schema), priced]))
    manifest.tables |= write_tables(warehouse, {PRICED_DAYS: priced})


def moved_charges(
    warehouse: Warehouse, built: Manifest, manifest: Manifest, limits: Limits
) -> dict[str, tuple[Decimal, Decimal]]:
    def charges(of: Manifest) -> dict[str, Decimal]:
        if read_part(warehouse, of.tables.get(PRICED_DAYS)) is None:
            return {}
        with QuerySession(warehouse, of, limits) as queries:
            return {row["month"]: row["amount"] for row in queries.rows("month_charges")}

    if built.tables.get(PRICED_DAYS) == manifest.tables.get(PRICED_DAYS):
        return {}
    before, after, zero = charges(built), charges(manifest), Decimal("0.00")
    pairs = {m: (before.get(m, zero), after.get(m, zero)) for m in sorted({*before, *after})}
    return {month: (old, new) for month, (old, new) in pairs.items() if old != new}
