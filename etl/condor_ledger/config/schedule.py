"""The keys under [schedule], which the Airflow DAGs and the systemd timers share."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, Strict

from condor_ledger.config.keys import Location, Positive, Section, key


def parse_cron(text: str) -> CronSim:
    try:
        if len(text.split()) == 5:
            return CronSim(text, datetime.now(UTC))
        cause = "It has the wrong number of fields"
    except CronSimError as error:
        cause = str(error)
    raise ValueError(f"{cause}: write five cron fields, like '15 2 * * *' for 02:15 UTC each day")


def _checked(text: str) -> str:
    cron = parse_cron(text)
    if not all(isinstance(day, int) and 0 <= day <= 31 for day in cron.days | cron.weekdays):
        raise ValueError("name days by their numbers; L, W and # mean nothing to systemd")
    return text


Cron = Annotated[str, AfterValidator(_checked)]


class Schedule(Section):
    nightly: Cron = key("When to run, as a cron line in UTC.", "15 2 * * *")
    verify: Cron = key("When to verify, as a cron line in UTC.", "45 4 * * 0")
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
    smtp_server: str | None = key("Without Airflow: the relay that mails them, as `host:port`.")
    mail_from: str | None = key("The sender. Under Airflow, the default is the connection's.")
    retries: Annotated[int, Strict(), Field(ge=0)] = key(
        "How often Airflow tries a task again after a passing fault.", 2
    )
    retry_delay_seconds: Positive = key("The wait before the first retry. It then doubles.", 30.0)
    timeout_hours: Positive = key("The longest that one task or service may take.", 6.0)

    @property
    def monthly(self) -> str:
        return f"0 7 {self.monthly_wait_days + 1} * *"
