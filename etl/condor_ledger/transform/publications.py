"""The tables behind the views of what was published to APEL. No job is derived from them."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pyarrow as pa

from condor_ledger.catalog.views import write_catalog
from condor_ledger.config.model import Config
from condor_ledger.ledger import publications as published
from condor_ledger.ledger.entries import Entry, read_entries
from condor_ledger.ledger.publications import Publication, publications_in
from condor_ledger.storage.manifest import Manifest, read_manifest, write_manifest
from condor_ledger.storage.parquet import write_part
from condor_ledger.storage.warehouse import Warehouse

_CHOICES = ("include_local", "include_default_scores")
_PUBLICATIONS = pa.schema(
    {"publication": pa.int64(), "written_at": pa.timestamp("us")}
    | dict.fromkeys(("month", "keys_file", "jobs_file"), pa.string())
    | dict.fromkeys(("is_complete", *_CHOICES), pa.bool_())
)
_HOSTS = pa.schema(dict.fromkeys(("ce", "submit_host"), pa.string()))
_RULES = pa.schema(
    {"position": pa.int64()}
    | dict.fromkeys(("accounting_group", "owner", "schedd", "submit_host"), pa.string())
)
APEL_TABLES = ("apel_settings", "submit_hosts", "grid_job_rules", "publications")


def apel_rules(config: Config, first_day: date | None = None) -> dict[str, pa.Table]:
    """With `first_day`, for the export of that month. Else a month keeps its last export's flags."""
    settings = config.apel.model_dump(include={*_CHOICES, "include_user_dns"}) | {
        "site": config.site,
        "first_day": first_day or date(1970, 1, 1),
        "follows_publications": not (first_day or config.apel.nightly),
    }
    hosts = [
        {"ce": name, "submit_host": source.submit_host}
        for name, source in sorted(config.sources.items())
        if source.submit_host
    ]
    rules = [dict(rule, position=n) for n, rule in enumerate(config.apel.grid_jobs)]
    return {
        "apel_settings": pa.Table.from_pylist([settings]),
        "submit_hosts": pa.Table.from_pylist(hosts, _HOSTS),
        "grid_job_rules": pa.Table.from_pylist(rules, _RULES),
    }


def publication_rows(publications: Sequence[Publication]) -> pa.Table:
    rows = [
        {name: each.entry.details[name] for name in _CHOICES}
        | {
            "publication": each.entry.number,
            "month": each.month,
            "written_at": each.written_at,
            "is_complete": each.is_complete,
            "keys_file": Path(str(each.path(published.KEYS))).name,
            "jobs_file": (path := each.path(published.JOBS)) and Path(path).name,
        }
        for each in publications
    ]
    return pa.Table.from_pylist(rows, _PUBLICATIONS)


def publication_files(publications: Sequence[Publication]) -> dict[str, list[str]]:
    return {
        table: [path for each in publications if (path := each.path(attachment))]
        for table, attachment in (
            ("published_keys", published.KEYS),
            ("published_jobs", published.JOBS),
        )
    }


def add_publications(
    config: Config, warehouse: Warehouse, manifest: Manifest, entries: Sequence[Entry]
) -> None:
    publications = publications_in(entries)
    tables = apel_rules(config) | {"publications": publication_rows(publications)}
    manifest.tables |= {name: write_part(warehouse, name, rows) for name, rows in tables.items()}
    manifest.published_files = publication_files(publications)


def show_publications(warehouse: Warehouse) -> None:
    """Bring the views up to date after an export, without a build."""
    with warehouse.lock("build"):
        manifest, publications = read_manifest(warehouse), publications_in(read_entries(warehouse))
        rows = publication_rows(publications)
        manifest.tables["publications"] = write_part(warehouse, "publications", rows)
        manifest.published_files = publication_files(publications)
        write_manifest(warehouse, manifest)
        write_catalog(warehouse, manifest)
