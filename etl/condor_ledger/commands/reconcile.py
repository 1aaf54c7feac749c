"""Explain why the portal shows another number. Exits with 1 if it does.

Example: curl -o portal.json https://accounting.egi.eu/json && condor-ledger reconcile portal.json
"""

from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from condor_ledger.cli.books import working_on
from condor_ledger.cli.formats import json_text
from condor_ledger.cli.options import ConfigOption, Format, FormatOption
from condor_ledger.cli.output import print_table, say, warn
from condor_ledger.exports.apel.reconciliation import Line, Reconciliation, reconcile
from condor_ledger.periods import span_title
from condor_ledger.text import counted


def _print_differences(line: Line) -> None:

    say(f"\n{line.month}, {line.vo or 'no VO'} at {line.ce or 'no CE'}", "bold")
    for each in line.differences:
        say(f"- {each.cause}: {each.jobs:+,} jobs, {each.hepspec_hours:+,.2f} HEPSPEC-hours")
        say(f"  Next: {each.next_step}")
        query = "".join(f"\\{c}" if c in '"$`\\' else c for c in each.query)
        say(f'  condor-ledger sql "{query}"', "dim")


def _print(found: Reconciliation) -> None:

    say(found.units, "dim")
    for ce, lines in groupby(sorted(found.lines, key=lambda n: n.ce or ""), lambda line: line.ce):
        say(f"\n{ce or 'No CE'}: HEPSPEC-hours, and jobs in brackets", "bold")
        print_table(
            ["Month", "VO", "Our books", "", "Published", "", "Portal", "", "Result"],
            [
                [line.month, line.vo or "(none)"]
                + [
                    cell
                    for side in (line.books, line.published, line.portal)
                    for cell in (round(side.hepspec_hours), f"({side.jobs:,})")
                ]
                + [_result(line)]
                for line in lines
            ],
        )
    differing = [line for line in found.lines if not line.agrees]
    if differing:
        say("\nEach difference is our books less the portal.")
    for line in differing:
        _print_differences(line)
    if months := found.earlier_months:
        span = span_title(months[0], months[-1])
        say(
            f"\nNot compared: {span}, from before the books. import --summaries keeps those totals."
        )
    verdict = (
        f"differs from the books in {counted(len(differing), 'line')}" if differing else "agrees"
    )
    say(f"\nFor {found.site}, the portal {verdict}.", "bold")


def _result(line: Line) -> str:
    if not line.agrees:
        return "differs"
    left_out = [each.cause for each in line.differences if each.cause.startswith("left out")]
    return ", ".join(left_out) or "agrees"


def command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The EGI portal's JSON or CSV, as downloaded.")
    ],
    month: Annotated[
        str | None, typer.Option("--month", metavar="MONTH", help="Compare this month alone.")
    ] = None,
    output_format: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    with working_on(config) as books:
        found = reconcile(books, file, month)
    if output_format is Format.JSON:
        print(json_text({"agrees": found.agrees} | asdict(found), indent=2))
    else:
        _print(found)
    for warning in found.warnings:
        warn(warning)
    raise typer.Exit(0 if found.agrees else 1)
