"""Progress on standard error."""

from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from condor_ledger.cli.output import messages
from condor_ledger.progress import Progress, Task
from condor_ledger.text import printable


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


class TerminalProgress(Progress):
    def __init__(self) -> None:
        name, count = (
            TextColumn(text, markup=False)
            for text in ("{task.description}", "{task.fields[count]}")
        )
        self.bars = Bars(
            name, BarColumn(), count, TimeElapsedColumn(), console=messages, transient=True
        )

    def task(self, name: str, unit: str) -> Task:
        self.bars.start()
        return _Bar(self.bars, name, unit)

    def clear(self) -> None:
        self.bars.stop()
        for task_id in self.bars.task_ids:
            self.bars.remove_task(task_id)
