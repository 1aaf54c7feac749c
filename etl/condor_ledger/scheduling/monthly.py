"""The month's end, in steps that can each be repeated: close, report, export, mail."""

import mimetypes
import smtplib
from datetime import datetime
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path
from typing import TypedDict

from condor_ledger.config.model import Config
from condor_ledger.errors import LedgerError, UsageError
from condor_ledger.exports.apel.export import export_apel
from condor_ledger.exports.torque import export_torque
from condor_ledger.operations.close import close_month
from condor_ledger.operations.report import write_reports
from condor_ledger.periods import add_months, parse_month
from condor_ledger.progress import Progress
from condor_ledger.reports.completeness import incompleteness
from condor_ledger.reports.frozen import is_closed

_MAILED_SUFFIXES = (".pdf", ".xlsx")
_SMTP_TIMEOUT_SECONDS = 60


class Mail(TypedDict):
    name: str
    to: list[str]
    subject: str
    text: str
    files: list[str]


def chosen_month(given: str | None, now: datetime) -> str:
    return parse_month(given) if given else add_months(f"{now:%Y-%m}", -1)


def close_if_complete(config: Config, month: str) -> list[str]:
    """Returns why the month was refused. One that was closed by hand goes ahead."""
    if is_closed(config, month):
        return []
    if reasons := incompleteness(config, month):
        advice = f"Mend that, or close it as it is with: condor-ledger close {month} --incomplete"
        return [
            "\n".join([f"{month} is incomplete, so nothing was closed or sent.", *reasons, advice])
        ]
    close_month(config, month, Progress())
    return []


def report(config: Config, month: str) -> list[Mail]:
    """Write every report, and return the mail for each that has recipients."""
    return [
        Mail(
            name=written.funder or "the site",
            to=written.recipients,
            subject=" ".join(f"{written.title}: computing delivered in {month}".split()),
            text="\n\n".join([f"The report for {month} is attached.", *written.caveats]),
            files=[str(path) for path in written.paths if path.suffix in _MAILED_SUFFIXES],
        )
        for written in write_reports(config, month, config.schedule.monthly_dir / month)
        if written.recipients
    ]


def export(config: Config, month: str) -> list[str]:
    """Write the configured exports, and return what about them needs attention."""
    folder = config.schedule.monthly_dir / month / "exports"
    problems = []
    if "apel" in config.schedule.monthly_exports:
        problems += export_apel(config, month, config.apel.outgoing or folder / "apel").problems
    if "torque" in config.schedule.monthly_exports:
        problems += export_torque(config, month, folder / "torque").problems
    return problems


def send_through_relay(config: Config, mail: Mail) -> None:
    server, sender = config.schedule.smtp_server, config.schedule.mail_from
    if not (server and sender):
        raise UsageError("To mail reports, set smtp_server and mail_from under [schedule].")
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = (
        sender,
        ", ".join(mail["to"]),
        mail["subject"],
    )
    message["Date"], message["Message-ID"] = (
        formatdate(),
        make_msgid(domain=sender.rpartition("@")[2]),
    )
    message.set_content(mail["text"])
    for path in map(Path, mail["files"]):
        main, _, sub = (mimetypes.guess_type(path)[0] or "application/octet-stream").partition("/")
        message.add_attachment(path.read_bytes(), maintype=main, subtype=sub, filename=path.name)
    try:
        with smtplib.SMTP(server, timeout=_SMTP_TIMEOUT_SECONDS) as relay:
            refused = relay.send_message(message)
    except OSError as error:
        raise LedgerError(
            f"{server} did not take the report for {mail['name']}: {error}."
        ) from error
    if refused:
        raise LedgerError(f"{server} refused {', '.join(refused)}. Correct the address.")


def run_month_end(config: Config, month: str) -> list[str]:
    """All steps in one process. Returns what needs attention."""
    if refusals := close_if_complete(config, month):
        return refusals
    mails = report(config, month)
    problems = export(config, month)
    for mail in mails:
        try:
            send_through_relay(config, mail)
        except LedgerError as error:
            problems.append(str(error))
    return list(dict.fromkeys(problems))
