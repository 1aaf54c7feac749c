"""Which months have left the site for good, by a closing or a publication."""

from collections.abc import Iterable

from condor_ledger.config.model import Config
from condor_ledger.ledger.entries import Series
from condor_ledger.periods import add_months


def _latest_month_over_for(config: Config, days: int) -> str:
    return add_months(config.this_month, -1 if config.today.day > days else -2)


def latest_due_month(config: Config) -> str:
    """The newest month whose time for late jobs is over."""
    return _latest_month_over_for(config, config.schedule.monthly_day)


def months_with(topic: str, listed: Iterable[Series]) -> set[str]:
    return {each.subject for each in listed if each.topic == topic}


def settled_months(config: Config, listed: list[Series]) -> list[str]:
    """Those that are closed, or were published and are past `monthly_wait_days`."""
    waited = _latest_month_over_for(config, config.schedule.monthly_wait_days)
    published = {month for month in months_with("publish", listed) if month <= waited}
    return sorted(published | months_with("close", listed))
