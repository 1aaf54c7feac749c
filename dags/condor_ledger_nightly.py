"""Extracts each source, builds what changed, runs the checks, publishes to APEL and sends alerts.

What did arrive is built even if a source failed, and the run then fails.
Trigger it with `rebuild` set to derive every table again, spread over the workers.
"""

from typing import Any

from airflow.sdk import DAG, Param, TriggerRule, get_current_context, task

from condor_ledger.pipeline.airflow import (
    config_for_parsing,
    dag_options,
    fail_on,
    name_this_task,
    opened_books,
    send_through_connection,
    warehouse_asset,
)

CONFIG = config_for_parsing()


# Tasks import their work when they run, which keeps parsing quick.
@task
def list_streams() -> list[str]:
    from condor_ledger.pipeline import distributed

    with opened_books("run") as books:
        return distributed.begin(books)


@task(map_index_template="{{ name }}")
def extract(stream: str) -> None:
    from condor_ledger.pipeline import distributed

    name_this_task(stream)
    with opened_books("run") as books:
        distributed.extract_stream(books, stream)


@task(trigger_rule=TriggerRule.ALL_DONE)
def plan() -> list[list[str]]:
    from condor_ledger.pipeline import distributed

    with opened_books("run") as books:
        return distributed.plan_batches(
            books, from_scratch=get_current_context()["params"]["rebuild"]
        )


@task(map_index_template="{{ name }}")
def derive(days: list[str]) -> None:
    from condor_ledger.pipeline import distributed

    name_this_task(f"{days[0]} to {days[-1]}")
    with opened_books("run") as books:
        distributed.derive_days(books, days)


@task(trigger_rule=TriggerRule.ALL_DONE, outlets=[warehouse_asset(CONFIG)])
def build() -> None:
    from condor_ledger.pipeline import distributed

    with opened_books("run") as books:
        distributed.build(books, from_scratch=get_current_context()["params"]["rebuild"])


@task
def check() -> None:
    from condor_ledger.pipeline import distributed

    with opened_books("run") as books:
        fail_on(distributed.conclude(books))


@task
def alert() -> None:
    from condor_ledger.pipeline import allocating, distributed, steps

    with opened_books() as books:
        distributed.note_if_unfinished(books)
        try:
            failures = allocating.mail_notices(books, send_through_connection)
        finally:
            steps.alert(books, send_through_connection)
    fail_on(list(map(str, failures)))


# A run takes the state of its last tasks, so without this one a failed source would go unseen.
@task(trigger_rule=TriggerRule.ONE_FAILED, retries=0)
def fail_if_a_source_failed() -> None:
    fail_on(["A source failed; see the log of its task. All other sources are stored."])


with DAG(
    "condor_ledger_nightly",
    schedule=CONFIG.schedule.nightly,
    params={"rebuild": Param(False, type="boolean", description="Derive every table again.")},
    doc_md=__doc__,
    **dag_options(CONFIG),
):
    extracted = extract.expand(stream=list_streams())
    batches = plan()
    built: Any = build()
    extracted >> batches
    derive.expand(days=batches) >> built
    # A teardown follows even a failure, and leaves the run's state to the checks.
    alerted: Any = alert()
    checked: Any = check()
    built >> checked >> alerted.as_teardown()
    extracted >> fail_if_a_source_failed()
