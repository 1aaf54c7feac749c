"""Reads the queues and the machines between the nightly runs, for the sources that set `queue`."""

from airflow.sdk import DAG, task

from condor_ledger.pipeline.airflow import config_for_parsing, dag_options, fail_on, opened_books

CONFIG = config_for_parsing()


# The next poll is soon enough for a retry.
@task(retries=0)
def poll() -> None:
    from condor_ledger.pipeline import steps

    with opened_books("poll") as books:
        outcome = steps.poll(books)
    print(*outcome.remarks, sep="\n")
    fail_on(outcome.problems)


with DAG(
    "condor_ledger_poll",
    schedule=CONFIG.schedule.poll,
    doc_md=__doc__,
    is_paused_upon_creation=None if any(each.queue for each in CONFIG.sources.values()) else True,
    **dag_options(CONFIG),
):
    poll()
