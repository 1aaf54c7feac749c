"""Tells each address once what needs attention, and once that it has cleared."""

import os
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from condor_ledger.config.model import Config
from condor_ledger.errors import LedgerError
from condor_ledger.operations.metrics import write_metrics
from condor_ledger.operations.status import Status, read_status
from condor_ledger.scheduling.mail import Mail, Send, send_through_relay
from condor_ledger.storage.files import write_durably
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted

_MOST_LINES = 50
# A pledge that hovers at the threshold must not send a mail each night.
_PLEDGE_MARGIN = 0.05
# While one of these lasts, each run of a command exits with 1 because of it.
_LASTING_CAUSES = ("source:", "queue:", "month:", "apel:", "rates:", "books", "metrics")


class Ending(NamedTuple):
    """How a unit or a DAG ended."""

    name: str
    # None for a success.
    failure: str | None
    # Whether it exited with 1, as a command does when the books need attention.
    may_be_explained: bool = False


class _Told(BaseModel):
    # For each address, the concerns that it was told of.
    concerns: dict[str, dict[str, str]] = {}
    failures: dict[str, str] = {}
    # The start of a systemd unit in which a new concern was last found.
    invocation: str | None = None


def _listed(title: str, texts: list[str]) -> list[str]:
    more = [f"- and {len(texts) - _MOST_LINES:,} more"] * (len(texts) > _MOST_LINES)
    return [title, *(f"- {text}" for text in texts[:_MOST_LINES]), *more] if texts else []


def _mail(config: Config, to: list[str], told: dict[str, str], now: dict[str, str]) -> Mail:
    new = [text for key, text in now.items() if key not in told]
    cleared = [text for key, text in told.items() if key not in now]
    news = [f"{counted(len(new), 'thing')} to look at"] * bool(new)
    news += [f"{len(cleared):,} cleared"] * bool(cleared)
    paragraphs = _listed("This needs attention:", new) + _listed("This has cleared:", cleared)
    if lasting := len(now) - len(new):
        paragraphs.append(f"Still open from earlier mails: {lasting:,}.")
    paragraphs.append("For the whole picture, run: condor-ledger status")
    subject = f"{' '.join(config.site.split()) or 'condor-ledger'} accounting: {', '.join(news)}"
    return Mail("the alert", to, subject, "\n\n".join(paragraphs), [])


def _lagging_pledges(config: Config, status: Status, told: _Told) -> dict[str, str]:
    found = {}
    for row in status.pledge_paces:
        key, share = f"pledge:{row['vo']}", row["done_hepspec_hours"] / row["pledged_hepspec_hours"]
        margin = _PLEDGE_MARGIN * any(key in concerns for concerns in told.concerns.values())
        if share < min(config.alerts.pledge_share + margin, 1) - 1e-9:
            found[key] = (
                f"The pledge to {row['vo']} is falling behind: the last {row['days']} days delivered "
                f"{share:.0%} of it. Look for idle cores in the view farm_states, and for unscored "
                "hosts in: condor-ledger status"
            )
    return found


def _concerns(config: Config, told: _Told) -> dict[str, str]:
    try:
        status = read_status(config, config.alerts.max_age_hours)
    except LedgerError as error:
        # Nothing is known to have cleared.
        earlier = {k: v for each in told.concerns.values() for k, v in each.items()}
        return {k: v for k, v in earlier.items() if not k.startswith("unit:")} | {
            "books": str(error)
        }
    concerns = status.concerns | _lagging_pledges(config, status, told)
    if path := config.alerts.prometheus:
        try:
            write_metrics(status, path)
        except LedgerError as error:
            concerns["metrics"] = str(error)
    return concerns


def _note_ending(ending: Ending, told: _Told, concerns: dict[str, str]) -> None:
    has_cause = told.invocation == os.environ.get("INVOCATION_ID", "") or any(
        key.startswith(_LASTING_CAUSES) for key in concerns
    )
    if ending.failure is None:
        told.failures.pop(f"unit:{ending.name}", None)
    elif not (ending.may_be_explained and has_cause):
        told.failures[f"unit:{ending.name}"] = ending.failure


def alert(
    config: Config, ending: Ending | None = None, send: Send = send_through_relay
) -> list[str]:
    """Write the metrics, and mail the news. Returns who was mailed. The rest are tried next time."""
    if not (config.alerts.email or config.alerts.prometheus):
        return []
    warehouse = Warehouse(config.warehouse)
    path, told, mailed = warehouse.derived / "alerts.json", _Told(), []
    with warehouse.lock("alerts"):
        with suppress(FileNotFoundError, ValidationError):
            told = _Told.model_validate_json(path.read_bytes())
        concerns = _concerns(config, told)
        if concerns.keys() - {key for each in told.concerns.values() for key in each}:
            told.invocation = os.environ.get("INVOCATION_ID")
        if ending:
            _note_ending(ending, told, concerns)
        concerns |= told.failures
        told.concerns = {to: told.concerns.get(to, {}) for to in config.alerts.email}
        alike: dict[frozenset[str], list[str]] = defaultdict(list)
        for to, known in told.concerns.items():
            if known.keys() != concerns.keys():
                alike[frozenset(known)].append(to)
        refused: list[str] = []
        try:
            for group in alike.values():
                refused += send(config, _mail(config, group, told.concerns[group[0]], concerns))
                mailed += [to for to in group if to not in refused]
        finally:
            told.concerns |= dict.fromkeys(mailed, concerns)
            write_durably(path, told.model_dump_json().encode())
    if refused:
        raise LedgerError(
            f"The relay refused the alert to {', '.join(refused)}. Correct alerts.email."
        )
    if "metrics" in concerns:
        raise LedgerError(concerns["metrics"])
    return mailed
