"""Runs a graph's models on one connection: each when it is first needed, after what it needs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeAlias

import pyarrow as pa

from condor_ledger.config.model import Limits
from condor_ledger.sqlmodels.columns import types_in
from condor_ledger.sqlmodels.graph import Graph, stored_types
from condor_ledger.storage import database
from condor_ledger.storage.files import require_files

Row = dict[str, Any]
Rows: TypeAlias = pa.Table | Sequence[Mapping[str, Any]]


class Session:
    """A model that is not materialized becomes a CTE of each query that reads it.

    A view would do as well, but DuckDB binds a view's whole ancestry once more to create it.
    """

    def __init__(
        self,
        graph: Graph,
        engine: database.Engine | database.Connection,
        macros: Mapping[str, str] | None = None,
    ) -> None:
        """A bare connection stays the caller's, and gets all macros in its current database.

        `macros` take the place of those in the files. An engine must always get the same ones.
        """
        self.graph = graph
        self._macros = macros or {}
        self._engine = engine if isinstance(engine, database.Engine) else None
        self.connection = engine.connection if isinstance(engine, database.Engine) else engine
        # What exists, as a table, a view, a CTE or a macro, and what each was made from.
        self._kinds = dict.fromkeys(self._engine.lasting if self._engine else (), "lasting macro")
        self._made_from: dict[str, set[str]] = {}
        self._cte_texts: dict[str, str] = {}
        self._offers: dict[str, Rows] = {}

    @classmethod
    def of(cls, graph: Graph, limits: Limits | None = None) -> "Session":
        return Session(graph, database.Engine.borrow(limits, None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if engine := self._engine:
            self._engine = None
            engine.give_back()

    def offer(self, name: str, rows: Rows) -> None:
        """Give an input its rows once a model needs them. Without any, it costs no statement."""
        self.drop(name)
        self._offers[name] = rows

    def supply(self, name: str, rows: Rows) -> None:
        """Give an input its rows, or put rows in a model's place. What was made from it goes."""
        table = rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(list(rows))
        self.drop(name)
        if name in self.graph.inputs and (types := self.graph.inputs[name].types):
            self._create(name, "table", database.no_rows(types))
            if len(table):
                with database.registered(self.connection, table) as source:
                    database.run(self.connection, f"insert into {name} by name from {source}")
        else:
            with database.registered(self.connection, table) as source:
                self._create(name, "table", f"from {source}")

    def supply_row(self, name: str, **values: Any) -> None:
        self.supply(name, [values])

    def supply_values(self, name: str, values: Iterable[Any]) -> None:
        """Give an input of one column its rows."""
        (column,) = self.graph.inputs[name].types
        self.supply(name, [{column: value} for value in values])

    def supply_files(self, name: str, root: Path, paths: Sequence[str]) -> None:
        """Let an input stand for Parquet files. A column that a file lacks is NULL in its rows."""
        require_files(root, paths)
        types = self.graph.inputs[name].types
        rows = database.no_rows(types)
        if paths:
            options = "hive_partitioning = false, union_by_name = true, filename = true"
            rows += f" union all by name from {database.parquet_scan(root, paths, options)}"
        self.drop(name)
        self._create(name, "cte", f"select {', '.join(types)} from ({rows})")

    def collect(self, name: str, model: str) -> None:
        """Add a model's present rows to an input, without taking them out of the database."""
        assert model in self.graph.inputs[name].rows_of
        self._drop_dependents(name)
        database.run(self.connection, f"insert into {name} by name ({self.query(model)})")

    def create(self, names: Iterable[str]) -> None:
        for name in sorted(names):
            if name in self._kinds:
                continue
            if name in self._offers:
                self._take_offer(name)
                continue
            if self._skips(name):
                continue
            needs = self.needs(name)
            self.create(needs)
            if name.endswith("()"):
                self._create_macro(name, needs)
            else:
                self._create(name, self.kind_of(name), self.definition(name), needs)

    def _skips(self, name: str) -> bool:
        """A model that is skipped has no rows, and neither it nor what it reads is planned."""
        model = self.graph.models.get(name)
        condition = model.columns_in("skipped unless") if model else []
        if not model or all(map(self.has_rows, condition)):
            return False
        self._create(name, "cte", database.no_rows(types_in(model.tags["columns"])), condition)
        return True

    def _take_offer(self, name: str) -> None:
        if len(rows := self._offers[name]):
            self.supply(name, rows)
        else:
            self._create(name, "cte", database.no_rows(self._types_of(name)))

    def _types_of(self, name: str) -> dict[str, str]:
        return self.graph.inputs[name].types if name in self.graph.inputs else stored_types(name)

    def _create_macro(self, name: str, needs: set[str]) -> None:
        text = self._macros.get(name) or self.graph.text(name)
        if self._engine and all(self._kinds[need] == "lasting macro" for need in needs):
            database.run(self.connection, text.replace("macro ", "macro memory.main.", 1))
            self._engine.lasting.add(name)
            self._kinds[name] = "lasting macro"
        else:
            database.run(self.connection, text)
            self._kinds[name], self._made_from[name] = "macro", needs

    def kind_of(self, name: str) -> str:
        if model := self.graph.models.get(name):
            return model.tags.get("materialized", "cte")
        return "view" if "." in name else "cte"

    def needs(self, name: str) -> set[str]:
        return self.graph.needs(name)

    def definition(self, name: str) -> str:
        """A relation's SQL. Sessions that can open files extend this."""
        if name not in self.graph.models:
            raise LookupError(f"Nothing was supplied for {name}, and no model has that name.")
        return self.graph.models[name].text

    def _create(self, name: str, kind: str, query: str, needs: Iterable[str] = ()) -> None:
        reads = needs if name in self.graph.models else ()
        if kind == "cte":
            self._cte_texts[name] = query
        else:
            database.run(
                self.connection, f"create {kind} {name} as {self._with_ctes(query, reads)}"
            )
        self._kinds[name], self._made_from[name] = kind, set(needs)

    def _with_ctes(self, query: str, needs: Iterable[str]) -> str:
        wanted, ctes = set(needs), []
        # Each was made after those that it reads. Any other relation names its files by itself.
        for name, text in reversed(self._cte_texts.items()):
            if name in wanted:
                wanted |= self._made_from[name] if name in self.graph.models else set()
                ctes.append(f"{name} as not materialized (\n{text})")
        return f"with {', '.join(reversed(ctes))} from (\n{query})" if ctes else query

    def drop(self, name: str) -> None:
        self._drop_dependents(name)
        if kind := self._kinds.pop(name, None):
            del self._made_from[name]
            if self._cte_texts.pop(name, None) is None:
                database.run(self.connection, f"drop {kind} {name.removesuffix('()')}")

    def _drop_dependents(self, name: str) -> None:
        for dependent in [other for other, needs in self._made_from.items() if name in needs]:
            self.drop(dependent)

    def free(self, source: str, still_read: Iterable[str]) -> None:
        """Drop what follows from `source`, unless a query of one of `still_read` reads it."""
        kept, waiting = {source}, list(still_read)
        while waiting:
            if (name := waiting.pop()) not in kept:
                kept.add(name)
                waiting += () if self._kinds.get(name) == "table" else self.needs(name)
        following = {source}
        # Each was made after those that it reads.
        for name, needs in self._made_from.items():
            if not following.isdisjoint(needs):
                following.add(name)
        for name in following - kept:
            # The tables that stay must still go with the inputs behind it.
            for needs in self._made_from.values():
                if name in needs:
                    needs.remove(name)
                    needs |= self._made_from[name]
            self.drop(name)

    def query(self, name: str) -> str:
        """SQL for a relation's rows, which can be run at once."""
        self.create([name])
        return self._with_ctes(f"from {name}", [name])

    def table(self, name: str) -> pa.Table:
        return database.table(self.connection, self.query(name))

    def has_rows(self, name: str) -> bool:
        if name in self._offers and name not in self._kinds:
            return len(self._offers[name]) > 0
        return bool(database.column(self.connection, f"select 1 from ({self.query(name)}) limit 1"))

    def can_have_rows(self, name: str) -> bool:
        """Planning a query takes time even if it has no rows, which the tag `only if` saves."""
        model = self.graph.models.get(name)
        return all(map(self.has_rows, model.columns_in("only if") if model else ()))

    def rows(self, name: str) -> list[Row]:
        return database.rows(self.connection, self.query(name)) if self.can_have_rows(name) else []

    def column(self, name: str) -> list[Any]:
        """The values of a relation's first column."""
        return database.column(self.connection, self.query(name))

    def digest(self, name: str) -> str:
        """Of a relation's rows, in any order."""
        query = f"select count(*), sum(hash(row)) from ({self.query(name)}) as row"
        return repr(database.rows(self.connection, query))

    def stream(self, name: str) -> Iterator[tuple[Any, ...]]:
        """Rows that need not fit in memory. The session can do nothing else until all are read."""
        result = self.connection.execute(self.query(name))
        return chain.from_iterable(iter(lambda: result.fetchmany(10_000), []))

    def repeated_keys(self, name: str, key: Sequence[str]) -> pa.Table:
        """The values of `key` that stand in more than one row."""
        columns = ", ".join(key)
        counts = self.connection.sql(self.query(name)).aggregate(f"{columns}, count(*) as rows")
        return counts.filter("rows > 1").to_arrow_table()
