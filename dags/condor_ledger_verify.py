"""Proves each week that the ledger is unchanged, and that the tables follow from it."""

from airflow.sdk import DAG, task

from condor_ledger.scheduling.airflow import (
    config_for_parsing,
    configured,
    dag_options,
    fail_on,
    send_through_connection,
)

CONFIG = config_for_parsing()


@task
def verify() -> None:
    from condor_ledger.operations.verify import verify as verify_books
    from condor_ledger.progress import Progress
    from condor_ledger.scheduling.alerts import Ending, alert

    with configured() as config:
        errors = [str(each) for each in verify_books(config, Progress()).findings if each.is_error]
        failure = f"verify found that the books do not balance: {errors[0]}" if errors else None
        try:
            alert(config, Ending("condor_ledger_verify", failure), send_through_connection)
        finally:
            # Damage matters more than a mail that could not be sent.
            fail_on(errors)


with DAG(
    "condor_ledger_verify", schedule=CONFIG.schedule.verify, doc_md=__doc__, **dag_options(CONFIG)
):
    verify()
