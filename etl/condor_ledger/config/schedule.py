"""The keys under [schedule], which the Airflow DAGs and the systemd timers share."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, Strict

from condor_ledger.config.keys import Location, Positive, Section, key

_CRON_RANGES = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 7))
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")


def cron_fields(text: str) -> list[list[int] | None]:
    """The values that each field of a cron line allows; None where it allows all."""
    for number, name in enumerate(_WEEKDAYS):
        text = text.lower().replace(name, str(number))
    wrong = ValueError("write five cron fields, like '15 2 * * *' for 02:15 UTC each day")
    if len(text.split()) != len(_CRON_RANGES):
        raise wrong
    fields: list[list[int] | None] = []
    for field, (lowest, highest) in zip(text.split(), _CRON_RANGES, strict=True):
        values: set[int] = set()
        for item in field.split(","):
            if not (found := re.fullmatch(r"(?:\*|(\d+)(?:-(\d+))?)(?:/([1-9]\d*))?", item)):
                raise wrong
            first = int(found[1] or lowest)
            last = int(found[2] or (first if found[1] and not found[3] else highest))
            if not lowest <= first <= last <= highest:
                raise wrong
            values.update(range(first, last + 1, int(found[3] or 1)))
        fields.append(None if field == "*" else sorted(values))
    return fields


def _checked(text: str) -> str:
    cron_fields(text)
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
