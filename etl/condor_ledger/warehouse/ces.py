"""Which CEs there are and where each routes to, from the configuration and from past loads."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from condor_ledger.config.model import Config
from condor_ledger.warehouse import database

_LOADED_CES = """
    select
        source,
        arg_max({routes_to: routes_to, router: router}, started_date) as latest,
        list(distinct schedd) filter (schedd != '*') as polled,
        (
            select list(distinct name)
            from (
                select unnest(schedds) as name
                from files
                where files.source = loads.source and is_ce and not is_voided
            )
        ) as held
    from loads
    where source_kind = 'ce' and not is_voided
    group by source
"""


@dataclass
class _Ce:
    routes_to: list[str]
    router: str | None
    own_schedds: set[str] = field(default_factory=set)


def _known_ces(connection: database.Connection, config: Config) -> dict[str, _Ce]:
    """Configured CEs first. One that left the configuration keeps its last recorded routes."""
    ces = {
        name: _Ce(source.routes_to, source.router, {source.schedd} if source.schedd else set())
        for name, source in sorted(config.sources.items())
        if source.kind == "ce"
    }
    for row in database.rows(connection, _LOADED_CES + "order by source"):
        ce = ces.setdefault(row["source"], _Ce(**row["latest"]))
        ce.own_schedds |= {*(row["polled"] or ()), *(row["held"] or ())}
    return ces


def store_ce_tables(connection: database.Connection, config: Config) -> Any:
    """Make ce_loads, ce_routes and ce_schedds. Returns what in them can change a past job."""
    ces = _known_ces(connection, config)
    # A renamed source, or a second way into the same schedd, is the same CE.
    same_as = {
        name: next(
            n
            for n, other in ces.items()
            if n == name or set() != other.own_schedds == ce.own_schedds
        )
        for name, ce in ces.items()
    }
    routes = [
        (name, schedd.lower(), ce.router)
        for name, ce in ces.items()
        if same_as[name] == name
        for schedd in sorted(set(ce.routes_to) or ce.own_schedds)
    ]
    owners: dict[str, set[str]] = {}
    for name, ce in ces.items():
        for schedd in sorted(ce.own_schedds):
            owners.setdefault(schedd, set()).add(same_as[name])
    schedds = [
        (schedd, min(names) if len(names) == 1 else None) for schedd, names in owners.items()
    ]
    for name, columns, rows in (
        ("ce_sources", ("source", "ce"), list(same_as.items())),
        ("ce_routes", ("ce", "schedd", "router"), routes),
        ("ce_schedds", ("schedd", "ce"), schedds),
    ):
        arrays = {c: pa.array([row[n] for row in rows], pa.string()) for n, c in enumerate(columns)}
        database.store(connection, name, pa.table(arrays))
    database.run(
        connection,
        """create table ce_loads as
           select distinct load_id, ce from files join ce_sources using (source) where is_ce""",
    )
    return same_as, routes, schedds
