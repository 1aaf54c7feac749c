"""Hands a report or an alert to a mail relay."""

import ipaddress
import mimetypes
import smtplib
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path

from condor_ledger.config.model import Config
from condor_ledger.config.schedule import Schedule, parse_relay
from condor_ledger.config.secret_files import read_secret
from condor_ledger.errors import LedgerError, UsageError

_TIMEOUT_SECONDS = 60
# On this port, TLS starts before the first word of SMTP.
TLS_PORT = 465
_LOGIN_OR_TLS_NEEDED = 530


@dataclass(frozen=True)
class Mail:
    # How messages name it, such as "the report for the site".
    name: str
    to: list[str]
    subject: str
    text: str
    files: list[Path]
    # Called once the relay is ready for it.
    before_sending: Callable[[], object] = tuple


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


def _checking_context(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise UsageError(
            f"{ca_file}: cannot read the relay's CA: {error.strerror}. "
            "Set smtp_ca_file under [schedule] to a certificate in PEM format."
        ) from error


def _is_on_loopback(relay: smtplib.SMTP) -> bool:
    assert relay.sock
    return ipaddress.ip_address(relay.sock.getpeername()[0]).is_loopback


def _start_tls(relay: smtplib.SMTP, settings: Schedule, context: ssl.SSLContext) -> None:
    if settings.smtp_starttls is False and not settings.smtp_user:
        return
    is_asked_for = settings.smtp_starttls or settings.smtp_user or settings.smtp_ca_file
    is_required = is_asked_for or not _is_on_loopback(relay)
    relay.ehlo_or_helo_if_needed()
    if relay.has_extn("starttls"):
        if not is_required:
            # Clear text would do here, and a machine's own relay mostly signs its own certificate.
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        relay.starttls(context=context)
    elif is_required:
        remedy = (
            "A password is never sent in clear"
            if settings.smtp_user
            else "To send in clear, set smtp_starttls = false under [schedule]"
        )
        raise LedgerError(
            f"{settings.smtp_server} offers no STARTTLS, so nothing was sent. "
            f"Try its port 587 or {TLS_PORT}. {remedy}."
        )


def _advice_on(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            "Under [schedule], give smtp_server the name in the relay's certificate, and set "
            "smtp_ca_file if this machine does not know its CA"
        )
    return "Check the smtp keys under [schedule]"


def send_through_relay(config: Config, mail: Mail) -> list[str]:
    settings = config.schedule
    if not (settings.smtp_server and settings.mail_from):
        raise UsageError("To send mail, set smtp_server and mail_from under [schedule].")
    message = _message(mail, settings.mail_from)
    host, port = parse_relay(settings.smtp_server)
    context = _checking_context(settings.smtp_ca_file)
    password_file = settings.smtp_password_file
    password = read_secret(password_file, "the mail password") if password_file else ""
    try:
        with (
            smtplib.SMTP_SSL(host, port, timeout=_TIMEOUT_SECONDS, context=context)
            if port == TLS_PORT
            else smtplib.SMTP(host, port, timeout=_TIMEOUT_SECONDS)
        ) as relay:
            if port != TLS_PORT:
                _start_tls(relay, settings, context)
            if settings.smtp_user:
                relay.login(settings.smtp_user, password.strip("\r\n"))
            mail.before_sending()
            return list(relay.send_message(message))
    except smtplib.SMTPRecipientsRefused as error:
        # A relay that wants a login or encryption may say so only now. The addresses are fine then.
        if all(code != _LOGIN_OR_TLS_NEEDED for code, _ in error.recipients.values()):
            return mail.to
        problem: Exception = error
    except (OSError, UnicodeError) as error:
        problem = error
    raise LedgerError(
        f"{settings.smtp_server} did not take {mail.name}: {problem}. "
        f"{_advice_on(problem)}, and run the command again."
    ) from problem
