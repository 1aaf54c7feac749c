"""A DuckDB connection that holds the ledger's index and the rules, for one build."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from condor_ledger.errors import DamageError
from condor_ledger.ledger.index import Index
from condor_ledger.ledger.loads import Kind
from condor_ledger.ledger.writer import empty_file
from condor_ledger.resources import sql_text
from condor_ledger.storage import database
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.files import make_folder
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.ces import store_ce_tables
from condor_ledger.transform.rules import Rules, digest_of

# The SQL puts each join's narrow side on the right. DuckDB's guesses would often swap the sides.
_SETTINGS = (
    "set preserve_insertion_order = false; set disabled_optimizers = 'build_side_probe_side';"
)
_MACROS = ("load/macros", "views/macros", "build/macros", "build/machine_scores")


class BuildSession:
    def __init__(
        self, warehouse: Warehouse, rules: Rules, index: Index, budget: ResourceBudget
    ) -> None:
        self.warehouse = warehouse
        self.rules = rules
        self.index = index
        self.budget = budget
        make_folder(warehouse.derived)
        self.connection = database.new_connection(budget.limits, warehouse.derived)
        self.run(_SETTINGS + "".join(map(sql_text, _MACROS)))
        for name, table in rules.tables().items():
            self.store(name, table)
        self.store("load_index", index.loads)
        self.store("file_index", index.files)
        self.store("voided", pa.table({"load_id": pa.array(index.voided, pa.string())}))
        self.run("""
            create view loads as select *, load_id in (from voided) as is_voided from load_index;
            create table files as
            select file_index.*, source, is_voided, source_kind = 'ce' as is_ce
            from file_index join loads using (load_id);
        """)
        self.rules_digest = digest_of(
            [rules.digest(), store_ce_tables(self.connection, rules.config)]
        )

    def run(self, statements: str, parameters: Any = None) -> None:
        database.run(self.connection, statements, parameters)

    def step(self, name: str) -> None:
        self.run(sql_text(name))

    def column(self, query: str, parameters: Any = None) -> list[Any]:
        return database.column(self.connection, query, parameters)

    def table(self, query: str) -> pa.Table:
        return database.table(self.connection, query)

    def store(self, name: str, table: pa.Table) -> None:
        database.store(self.connection, name, table)

    def scan(self, paths: Sequence[str], columns_of: pa.Table) -> str:
        """SQL for the rows of some files, or for an empty table like `columns_of` without any."""
        for path in paths:
            if not (self.warehouse.root / path).exists():
                raise DamageError(f"{self.warehouse.root / path} is missing")
        if paths:
            return database.parquet_scan(self.warehouse.root, paths)
        name = f"empty_{digest_of(columns_of.schema.names)}"
        if not self.column("select 1 from duckdb_tables() where table_name = ?", [name]):
            self.store(name, columns_of)
        return name

    def ledger_scan(self, kind: Kind, condition: str, *, with_voided: bool = False) -> str:
        """SQL for the rows of the ledger's files of one kind that meet a condition on `files`."""
        paths = self.column(
            f"""select path from files
                where kind = ? and (? or not is_voided) and ({condition}) order by path""",
            [kind, with_voided],
        )
        return self.scan(paths, empty_file(kind))

    def ledger_view(
        self, name: str, kind: Kind, condition: str, *, with_voided: bool = False
    ) -> None:
        scan = self.ledger_scan(kind, condition, with_voided=with_voided)
        self.run(f"create or replace view {name} as select * from {scan}")


def sharing_days(column: str, days_query: str) -> str:
    """A condition on `files`: that a list of days holds one of the query's."""
    return f"""path in (
        select path from (select path, unnest({column}) as day from files) where day in ({days_query})
    )"""


@contextmanager
def open_session(
    warehouse: Warehouse, rules: Rules, index: Index, share: ResourceBudget | None = None
) -> Iterator[BuildSession]:
    bench = BuildSession(warehouse, rules, index, share or ResourceBudget(rules.config.limits))
    try:
        yield bench
    finally:
        bench.connection.close()
