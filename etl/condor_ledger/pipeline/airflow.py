"""What the DAG files share. Importing it reads one file, and opens no connection."""

import html
import smtplib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from airflow.sdk import Asset, get_current_context
from airflow.sdk.exceptions import AirflowException, AirflowFailException

from condor_ledger.config.loading import load_config
from condor_ledger.config.model import Config
from condor_ledger.errors import DamageError, LedgerError, SourceError, UsageError
from condor_ledger.health.mail import TLS_PORT, Mail
from condor_ledger.storage.warehouse import Warehouse

if TYPE_CHECKING:
    from condor_ledger.books import Books


def config_for_parsing() -> Config:
    """With a broken configuration the DAGs keep running, so that their tasks fail and say why."""
    try:
        return load_config()
    except UsageError:
        return Config.model_validate({})


def warehouse_asset(config: Config) -> Asset:
    return Asset(name="condor_ledger_warehouse", uri=config.warehouse.as_uri())


def dag_options(config: Config) -> dict[str, Any]:
    schedule = config.schedule
    return {
        "start_date": datetime(2026, 1, 1, tzinfo=ZoneInfo(config.timezone)),
        "catchup": False,
        "max_active_runs": 1,
        "tags": ["condor-ledger"],
        "default_args": {
            "retries": schedule.retries,
            "retry_delay": timedelta(seconds=schedule.retry_delay_seconds),
            "retry_exponential_backoff": 2,
            "max_retry_delay": timedelta(hours=1),
            "execution_timeout": timedelta(hours=schedule.timeout_hours),
        },
    }


@contextmanager
def opened_books(on_record_as: str = "") -> Iterator["Books"]:
    """With the current configuration. Faults that no retry can mend fail the task for good.

    `on_record_as` names the command for which this task stands, if the task keeps no record itself.
    """
    # Importing these loads DuckDB, which parsing a DAG must not.
    from condor_ledger.health.attempts import record_failure
    from condor_ledger.pipeline.opening import open_books

    try:
        books = open_books(on_record_as=on_record_as)
        try:
            yield books
        except (SourceError, AirflowFailException):
            # The ledger or the verdict has these.
            raise
        except Exception as error:
            if on_record_as:
                record_failure(Warehouse(books.config.warehouse), on_record_as, error)
            raise
    except (UsageError, DamageError) as error:
        raise AirflowFailException(str(error)) from None


def fail_on(problems: list[str]) -> None:
    if problems:
        raise AirflowFailException("\n".join(problems))


def name_this_task(name: str) -> None:
    """Fill in a mapped task's `map_index_template` of `{{ name }}`."""
    context: Any = get_current_context()
    context["name"] = name


def is_scheduled_run(run: Any) -> bool:
    return bool(run.run_type == "scheduled")


def is_overdue_run(run: Any) -> bool:
    """Unpausing a DAG starts the run that it last missed."""
    return is_scheduled_run(run) and run.start_date - run.run_after > timedelta(hours=1)


def _smtp_hook(connection: str) -> Any:
    from airflow.providers.smtp.hooks.smtp import SmtpHook

    class Hook(SmtpHook):
        """By default Airflow tries TLS and then STARTTLS too, which no relay takes. The port decides."""

        @property
        def use_ssl(self) -> bool:
            return super().use_ssl and (self.port == TLS_PORT or not super().smtp_starttls)

        @property
        def smtp_starttls(self) -> bool:
            return super().smtp_starttls and not self.use_ssl

    return Hook(connection)


def send_through_connection(config: Config, mail: Mail) -> list[str]:
    """One message for each address, since the hook does not say which of several were refused."""
    waiting, problem = list(mail.to), None
    for address in mail.to:
        try:
            with _smtp_hook(config.schedule.smtp_connection) as smtp:
                mail.before_sending()
                smtp.send_email_smtp(
                    to=[address],
                    from_email=config.schedule.mail_from,
                    subject=mail.subject,
                    html_content=html.escape(mail.text).replace("\n", "<br>\n"),
                    files=list(map(str, mail.files)),
                )
            waiting.remove(address)
        except smtplib.SMTPRecipientsRefused:
            continue
        except (OSError, AirflowException) as error:
            problem = error
    if problem and waiting == mail.to:
        connection = config.schedule.smtp_connection
        raise LedgerError(
            f"{connection} did not take {mail.name}: {str(problem).rstrip('.')}. Check the host, "
            "the port and the login of that Airflow connection."
        )
    return waiting
