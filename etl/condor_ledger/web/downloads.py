"""Reports and statements, made by the functions that the commands use."""

import tempfile
import threading
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict
from werkzeug.exceptions import Forbidden, NotFound

from condor_ledger.operations.report import write_reports
from condor_ledger.operations.statement import write_statements
from condor_ledger.progress import Progress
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


def _chosen(paths: list[Path], wanted: Download) -> tuple[str, bytes]:
    for path in paths:
        if path.suffix == f".{wanted.format}":
            return path.name, path.read_bytes()
    raise NotFound("There is no such file for this period.")


def report(reading: Reading, wanted: Download) -> tuple[str, bytes]:
    if not reading.viewer.may_have_report(wanted.funder):
        raise Forbidden("This report is not yours.")
    with _MAKING, tempfile.TemporaryDirectory() as folder:
        written = write_reports(
            reading.books.config, wanted.period, Path(folder), only=[wanted.funder]
        )
        return _chosen([path for each in written for path in each.paths], wanted)


def statement(reading: Reading, wanted: Download) -> tuple[str, bytes]:
    if not reading.viewer.may_have_statement(wanted.project):
        raise Forbidden("This statement is not yours.")
    with _MAKING, tempfile.TemporaryDirectory() as folder:
        config = reading.books.config
        written = write_statements(
            config, wanted.period, Path(folder), Progress(), [wanted.project]
        )
        return _chosen([path for _, paths in written.paths for path in paths], wanted)
