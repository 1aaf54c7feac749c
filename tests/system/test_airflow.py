"""The DAGs under a real Airflow."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import psycopg
import pytest

from condor_ledger.periods import add_months, this_utc_month
from support.ads import at, history, job
from support.apel import Server, routed
from support.pool import REMOTE_SITE, wait_until
from support.services import (
    BIN,
    Airflow,
    descendants,
    free_port,
    is_listening,
    kill_tree,
    postgresql,
    redis,
    running,
    smtp_server,
)
from support.site import ROOT, Site

PARSE = """
import json, runpy, sys
import airflow.sdk
def refuse(event, arguments):
    assert event not in ("socket.connect", "sqlite3.connect"), event
sys.addaudithook(refuse)
found, real_enter = [], airflow.sdk.DAG.__enter__
airflow.sdk.DAG.__enter__ = lambda dag: found.append([dag.schedule, dag.max_active_runs]) or real_enter(dag)
for path in sys.argv[1:]:
    runpy.run_path(path)
print(json.dumps([found, sorted({"duckdb", "pyarrow", "htcondor2"} & set(sys.modules))]))
"""


def test_parsing_takes_the_schedule_from_the_configuration_and_connects_to_nothing(site, tmp_path):
    site.configure('[schedule]\nnightly = "0 */6 * * *"\nmonthly_wait_days = 9\n')
    paths = sorted((ROOT / "dags").glob("*.py"))
    env = Airflow(tmp_path / "airflow", site.config).env
    done = subprocess.run(
        [sys.executable, "-c", PARSE, *paths], env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    found, heavy_modules = json.loads(done.stdout.splitlines()[-1])
    assert found == [["0 7 * * *", 1], ["0 */6 * * *", 1], ["45 * * * *", 1], ["45 4 * * 0", 1]]
    assert heavy_modules == []


def test_the_nightly_dag_fills_a_warehouse_from_the_live_pool(pool, site, tmp_path):
    pool.add_removed_jobs("ap1", 2)
    pool.add_removed_jobs("ap2", 1)
    site.configure(REMOTE_SITE)
    airflow = Airflow(tmp_path / "airflow", site.config)
    airflow("db", "migrate")
    airflow("dags", "test", "condor_ledger_nightly")
    found = [job for (job,) in site.rows("select global_job_id from jobs order by all")]
    assert found == sorted(pool.history("ap1") | pool.history("ap2"))
    assert site.value("select count(*) from loads") == 5
    site.configure(REMOTE_SITE.replace("[sources.pool]", "[sources.pool]\nqueue = true"))
    airflow("dags", "test", "condor_ledger_poll")
    assert site.row("select count(*), (select count(*) from farm_states) from queue_readings") == (
        2,
        1,
    )


def smtp_connection(mailbox):
    options = "disable_ssl=true&disable_tls=true&from_email=ledger%40example.org"
    return {"AIRFLOW_CONN_SMTP_DEFAULT": f"smtp://127.0.0.1:{mailbox.port}?{options}"}


def test_the_nightly_dag_publishes_holds_and_alerts(site, tmp_path):
    site.write("hosts.csv", "host,score,type\nwn1,10,HEPSPEC\n")
    site.configure("""
        site = "T2"
        benchmarks.table = "hosts.csv"
        sources.ap.history = "history"
        apel = {outgoing = "spool", layout = "dirq", nightly = true, since = "2026-01"}
        alerts.email = ["admin@example.org"]
        schedule.retries = 0
    """)
    history_file = site.append("history", routed(1, end=at("2026-01-10 12:00"), cores=8))
    server, airflow = Server(site.folder / "spool"), Airflow(tmp_path / "airflow", site.config)
    airflow("db", "migrate")
    with smtp_server() as mailbox:
        airflow.env |= smtp_connection(mailbox)
        airflow("dags", "test", "condor_ledger_nightly")
        assert server.collect() == {1}
        # The site has no CE among its sources, which is worth knowing.
        assert "attention" not in mailbox.messages.pop()[1].get_body().get_content()
        assert server.totals() == {("2026-01", "atlas"): (1, 80)}

        site.write("hosts.csv", "host,score,type\nwn1,15,HEPSPEC\n")
        airflow("dags", "test", "condor_ledger_nightly", status=1)
        assert "condor-ledger approve" in mailbox.messages.pop()[1].get_body().get_content()
        assert server.collect() == set()
        site.cli("approve")
        # The last job that was read has left the history, so others may have too.
        history_file.write_text(history(routed(9, end=at("2026-01-20 12:00"))))
        airflow("dags", "test", "condor_ledger_nightly", status=1)
    ((recipients, message),) = mailbox.messages
    assert recipients == ["admin@example.org"]
    assert "Gap ap:3" in message.get_body().get_content()


class Cluster:
    """Airflow as a site with many machines runs it: PostgreSQL, Redis and two Celery workers."""

    def __init__(self, folder, stack):
        self.site = Site(folder / "site")
        self.mailbox = stack.enter_context(smtp_server())
        self._url = stack.enter_context(postgresql(folder / "postgres.log"))
        port = free_port()
        self.airflow = Airflow(
            folder / "airflow",
            self.site.config,
            CORE__EXECUTOR="CeleryExecutor",
            CORE__EXECUTION_API_SERVER_URL=f"http://127.0.0.1:{port}/execution/",
            CORE__HOSTNAME_CALLABLE="socket.gethostname",
            DATABASE__SQL_ALCHEMY_CONN=self._url,
            CELERY__BROKER_URL=stack.enter_context(redis(folder / "redis.log")),
            API__PORT=port,
            API_AUTH__JWT_SECRET=os.urandom(64).hex(),
            SCHEDULER__USE_JOB_SCHEDULE=False,
            SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT=25,
            SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT_DETECTION_INTERVAL=2,
            CORE__DAGS_ARE_PAUSED_AT_CREATION=False,
        )
        self.airflow.env |= smtp_connection(self.mailbox)
        self.site.configure(SETTINGS)
        for name in ("ap1", "ap2"):
            first = job(1, schedd=name, end=at(f"{MONTH}-01 12:00"), ProjectName="P")
            self.site.write(name, history(first))
        self.airflow("db", "migrate")
        self.airflow("dags", "reserialize")
        assert self.query("select dag_id from dag where is_paused order by 1") == [
            ("condor_ledger_monthly",),
            ("condor_ledger_poll",),
        ]
        self.airflow("dags", "unpause", "condor_ledger_monthly")

        def start(name, *arguments):
            command = [BIN / "airflow", *arguments]
            return stack.enter_context(
                running(command, folder / f"{name}.log", env=self.airflow.env)
            )

        start("api", "api-server")
        start("scheduler", "scheduler", "--skip-serve-logs")
        worker = ("celery", "worker", "--concurrency", "1", "--skip-serve-logs", "--without-mingle")
        self.workers = [
            start(name, *worker, "-H", name, "--pid", folder / f"{name}.pid")
            for name in ("w1", "w2")
        ]
        wait_until(lambda: is_listening(port), "the API server is up")

    def query(self, text, *parameters):
        with psycopg.connect(self._url.replace("+psycopg", "")) as connection:
            return connection.execute(text, parameters).fetchall()

    def trigger(self, dag, run_id, **conf):
        self.airflow(
            "dags",
            "trigger",
            f"condor_ledger_{dag}",
            "--run-id",
            run_id,
            "--conf",
            json.dumps(conf),
        )

    def result(self, run_id):
        query = "select state from dag_run where run_id = %s and state in ('success', 'failed')"
        return wait_until(lambda: self.query(query, run_id), f"{run_id} has ended", 500)[0][0]

    def tasks(self, run_id, task):
        query = """select rendered_map_index, state, try_number from task_instance
                   where run_id = %s and task_id = %s order by map_index"""
        return self.query(query, run_id, task)


MONTH = add_months(this_utc_month(), -2)
SETTINGS = """
[benchmarks]
default = 10
[limits]
memory_mib = 512
[schedule]
retries = 1
retry_delay_seconds = 1
monthly_exports = ["torque"]
[funders.council]
title = "The Council"
projects = ["P"]
email = ["officer@example.org"]
[sources.ap1]
history = "ap1"
[sources.ap2]
history = "ap2"
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


