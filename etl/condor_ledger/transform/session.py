"""A session of the build's models, with the ledger's index and the rules as its inputs."""

from condor_ledger.classads.fields import FIELDS
from condor_ledger.config.tables.vo_map import mapped_fqans
from condor_ledger.ledger import closings, reader
from condor_ledger.ledger.index import Index
from condor_ledger.periods import first_day
from condor_ledger.sqlmodels.columns import measures
from condor_ledger.sqlmodels.graph import BUILD, Graph
from condor_ledger.sqlmodels.session import Session
from condor_ledger.storage import database
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.rules import Rules

# The SQL puts each join's narrow side on the right. DuckDB's guesses would often swap the sides.
# The other optimizers and the cache cost more than they save on wide rows that are read once.
_SETTINGS = f"""set preserve_insertion_order = false; set enable_external_file_cache = false;
    set disabled_optimizers = '{database.UNSAFE_OPTIMIZERS},build_side_probe_side,common_subplan,'
        'compressed_materialization,join_filter_pushdown,projection_pullup'"""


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
        self.checksums = reader.Checksums(warehouse, index.files)
        super().__init__(graph, database.new_connection(self.budget.limits, warehouse.spill_folder))
        database.run(self.connection, _SETTINGS)
        reader.add_functions(self.connection)
        # DuckDB's own regular expressions lack look-ahead, which a CE's VO map may use.
        self.connection.create_function(  # type: ignore[call-overload]
            "mapped_fqan", mapped_fqans, ["text"] * 3, "text", type="arrow", null_handling="special"
        )
        self.create(reader.TEXT_MACROS)
        closed = closings.closings_in(index.entries)
        notes = {entry.subject: entry.note for entry in index.entries if entry.kind == "resolve"}
        inputs = rules.rows | {
            "load_index": index.loads,
            "file_index": index.files,
            "voided": [{"load_id": load_id} for load_id in index.voided],
            "resolutions": [{"subject": subject, "note": note} for subject, note in notes.items()],
            "closings": closings.closing_rows(closed, measures()),
            "billed_months": [{"month": e.subject} for e in closed if "currency" in e.details],
            "closed_months": [
                {"first_day": first_day(e.subject), "frozen_measures": list(e.details["totals"])}
                for e in closed
            ],
        }
        for name, rows in inputs.items():
            self.supply(name, rows)

    def definition(self, name: str) -> str:
        if name in self.graph.inputs:
            return database.no_rows(self.graph.inputs[name].types)
        if scan := self.graph.scans.get(name):
            attributes = [column.attribute for column in self.rules.config.columns.values()]
            files = self.rows(scan.files_model)
            paths = (file["path"] for file in files if file["kind"] in scan.kinds)
            self.checksums.check(paths, self.budget)
            return reader.scan_records(self.warehouse, scan.kinds, files, FIELDS, attributes)
        return super().definition(name)
