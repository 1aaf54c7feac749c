"""Who sees what. Every query and every download passes through a Viewer, and nothing else decides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from condor_ledger.config.model import Config
from condor_ledger.reports.awards import projects_of
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.database import quoted

_PERSONAL = ("owner", "accounting_group")
# The relations of usage, each with its columns that name a person. One that is in none of these
# lists is for admins alone.
_OF_USAGE = {
    "usage_totals": _PERSONAL,
    "jobs": (*_PERSONAL, "accounting_user", "user_dn"),
    "queued_jobs": (*_PERSONAL, "accounting_user"),
    "missing_jobs": (*_PERSONAL, "accounting_user"),
    "job_runs": ("owner",),
}
_OF_CHARGES = ("charges", "priced_days")
_OF_PROJECTS = ("allocations", "allocation_history")
_OF_NOBODY = ("capacity",)
_STORED = {"priced_days": "priced_days", "allocations": "allocations", "host_months": "host_totals"}


def _is_among(column: str, names: Iterable[str]) -> str:
    listed = ", ".join(quoted(name.lower()) for name in sorted(names))
    return f"lower({column}) in ({listed})" if listed else "false"


@dataclass(frozen=True)
class Viewer:
    login: str | None
    is_admin: bool
    account: str = ""
    led_projects: frozenset[str] = frozenset()
    funders: frozenset[str] = frozenset()
    funded_vos: frozenset[str] = frozenset()
    funded_projects: frozenset[str] = frozenset()

    @classmethod
    def of(cls, login: str | None, config: Config, projects: Sequence[Row]) -> "Viewer":
        """Whoever is mailed a funder's report or a project's statement may see its pages too."""
        settings = config.dashboard
        domain = settings.account_domain
        account = (login or "").removesuffix(f"@{domain}" if domain else "")
        spellings = {login, account}
        if login is None or spellings.intersection(settings.admins):
            return cls(login, True, account)

        def is_mailed(addresses: Iterable[str]) -> bool:
            return login.lower() in map(str.lower, addresses)

        funders = {
            name: funder
            for name, funder in config.funders.items()
            if spellings.intersection(settings.funders.get(name, ())) or is_mailed(funder.email)
        }
        names = {alias.lower(): row["project"] for row in projects for alias in row["aliases"]}
        led = {
            names.get(name.lower(), name)
            for name, logins in settings.pis.items()
            if spellings.intersection(logins)
        }
        led |= {row["project"] for row in projects if is_mailed(row["emails"])}
        return cls(
            login,
            False,
            account,
            frozenset(map(str.lower, led)),
            frozenset(funders),
            frozenset(vo for funder in funders.values() for vo in funder.vos),
            frozenset(
                name for funder in funders.values() for name in projects_of(funder, projects)
            ),
        )

    def rows_of(self, relation: str) -> str | None:
        """SQL for what the viewer may see of a relation. None if that is nothing."""
        whole = (
            f"from stored.{_STORED[relation]}" if relation in _STORED else f"from main.{relation}"
        )
        if self.is_admin or relation in _OF_NOBODY:
            return whole
        projects = self.led_projects | self.funded_projects
        in_projects, in_vos = _is_among("project", projects), _is_among("vo", self.funded_vos)
        # A funder sees usage, and not whose it is.
        is_known = f"owner = {quoted(self.account)} or {_is_among('project', self.led_projects)}"

        if relation in _OF_USAGE:
            hidden = ", ".join(
                f"case when {is_known} then {name} end as {name}" for name in _OF_USAGE[relation]
            )
            seen = f"select * {whole} where {is_known} or {in_projects} or {in_vos}"
            return f"select * replace ({hidden}) from ({seen})"
        if relation in _OF_CHARGES:
            return f"{whole} where {is_known}"
        if relation == "projects":
            used = f"project in (select project from ({self.rows_of('usage_totals')}))"
            return f"{whole} where {in_projects} or {used}"
        if relation in _OF_PROJECTS:
            return f"{whole} where {in_projects}"
        if relation == "account_charges":
            return f"{whole} where {_is_among('project', self.led_projects)}"
        return None

    def sees_all_of(self, *, vo: str | None = None, project: str | None = None) -> bool:
        projects = map(str.lower, self.led_projects | self.funded_projects)
        is_funded = (vo or "").lower() in map(str.lower, self.funded_vos)
        return self.is_admin or is_funded or (project or "").lower() in projects

    def may_have_report(self, funder: str | None) -> bool:
        return self.is_admin or funder in self.funders

    def may_have_statement(self, project: str) -> bool:
        """It names the project's users."""
        return self.is_admin or project.lower() in self.led_projects