def holder_of(lock):
    """The process that holds a lock file, if any."""
    inode = lock.exists() and lock.stat().st_ino
    with open("/proc/locks") as locks:
        return next(
            (int(line.split()[4]) for line in locks if f":{inode} " in line and "->" not in line),
            None,
        )


@pytest.mark.xdist_group("cluster")
@pytest.mark.thorough
def test_celery_workers_share_the_work_and_survive_the_loss_of_one(cluster):
    site = cluster.site
    start = at(f"{MONTH}-01 12:00")
    # Enough jobs for the build to need two batches within the memory limit.
    for name in ("ap1", "ap2"):
        ads = (job(n, schedd=name, end=start + n * 8, ProjectName="P") for n in range(1, 55_000))
        site.write(name, history(*ads))
    alone = Site(shutil.copytree(site.folder, site.folder.with_name("alone")))
    cluster.trigger("nightly", "first")
    busy = wait_until(
        lambda: holder_of(site.warehouse / "locks/load-ap1.lock"), "ap1 is being read", 300, 0.02
    )
    (victim,) = [worker for worker in cluster.workers if busy in descendants(worker.pid)]
    kill_tree(victim)
    alone.cli("run")

    assert cluster.result("first") == "success"
    assert cluster.tasks("first", "extract") == [("ap1", "success", 2), ("ap2", "success", 1)]
    assert [state for _, state, _ in cluster.tasks("first", "derive")] == ["success"] * 2
    partitions = [
        {p.relative_to(s.warehouse): p.read_bytes() for p in s.warehouse.glob("job*/*/*")}
        for s in (site, alone)
    ]
    assert partitions[0] == partitions[1]
    assert site.row("select count(*), sum(hepspec_hours) from jobs") == (109_998, 1_099_980)
    assert cluster.query("select count(*) from asset_event") == [(1,)]
    assert cluster.query("select max(length(value::text)) < 1000 from xcom") == [(True,)]


