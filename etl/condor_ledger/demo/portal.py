"""A made-up download from the EGI portal, for trying `reconcile`."""

import json
from collections.abc import Sequence
from pathlib import Path

from condor_ledger.config.model import Config
from condor_ledger.exports.apel.result import ApelExport

_COLUMNS = ["time", "site", "ce", "vo", "number_of_jobs", "raw_wc_work"]


def write_portal_file(path: Path, config: Config, published: Sequence[ApelExport]) -> None:
    """It has what was published, less one row whose message is taken to be lost."""
    rows = [
        [f"{export.month}-01T00:00:00Z", config.site, ce, vo, work.jobs, work.hepspec_hours]
        for export in published
        for (ce, vo), work in sorted(export.totals.items())
    ]
    series = {"name": "accounting", "columns": _COLUMNS, "values": rows[:-1]}
    path.write_text(json.dumps({"results": [{"series": [series]}]}))
