"""Turns one report's figures into its five files."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from condor_ledger.config.model import Config
from condor_ledger.reports.document import document_of
from condor_ledger.reports.figures import Figures, Group, Usage
from condor_ledger.reports.logo import read_logo
from condor_ledger.reports.pages import html_of, paper_of, pdf_of
from condor_ledger.reports.workbook import workbook_of
from condor_ledger.text import spreadsheet_text


@dataclass(frozen=True)
class Rendered:
    funder: str | None
    title: str
    caveats: list[str]
    # The content for each file name.
    files: dict[str, bytes]


def csv_bytes(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(header)
    writer.writerows(
        [spreadsheet_text(c) if isinstance(c, str) else c for c in row] for row in rows
    )
    # Without the mark, Excel takes UTF-8 for Windows-1252.
    return text.getvalue().encode("utf-8-sig")


def csv_of(figures: Figures) -> bytes:
    """One row per VO and project, or per user. It has no row of totals, so a column's sum is right."""
    rows: Sequence[Group] = figures.users or figures.groups
    names = ["vo", "project", *["owner"] * bool(figures.users)]
    known = figures.total.model_fields_set - {"user_count"}
    names += [name for name in Usage.model_fields if name in known]
    names.append("accounting_group")
    shared = [figures.site, figures.period, figures.status]
    cells = ([*shared, *(getattr(row, name) for name in names)] for row in rows)
    return csv_bytes(["site", "period", "status", *names], cells)


def _file_stem(config: Config, figures: Figures) -> str:
    site = "-".join(re.findall(r"\w+", config.site, re.ASCII))[:64] or "report"
    parts = [site, figures.funder, figures.period, "restated" * figures.is_restated]
    return "-".join(filter(None, [*parts, "users" * bool(figures.users)]))


def render(config: Config, figures: Figures) -> Rendered:
    owner = config.reports if figures.funder is None else config.funders.get(figures.funder)
    logo = read_logo(owner.logo) if owner and owner.logo else None
    document = document_of(figures)
    contents = {
        "pdf": pdf_of(document, logo, paper_of(config)),
        "html": html_of(document, logo),
        "xlsx": workbook_of(figures),
        "csv": csv_of(figures),
        "json": figures.as_json(indent=2).encode() + b"\n",
    }
    stem = _file_stem(config, figures)
    return Rendered(
        figures.funder,
        figures.title,
        figures.completeness.problems + figures.completeness.accepted,
        {f"{stem}.{suffix}": content for suffix, content in contents.items()},
    )
