"""One viewer's questions. It puts a model of sql/pages together with the choice and what they may see."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from werkzeug.exceptions import Forbidden

from condor_ledger.periods import add_months, first_day, months_between
from condor_ledger.sqlmodels.graph import PAGES
from condor_ledger.sqlmodels.parsing import references_in
from condor_ledger.sqlmodels.session import Row
from condor_ledger.web.access import Viewer
from condor_ledger.web.choice import ANY_PLEDGE, NONE, Choice
from condor_ledger.web.links import link
from condor_ledger.web.snapshot import Snapshot

_FOR_ADMINS = "This page is for the site's admins."


@lru_cache(1024)
def _relations_in(sql: str) -> list[str]:
    found = references_in(sql)
    assert found and found.statements == 1 and not found.table_functions
    return sorted(found.relations)


@dataclass(frozen=True)
class Reading:
    books: Snapshot
    viewer: Viewer

    def causes_of_states(self, choice: Choice) -> list[Row]:
        """The adjustments and holes that can concern what the viewer sees of the chosen parties."""

        def concerns(row: Row) -> bool:
            whose = {"vo": row["vo"], "project": row["project"], "user": row["owner"]}
            is_seen = self.viewer.sees_all_of(vo=row["vo"], project=row["project"])
            is_chosen = all(
                getattr(choice, n) in (None, value or NONE) for n, value in whose.items()
            )
            pledged = (None, ANY_PLEDGE, (row["vo"] or "").lower(), (row["project"] or "").lower())
            names = [choice.pledge, choice.pledge and self.books.project_of(choice.pledge)]
            is_chosen &= any((name and name.lower()) in pledged for name in names)
            return is_chosen and (is_seen or row["owner"] == self.viewer.account)

        rows = self.books.remembered_rows(PAGES.text("state_causes"))
        return [row for row in rows if row["is_anyones"] or concerns(row)]

    def _month_states(self, choice: Choice) -> str:
        spans = {
            (r["cause"], r["first_month"] or "", r["last_month"] or "9")
            for r in self.causes_of_states(choice)
        }
        rows = []
        for month in months_between(*(f"{day:%Y-%m}" for day in choice.days)):
            causes = {cause for cause, first, last in spans if first <= month <= last}
            states = month in self.books.closings, "adjusted" in causes, "incomplete" in causes
            rows.append(f"('{month}', {', '.join(map(str, states)).lower()})")
        return f"from (values {', '.join(rows)}) as months({', '.join(PAGES.inputs['month_states'].types)})"

    def _gather(self, sql: str, choice: Choice, parts: dict[str, str]) -> None:
        for name in (name for name in _relations_in(sql) if name not in parts):
            if name == "month_states":
                text = self._month_states(choice)
            elif text := choice.relation(name) or "":
                self._gather(text, choice, parts)
            elif not (text := self.viewer.rows_of(name) or ""):
                raise Forbidden(_FOR_ADMINS)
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

    def page_of(self, kind: str, name: str, choice: Choice) -> str:
        """The address of a party's page, for the chosen days. A host's page has another default."""
        is_usual = kind != "host" and choice.days == self.usual_days
        days = {} if is_usual else dict(zip(("from", "to"), choice.days, strict=True))
        return link(kind, **{kind: name}, **days)

    def year_up_to(self, last: date) -> tuple[date, date]:
        year_ago = first_day(add_months(f"{last:%Y-%m}", -11))
        return min(max(year_ago, self.books.first_day), last), last

    @property
    def usual_days(self) -> tuple[date, date]:
        return self.year_up_to(self.books.last_day)

    def require_admin(self) -> None:
        if not self.viewer.is_admin:
            raise Forbidden(_FOR_ADMINS)

    def may_read(self, model: str, choice: Choice) -> bool:
        try:
            return bool(self.sql(model, choice))
        except Forbidden:
            return False

    def rows(self, model: str, choice: Choice) -> list[Row]:
        """The rows of a model that is tagged as materialized are kept until the next build."""
        is_kept = "materialized" in PAGES.models[model].tags
        return (self.books.remembered_rows if is_kept else self.books.rows)(self.sql(model, choice))
