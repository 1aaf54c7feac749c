"""The keys under [alerts]."""

from typing import Annotated

from pydantic import Field

from condor_ledger.config.keys import Location, Positive, Section, key
from condor_ledger.config.reports import Addresses


class Alerts(Section):
    email: Addresses = key("Who is told what newly needs attention, and when it has cleared.", [])
    prometheus: Location | None = key(
        "The metrics file to write after each run. End it in `.prom`."
    )
    max_age_hours: Positive = key("A source that was not read for longer needs attention.", 48.0)
    pledge_share: Annotated[Positive, Field(le=1)] = key(
        "A pledge or an award is falling behind once the last 30 days delivered less than this share of it.",
        0.9,
    )
