"""What a page is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from condor_ledger.periods import day_title
from condor_ledger.web.charts import Chart
from condor_ledger.web.choice import Choice
from condor_ledger.web.links import link, text_of, title_of
from condor_ledger.web.reading import Reading
from condor_ledger.web.tables import Table


class Tile(NamedTuple):
    label: str
    value: str
    url: str | None = None
    is_alarming: bool = False


@dataclass
class Listing:
    """Lines of a label, a text and links, such as a job's facts or a month's downloads."""

    title: str
    lines: list[tuple[str, str, list[tuple[str, str]]]]
    note: str = ""
    is_half: bool = False
    kind = "listing"

    @property
    def is_shown(self) -> bool:
        return bool(self.lines)


Block = Table | Chart | Listing


@dataclass
class Page:
    title: str
    subtitle: str
    blocks: Sequence[Block]
    # Whether the figures are closed, provisional or incomplete.
    state: str = ""
    tiles: list[Tile] = field(default_factory=list)
    # The fields of its form, and what they start from.
    form: tuple[str, ...] = ()
    choice: Choice | None = None


def span_of(choice: Choice) -> str:
    return " to ".join(dict.fromkeys(map(day_title, choice.days)))


def state_of(reading: Reading, choice: Choice) -> str:
    return str(reading.rows("state_of_choice", choice)[0]["state"])


def total_tiles(reading: Reading, choice: Choice) -> list[Tile]:
    (total,) = reading.rows("usage_total", choice)
    jobs = link("jobs", choice.only_filters())
    return [
        Tile(title_of(name), text_of(name, value or 0), jobs)
        for name, value in total.items()
        if value or name in ("jobs", "core_hours")
    ]
