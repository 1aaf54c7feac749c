"""The tables behind the views of what was published to APEL. No job is derived from them."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.catalog.file import write_catalog
from condor_ledger.config.model import Config
from condor_ledger.ledger import publications as published
from condor_ledger.ledger.entries import Series, entries_in, list_entries
from condor_ledger.ledger.index import read_stored
from condor_ledger.ledger.outlets import settled_months
from condor_ledger.ledger.publications import Publication, publications_in
from condor_ledger.ledger.rule_versions import latest_version
from condor_ledger.storage.manifest import Manifest, read_manifest, write_manifest
from condor_ledger.storage.parquet import write_tables
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.rules import Rows, apel_rows
from condor_ledger.transform.single_tables import as_stored

_CHOICES = ("include_local", "include_default_scores")


def apel_rules(
    config: Config,
    warehouse: Warehouse,
    first_day: date | None = None,
    rows: dict[str, Rows] | None = None,
) -> dict[str, pa.Table]:
    """With `first_day`, for the export of that month. Else a month keeps its last export's flags.

    `rows` stand in for those of the configuration.
    """
    rows, listed = rows or apel_rows(config), list_entries(warehouse)
    (settings,) = rows["apel_settings"]
    settings = settings | {
        "first_day": first_day or date(1970, 1, 1),
        "follows_publications": not (first_day or settings["nightly"]),
        "settled_months": [] if config.apel.moves_settled_work else settled_months(config, listed),
    }
    version = latest_version(warehouse, listed)
    hosts = version.details["submit_hosts"] if version else {}
    hosts |= {row["ce"]: row["submit_host"] for row in rows["submit_hosts"]}
    return {
        "apel_settings": as_stored("apel_settings", [settings]),
        "submit_hosts": as_stored(
            "submit_hosts", [{"ce": ce, "submit_host": host} for ce, host in sorted(hosts.items())]
        ),
        "grid_job_rules": as_stored("grid_job_rules", rows["grid_job_rules"]),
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
    return as_stored("publications", rows)


def publication_files(publications: pa.Table) -> dict[str, list[str]]:
    return {
        f"published_{kind}": [
            f"ledger/attachments/{name}"
            for name in publications[f"{kind}_file"].drop_null().to_pylist()
        ]
        for kind in ("keys", "jobs")
    }


def add_publications(
    warehouse: Warehouse, built: Manifest, manifest: Manifest, series: list[Series]
) -> None:
    """Only the entries since the last publication that `built` has are read, and that one again."""
    earlier = read_stored(warehouse, built, "publications")
    if earlier is None:
        earlier = publication_rows([])
    after = (pc.max(earlier["publication"]).as_py() or 1) - 1
    fresh = publication_rows(publications_in(entries_in(warehouse, series, "publish", after=after)))
    rows = pa.concat_tables(
        [earlier.filter(pc.field("publication") <= after), fresh]
    ).combine_chunks()
    manifest.tables.pop("publications", None)
    manifest.tables |= write_tables(warehouse, {"publications": rows})
    manifest.published_files = publication_files(rows)


def show_publications(warehouse: Warehouse) -> None:
    """Bring the views up to date after an export, without a build."""
    with warehouse.lock("build"):
        manifest = read_manifest(warehouse)
        add_publications(warehouse, manifest, manifest, list_entries(warehouse))
        write_manifest(warehouse, manifest)
        write_catalog(warehouse, manifest)
