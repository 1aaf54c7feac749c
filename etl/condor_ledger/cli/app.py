"""Puts the commands together."""

import logging
import os
from typing import Annotated

import typer

from condor_ledger import __version__
from condor_ledger.cli.commands import (
    alert,
    close,
    demo,
    explain,
    export,
    forget,
    hook,
    import_,
    init,
    monthly,
    poll,
    rebuild,
    reconcile,
    report,
    resolve,
    run,
    schedule,
    sql,
    statement,
    status,
    verify,
    void,
)
from condor_ledger.cli.options import ConfigOption

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 complete; 1 something needs attention; 2 wrong usage or configuration.",
)
for command in (
    *(demo.demo, hook.hook, init.init, monthly.monthly),
    *(run.run, poll.poll, import_.import_, rebuild.rebuild, void.void, resolve.resolve),
    *(sql.sql, explain.explain, status.status, verify.verify, report.report, close.close),
    *(statement.statement, reconcile.reconcile, alert.alert, forget.forget),
):
    app.command(command.__name__.removesuffix("_"))(command)
app.add_typer(schedule.app, name="schedule")
app.add_typer(export.app, name="export")


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from condor_ledger.cli.output import tell, warn

        (warn if record.levelno >= logging.WARNING else tell)(record.getMessage())


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        print(f"condor-ledger {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    config: ConfigOption = None,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Job accounting for HTCondor: every job once, every figure traceable, every hole declared.

    Try it on a made-up site with: condor-ledger demo
    """
    logger = logging.getLogger("condor_ledger")
    logger.handlers = [_ToStderr()]
    logger.setLevel(logging.INFO)
    if config:
        os.environ["CONDOR_LEDGER_CONFIG"] = str(config)
