"""Which CEs there are and where each routes to, from the configuration and from past loads."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from condor_ledger.config.model import Config
from condor_ledger.storage import database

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
        ) as held,
        (
            select max(last_record_date) from files where files.source = loads.source and not is_voided
        ) as last_date
    from loads
    where source_kind = 'ce' and not is_voided
    group by source
"""


@dataclass
class _Ce:
    routes_to: list[str]
    router: str | None
    own_schedds: set[str] = field(default_factory=set)
    # For a CE that left the configuration: the end of its last job.
    retired_date: int | None = None


def _known_ces(connection: database.Connection, config: Config) -> dict[str, _Ce]:
    """Configured CEs first. One that left the configuration keeps its last recorded routes."""
    ces = {
        name: _Ce(source.routes_to, source.router, {source.schedd} if source.schedd else set())
        for name, source in sorted(config.sources.items())
        if source.kind == "ce"
    }
    for row in database.rows(connection, _LOADED_CES + "order by source"):
        ce = ces.setdefault(row["source"], _Ce(**row["latest"], retired_date=row["last_date"] or 0))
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
    routes = []
    for name in dict.fromkeys(same_as.values()):
        ways = [ce for other, ce in ces.items() if same_as[other] == name]
        current = [ce for ce in ways if ce.retired_date is None]
        retired_date = None if current else max(ce.retired_date or 0 for ce in ways)
        router = next((ce.router for ce in current or ways if ce.router), None)
        targets = {schedd for ce in current or ways for schedd in ce.routes_to} or ways[
            0
        ].own_schedds
        routes += [(name, schedd.lower(), router, retired_date) for schedd in sorted(targets)]
    owners: dict[str, set[str]] = {}
    for name, ce in ces.items():
        for schedd in sorted(ce.own_schedds):
            owners.setdefault(schedd, set()).add(same_as[name])
    schedds = [
        (schedd, min(names) if len(names) == 1 else None) for schedd, names in owners.items()
    ]
    text = pa.string()
    tables: list[tuple[str, dict[str, pa.DataType], list[Any]]] = [
        ("ce_sources", {"source": text, "ce": text}, list(same_as.items())),
        (
            "ce_routes",
            {"ce": text, "schedd": text, "router": text, "retired_date": pa.int64()},
            routes,
        ),
        ("ce_schedds", {"schedd": text, "ce": text}, schedds),
    ]
    for name, columns, rows in tables:
        named = [dict(zip(columns, row, strict=True)) for row in rows]
        database.store(connection, name, pa.Table.from_pylist(named, pa.schema(columns)))
    database.run(
        connection,
        """create table ce_loads as
           select distinct load_id, ce from files join ce_sources using (source) where is_ce""",
    )
    return same_as, routes, schedds
