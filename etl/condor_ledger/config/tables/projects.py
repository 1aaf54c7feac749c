"""The manager's tables of projects, and of who belongs to them when."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import ClassVar, Self

from pydantic import field_validator, model_validator

from condor_ledger.config.reports import check_addresses
from condor_ledger.config.tables.cells import Factor, Word
from condor_ledger.config.tables.rows import ANY_HEADER, DatedRow, Row

_MOST_PAIRS = 100_000
_HIGHEST_FACTOR = 10


def _listed(cell: str | None, separators: str) -> list[str]:
    return list(filter(None, (part.strip() for part in re.split(separators, cell or ""))))


class Project(Row):
    table_name = "the project table"
    sheet = "projects"
    columns_where_zero_is_free = ("rate_factor",)
    refused_headers = r"(.*_)?(rate|price|discount|factor|multiplier|surcharge)(_.*)?"
    other_headers: ClassVar[dict[str, str]] = {
        "cost_center": "cost_centre",
        "alias": "aliases",
        **dict.fromkeys(("mail", "mail_address", "email_address"), "email"),
    }

    project: str
    title: str | None = None
    pi: str | None = None
    email: Word | None = None
    department: str | None = None
    cost_centre: str | None = None
    aliases: str | None = None
    rate_factor: Factor | None = None

    @property
    def spellings(self) -> list[str]:
        return [self.project, *_listed(self.aliases, "[;,|]")]

    @property
    def addresses(self) -> list[str]:
        return _listed(self.email, r"[;,|\s]")

    @field_validator("rate_factor")
    @classmethod
    def _is_a_factor(cls, factor: Decimal) -> Decimal:
        if factor > _HIGHEST_FACTOR:
            raise ValueError(f"is {factor}, which is too high. For 55% more, write 1.55.")
        return round(factor, 6)

    @field_validator("email")
    @classmethod
    def _are_addresses(cls, cell: str) -> str:
        # A mail program copies an address as: Name <address>.
        words = _listed(cell.replace("mailto:", ""), r'[;,|\s"]|(?=<)')
        if "<" in cell:
            words = [word.strip("<>") for word in words if "<" in word or "@" in word]
        found = list(dict.fromkeys(words))
        return ";".join(check_addresses(found, "a@example.org;b@example.org"))


class Member(DatedRow):
    table_name = "the member table"
    sheet = "members"
    refused_headers = ANY_HEADER
    other_headers: ClassVar[dict[str, str]] = {
        "username": "user",
        "owner": "user",
        "group": "accounting_group",
    }
    needs_one_of = ("user", "accounting_group")

    project: str
    user: str | None = None
    accounting_group: str | None = None

    @property
    def patterns(self) -> list[tuple[str, str]]:
        """Each pair of a user and a group. A cell may list several."""
        users, groups = (
            _listed(c, r"[;,|\s]") or ["*"] for c in (self.user, self.accounting_group)
        )
        if len(users) * len(groups) > _MOST_PAIRS:
            self.refuse(f"it has over {_MOST_PAIRS:,} pairs of a user and a group. Use patterns.")
        return [(user.lower(), group.lower()) for user in users for group in groups]

    @model_validator(mode="after")
    def _names_an_account(self) -> Self:
        if self.user and re.search(r"\w \w", self.user):
            raise ValueError(
                f"user {self.user!r} is no account's name. Write the login, and part several with ;"
            )
        return self


def names_by_spelling(projects: Sequence[Project]) -> dict[str, str]:
    """Each spelling in lower case, with the project that it stands for."""
    owners: dict[str, Project] = {}
    for project in projects:
        for spelling in project.spellings:
            if (other := owners.setdefault(spelling.lower(), project)) is not project:
                cause = f"{spelling} also stands on line {other.line}. Keep it for one project."
                project.refuse(cause)
    return {spelling: project.project for spelling, project in owners.items()}
