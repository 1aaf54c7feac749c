"""Closes last month once late jobs have had time to arrive, then reports, exports and mails it.

An incomplete month is refused. Trigger it with `month` set to handle another month.
"""

import html
from typing import Any

from airflow.sdk import DAG, Param, get_current_context, task

from condor_ledger.scheduling.airflow import (
    config_for_parsing,
    configured,
    dag_options,
    fail_on,
    name_this_task,
)

CONFIG = config_for_parsing()


@task
def close() -> str:
    from condor_ledger.scheduling import monthly

    # A manual run has no logical date, but every run has run_after.
    context = get_current_context()
    with configured() as config:
        month = monthly.chosen_month(context["params"]["month"], context["dag_run"].run_after)
        fail_on(monthly.close_if_complete(config, month))
    return month


@task
def report(month: str) -> list[Any]:
    from condor_ledger.scheduling import monthly

    with configured() as config:
        return monthly.report(config, month)


@task
def export(month: str) -> None:
    from condor_ledger.scheduling import monthly

    with configured() as config:
        fail_on(monthly.export(config, month))


@task(map_index_template="{{ name }}")
def mail(letter: dict[str, Any]) -> None:
    from airflow.providers.smtp.hooks.smtp import SmtpHook

    name_this_task(letter["name"])
    with configured() as config, SmtpHook(config.schedule.smtp_connection) as smtp:
        smtp.send_email_smtp(
            to=letter["to"],
            from_email=config.schedule.mail_from,
            subject=letter["subject"],
            html_content=html.escape(letter["text"]).replace("\n", "<br>\n"),
            files=letter["files"],
        )


with DAG(
    "condor_ledger_monthly",
    schedule=CONFIG.schedule.monthly,
    params={
        "month": Param(
            None, type=["null", "string"], description="Like 2026-03. Default: last month."
        )
    },
    doc_md=__doc__,
    **dag_options(CONFIG),
):
    closed: Any = close()
    export(closed)
    mail.expand(letter=report(closed))
