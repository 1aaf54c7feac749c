"""What a page is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from condor_ledger.periods import day_title
from condor_ledger.web.charts import Chart
from condor_ledger.web.choice import Choice
from condor_ledger.web.links import link, text_of, title_of
from condor_ledger.web.reading import Reading
from condor_ledger.web.tables import Table

_HEADLINES = ("core_hours", "hepspec_hours", "gpu_hours", "jobs")
STATE_MEANINGS = {
    "provisional": "A month is still open, so these figures can change.",
    "closed": "These months are closed, and the figures are those of their reports.",
    "adjusted": "These figures include changes that came after the months were closed.",
    "incomplete": "Some records are known to be missing, so these figures may be too low.",
}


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


def tile_of(name: str, value: Any, url: str | None = None) -> Tile:
    label = title_of(name)
    return Tile(
        label.removesuffix("s") if value == 1 and isinstance(value, int) else label,
        text_of(name, value or 0),
        url,
    )


def total_tiles(reading: Reading, choice: Choice, names: Sequence[str] = _HEADLINES) -> list[Tile]:
    (total,) = reading.rows("usage_total", choice)
    jobs = link("jobs", choice.only_filters())
    return [tile_of(n, total[n], jobs) for n in names if total[n] or n in ("jobs", "core_hours")]
