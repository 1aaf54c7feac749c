"""Derives the stored tables that are one file each. One whose inputs did not change is left as it is."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import ceil

import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.ledger.index import read_stored
from condor_ledger.ledger.polls import lost_listings
from condor_ledger.sqlmodels.graph import (
    QUEUE,
    queue_tables,
    single_marts,
    stored_inputs,
    stored_types,
)
from condor_ledger.storage.database import arrow_schema
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.parquet import write_tables
from condor_ledger.transform.digests import table_inputs
from condor_ledger.transform.machines import SPAN_TABLES
from condor_ledger.transform.plan import Plan
from condor_ledger.transform.session import BuildSession

# It is fixed, so that the tables are the same under any limits.
_SLICE_JOBS = 120_000


def as_stored(name: str, rows: Iterable[dict[str, object]] | pa.Table) -> pa.Table:
    is_table = isinstance(rows, pa.Table)
    return rows if is_table else pa.Table.from_pylist(list(rows), arrow_schema(stored_types(name)))


def given_tables(plan: Plan) -> dict[str, pa.Table]:
    """The inputs of which each build keeps a copy."""
    given = {name: plan.session.inputs[name] for name in stored_inputs()}
    return {name: as_stored(name, rows) for name, rows in given.items() if len(rows)}


def derive_tables(session: BuildSession, names: Iterable[str]) -> dict[str, pa.Table]:
    """Those of them that can have rows."""
    due = [name for name in names if session.can_have_rows(name)]
    is_of_queues = session.graph is QUEUE
    sliced = [name for name in due if is_of_queues and "queue_slice" in QUEUE.upstream([name])]
    tables = {name: [session.table(name)] for name in due if name not in sliced}
    slices = ceil(len(session.table("sighting_states")) / _SLICE_JOBS) if sliced else 0
    for number in range(slices):
        session.supply_row("queue_slice", slice=number, slices=slices)
        for name in sliced:
            tables.setdefault(name, []).append(session.table(name))
    return {name: pa.concat_tables(pieces) for name, pieces in tables.items()}


def _offer_last_build(session: BuildSession, plan: Plan) -> None:
    """Hand the queues' models what they extend. After a void or an erasure they start from nothing."""
    built = plan.built
    if plan.is_whole or any(
        e.kind in ("void", "erase") for e in session.index.entries_after(built)
    ):
        return
    names = [name for name in queue_tables() if f"built_{name}" in QUEUE.inputs]
    tables = {name: read_stored(session.warehouse, built, name) for name in names}
    if all(table is not None for table in tables.values()):
        for name, table in tables.items():
            session.offer(f"built_{name}", table)
        session.offer("built_heads", plan.session.inputs["built_heads"])


@contextmanager
def _queue_session(plan: Plan) -> Iterator[BuildSession]:
    warehouse, index = plan.session.warehouse, plan.session.index
    with BuildSession(warehouse, plan.session.rules, index, graph=QUEUE) as session:
        _offer_last_build(session, plan)
        for name in SPAN_TABLES:
            session.offer(name, plan.session.table(name))
        session.offer("lost_listings", [{"path": path} for path in lost_listings(warehouse, index)])
        yield session


def sessions_and_tables(plan: Plan) -> Iterator[tuple[BuildSession, list[str]]]:
    """A site that never polled has no tables of the queues."""
    yield plan.session, single_marts()
    if pc.any(pc.equal(plan.session.index.loads["command"], "poll")).as_py():
        with _queue_session(plan) as session:
            yield session, queue_tables()


def add_single_tables(plan: Plan, manifest: Manifest) -> None:
    warehouse, built = plan.session.warehouse, plan.built
    manifest.tables |= write_tables(warehouse, given_tables(plan))
    manifest.table_inputs |= dict.fromkeys(stored_inputs(), "")
    for session, names in sessions_and_tables(plan):
        inputs = {name: table_inputs(session, name, plan.table_rules[name]) for name in names}
        kept = [
            name
            for name in names
            if not plan.is_whole and built.holds(warehouse, name, inputs[name])
        ]
        manifest.table_inputs |= inputs
        manifest.tables |= {name: built.tables[name] for name in kept if name in built.tables}
        due = [name for name in names if name not in kept]
        manifest.tables |= write_tables(warehouse, derive_tables(session, due))
