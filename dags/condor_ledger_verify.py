"""Proves each week that the ledger is unchanged, and that the tables follow from it."""

from airflow.sdk import DAG, task

from condor_ledger.scheduling.airflow import config_for_parsing, configured, dag_options, fail_on

CONFIG = config_for_parsing()


@task
def verify() -> None:
    from condor_ledger.operations.verify import verify as verify_books
    from condor_ledger.progress import Progress

    with configured() as config:
        findings = verify_books(config, Progress()).findings
    fail_on([str(finding) for finding in findings if finding.is_error])


with DAG(
    "condor_ledger_verify", schedule=CONFIG.schedule.verify, doc_md=__doc__, **dag_options(CONFIG)
):
    verify()
