"""The command `demo`."""

from pathlib import Path
from typing import Annotated

import typer

_DEMO_QUERY = """
    select coalesce(vo, project, '(unmapped)') as "VO or project", count(*) as "Jobs",
           sum(core_hours) as "Core-hours", sum(hepspec_hours) as "HEPSPEC-hours"
    from jobs group by all order by 3 desc
"""


def demo(
    folder: Annotated[
        Path, typer.Option("--dir", metavar="DIR", help="Where to put the site.")
    ] = Path("demo"),
    seed: Annotated[int, typer.Option(help="The same seed gives the same jobs.")] = 1,
    jobs: Annotated[int, typer.Option(min=100, help="About how many jobs to make.")] = 30_000,
) -> None:
    """Make up a site, run the whole pipeline on it, and show the results."""
    import shlex
    import shutil
    import sys

    from condor_ledger.cli.outcome import print_outcome
    from condor_ledger.cli.output import print_table, say
    from condor_ledger.cli.progress_bars import showing_progress
    from condor_ledger.config.places import FILE_NAME
    from condor_ledger.demo.play import play_demo
    from condor_ledger.operations.report import write_reports
    from condor_ledger.operations.sql import answering
    from condor_ledger.operations.statement import write_statements
    from condor_ledger.progress import Progress
    from condor_ledger.scheduling.alerts import alert

    say("This site is synthetic: every job, machine and user in it is made up.\n", "bold")
    with showing_progress() as progress:
        config, outcome = play_demo(folder, seed, jobs, progress)
    print_outcome(outcome)
    say()
    with answering(config, _DEMO_QUERY) as (names, rows):
        print_table(names, rows)
    alert(config)
    say(
        f"\nLook around: cd {shlex.quote(str(folder))}, then try condor-ledger status, sql, explain"
    )
    say("or reconcile portal.json.")
    written = write_statements(config, None, folder / "statements", Progress())
    say(f"Last month's statements for {len(written.paths)} projects: {folder / 'statements'}")
    (report,) = write_reports(config, None, folder / "reports", only=[None])
    pdf, page = (next(p for p in report.paths if p.suffix == end) for end in (".pdf", ".html"))
    say(f"Last month's report: {pdf} and {page}")
    program = "condor-ledger" if shutil.which("condor-ledger") else sys.argv[0]
    command = shlex.join([program, "serve", "-c", str(folder / FILE_NAME)])
    say(f"\nOpen the dashboard with: {command}", "bold")
    raise typer.Exit(1 if outcome.problems else 0)
