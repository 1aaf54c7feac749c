"""How long work reports on itself. This one writes log lines; the terminal's draws bars."""

import logging
import time

log = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 30


class Task:
    """A piece of work whose size may grow while it runs."""

    def __init__(self, name: str, unit: str) -> None:
        self.name = name
        self.unit = unit
        self.count = 0
        self.done = 0
        self.total = 0
        self._logged = time.monotonic()

    def expect(self, amount: int) -> None:
        self.total += amount

    def advance(self, count: int, amount: int) -> None:
        """`count` more units are done, which made up `amount` of what was expected."""
        self.count += count
        self.done += amount
        self.show()

    def show(self) -> None:
        if time.monotonic() - self._logged > _SECONDS_BETWEEN_LINES:
            self._logged = time.monotonic()
            log.info("%s: %s %s so far", self.name, f"{self.count:,}", self.unit)

    def finish(self) -> None:
        unit = self.unit.removesuffix("s") if self.count == 1 else self.unit
        log.info("%s: done, %s %s", self.name, f"{self.count:,}", unit)


class Progress:
    def task(self, name: str, unit: str) -> Task:
        return Task(name, unit)
