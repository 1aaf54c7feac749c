"""The configuration's part in the accounting rules, checked and handed to the models as rows."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from condor_ledger.catalog.site_views import read_site_views
from condor_ledger.classads.fields import BILLED_ATTRIBUTES
from condor_ledger.classads.secrets import Scrubber
from condor_ledger.config.model import Benchmarks, Config
from condor_ledger.config.tables.host_table import read_host_table
from condor_ledger.config.tables.vo_map import read_vo_map
from condor_ledger.errors import UsageError
from condor_ledger.ledger.streams import configured_sources
from condor_ledger.sqlmodels.columns import reserved_columns
from condor_ledger.sqlmodels.graph import BUILD
from condor_ledger.sqlmodels.session import Session
from condor_ledger.transform.billing_rules import read_billing_rows

Rows = list[dict[str, Any]]


def _numbered(rows: Rows) -> Rows:
    return [row | {"position": position} for position, row in enumerate(rows, start=1)]


def _score_attributes(benchmarks: Benchmarks) -> Rows:
    by_name = {
        name.lower(): {"attribute": name, "measure": measure}
        for name, measure in benchmarks.score_attributes.items()
    }
    return _numbered(list(by_name.values()))


@cache
def known_score_attributes() -> list[str]:
    """The machine attributes that are tried for a score without any configuration."""
    with Session.of(BUILD) as session:
        session.supply_row("settings", default_type="")
        session.supply("site_score_attributes", [])
        return session.column("score_attributes")


def _refuse_conflicts(config: Config) -> None:
    # A configuration may be older than any other column, and then keeps the name.
    for name in config.columns.keys() & reserved_columns():
        raise UsageError(f"{config.file}: jobs has a column {name} already. Rename columns.{name}.")
    dropping = Scrubber(config.drop_attributes)
    if needed := [name for name in BILLED_ATTRIBUTES if dropping.drops(name.lower())]:
        raise UsageError(
            f"{config.file}: drop_attributes matches {needed[0]}, which billing needs."
        )


def apel_rows(config: Config) -> dict[str, Rows]:
    """What decides the keys under which work is published."""
    keys = {"records", "nightly", "include_local", "include_default_scores", "include_user_dns"}
    return {
        "apel_settings": [config.apel.model_dump(include=keys) | {"site": config.site}],
        "submit_hosts": [
            {"ce": name, "submit_host": source.submit_host}
            for name, source in sorted(config.sources.items())
            if source.submit_host
        ],
        "grid_job_rules": _numbered([dict(rule) for rule in config.apel.grid_jobs]),
    }


@dataclass(frozen=True)
class Rules:
    config: Config
    # The rows of each input that sql/inputs.toml lists under the configuration.
    rows: dict[str, Rows]
    site_views: dict[str, str]

    @classmethod
    def read(cls, config: Config) -> "Rules":
        """Read every file that the build will need, so that a bad one stops a run at its start."""
        _refuse_conflicts(config)
        benchmarks = config.benchmarks
        settings = {
            "timezone": config.timezone,
            "has_project_table": bool(config.projects),
            "default_score": benchmarks.default,
            "reference_score": benchmarks.reference,
            "default_type": benchmarks.type,
            "cpu_model_attribute": benchmarks.cpu_model_attribute,
            "use_wlcg_groups": config.use_wlcg_groups,
            "local_sites": [name.lower() for name in (config.site, *config.local_sites)],
            "portal_users": [name.lower() for name in config.billing.portal_users],
        }
        hosts = (
            read_host_table(benchmarks.table, benchmarks.type, config.date_order)
            if benchmarks.table
            else []
        )
        map_lines = read_vo_map(config.vo_map) if config.vo_map else []
        generations = [
            {"generation": name, "pattern": pattern.lower()}
            for name, patterns in config.generations.items()
            for pattern in patterns
        ]
        rows = {
            "settings": [settings],
            "site_score_attributes": _score_attributes(benchmarks),
            "vo_map": _numbered(
                [{"key": line.key, "regex": line.regex, "fqan": line.fqan} for line in map_lines]
            ),
            "mapping_rules": _numbered([dict(rule) for rule in config.mapping]),
            "host_table": hosts,
            "generations": _numbered(generations),
            "configured_ces": [
                {"source": name} | source.model_dump(include={"schedd", "routes_to", "router"})
                for name, source in sorted(config.sources.items())
                if source.kind == "ce"
            ],
            "configured_sources": configured_sources(config).to_pylist(),
            "site_columns": _numbered([dict(c, name=name) for name, c in config.columns.items()]),
        }
        return cls(config, rows | read_billing_rows(config), read_site_views(config))
