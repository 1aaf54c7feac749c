"""Prices a build's day files. It reads them as they are, so a change of rates derives no job again."""

from collections.abc import Collection
from datetime import date
from decimal import Decimal
from itertools import groupby

import duckdb
import pyarrow as pa

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.stored import JOBS_WITH_SITE_COLUMNS, StoredTables
from condor_ledger.config.model import Limits
from condor_ledger.errors import UsageError
from condor_ledger.ledger.index import read_stored
from condor_ledger.ledger.pseudonyms import Pseudonyms
from condor_ledger.storage import database
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.memos import digest_of
from condor_ledger.storage.parquet import read_part, write_tables
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.totals import without_days

PRICED_DAYS = "priced_days"
_FIXED = "nullif(regexp_extract(fixed_conditions, '{}:([01])', 1), '') = '1'"
_JOBS = "(select *, cpu_hours / nullif(core_hours, 0) as cpu_efficiency from ({}))"


class PricingSession(QuerySession):
    """Its `judged_jobs` are the listed days' jobs, with the outcome of each rate's condition."""

    def __init__(self, warehouse: Warehouse, manifest: Manifest, rules: Rules) -> None:
        super().__init__(warehouse, manifest, rules.config.limits, "days_listed")
        self._tables = StoredTables(warehouse, manifest)
        self._lines = {
            r["condition_sql"]: r["line"] for r in rules.rows["rates"] if r["condition_sql"]
        }
        # A condition can name a person, so an erased job knows it by a keyed digest.
        pseudonyms = Pseudonyms.read(rules.config, warehouse) if self._lines else None
        self._digests = {sql: pseudonyms and pseudonyms.digest(sql)[:8] for sql in self._lines}
        numbered = enumerate(self._digests.items(), start=1)
        rows = [{"position": n, "condition_sql": sql, "digest": d} for n, (sql, d) in numbered]
        self.supply("conditions", rows)
        for sql, line in self._lines.items():
            try:
                (kind,) = self.connection.sql(f"select {sql} from {self._jobs([])}").types
                cause = None if str(kind).lower() == "boolean" else "it is not true or false"
            except duckdb.Error as error:
                cause = str(error).splitlines()[0].rstrip(".")
            if cause:
                raise UsageError(
                    f"{rules.config.rates}, line {line}: the condition cannot be used: {cause}. "
                    "What was read is stored. Correct the line, and run again."
                )

    def _jobs(self, days: Collection[date]) -> str:
        return _JOBS.format(self._tables.query(JOBS_WITH_SITE_COLUMNS, days))

    def needs(self, name: str) -> set[str]:
        return {"listed_days"} if name == "judged_jobs" else super().needs(name)

    def definition(self, name: str) -> str:
        if name != "judged_jobs":
            return super().definition(name)
        # NULL stands for an error, which one job's odd value must not turn into a failed build.
        outcomes = ", ".join(
            f"coalesce({_FIXED.format(digest)}, try({sql} is true))"
            if digest
            else f"try({sql} is true)"
            for sql, digest in self._digests.items()
        )
        jobs = self._jobs(database.column(self.connection, "from listed_days"))
        return f"select ad_hash, [{outcomes}]::boolean[] as outcomes from {jobs}"


def is_priced(rules: Rules) -> bool:
    return bool(rules.rows["rates"] or rules.rows["allocations"])


def price_days(
    warehouse: Warehouse, manifest: Manifest, rules: Rules, days: Collection[str]
) -> pa.Table:
    """A month at a time, so that memory does not grow with the years."""
    months = [list(names) for _, names in groupby(sorted(days), lambda name: name[:7])]
    pieces = []
    with PricingSession(warehouse, manifest, rules) as session:
        for names in months or [[]]:
            session.supply_values("listed_days", map(date.fromisoformat, names))
            pieces.append(session.table(PRICED_DAYS))
    return pa.concat_tables(pieces)


def add_prices(warehouse: Warehouse, built: Manifest, manifest: Manifest, rules: Rules) -> None:
    """Only the days whose files changed are priced again, unless the rates did."""
    if not is_priced(rules):
        return
    inputs = digest_of([manifest.code_digest, rules.rows["rates"], rules.rows["allocations"]])
    manifest.table_inputs[PRICED_DAYS] = inputs
    is_alike, changed = built.holds(warehouse, PRICED_DAYS, inputs), manifest.days_unlike(built)
    if is_alike and not changed:
        manifest.tables |= {
            name: part for name, part in built.tables.items() if name == PRICED_DAYS
        }
        return
    earlier = read_stored(warehouse, built, PRICED_DAYS) if is_alike else None
    days = manifest.days.keys() if earlier is None else manifest.days.keys() & changed
    priced = price_days(warehouse, manifest, rules, days)
    if earlier is not None:
        priced = pa.concat_tables([without_days(earlier, changed).cast(priced.schema), priced])
    manifest.tables |= write_tables(
        warehouse, {PRICED_DAYS: priced.sort_by("end_day").combine_chunks()}
    )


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
