"""Puts the commands together. Each is a module of its own, which is loaded only when it is called."""

import ast
import logging
import os
import re
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from condor_ledger import __version__
from condor_ledger.cli.options import ConfigOption
from condor_ledger.text import suggestion

# As --help lists them.
TASKS = {
    "Start": ["demo", "init", "schedule"],
    "Keep the books": ["run", "poll", "import", "alert", "hook"],
    "Look": ["serve", "status", "sql", "explain", "verify"],
    "Report and publish": ["report", "statement", "close", "monthly", "export", "reconcile"],
    "Put right": ["approve", "resolve", "void", "rebuild", "forget"],
}
_NAMES = [name for names in TASKS.values() for name in names]
_SETTINGS: dict[str, Any] = {
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}


def _module_name(command: str) -> str:
    return "import_" if command == "import" else command


def _summary(command: str) -> str:
    """Its module's docstring, read without importing it."""
    path = Path(__file__).parents[1] / "commands" / _module_name(command)
    source = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return (ast.get_docstring(ast.parse(source.read_bytes())) or "").partition("\n")[0]


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return _NAMES

    def get_command(self, ctx: Any, name: str) -> Any:
        if name not in _NAMES:
            return None
        module = import_module(f"condor_ledger.commands.{_module_name(name)}")
        holder = typer.Typer(add_completion=False, **_SETTINGS)
        holder.callback()(lambda: None)
        if hasattr(module, "app"):
            holder.add_typer(module.app, name=name, help=module.__doc__, no_args_is_help=True)
        else:
            holder.command(name, help=module.__doc__)(module.command)
        return typer.main.get_group(holder).commands[name]

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in _NAMES and not args[0].startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}. {suggestion(args[0], _NAMES)}")
        # A query that begins with a comment is no option.
        args = [f" {word}" if re.match(r"--[^=]*\n", word) else word for word in args]
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for task, names in TASKS.items():
            with formatter.section(task):
                formatter.write_dl([(f"{name:<9}", _summary(name)) for name in names])


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    epilog="Exit status: 0 complete; 1 something needs attention; 2 wrong usage or configuration.",
    **_SETTINGS,
)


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
    # Waitress gives the root logger a handler, which would print each line again.
    logger.propagate = False
    if config:
        os.environ["CONDOR_LEDGER_CONFIG"] = str(config)
