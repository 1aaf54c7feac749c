"""Results go to standard output, and messages to standard error."""

import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from condor_ledger.text import printable

_UNLIMITED_WIDTH = 100_000


def _console(*, stderr: bool) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_terminal else _UNLIMITED_WIDTH
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


results = _console(stderr=False)
messages = _console(stderr=True)


def is_at_a_terminal() -> bool:
    """Whether a person can answer a question."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def say(text: str = "", style: str = "") -> None:
    results.print(Text(printable(text), style), soft_wrap=True)


def tell(text: str, label: str = "", style: str = "") -> None:
    messages.print(Text.assemble((label, style), printable(text)), soft_wrap=True)


def complain(text: str) -> None:
    tell(text, "Error: ", "bold red")


def warn(text: str) -> None:
    tell(text, "Warning: ", "yellow")


def number_text(value: float) -> str:
    """Two decimals, or three significant digits for what is smaller than that shows."""
    return f"{value:,.2f}" if abs(value) >= 1 or not value else f"{value:.3g}"


def cell_text(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, Decimal) and value.is_finite():
        # A decimal's type adds zeros, which say nothing beyond the cents.
        return re.sub(r"(\.\d\d\d*?)0+$", r"\1", f"{value:f}")
    if isinstance(value, datetime) and not value.tzinfo:
        return value.isoformat(" ", "seconds")
    return "" if value is None else printable(str(value))


def print_table(
    headers: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    groups_digits: bool = True,
    null: str = "",
    right_aligned: int = 0,
) -> None:
    """The last `right_aligned` columns hold numbers that are text already."""
    listed = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, header in enumerate(headers):
        is_numeric = any(type(row[number]) in (int, float, Decimal) for row in listed)
        is_numeric |= number >= len(headers) - right_aligned
        table.add_column(
            Text(printable(header)), justify="right" if is_numeric else "left", overflow="fold"
        )

    def cell(value: Any) -> Text:
        if value is None:
            return Text(null, "dim")
        return Text(f"{value:,}" if groups_digits and type(value) is int else cell_text(value))

    for row in listed:
        table.add_row(*map(cell, row))
    results.print(table)
