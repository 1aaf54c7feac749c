"""Reports and statements, made by the functions that the commands use."""

import threading
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict
from werkzeug.exceptions import Forbidden, NotFound

from condor_ledger.billing.writing import statements_of
from condor_ledger.books import Books
from condor_ledger.reports.writing import reports_of
from condor_ledger.web.choice import Text
from condor_ledger.web.reading import Reading

# Each opens a database of its own, so they take turns.
_MAKING = threading.Lock()


class Download(BaseModel):
    model_config = ConfigDict(extra="forbid")

    period: Text
    format: Literal["pdf", "html", "xlsx", "csv", "json"] = "pdf"
    funder: Text | None = None
    project: Text = ""
    restated: bool = False


def _chosen(files: Iterable[tuple[str, bytes]], wanted: Download) -> tuple[str, bytes]:
    for name, content in files:
        if name.endswith(f".{wanted.format}"):
            return name, content
    raise NotFound("There is no such file for this period.")


def report(reading: Reading, wanted: Download) -> tuple[str, bytes]:
    if not reading.viewer.may_have_report(wanted.funder):
        raise Forbidden("This report is not yours.")
    with _MAKING:
        reports, _ = reports_of(
            Books(reading.books.config),
            wanted.period,
            only=[wanted.funder],
            restated=wanted.restated,
        )
    return _chosen((file for each in reports for file in each.files.items()), wanted)


def statement(reading: Reading, wanted: Download) -> tuple[str, bytes]:
    if not reading.viewer.may_have_statement(reading.books.project_of(wanted.project)):
        raise Forbidden("This statement is not yours.")
    with _MAKING:
        found = statements_of(Books(reading.books.config), wanted.period, [wanted.project])
        files = (file for each in found.chosen for file in found.files(each).items())
        return _chosen(((path.rpartition("/")[2], data) for path, data in files), wanted)
