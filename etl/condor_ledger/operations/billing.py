"""What `run`, `status` and `close` say of rates and allocations."""

from dataclasses import dataclass, field
from datetime import date

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.config.model import Config
from condor_ledger.reports.numerals import amount, money
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.pricing import PRICED_DAYS

_MOST_MESSAGES = 10


@dataclass
class BillingState:
    # Rates that tie or fail, and then what is only worth knowing.
    problems: list[str] = field(default_factory=list)
    unpriced: list[str] = field(default_factory=list)
    # The rows of allocation_balances that run out, and the same in words.
    ending_allocations: list[Row] = field(default_factory=list)
    allocation_warnings: list[str] = field(default_factory=list)


def _unpriced_text(config: Config, row: Row) -> str:
    months = " to ".join(dict.fromkeys([row["first_month"], row["last_month"]]))
    resource, quantity = row["resource"], row["quantity"]
    size = (
        f"{amount(quantity)} {resource}"
        if quantity
        else f"The {resource} of {amount(row['core_hours'])} core-hours"
    )
    advice = "Let one rate apply" if row["is_refused"] else "See the view unpriced_usage"
    return f"{config.rates}: {size} in {months} are not charged, because {row['cause']}. {advice}."


def _allocation_text(config: Config, row: Row) -> str:
    is_money = row["unit"] == "money"
    unit = config.billing.currency or "money" if is_money else row["unit"]
    granted, left = (
        money(row[n]) if is_money else amount(float(row[n])) for n in ("granted", "remaining")
    )
    subject = f"The allocation of {granted} {unit} to {row['project']}"
    if row["remaining"] <= 0:
        return f"{subject} ran out on {row['runs_out_on']}."
    return f"{subject} has {left} left, and runs out on {row['runs_out_on']} at the recent pace."


def billing_state(
    config: Config,
    warehouse: Warehouse,
    manifest: Manifest,
    days: tuple[date, date] = (date(1970, 1, 1), date(2100, 1, 1)),
) -> BillingState:
    state = BillingState()
    if PRICED_DAYS not in manifest.tables:
        return state
    with QuerySession(warehouse, manifest, config.limits) as queries:
        queries.supply_period(*days)
        for row in queries.rows("unpriced_totals")[:_MOST_MESSAGES]:
            (state.problems if row["is_refused"] else state.unpriced).append(
                _unpriced_text(config, row)
            )
        state.ending_allocations = queries.rows("ending_allocations") if config.allocations else []
    state.allocation_warnings = [_allocation_text(config, row) for row in state.ending_allocations]
    return state