@pytest.mark.xdist_group("cluster")
def test_a_failed_source_fails_the_run_after_the_rest_is_built_and_holds_back_its_month(cluster):
    site = cluster.site
    site.configure(SETTINGS + '[sources.ap3]\nhistory = "missing"\n')
    site.append("ap1", job(99_999, end=at(f"{MONTH}-20 12:00"), Owner="latecomer"))
    cluster.trigger("nightly", "second")
    assert cluster.result("second") == "failed"
    assert cluster.tasks("second", "extract")[2] == ("ap3", "failed", 2)
    assert site.value("select count(*) from jobs where owner = 'latecomer'") == 1

    cluster.trigger("monthly", "refused", month=MONTH)
    assert cluster.result("refused") == "failed"
    assert cluster.tasks("refused", "close") == [(None, "failed", 1)]
    assert (site.rows("from closings"), cluster.mailbox.messages) == ([], [])


@pytest.mark.xdist_group("cluster")
def test_the_monthly_dag_closes_exports_and_mails(cluster):
    site = cluster.site
    site.configure(SETTINGS)
    cluster.trigger("monthly", "monthly", month=MONTH)
    cluster.trigger("verify", "weekly")
    assert (cluster.result("monthly"), cluster.result("weekly")) == ("success", "success")
    assert site.rows("select month from closings") == [(MONTH,)]
    assert list(site.folder.glob(f"monthly/{MONTH}/exports/torque/2*"))
    ((recipients, message),) = cluster.mailbox.messages
    assert (recipients, "The Council" in message["Subject"]) == (["officer@example.org"], True)
    (pdf,) = site.folder.glob(f"monthly/{MONTH}/council/*.pdf")
    assert pdf.read_bytes() in [part.get_payload(decode=True) for part in message.walk()]
