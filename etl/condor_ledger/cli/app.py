"""Puts the commands together, and turns errors into messages and exit statuses."""

import errno
import logging
import os
import signal
import sys
from typing import Annotated

import typer

from condor_ledger import __version__
from condor_ledger.cli.commands import (
    close,
    demo,
    explain,
    export,
    hook,
    import_,
    init,
    monthly,
    rebuild,
    report,
    resolve,
    run,
    schedule,
    sql,
    status,
    verify,
    void,
)
from condor_ledger.cli.options import ConfigOption
from condor_ledger.errors import LedgerError

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 complete; 1 something needs attention; 2 wrong usage or configuration.",
)
for command in (
    *(demo.demo, hook.hook, init.init, monthly.monthly),
    *(run.run, import_.import_, rebuild.rebuild, void.void, resolve.resolve),
    *(sql.sql, explain.explain, status.status, verify.verify, report.report, close.close),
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


def _as_ledger_error(error: Exception) -> LedgerError | None:
    """Faults of the machine, which deserve a message and no traceback."""
    safe = "The ledger is as the last complete load left it"
    if isinstance(error, OSError):
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = "Free some space" if is_full else "Check the path and its permissions"
        subject = error.filename or "Writing"
        return LedgerError(
            f"{subject}: {error.strerror or error}. {safe}. {advice}, then run again."
        )
    duckdb = sys.modules.get("duckdb")
    if duckdb and isinstance(error, duckdb.Error):
        if isinstance(error, duckdb.BinderException | duckdb.ParserException):
            return None
        is_memory = isinstance(error, duckdb.OutOfMemoryException)
        advice = (
            "Raise limits.memory_mib"
            if is_memory
            else "Check the disk's free space, and run: condor-ledger verify"
        )
        return LedgerError(f"{str(error).splitlines()[0]}\n{safe}. {advice}")
    return error if isinstance(error, LedgerError) else None


def run_app() -> None:
    try:
        try:
            app(prog_name="condor-ledger")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except Exception as error:
        if not (known := _as_ledger_error(error)):
            raise
        from condor_ledger.cli.output import complain

        complain(str(known))
        sys.exit(known.exit_status)
