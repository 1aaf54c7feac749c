"""Accept a hole whose jobs cannot be recovered.

Example: condor-ledger resolve ap1:14:history --note "spool disk replaced"
"""

from typing import Annotated

import typer

from condor_ledger.books import Books
from condor_ledger.catalog.holes import SOURCE_KINDS, all_holes
from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.outcome import end_with
from condor_ledger.errors import UsageError
from condor_ledger.ledger.entries import append_entry
from condor_ledger.pipeline import steps


def _accept(books: Books, hole_id: str, note: str) -> None:
    if not note.strip():
        raise UsageError("The note is empty. Say why the hole is accepted; reports quote it.")
    books.require_rules()
    with books.queries() as queries:
        hole = next((each for each in all_holes(queries) if each["hole_id"] == hole_id), {})
        # The hook's rejects and an owner's made-up CE jobs are no holes, and can be noted too.
        is_known = hole or hole_id in queries.column("notable_ids")
    if not is_known:
        raise UsageError(
            f"There is no gap {hole_id!r}. Their ids are listed by: condor-ledger status"
        )
    if hole.get("kind") in SOURCE_KINDS:
        raise UsageError(
            f"{hole_id} is a source that is still to be read, which cannot be accepted. Mend it, "
            "remove it from the configuration, or close the month with --incomplete."
        )
    shown = {"load_number": books.manifest.last_loads.get(hole.get("source", ""))}
    append_entry(books.warehouse, "resolve", hole_id, note, shown)


def command(
    gap: Annotated[
        str, typer.Argument(metavar="GAP", help="A hole_id from `status` or the view holes.")
    ],
    note: Annotated[
        str, typer.Option(metavar="TEXT", help="Why it is accepted. Reports quote this.")
    ],
    config: ConfigOption = None,
) -> None:
    with working_on(config) as books:
        _accept(books, gap, note)
        outcome = steps.build_and_tell(books)
    end_with(outcome)
