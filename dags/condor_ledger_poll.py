"""Reads the queues and the machines between the nightly runs, for the sources that set `queue`."""

from airflow.sdk import DAG, task

from condor_ledger.scheduling.airflow import config_for_parsing, configured, dag_options, fail_on

CONFIG = config_for_parsing()


# The next poll is soon enough for a retry.
@task(retries=0)
def poll() -> None:
    from condor_ledger.operations.poll import poll as poll_site
    from condor_ledger.progress import Progress

    with configured() as config:
        outcome = poll_site(config, Progress())
    print(*outcome.warnings, sep="\n")
    fail_on(outcome.problems)


with DAG(
    "condor_ledger_poll", schedule=CONFIG.schedule.poll, doc_md=__doc__, **dag_options(CONFIG)
):
    poll()
