"""Hands a report or an alert to a mail relay."""

import mimetypes
import smtplib
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path

from condor_ledger.config.model import Config
from condor_ledger.config.secret_files import read_secret
from condor_ledger.errors import LedgerError, UsageError

_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Mail:
    # How messages name it, such as "the report for the site".
    name: str
    to: list[str]
    subject: str
    text: str
    files: list[Path]


# Returns the addresses that were refused. Raises a LedgerError if nobody got the mail.
Send = Callable[[Config, Mail], list[str]]


def _message(mail: Mail, sender: str) -> EmailMessage:
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, ", ".join(mail.to), mail.subject
    message["Date"] = formatdate()
    message["Message-ID"] = make_msgid(domain=sender.rpartition("@")[2])
    message.set_content(mail.text)
    for path in mail.files:
        main, _, sub = (mimetypes.guess_type(path)[0] or "application/octet-stream").partition("/")
        message.add_attachment(path.read_bytes(), maintype=main, subtype=sub, filename=path.name)
    return message


def send_through_relay(config: Config, mail: Mail) -> list[str]:
    settings = config.schedule
    if not (settings.smtp_server and settings.mail_from):
        raise UsageError("To send mail, set smtp_server and mail_from under [schedule].")
    message = _message(mail, settings.mail_from)
    host, colon, port = settings.smtp_server.rpartition(":")
    # The certificate is checked against the name that the constructor is given.
    address = (
        (host.strip("[]"), int(port)) if colon and port.isdecimal() else (settings.smtp_server, 0)
    )
    try:
        with smtplib.SMTP(*address, timeout=_TIMEOUT_SECONDS) as relay:
            if settings.smtp_starttls or settings.smtp_user:
                relay.starttls(context=ssl.create_default_context(cafile=settings.smtp_ca_file))
            if settings.smtp_user and settings.smtp_password_file:
                password = read_secret(settings.smtp_password_file, "the mail password")
                relay.login(settings.smtp_user, password.strip("\r\n"))
            return list(relay.send_message(message))
    except smtplib.SMTPRecipientsRefused:
        return mail.to
    except (OSError, UnicodeError) as error:
        raise LedgerError(
            f"{settings.smtp_server} did not take {mail.name}: {error}. "
            "Check the smtp keys under [schedule], and run the command again."
        ) from error
