"""One viewer's questions. It puts a model of sql/pages together with the choice and what they may see."""

from dataclasses import dataclass
from functools import lru_cache

from werkzeug.exceptions import Forbidden

from condor_ledger.sqlmodels.graph import PAGES
from condor_ledger.sqlmodels.parsing import references_in
from condor_ledger.sqlmodels.session import Row
from condor_ledger.web.access import Viewer
from condor_ledger.web.choice import Choice
from condor_ledger.web.snapshot import Snapshot


@lru_cache(1024)
def _relations_in(sql: str) -> list[str]:
    found = references_in(sql)
    assert found and found.statements == 1 and not found.table_functions
    return sorted(found.relations)


@dataclass(frozen=True)
class Reading:
    books: Snapshot
    viewer: Viewer

    def _gather(self, sql: str, choice: Choice, parts: dict[str, str]) -> None:
        for name in (name for name in _relations_in(sql) if name not in parts):
            if text := choice.relation(name):
                self._gather(text, choice, parts)
            elif text := self.viewer.rows_of(name):
                self.books.supply(name)
            else:
                raise Forbidden("This page is for the site's admins.")
            parts[name] = text

    def sql(self, model: str, choice: Choice) -> str:
        parts: dict[str, str] = {}
        self._gather(query := PAGES.text(model), choice, parts)
        ctes = [
            f"{name} as not materialized (\n{text}\n)"
            for name, text in parts.items()
            if text != f"from main.{name}"
        ]
        return "with " + ",\n".join(ctes) + f"\nfrom (\n{query})" if ctes else query

    def may_read(self, model: str, choice: Choice) -> bool:
        try:
            return bool(self.sql(model, choice))
        except Forbidden:
            return False

    def rows(self, model: str, choice: Choice) -> list[Row]:
        """The rows of a model that is tagged as materialized are kept until the next build."""
        is_kept = "materialized" in PAGES.models[model].tags
        return (self.books.remembered_rows if is_kept else self.books.rows)(self.sql(model, choice))
