"""A closed month's reports, as the attachments of its entry in the ledger."""

from collections.abc import Sequence
from typing import Any

from condor_ledger.ledger.entries import Entry, list_entries, read_entries
from condor_ledger.reports.figures import Figures
from condor_ledger.reports.render import Rendered
from condor_ledger.storage.warehouse import Warehouse


def closings_by_month(warehouse: Warehouse) -> dict[str, Entry]:
    return {entry.subject: entry for entry in read_entries(warehouse, "close")}


def is_closed(warehouse: Warehouse, month: str) -> bool:
    return any(each[:2] == ("close", month) for each in list_entries(warehouse))


def to_attachments(
    reports: Sequence[tuple[Figures, Rendered]],
) -> tuple[list[dict[str, Any]], dict[str, bytes]]:
    """The list of reports for the entry's details, and the attachments that it names."""
    listed = []
    attachments: dict[str, bytes] = {}
    # Numbered, since two funders' names may differ only in case.
    for number, (figures, rendered) in enumerate(reports):
        files = {name: f"report-{number}.{name.rpartition('.')[2]}" for name in rendered.files}
        attachments |= {files[name]: content for name, content in rendered.files.items()}
        figures_name = f"figures-{number}.json"
        attachments[figures_name] = figures.as_json().encode()
        listed.append(
            {"funder": rendered.funder, "title": rendered.title, "caveats": rendered.caveats}
            | {"files": files, "figures": figures_name}
        )
    return listed, attachments


def _listed(entry: Entry) -> dict[str | None, dict[str, Any]]:
    return {report["funder"]: report for report in entry.details["reports"]}


def frozen_funders(entry: Entry) -> list[str | None]:
    return list(_listed(entry))


def frozen_report(warehouse: Warehouse, entry: Entry, funder: str | None) -> Rendered:
    report = _listed(entry)[funder]
    files = {name: entry.read_attachment(warehouse, at) for name, at in report["files"].items()}
    return Rendered(funder, report["title"], report["caveats"], files)


def frozen_figures(warehouse: Warehouse, entry: Entry, funder: str | None) -> Figures:
    content = entry.read_attachment(warehouse, _listed(entry)[funder]["figures"])
    return Figures.model_validate_json(content)
