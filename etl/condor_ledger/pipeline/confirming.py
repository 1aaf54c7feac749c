"""Holds the closings to their digests, and a report that someone was sent to its closing."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from condor_ledger.books import Books
from condor_ledger.config.bounds import read_bytes
from condor_ledger.errors import UsageError
from condor_ledger.ledger.closing_digests import digest_of_lines, frozen_lines, seals_by_month
from condor_ledger.ledger.entries import Entry, list_entries, read_entries
from condor_ledger.reports.figures import Figures
from condor_ledger.reports.frozen import closings_by_month, frozen_figures, frozen_funders
from condor_ledger.text import decode_file

_SUMMED = ("jobs", "core_hours", "cpu_hours", "gpu_hours", "hepspec_hours")
# An erasure rewrites these.
_ERASABLE: Any = {
    "completeness": {"problems", "accepted", "remarks"},
    "groups": {"__all__": {"accounting_group"}},
}


def broken_closings(books: Books, last_number: float = math.inf) -> Iterator[str]:
    warehouse, previous = books.warehouse, ""
    seals = seals_by_month(warehouse)
    # A closing that was damaged and set aside leaves a break that is on record.
    may_skip = any(each.topic == "lost" for each in list_entries(warehouse))
    for closing in (
        each for each in read_entries(warehouse, "close") if each.number <= last_number
    ):
        if not (seal := seals.get(month := closing.subject)):
            continue
        with frozen_lines(warehouse, books.config.limits, closing) as lines:
            if digest_of_lines(lines, month, seal.details["previous"]) != seal.details["digest"]:
                yield f"The lines of the closing of {month} no longer give its digest"
        if seal.details["previous"] != previous and not may_skip:
            yield f"The closing before that of {month} is not the one that it names"
        previous = seal.details["digest"]


def _read_report(path: Path) -> Figures:
    try:
        figures = Figures.model_validate_json(decode_file(read_bytes(path, "the report")))
    except ValidationError as error:
        raise UsageError(
            f"{path} is not a report's JSON file. Name the file that came with its PDF, such as "
            "SITE-2026-03.json."
        ) from error
    if figures.is_restated or figures.first_month != figures.last_month:
        raise UsageError(
            f"{path} is restated or spans several months, so it shows no closing. "
            "Name the report of one closed month."
        )
    return figures


def _unlike_the_lines(books: Books, closing: Entry, report: Figures) -> Iterator[str]:
    shown: dict[tuple[Any, Any], Counter[str]] = defaultdict(Counter)
    for group in report.groups:
        shown[group.vo, group.project].update({n: getattr(group, n) or 0 for n in _SUMMED})
    with frozen_lines(books.warehouse, books.config.limits, closing) as lines:
        held = {(row["vo"], row["project"]): row for row in lines.rows("frozen_groups")}
    for party in shown.keys() | (held.keys() if report.funder is None else set()):
        for name in _SUMMED:
            claimed, summed = shown[party][name], held.get(party, {}).get(name, 0)
            if not math.isclose(claimed, summed, rel_tol=1e-7, abs_tol=1e-3):
                whose = " / ".join(filter(None, party)) or "no VO or project"
                yield f"It shows {claimed:,.2f} {name} for {whose}, and the lines give {summed:,.2f}"


def faults_of_report(books: Books, path: Path) -> tuple[str, list[str]]:
    """The month, and each way in which the books no longer hold what the report shows."""
    report, warehouse = _read_report(path), books.warehouse
    if not (closing := closings_by_month(warehouse).get(month := report.first_month)):
        return month, [f"The books have no closing of {month}"]
    faults = list(broken_closings(books, closing.number))
    seal = seals_by_month(warehouse).get(month)
    if report.closing and report.closing.digest != (digest := seal and seal.details["digest"]):
        faults.append(f"It has the digest {report.closing.digest}, and the closing {digest}")
    faults += sorted(_unlike_the_lines(books, closing, report))
    if report.funder not in frozen_funders(closing):
        faults.append(f"The closing has no report for {report.funder}")
    elif not faults:
        frozen = frozen_figures(warehouse, closing, report.funder)
        is_erased = any(each.topic == "erase" for each in list_entries(warehouse))
        unchecked = {"users": True} | (_ERASABLE if is_erased else {})
        ours, theirs = (each.model_dump(exclude=unchecked) for each in (frozen, report))
        if unlike := [name for name in ours if ours[name] != theirs[name]]:
            faults.append(f"It differs from the frozen report in: {', '.join(unlike)}")
    return month, faults
