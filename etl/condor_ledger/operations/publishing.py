"""What `run` and `status` say of APEL."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from condor_ledger.config.model import Config
from condor_ledger.exports.apel.currency import Currency
from condor_ledger.exports.apel.spool import unsent_messages
from condor_ledger.periods import add_months, this_month
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse


@dataclass
class PublishingState:
    outdated_months: list[str] = field(default_factory=list)
    # Each under a name that stays the same while it lasts.
    problems: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def latest_due_month(config: Config) -> str:
    """The newest month whose time for late jobs is over."""
    now = datetime.now(UTC)
    return add_months(f"{now:%Y-%m}", -1 if now.day > config.schedule.monthly_day else -2)


def publishing_state(
    config: Config, warehouse: Warehouse, manifest: Manifest, *, may_write: bool = True
) -> PublishingState:
    state = PublishingState()
    currency = Currency(config, warehouse, manifest, may_write=may_write)
    for month in currency.outdated() if config.site else ():
        state.outdated_months.append(month.month)
        text = f"{month.finding} Run: condor-ledger export apel {month.month}"
        # A running month that is exported by hand is behind on most days.
        if config.apel.nightly or month.month < this_month():
            state.problems[f"apel:{month.month}"] = text
        else:
            state.warnings.append(text)
    state.skipped = {
        f"apel:{name}": f"{name} has not been published to APEL. Run: condor-ledger export apel {name}"
        for name in currency.skipped_months
        if name <= latest_due_month(config)
    }
    if unsent := unsent_messages(config.apel):
        state.problems["apel:unsent"] = unsent
    return state
