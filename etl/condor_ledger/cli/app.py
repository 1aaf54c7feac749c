"""Puts the commands together."""

import logging
import os
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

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
    serve,
    sql,
    statement,
    status,
    verify,
    void,
)
from condor_ledger.cli.options import ConfigOption


class _ByTask(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for task, commands in TASKS.items():
            names = [getattr(c, "__name__", None) or c.info.name for c in commands]
            listed = [self.commands[name.removesuffix("_")] for name in names]
            with formatter.section(task):
                formatter.write_dl([(f"{c.name:<9}", c.get_short_help_str(84)) for c in listed])


app = typer.Typer(
    cls=_ByTask,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 complete; 1 something needs attention; 2 wrong usage or configuration.",
)
# As --help lists them.
TASKS: dict[str, list[Any]] = {
    "Start": [demo.demo, init.init, schedule.app],
    "Keep the books": [run.run, poll.poll, import_.import_, alert.alert, hook.hook],
    "Look": [serve.serve, status.status, sql.sql, explain.explain, verify.verify],
    "Report and publish": [
        *(report.report, statement.statement, close.close, monthly.monthly),
        *(export.app, reconcile.reconcile),
    ],
    "Put right": [resolve.resolve, void.void, rebuild.rebuild, forget.forget],
}
for commands in TASKS.values():
    for command in commands:
        if isinstance(command, typer.Typer):
            app.add_typer(command)
        else:
            app.command(command.__name__.removesuffix("_"))(command)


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
