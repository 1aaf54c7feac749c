"""What the DAG files share. Importing it reads one file, and opens no connection."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import Asset, get_current_context
from airflow.sdk.exceptions import AirflowFailException

from condor_ledger.config.loading import load_config
from condor_ledger.config.model import Config
from condor_ledger.errors import DamageError, UsageError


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
        "start_date": datetime(2026, 1, 1, tzinfo=UTC),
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
def configured() -> Iterator[Config]:
    """The current configuration. Faults that no retry can mend fail the task for good."""
    try:
        yield load_config()
    except (UsageError, DamageError) as error:
        raise AirflowFailException(str(error)) from None


def fail_on(problems: list[str]) -> None:
    if problems:
        raise AirflowFailException("\n".join(problems))


def name_this_task(name: str) -> None:
    """Fill in a mapped task's `map_index_template` of `{{ name }}`."""
    context: Any = get_current_context()
    context["name"] = name
