"""What keeps a month from leaving the site until a person approves it."""

from dataclasses import dataclass, field
from typing import Any

from condor_ledger.text import counted

EVERY_MONTH = ("0000-00", "9999-99")


@dataclass
class Hold:
    name: str
    headline: str
    # The figures, and then what caused them.
    lines: list[str]
    causes: list[str] = field(default_factory=list)
    # The first and the last month of each span that it concerns.
    spans: set[tuple[str, str]] = field(default_factory=set)
    # What its approval must remember, so that exactly this is released.
    released: dict[str, Any] = field(default_factory=dict)
    remedy: str = "undo the edit"

    def concerns(self, month: str) -> bool:
        return any(first <= month <= last for first, last in self.spans)

    def text(self, most_lines: int | None = None) -> str:
        def listed(lines: list[str]) -> list[str]:
            shown = lines[:most_lines]
            rest = len(lines) - len(shown)
            return [f"  {line}" for line in shown + [f"and {counted(rest, 'other')}"] * bool(rest)]

        causes = ["It follows from:", *listed(self.causes)] if self.causes else []
        return "\n".join([self.headline, *listed(self.lines), *causes])
