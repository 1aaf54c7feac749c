"""Proves each week that the ledger is unchanged, and that the tables follow from it."""

from airflow.sdk import DAG, task

from condor_ledger.pipeline.airflow import (
    config_for_parsing,
    dag_options,
    fail_on,
    opened_books,
    send_through_connection,
)

CONFIG = config_for_parsing()


@task
def verify() -> None:
    from condor_ledger.pipeline import steps, verifying

    with opened_books("verify") as books:
        errors = [str(each) for each in verifying.verify(books).findings if each.needs_attention]
        try:
            steps.alert(books, send_through_connection)
        finally:
            # Damage matters more than a mail that could not be sent.
            fail_on(errors)


with DAG(
    "condor_ledger_verify", schedule=CONFIG.schedule.verify, doc_md=__doc__, **dag_options(CONFIG)
):
    verify()
