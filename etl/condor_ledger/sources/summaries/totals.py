"""Adds up one site's rows, whichever file they come from."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from condor_ledger.errors import UsageError
from condor_ledger.text import suggestion

MEASURES = ("jobs", "core_hours", "cpu_hours", "hepspec_hours")
# The portal has some 400 sites, and a site some thousand keys a year.
_MOST_SITES, _MOST_KEYS = 5000, 1_000_000


class Key(NamedTuple):
    month: str
    vo: str | None
    ce: str | None
    # What else tells two of APEL's records apart. A later record with an equal key replaces it.
    record_key: str = ""


def number(value: Any) -> float:
    """A missing figure is 0, as in the portal's own sums."""
    if value in (None, "", "NULL"):
        return 0
    found = float(value)
    if not (math.isfinite(found) and 0 <= found < 1e17):
        raise ValueError(f"{value} cannot be a total")
    return found


def name(value: Any) -> str | None:
    """The portal respells some VOs, and APEL's keys ignore case."""
    text = str(value or "").strip().lower()
    return None if text in ("", "none", "null") else text[:255]


@dataclass
class SiteTotals:
    site: str
    file_name: str
    layout: str = ""
    rows: int = 0
    totals: dict[Key, list[float]] = field(default_factory=lambda: defaultdict(lambda: [0.0] * 4))
    _other_sites: set[str] = field(default_factory=set)

    def is_ours(self, site: Any) -> bool:
        found = str(site).strip().lower()
        if found != self.site.strip().lower() and len(self._other_sites) < _MOST_SITES:
            self._other_sites.add(found[:255])
        return found == self.site.strip().lower()

    def add(self, key: Key, *figures: float) -> None:
        if not re.fullmatch(r"(19[7-9]|20\d)\d-(0[1-9]|1[0-2])", key.month):
            raise ValueError(f"{key.month[:40]!r} is no month")
        if len(self.totals) >= _MOST_KEYS:
            raise ValueError(f"the site has over {_MOST_KEYS:,} rows; split the file by year")
        self.rows += 1
        if key.record_key:
            self.totals.pop(key, None)
        self.totals[key] = [a + b for a, b in zip(self.totals[key], figures, strict=True)]

    def require_rows(self) -> None:
        if not self.rows:
            hint = suggestion(self.site, self._other_sites)
            raise UsageError(
                f"{self.file_name} has no row for the site {self.site}. "
                + (hint if hint.startswith("Did") else "Set site to its name in GOCDB.")
            )
