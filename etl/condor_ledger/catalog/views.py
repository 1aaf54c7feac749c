"""The public views of a build, on a connection.

Each reads only the schema `stored`, and holds the models that it needs as CTEs. So a view of the
site's can take any name, and none of ours ever reads it.
"""

from collections.abc import Collection, Iterable

from condor_ledger.catalog.stored import StoredTables
from condor_ledger.sqlmodels.columns import describe_column
from condor_ledger.sqlmodels.files import leading_comment, read_macros
from condor_ledger.sqlmodels.graph import VIEWS, public_views
from condor_ledger.sqlmodels.session import Session
from condor_ledger.storage import database
from condor_ledger.storage.database import Connection, identifier, quoted

_PUBLIC_MACROS = ("ad_attr()", "ad_literal()")
_COLUMNS = """select table_name, column_name from duckdb_columns()
              where schema_name = 'main' and database_name = current_database() and not internal"""


class Views(Session):
    def __init__(
        self, connection: Connection, stored: StoredTables, taken: Collection[str] = ()
    ) -> None:
        """`taken` has the names that are the site's."""
        super().__init__(VIEWS, connection, stored.manifest.calendar.macros())
        self.stored = stored
        self.shown: set[str] = set()
        self._names = public_views().keys() - set(taken)
        database.run(connection, "create schema stored")
        self.create(_PUBLIC_MACROS)

    def kind_of(self, name: str) -> str:
        return "view" if "." in name else "cte"

    def needs(self, name: str) -> set[str]:
        return {f"stored.{name}"} if self.stored.has_totals(name) else super().needs(name)

    def definition(self, name: str) -> str:
        if name.startswith("stored."):
            return self.stored.query(name.removeprefix("stored."))
        return f"from stored.{name}" if self.stored.has_totals(name) else super().definition(name)

    @property
    def stored_names(self) -> list[str]:
        """The stored tables that the views so far read."""
        return [name.removeprefix("stored.") for name in self._kinds if name.startswith("stored.")]

    def show(self, names: Iterable[str] | None = None) -> None:
        """Create those of these names that are ours, or else all."""
        for name in sorted(
            (self._names if names is None else self._names & set(names)) - self.shown
        ):
            database.run(self.connection, f"create view {name} as {self.query(name)}")
            self.shown.add(name)

    def create_macros(self, functions: Iterable[str]) -> None:
        self.create(f"{name}()" for name in read_macros().keys() & functions)

    def describe(self) -> None:
        promoted = self.stored.manifest.promoted
        comments = [
            f"comment on view {view} is {quoted(leading_comment(VIEWS.text(view)))}"
            for view in sorted(self.shown)
        ]
        for view, column in self.connection.execute(_COLUMNS).fetchall():
            text = describe_column(view, column)
            if view == "jobs" and column in promoted:
                text = f"The attribute {promoted[column]} of the job's ad."
            if text and view in self.shown:
                comments.append(f"comment on column {view}.{identifier(column)} is {quoted(text)}")
        database.run(self.connection, ";".join(comments))
