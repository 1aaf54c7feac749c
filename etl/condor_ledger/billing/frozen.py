"""A closed month's statements, as attachments of its entry: their figures, and their files."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pydantic import TypeAdapter

from condor_ledger.billing.figures import Statement
from condor_ledger.billing.finance import finance_files
from condor_ledger.billing.render import files_of
from condor_ledger.config.model import Config
from condor_ledger.ledger.entries import Entry
from condor_ledger.periods import Period
from condor_ledger.reports.logo import read_logo
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.threads import map_in_threads
from condor_ledger.storage.warehouse import Warehouse

FIGURES, FILES = "statements.json", "statements.zip"
_STATEMENTS = TypeAdapter(list[Statement])


def figures_bytes(statements: Sequence[Statement]) -> bytes:
    """Without the addresses, which no statement shows."""
    return _STATEMENTS.dump_json(
        [replace(s, details=s.details.model_copy(update={"emails": []})) for s in statements]
    )


def rendered(config: Config, statements: Sequence[Statement]) -> dict[str, bytes]:
    logo = read_logo(config.reports.logo) if config.reports.logo else None
    addressed = [each for each in statements if each.project is not None]
    threads = ResourceBudget(config.limits).threads
    made = map_in_threads(lambda each: files_of(each, logo), addressed, threads)
    return {name: content for files in made for name, content in files.items()}


def zipped(files: dict[str, bytes]) -> bytes:
    with ZipFile(sink := BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return sink.getvalue()


def to_attachments(config: Config, month: str, statements: Sequence[Statement]) -> dict[str, bytes]:
    """A site without billing tables sends no statements, and its users can name any number of projects."""
    if not config.billing_tables:
        return {FIGURES: figures_bytes(statements)}
    finance = finance_files(Period.of_month(month), statements, is_billed=config.is_billed)
    return {
        FIGURES: figures_bytes(statements),
        FILES: zipped(rendered(config, statements) | finance),
    }


def seal_of(config: Config, closing: Entry | None, seal: Entry | None) -> Entry | None:
    """The entry with a month's statements. If it has neither rates nor files, they are priced as drafts."""
    if not (closing and seal and FIGURES in seal.attachments):
        return None
    is_unpriced = config.is_billed and "currency" not in closing.details
    return None if is_unpriced and FILES not in seal.attachments else seal


def frozen_statements(warehouse: Warehouse, entry: Entry) -> list[Statement]:
    return _STATEMENTS.validate_json(entry.read_attachment(warehouse, FIGURES))


def frozen_files(warehouse: Warehouse, entry: Entry) -> dict[str, bytes]:
    if FILES not in entry.attachments:
        return {}
    with ZipFile(BytesIO(entry.read_attachment(warehouse, FILES))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
