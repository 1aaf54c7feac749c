"""Make up a site, run the whole pipeline on it, and show the results."""

import shlex
import shutil
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from condor_ledger.billing.writing import write_statements
from condor_ledger.catalog.connections import open_views
from condor_ledger.cli.books import showing_progress
from condor_ledger.cli.outcome import print_outcome
from condor_ledger.cli.output import print_table, say
from condor_ledger.config.places import FILE_NAME
from condor_ledger.demo.play import play_demo
from condor_ledger.reports.writing import write_reports
from condor_ledger.storage.files import write_privately

_DEMO_QUERY = """
    select coalesce(vo, project, '(unmapped)') as "VO or project", count(*) as "Jobs",
           sum(core_hours) as "Core-hours", sum(hepspec_hours) as "HEPSPEC-hours"
    from jobs group by all order by 3 desc
"""


def command(
    folder: Annotated[
        Path, typer.Option("--dir", metavar="DIR", help="Where to put the site.")
    ] = Path("demo"),
    seed: Annotated[int, typer.Option(help="The same seed gives the same jobs.")] = 1,
    jobs: Annotated[int, typer.Option(min=100, help="About how many jobs to make.")] = 30_000,
) -> None:
    say("This site is synthetic: every job, machine and user in it is made up.\n", "bold")
    write_privately()
    with showing_progress() as progress:
        books, outcome = play_demo(folder, seed, jobs, progress)
        written = write_statements(books, None, folder / "statements")
    print_outcome(outcome)
    say()
    with closing(open_views(books.warehouse, _DEMO_QUERY)) as views:
        totals = views.sql(_DEMO_QUERY)
        print_table(totals.columns, totals.fetchall())
    say(
        f"\nLook around: cd {shlex.quote(str(folder))}, then try condor-ledger status, sql, explain"
    )
    say("or reconcile portal.json. To see a slip held back, change a rate in rates.csv tenfold,")
    say("and try run and then approve.")
    say(f"Last month's statements for {len(written.paths)} projects: {folder / 'statements'}")
    (report,) = write_reports(books, None, folder / "reports", only=[None])
    pdf, page = (next(p for p in report.paths if p.suffix == end) for end in (".pdf", ".html"))
    say(f"Last month's report: {pdf} and {page}")
    program = "condor-ledger" if shutil.which("condor-ledger") else sys.argv[0]
    command = shlex.join([program, "serve", "-c", str(folder / FILE_NAME)])
    say(f"\nOpen the dashboard with: {command}", "bold")
    raise typer.Exit(1 if outcome.problems else 0)
