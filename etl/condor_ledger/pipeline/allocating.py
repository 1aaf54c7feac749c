"""The steps by which allocations act: the schedd's map of spent projects, and the notices to PIs."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

from condor_ledger.billing import limits, wording
from condor_ledger.billing.figures import Balance
from condor_ledger.books import Books
from condor_ledger.config.model import Config
from condor_ledger.errors import LedgerError
from condor_ledger.health.attempts import record_end
from condor_ledger.health.findings import Finding, finding
from condor_ledger.health.mail import Mail, Send
from condor_ledger.ledger.entries import append_entry, read_entries
from condor_ledger.periods import day_title
from condor_ledger.pipeline.building import keep_copies
from condor_ledger.pipeline.outlets import current_gate
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.files import make_folder, replacing
from condor_ledger.storage.memos import digest_of, recall, remember

_SHARES = (Decimal(1), Decimal("0.8"))
_DAYS_BEFORE_THE_END = 30
_MEMO = "notices"


def _write_map(config: Config, text: str) -> None:
    """Only a change is written, since each makes the schedd read its configuration."""
    path = config.billing.limits_file
    assert path
    with suppress(OSError, ValueError):
        if path.read_text(encoding="utf-8") == text:
            return
    if not path.parent.exists():
        path.parent.mkdir(parents=True)
        path.parent.chmod(0o755)
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
        # The schedd has another account.
        os.chmod(temporary, 0o644)
        # It keeps the old map if the new one is dated in the same second.
        if path.exists():
            changed_unix = max(temporary.stat().st_mtime, path.stat().st_mtime + 1)
            os.utime(temporary, (changed_unix, changed_unix))


def lift_limits(config: Config) -> None:
    """For a run that cannot read its tables, and so cannot see a top-up."""
    with suppress(OSError):
        if config.billing.limits_file:
            _write_map(config, limits.HEADER)


def _allocations(books: Books) -> list[Row]:
    with books.queries() as queries:
        return [row for row in queries.rows("all_allocations") if row["has_begun"]]


def _is_in_doubt(books: Books) -> bool:
    """A rate or a score that waits for approval may be a slip, which must not shut anyone out."""
    return any(hold.name != "unpaid" for hold in current_gate(books).holds)


def write_limits(books: Books) -> list[Finding]:
    config, failures = books.config, []
    if path := config.billing.limits_file:
        allocations = _allocations(books)
        if _is_in_doubt(books):
            priced = {
                row["project"] for row in allocations if row["unit"] in ("money", "hepspec_hours")
            }
            allocations = [row for row in allocations if row["project"] not in priced]
        try:
            _write_map(
                config,
                limits.map_text(
                    allocations, books.rules.rows, config.billing.contact, config.today
                ),
            )
        except OSError as error:
            text = f"{path} cannot be written, so the schedd's limits are out of date: {error.strerror}."
            advice = f"Make the folder {path.parent}, and let this account write in it."
            failures.append(finding("limits", "", text, advice, fails_runs=True))
    record_end(books.warehouse, "limits", failures)
    return failures


def _balance(row: Row) -> dict[str, str]:
    return {name: str(row[name]) for name in ("used", "granted")}


def _due(
    row: Row, sent: list[dict[str, Any]], config: Config
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each notice's headline, and what is remembered of it. After a top-up a share can be due again."""
    for share in _SHARES:
        was_told = any(
            Decimal(each["used"]) >= share * max(row["granted"], Decimal(each.get("granted", 0)))
            for each in sent
            if "used" in each
        )
        if row["used"] >= share * row["granted"] > 0 and not was_told:
            yield "is used up" if share == 1 else f"is {share:.0%} used", _balance(row)
            break
    end = row["valid_to"]
    is_near = end and (end - config.today).days <= _DAYS_BEFORE_THE_END
    if is_near and all(each.get("end") != str(end) for each in sent):
        yield f"ends on {day_title(end)}", {"end": str(end)}


def _notice(config: Config, row: Row, headline: str, to: list[str]) -> Mail:
    balance, currency = Balance.model_validate(row), config.billing.currency or ""
    subject = " ".join(
        filter(None, [f"{row['project']}: the computing allocation", row["name"], headline])
    )
    pace = wording.in_unit(row["used_per_day"], balance, currency)
    paragraphs = [
        " ".join(filter(None, ["The computing allocation", row["name"], f"{headline}."])),
        f"{wording.outlook(balance, currency, row['project'])} The recent pace is {pace} a day.",
        "New jobs are refused once the project has nothing left."
        * bool(config.billing.limits_file),
        f"For more, ask {config.billing.contact or config.schedule.mail_from or 'the site'}",
    ]
    return Mail(
        f"the notice for {row['project']}", to, subject, "\n\n".join(filter(None, paragraphs)), []
    )


def _mail_notices(books: Books, send: Send) -> Iterator[Finding]:
    """Yields what could not be sent. The next run tries that again."""
    config, warehouse = books.config, books.warehouse
    if not config.billing.allocation_notices or _is_in_doubt(books):
        return
    addresses = {row["project"]: row["emails"] for row in books.rules.rows["projects"]}
    with warehouse.lock("month-end"):
        entries = read_entries(warehouse, "notice")
        # The last balances that left nothing to tell show whether a top-up got below a mark.
        settled = recall(warehouse.root, _MEMO, []) or {}
        for row in _allocations(books):
            key = digest_of(
                [row["project"].lower(), *(row[n] for n in ("unit", "name", "host", "valid_from"))]
            )
            sent = [entry.details for entry in entries if entry.subject == key]
            sent += [settled[key]] if key in settled else []
            if row["has_ended"] or not (to := addresses.get(row["project"])):
                continue
            for headline, details in _due(row, sent, config):
                # It is made as the relay gets the text, so a run that is then killed does not send twice.
                mark = warehouse.derived / "notices" / digest_of([key, headline, row["granted"]])
                make_folder(mark.parent)
                mail = replace(
                    _notice(config, row, headline, to), before_sending=partial(mark.touch, 0o640)
                )
                try:
                    if not mark.exists() and len(refused := send(config, mail)) == len(to):
                        raise LedgerError(
                            f"The relay refused {', '.join(refused)}. Correct the address."
                        )
                except LedgerError as error:
                    mark.unlink(missing_ok=True)
                    yield finding("notices", row["project"], str(error), "", fails_runs=True)
                    break
                append_entry(warehouse, "notice", key, details=details)
                keep_copies(books)
                mark.unlink(missing_ok=True)
            else:
                settled[key] = _balance(row)
        remember(warehouse.root, _MEMO, [], settled)


def mail_notices(books: Books, send: Send) -> list[Finding]:
    record_end(books.warehouse, "notices", failures := list(_mail_notices(books, send)))
    return failures
