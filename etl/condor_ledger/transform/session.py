"""A session of the build's models, with the ledger's index and the rules as its inputs."""

from collections import Counter
from functools import cached_property

from condor_ledger.classads.fields import FIELDS
from condor_ledger.config.tables.vo_map import mapped_fqans
from condor_ledger.ledger import closings, damage, reader
from condor_ledger.ledger.index import Index
from condor_ledger.periods import first_day
from condor_ledger.sqlmodels.columns import measures
from condor_ledger.sqlmodels.graph import BUILD, Graph
from condor_ledger.sqlmodels.session import Rows, Session
from condor_ledger.storage import database
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.billing_rules import closed_cost_centres
from condor_ledger.transform.rules import Rules

# The SQL puts each join's narrow side on the right. DuckDB's guesses would often swap the sides.
# The other optimizers cost more than they save on wide rows that are read once.
_TUNING = f"""set preserve_insertion_order = false;
    set disabled_optimizers = '{database.UNSAFE_OPTIMIZERS},build_side_probe_side,common_subplan,'
        'compressed_materialization,join_filter_pushdown,projection_pullup'"""


def _ledger_inputs(index: Index) -> dict[str, Rows]:
    closed = closings.closings_in(index.entries)
    accepted = {entry.subject: entry for entry in index.entries if entry.kind == "resolve"}
    return {
        "load_index": index.loads,
        "file_index": index.files,
        "voided": [{"load_id": name} for name in index.voided],
        "resolutions": [
            {"subject": name, "note": entry.note, "load_number": entry.details.get("load_number")}
            for name, entry in accepted.items()
        ],
        "closings": closings.closing_rows(closed, measures()),
        "billed_months": [{"month": e.subject} for e in closed if "currency" in e.details],
        "closed_months": [
            {"first_day": first_day(e.subject), "frozen_measures": list(e.details["totals"])}
            for e in closed
        ],
    }


class BuildSession(Session):
    """It starts as if nothing had been built, and with no days to derive."""

    def __init__(
        self,
        warehouse: Warehouse,
        rules: Rules,
        index: Index,
        budget: ResourceBudget | None = None,
        graph: Graph = BUILD,
    ) -> None:
        self.warehouse = warehouse
        self.rules = rules
        self.index = index
        self.budget = budget or ResourceBudget(rules.config.limits)
        closed = closings.closings_in(index.entries)
        self.calendar = closings.calendar_of(rules.rows["settings"][0]["timezone"], closed)
        macros = self.calendar.macros()
        tuning = f"{_TUNING}; {self.budget.ad_reading_setting}"
        engine = database.Engine.borrow(self.budget.limits, warehouse.spill_folder, tuning, macros)
        reader.add_functions(engine)
        # DuckDB's own regular expressions lack look-ahead, which a CE's VO map may use.
        engine.add_function("mapped_fqan", mapped_fqans, ["text"] * 3, "text")
        super().__init__(graph, engine, macros)
        self.inputs: dict[str, Rows] = rules.rows | _ledger_inputs(index)
        self.inputs["closed_cost_centres"] = closed_cost_centres(warehouse, closed)
        self.inputs |= damage.inputs_of(warehouse, index.entries)
        for name, rows in self.inputs.items():
            self.offer(name, rows)

    @cached_property
    def checksums(self) -> reader.Checksums:
        return reader.Checksums(self.warehouse, self.index.files)

    @cached_property
    def file_counts(self) -> Counter[str]:
        """By kind."""
        counts = self.index.files["kind"].value_counts().to_pylist()
        return Counter({each["values"]: each["counts"] for each in counts})

    @property
    def has_ces(self) -> bool:
        kinds = self.index.loads["source_kind"].unique().to_pylist()
        return bool(self.rules.rows["configured_ces"]) or "ce" in kinds

    def definition(self, name: str) -> str:
        if name in self.graph.inputs:
            return database.no_rows(self.graph.inputs[name].types)
        if scan := self.graph.scans.get(name):
            self.create(reader.TEXT_MACROS)
            attributes = [column.attribute for column in self.rules.config.columns.values()]
            files = self.rows(scan.files_model)
            paths = (file["path"] for file in files if file["kind"] in scan.kinds)
            self.checksums.check(paths, self.budget)
            return reader.scan_records(self.warehouse, scan.kinds, files, FIELDS, attributes)
        return super().definition(name)
