"""Results go to standard output, and progress and messages to standard error."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars
from rich.table import Table
from rich.text import Text

from condor_ledger.progress import Progress, Task
from condor_ledger.text import printable

_UNLIMITED_WIDTH = 100_000


def _console(*, stderr: bool) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_terminal else _UNLIMITED_WIDTH
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


results = _console(stderr=False)
messages = _console(stderr=True)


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
    if isinstance(value, datetime) and not value.tzinfo:
        return value.isoformat(" ", "seconds")
    return "" if value is None else printable(str(value))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[Any]], *, groups_digits: bool = True
) -> None:
    listed = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, header in enumerate(headers):
        is_numeric = any(type(row[number]) in (int, float, Decimal) for row in listed)
        table.add_column(
            Text(printable(header)), justify="right" if is_numeric else "left", overflow="fold"
        )
    for row in listed:
        table.add_row(
            *(Text(f"{v:,}" if groups_digits and type(v) is int else cell_text(v)) for v in row)
        )
    results.print(table)


class _Bar(Task):
    def __init__(self, bars: Bars, name: str, unit: str) -> None:
        super().__init__(name, unit)
        self._bars = bars
        self._id = bars.add_task(printable(name), total=None, count="")

    def show(self) -> None:
        total = self.total if self.total > self.done else None
        self._bars.update(
            self._id, total=total, completed=self.done, count=f"{self.count:,} {self.unit}"
        )

    def finish(self) -> None:
        self._bars.update(self._id, total=1, completed=1, count=f"{self.count:,} {self.unit}")


class _TerminalProgress(Progress):
    def __init__(self, bars: Bars) -> None:
        self._bars = bars

    def task(self, name: str, unit: str) -> Task:
        return _Bar(self._bars, name, unit)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Bars on a terminal, and plain lines in a log."""
    if not sys.stderr.isatty():
        yield Progress()
        return
    name, count = (
        TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[count]}")
    )
    with Bars(
        name, BarColumn(), count, TimeElapsedColumn(), console=messages, transient=True
    ) as bars:
        yield _TerminalProgress(bars)
