"""Write the books in another system's format."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from condor_ledger.books import Books
from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import complain, print_table, say, tell, warn
from condor_ledger.exports.apel.export import export_apel
from condor_ledger.exports.apel.result import ApelExport, Work
from condor_ledger.exports.audit import export_audit
from condor_ledger.exports.database import export_database
from condor_ledger.exports.result import Export
from condor_ledger.exports.torque import export_torque
from condor_ledger.ledger.publications import latest_by_month
from condor_ledger.periods import parse_month
from condor_ledger.pipeline.outlets import send_to_apel
from condor_ledger.text import counted

app = typer.Typer()
MonthArgument = Annotated[
    str, typer.Argument(metavar="MONTH", help="The UTC month in which the jobs ended, as 2026-03.")
]


class Records(StrEnum):
    summaries = "summaries"
    jobs = "jobs"


class Layout(StrEnum):
    flat = "flat"
    dirq = "dirq"


class OldKeys(StrEnum):
    stop = "stop"
    zero = "zero"
    forget = "forget"


@app.command()
def apel(
    month: MonthArgument,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder for the messages. Default: apel.outgoing."),
    ] = None,
    records: Annotated[
        Records | None, typer.Option(help="Normalised summaries, or one record a job.")
    ] = None,
    layout: Annotated[
        Layout | None, typer.Option(help="flat for SSM's path_type directory, or dirq.")
    ] = None,
    local: Annotated[
        bool | None, typer.Option(help="Also publish jobs that came through no CE.")
    ] = None,
    default_scores: Annotated[
        bool | None, typer.Option(help="Also publish work whose score is only the site default.")
    ] = None,
    old_keys: Annotated[
        OldKeys | None,
        typer.Option(
            help="What to do about published keys that this export would not replace. "
            "With zero or forget, settled work also takes today's SubmitHost."
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")
    ] = False,
    trial: Annotated[
        bool, typer.Option("--trial", help="Write messages to look at, not remembered as sent.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Write APEL messages for ssmsend to pick up.

    Options override the keys under [apel]. Without either, it writes summaries and sync records
    for routed jobs: in SSM's layout for its outgoing folder, and elsewhere as flat files.

    Example: condor-ledger export apel 2026-03 --out /var/spool/apel/outgoing --layout dirq
    """

    flags = {
        "records": records and records.value,
        "layout": layout and layout.value,
        "old_keys": old_keys and old_keys.value,
        "include_local": local,
        "include_default_scores": default_scores,
    }
    with working_on(config) as books:
        last = latest_by_month(books.warehouse).get(parse_month(month))
        if last and not books.config.apel.nightly:
            flags |= {key: True for key in last.inclusions if flags[key] is None}
        keys = books.config.apel.with_flags(flags)
        flagged = Books(books.config.model_copy(update={"apel": keys}), books.progress)
        if dry_run or trial:
            export = export_apel(flagged, month, out, is_dry_run=dry_run, is_trial=trial)
        else:
            export = send_to_apel(books, month, out, flagged)
    _print_changes(export)
    if dry_run:
        say(f"Dry run: {counted(export.messages, 'message')} made, and none written.")
    elif export.files:
        ending = " as a trial. Do not send from there" if trial else ""
        say(f"Wrote {counted(len(export.files), 'message')} to {out or keys.outgoing}{ending}.")
    else:
        say("Nothing was written.")
    _finish(export)


@app.command()
def torque(
    month: MonthArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the daily logs.")],
    offsite: Annotated[
        bool, typer.Option("--offsite", help="Also write jobs that ran at other sites.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Write Torque/PBS accounting logs, one file a day.

    Example: condor-ledger export torque 2026-03 --out accounting
    """

    with working_on(config) as books:
        export = export_torque(books, month, out, include_offsite=offsite)
    if export.files:
        ends, removals = (counted(export.records[kind], f"{kind} record") for kind in "ED")
        say(f"Wrote {ends} and {removals} to {counted(len(export.files), 'file')} in {out}.")
    _finish(export)


@app.command()
def duckdb(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The database to write.")],
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write this project's rows alone.")
    ] = None,
    ads: Annotated[bool, typer.Option("--ads", help="Add the whole ads, which are large.")] = False,
    config: ConfigOption = None,
) -> None:
    """Write the views as the tables of one file that stands alone.

    Example: condor-ledger export duckdb genomics.duckdb --project genomics
    """

    with working_on(config) as books:
        export = export_database(books, file, project, with_ads=ads)
    say(
        f"Wrote {counted(len(export.tables), 'table')} with {counted(export.jobs, 'job')} to {file}."
    )
    for warning in export.warnings:
        warn(warning)


@app.command()
def audit(
    month: Annotated[str, typer.Argument(metavar="MONTH", help="A closed month, as 2026-03.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the files.")],
    config: ConfigOption = None,
) -> None:
    """Write what an outsider needs to recompute a closed month. It names no person.

    Example: condor-ledger export audit 2026-03 --out audit-2026-03
    """

    with working_on(config) as books:
        digest = export_audit(books, month, out)
    say(f"Wrote the month's lines to {out}. {out / 'README.md'} says how to check them.")
    say(f"Its digest is {digest}")


def _print_changes(export: ApelExport) -> None:

    headers = ["SubmitHost", "VO", "Jobs", "HEPSPEC-hours"]
    sides = [export.totals]
    if export.earlier_totals:
        headers += ["Jobs before", "HEPSPEC-hours before"]
        sides.append(export.earlier_totals)
    rows = []
    for host, vo in sorted({key for side in sides for key in side}):
        works = [side.get((host, vo), Work()) for side in sides]
        figures = [figure for w in works for figure in (w.jobs, float(w.hepspec_hours))]
        rows.append([host, vo or "(none)", *figures])
    if rows:
        print_table(headers, rows)
        say()
        kinds = ("new", "changed", "unchanged", "old")
        say(f"Records: {', '.join(f'{export.changes[kind]:,} {kind}' for kind in kinds)}.")


def _finish(export: Export) -> NoReturn:

    for messages, show in (
        (export.notes, tell),
        (export.warnings, warn),
        (export.problems, complain),
    ):
        for message in messages:
            show(message)
    raise typer.Exit(1 if export.problems else 0)
