"""The keys under [schedule], which the Airflow DAGs and the systemd timers share."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self
from urllib.parse import urlsplit

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, Strict, model_validator

from condor_ledger.config.keys import Location, Positive, Section, key

# What the command `monthly` and the monthly DAG do, in this order.
MONTHLY_STEPS = ("close", "report", "export", "mail")


def parse_cron(text: str) -> CronSim:
    try:
        if len(text.split()) == 5:
            return CronSim(text, datetime.now(UTC))
        cause = "It has the wrong number of fields"
    except CronSimError as error:
        cause = str(error)
    raise ValueError(f"{cause}: write five cron fields, like '15 2 * * *' for 02:15 each day")


def _checked(text: str) -> str:
    cron = parse_cron(text)
    if not all(isinstance(day, int) and 0 <= day <= 31 for day in cron.days | cron.weekdays):
        raise ValueError("name days by their numbers; L, W and # mean nothing to systemd")
    return text


Cron = Annotated[str, AfterValidator(_checked)]


class Relay(NamedTuple):
    host: str
    port: int


def parse_relay(text: str) -> Relay:
    with suppress(ValueError):
        parts = urlsplit(f"//{text}")
        if parts.hostname and parts.netloc == text and not {"@", " "} & set(text):
            return Relay(parts.hostname, parts.port or 25)
    raise ValueError("write host or host:port, like smtp.example.org:587 or [::1]:25")


def _checked_relay(text: str) -> str:
    if text:
        parse_relay(text)
    return text


class Schedule(Section):
    nightly: Cron = key("When to run, as a cron line in `timezone`.", "15 2 * * *")
    poll: Cron = key("When to poll the queues, as a cron line in `timezone`.", "45 * * * *")
    verify: Cron = key("When to verify, as a cron line in `timezone`.", "45 4 * * 0")
    monthly_wait_days: Annotated[int, Strict(), Field(ge=0, le=27)] = key(
        "Days to wait for late jobs before a month is closed and reported.", 5
    )
    monthly_exports: list[Literal["apel", "torque"]] = key(
        "What to export with each month: `apel`, `torque` or both.", []
    )
    monthly_dir: Location = Field(
        Path("monthly"),
        validate_default=True,
        description="Where each month's reports and exports go, in a folder of its own.",
    )
    smtp_connection: str = key("The Airflow connection that mails the reports.", "smtp_default")
    smtp_server: Annotated[str, AfterValidator(_checked_relay)] | None = key(
        "Without Airflow: the relay that mails them, as `host:port`. Port 465 starts with TLS."
    )
    smtp_starttls: bool | None = key(
        "`false` sends in clear, unless there is a login. `true` insists on encryption even on "
        "loopback. Default: insist everywhere else."
    )
    smtp_ca_file: Location | None = key("The CA of the relay's certificate. Default: the system's.")
    smtp_user: str | None = key("The user name for the relay.")
    smtp_password_file: Location | None = key("A file that holds that user's password.")
    mail_from: str | None = key("The sender. Under Airflow, the default is the connection's.")
    retries: Annotated[int, Strict(), Field(ge=0)] = key(
        "How often Airflow tries a task again after a passing fault.", 2
    )
    retry_delay_seconds: Positive = key("The wait before the first retry. It then doubles.", 30.0)
    timeout_hours: Positive = key("The longest that one task or service may take.", 6.0)

    @model_validator(mode="after")
    def _login_is_whole(self) -> Self:
        if bool(self.smtp_user) != bool(self.smtp_password_file):
            raise ValueError("a login needs both smtp_user and smtp_password_file")
        return self

    @property
    def monthly_day(self) -> int:
        """The day of the month on which the month before is due."""
        return self.monthly_wait_days + 1

    @property
    def monthly(self) -> str:
        """Daily, so that a month which was refused is tried again."""
        return "0 7 * * *"
