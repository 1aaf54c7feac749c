"""Which records an erasure reaches. The models in sql/queries/erasure decide."""

from collections.abc import Mapping, Sequence
from datetime import date

import pyarrow as pa

from condor_ledger.config.model import Limits
from condor_ledger.erasure.names import Names
from condor_ledger.ledger.reader import File
from condor_ledger.periods import first_day
from condor_ledger.storage import database
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.pricing import PricingSession
from condor_ledger.transform.rules import Rules

JOB_KINDS = ("job", "epoch", "hook", "departure", "queue")
# An order is carried out at once on all that the ledger holds, whatever dates its owner gave it.
ANY_TIME = 2**62


class Selection(PricingSession):
    """`manifest` must be built from all of `files`. It gives each job's VO, project and links."""

    def __init__(self, warehouse: Warehouse, manifest: Manifest, rules: Rules) -> None:
        super().__init__(warehouse, manifest, rules)
        self.warehouse = warehouse
        self.supply_values("listed_days", map(date.fromisoformat, manifest.days))
        self.supply_files("built_jobs", warehouse.root, [])
        self.supply_files("earlier_erasures", warehouse.root, [])
        self.seek({}, "")
        self.doubt([], [], 0)

    def tuning(self, limits: Limits | None) -> str:
        threads = ResourceBudget(limits or Limits()).ad_reading_setting
        return f"set preserve_insertion_order = false; {threads}"

    def search(self, files: Sequence[File]) -> None:
        for name, kinds in (
            ("job_records", JOB_KINDS),
            ("other_records", ("machine", "reject", "sighting")),
        ):
            paths = [file["path"] for file in files if file["kind"] in kinds]
            self.supply_files(name, self.warehouse.root, paths)

    def doubt(self, unknown: Sequence[File], earlier: Sequence[File], until_unix: int) -> None:
        """After a key was lost, an old job in the `unknown` files may be anyone's."""
        root = self.warehouse.root
        rows = [
            {"filename": f"{root}/{file['path']}", "until_unix": until_unix} for file in unknown
        ]
        self.offer("unknown_files", rows)
        paths = [file["path"] for file in earlier if file["kind"] in JOB_KINDS]
        self.supply_files("earlier_copies", root, paths)

    def seek(self, people: Mapping[str, int], before_month: str) -> None:
        self.supply("people", [{"name": n, "until_unix": until} for n, until in people.items()])
        self.supply_row("expiry", first_kept_day=first_day(before_month or "1970-01"))

    def seek_mentions(self, names: Names, *, in_ads: bool) -> None:
        """Only a new order searches the ads, since a later ad may mean the name's next holder."""
        self.supply_row(
            "mention", pattern=names.sql_pattern if names else None, searches_ads=in_ads
        )
        self.supply("matching_ads", [])
        if names and in_ads:
            # As a parameter the pattern is compiled once. From a table it would be for each row.
            patterns = [*names.sql_fragments, names.sql_pattern]
            has_fragment = " or ".join(["regexp_matches(ad, ?)"] * (len(patterns) - 1))
            search = f"""from ({self.query("ad_texts")}) select filename, ad_hash
                where case when {has_fragment} then regexp_matches(ad, ?) end"""
            self.supply("matching_ads", database.table(self.connection, search, patterns))

    def verdicts_of(self, path: str, model: str) -> pa.Table:
        self.supply_row("file_in_hand", filename=f"{self.warehouse.root}/{path}")
        return self.table(model)

    def paths_in(self, model: str) -> set[str]:
        return {name.removeprefix(f"{self.warehouse.root}/") for name in self.column(model)}
