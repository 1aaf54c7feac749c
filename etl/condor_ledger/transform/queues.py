"""Derives the tables that follow from polls, with the models in sql/queue."""

from math import ceil

import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.ledger.index import Index
from condor_ledger.ledger.polls import lost_listings
from condor_ledger.sqlmodels.graph import QUEUE, queue_tables
from condor_ledger.storage.parquet import read_part
from condor_ledger.transform.fingerprints import code_and_models_digest
from condor_ledger.transform.plan import Plan
from condor_ledger.transform.session import BuildSession

# It is fixed, so that the tables are the same under any limits.
_SLICE_JOBS = 120_000


def has_polls(index: Index) -> bool:
    return bool(pc.any(pc.equal(index.loads["command"], "poll")).as_py())


def _supply_last_build(session: BuildSession, plan: Plan) -> None:
    """Hand the models what they extend. After a void or an erasure they start from nothing."""
    built, entries = plan.built, session.index.entries[plan.built.entry_count :]
    if plan.is_whole or built.code_digest != code_and_models_digest():
        return
    names = [name for name in queue_tables() if f"built_{name}" in QUEUE.inputs]
    tables = {name: read_part(session.warehouse, built.tables.get(name)) for name in names}
    if any(e.kind in ("void", "erase") for e in entries) or any(t is None for t in tables.values()):
        return
    for name, table in tables.items():
        session.supply(f"built_{name}", table)
    session.supply("built_heads", plan.session.table("built_heads"))


def derive_queue_tables(plan: Plan) -> dict[str, pa.Table]:
    """None for a site that never polled. Its views then have no rows."""
    warehouse, index = plan.session.warehouse, plan.session.index
    if not has_polls(index):
        return {}
    with BuildSession(warehouse, plan.session.rules, index, graph=QUEUE) as session:
        _supply_last_build(session, plan)
        session.supply("machine_spans", plan.session.table("machine_spans"))
        session.supply_values("lost_listings", lost_listings(warehouse, index))
        sliced = [name for name in queue_tables() if "queue_slice" in QUEUE.upstream([name])]
        tables = {name: [session.table(name)] for name in queue_tables() if name not in sliced}
        slices = ceil(len(session.table("sighting_states")) / _SLICE_JOBS)
        for number in range(slices):
            session.supply_row("queue_slice", slice=number, slices=slices)
            for name in sliced:
                tables.setdefault(name, []).append(session.table(name))
    return {name: pa.concat_tables(pieces) for name, pieces in tables.items()}
