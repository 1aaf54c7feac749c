"""Which months have left the site for good, by a closing or a publication."""

from collections.abc import Iterable
from datetime import UTC, datetime

from condor_ledger.config.model import Config
from condor_ledger.ledger.entries import Series
from condor_ledger.periods import add_months


def latest_due_month(config: Config) -> str:
    """The newest month whose time for late jobs is over."""
    now = datetime.now(UTC)
    return add_months(f"{now:%Y-%m}", -1 if now.day > config.schedule.monthly_day else -2)


def months_with(topic: str, listed: Iterable[Series]) -> set[str]:
    return {each.subject for each in listed if each.topic == topic}


def settled_months(config: Config, listed: list[Series]) -> list[str]:
    """Those that are closed, or were published and are past `monthly_wait_days`."""
    now = datetime.now(UTC)
    waited = add_months(f"{now:%Y-%m}", -1 if now.day > config.schedule.monthly_wait_days else -2)
    published = {month for month in months_with("publish", listed) if month <= waited}
    return sorted(published | months_with("close", listed))
