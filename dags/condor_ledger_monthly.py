"""Closes last month once late jobs have had time to arrive, then reports, exports and mails it.

It begins a month only on its due day, so unpausing it closes nothing. An incomplete month is
refused, and tried again each day. Trigger it to handle last month now, or set `month` for another.
"""

from typing import Any

from airflow.sdk import DAG, Param, TriggerRule, chain, get_current_context, task

from condor_ledger.config.schedule import MONTHLY_STEPS
from condor_ledger.pipeline.airflow import (
    config_for_parsing,
    dag_options,
    fail_on,
    is_overdue_run,
    is_scheduled_run,
    opened_books,
    send_through_connection,
)

CONFIG = config_for_parsing()


@task.short_circuit
def choose_months() -> list[str]:
    from condor_ledger.pipeline.monthly import months_to_handle

    # A manual run has no logical date, but every run has run_after.
    context = get_current_context()
    run = context["dag_run"]
    if is_overdue_run(run):
        return []
    with opened_books("monthly") as books:
        given = context["params"]["month"]
        return months_to_handle(books, given, run.run_after, is_scheduled=is_scheduled_run(run))


@task(trigger_rule=TriggerRule.ALL_DONE)
def take(step: str, months: list[str] | None) -> None:
    from condor_ledger.errors import LedgerError
    from condor_ledger.pipeline.monthly import take_steps

    is_scheduled = is_scheduled_run(get_current_context()["dag_run"])
    with opened_books() as books:
        result = take_steps(
            books, months or [], [step], is_scheduled=is_scheduled, send=send_through_connection
        )
    print(*result.done, sep="\n")
    problems = result.problems
    if problems and step == "mail":
        # A relay's fault may pass, so this one is retried.
        raise LedgerError("\n".join(problems))
    fail_on(problems)


# A run takes the state of its last tasks, so without this one a failed step would go unseen.
@task(trigger_rule=TriggerRule.ONE_FAILED, retries=0)
def fail_if_a_step_failed() -> None:
    fail_on(["A step failed; see the log of its task. The next run goes on from there."])


with DAG(
    "condor_ledger_monthly",
    schedule=CONFIG.schedule.monthly,
    params={
        "month": Param(
            None, type=["null", "string"], description="Like 2026-03. Default: last month."
        )
    },
    doc_md=__doc__,
    # It closes months for good, so switching it on is a person's decision.
    is_paused_upon_creation=True,
    **dag_options(CONFIG),
):
    months: Any = choose_months()
    steps: Any = [take.override(task_id=step)(step, months) for step in MONTHLY_STEPS]
    chain(*steps)
    [months, *steps] >> fail_if_a_step_failed()
