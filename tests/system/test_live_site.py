"""Remote extraction while real daemons run the jobs that make accounting hard."""

import pytest

from support.pool import REMOTE_SITE, description, folder
from support.site import Site

BURN = "timeout 3 sha256sum /dev/zero; true"
WITH_CASE = """(
    select *, ad_attr(ad, 'Case') as kind
    from jobs join (select distinct ad_hash, ad from ads) using (ad_hash)
)"""


def token(vo):
    issuer = f'My.orig_AuthTokenIssuer = "https://{vo}-auth.example.org/"'
    return issuer, f'My.orig_AuthTokenSubject = "{vo}-pilot"'


def submit_ordinary_jobs(pool):
    for ap in ("ap1", "ap2"):
        pool.submit(ap, "plain", "wn1", count=2)
        pool.submit(ap, "failed", "wn3", "sleep 1; exit 7", 'environment = "KEY=hush-hush"')
        pool.submit(ap, "late", "wn2", "sleep 1", "leave_in_queue = true")
        pool.submit(ap, "local", "wn1", "sleep 2", "universe = local", "requirements = true")
    pool.submit("ap1", "multicore", "wn2", BURN, "request_cpus = 4", "accounting_group = group_a.b")
    pool.submit("ap1", "gpu", "wn1", "sleep 2", "request_gpus = 2")
    pool.submit("ap1", "glidein", "pilot", "sleep 2")
    pool.submit("ap1", "flocked", "far", "sleep 2")
    # On a full machine it can claim one node, give it up, and start again for ever.
    pool.submit(
        "ap1",
        "parallel",
        "big",
        "sleep 3",
        "universe = parallel",
        "machine_count = 2",
        "request_cpus = 2",
    )
    pool.submit("ap2", "whole-node", "wn3", "sleep 2", "request_cpus = TARGET.TotalCpus ?: 1")
    (pool.CHROOT / "home/alice/node.sub").write_text(description("dag-node"))
    (pool.CHROOT / "home/alice/two.dag").write_text("JOB A node.sub\nJOB B node.sub\n")
    pool.on("ap1", "condor_submit_dag", "-force", "two.dag")


@pytest.fixture(scope="module")
def polled(pool, tmp_path_factory):
    """A site that was polled before, between and after the steps of a workload."""
    site = Site(tmp_path_factory.mktemp("polled"))
    site.configure(f'{REMOTE_SITE}\n[sources.hooks]\nhook_dir = "{folder("hook")}"\n')
    site.cli("run")
    submit_ordinary_jobs(pool)
    pool.submit("ce1", "routed", "wn1", "sleep 2", *token("atlas"), user="atlas001", count=2)
    pool.submit("ce2", "routed", "wn2", "sleep 2", *token("cms"), user="cms001", count=2)
    never = pool.submit("ce1", "never-routed", "wn1", "true", "hold = true", user="atlas001")
    pool.on("ce1", "condor_rm", never, user="atlas001")
    moved = pool.submit("ap1", "moved", "wn1", "sleep 15")
    removed = pool.submit("ap2", "removed-running", "wn2", "sleep 600")

    pool.await_running("ap1", "moved")
    pool.on("ap1", "condor_hold", moved)
    pool.await_queue("ce1", "true", 0)
    pool.submit("ce1", "rerouted", "wn1", "sleep 15", *token("atlas"), user="atlas001")
    pool.await_running("ap1", "rerouted")
    pool.on("ap1", "condor_rm", "-constraint", 'Case == "rerouted"', user="atlas001")
    pool.await_queue("ap1", 'Case == "moved" && JobStatus == 5', 1)
    pool.on("ap1", "condor_qedit", moved, "Requirements", 'Machine == "wn2.example.org"')
    pool.on("ap1", "condor_release", moved)
    pool.await_running("ap2", "removed-running")
    pool.on("ap2", "condor_rm", removed)
    site.cli("run", "--source", "pool")

    # The CE ads of ce2 arrive before their routed jobs, and those of ce1 after.
    pool.await_queue("ce2", "true", 0)
    site.cli("run", "--source", "ce2")
    pool.await_queue("ce1", "true", 0)
    for ap in ("ap1", "ap2"):
        pool.await_queue(ap, 'Case != "late" || JobStatus != 4 || isUndefined(Case)', 0)
        pool.on(ap, "condor_rm", pool.submit(ap, "removed-idle", "nowhere", count=2))
    site.cli("run", "--source", "pool")
    for ap in ("ap1", "ap2"):
        pool.on(ap, "condor_qedit", "-constraint", 'Case == "late"', "LeaveJobInQueue", "false")
        pool.on(ap, "condor_rm", "-constraint", 'Case == "late"', check=False)
        pool.await_queue(ap, "true", 0)
    site.cli("run")
    return site


def test_the_jobs_and_their_wall_time_are_those_of_condor_history(pool, polled):
    expected = pool.history("ap1", "RemoteWallClockTime") | pool.history(
        "ap2", "RemoteWallClockTime"
    )
    found = polled.rows("select global_job_id, wall_seconds from jobs")
    assert sorted(found) == sorted((job, float(wall)) for job, (wall,) in expected.items())
    assert polled.value(f"select count(*) from {WITH_CASE} where kind = 'late'") == 2
    assert polled.value("select count(*) from gaps") == 0
    assert polled.rows("select flag, claim, evidence from disputed_jobs") == []
    polled.cli("verify")


def test_each_routed_job_is_joined_to_its_own_ce_job(pool, polled):
    expected = []
    for ce, ap in (("ce1", "ap1"), ("ce2", "ap2")):
        incoming = {
            f"{c}.{p}": job for job, (c, p) in pool.history(ce, "ClusterId", "ProcId").items()
        }
        routed = pool.history(ap, "RoutedFromJobId").items()
        expected += [
            (job, ce, incoming[origin]) for job, (origin,) in routed if origin != "undefined"
        ]
    assert len(expected) == 6
    assert polled.rows(
        "select global_job_id, ce, ce_job_id from jobs where ce is not null order by all"
    ) == sorted(expected)
    assert polled.rows(
        "select ce, sum(incoming), sum(never_routed), sum(rerouted) "
        "from ce_reconciliation group by ce order by ce"
    ) == [("ce1", 4, 1, 1), ("ce2", 2, 0, 0)]


@pytest.mark.parametrize(
    ("case", "columns", "expected"),
    [
        ("multicore", "cores, accounting_group, hepspec_per_core", (4, "group_a.b", 20)),
        ("gpu", "gpus, round(gpu_hours * 3600 / wall_seconds)", (2, 2)),
        ("whole-node", "cores, benchmark_source", (8, None)),
        (
            "parallel",
            "universe, nodes, cores, round(core_hours * 3600 / wall_seconds)",
            ("parallel", 2, 4, 4),
        ),
        (
            "glidein",
            "host, site, sites, is_offsite",
            ("pilot.example.org", "PARTNER-T2", ["PARTNER-T2"], True),
        ),
        ("flocked", "host, site, is_offsite", ("far.example.org", "127.0.0.1:29621", True)),
        ("dag-node", "dag_cluster_id > 0, dag_node in ('A', 'B'), is_billable", (True, True, True)),
        ("local", "is_billable, core_hours, wall_seconds > 0", (False, 0, True)),
        ("failed", "outcome, exit_code, useful_core_hours", ("failed", 7, 0)),
        ("moved", "runs, holds_by_reason, is_estimated", (2, {"UserRequest": 1}, False)),
    ],
)
def test_each_kind_of_job(polled, case, columns, expected):
    rows = polled.rows(f"select {columns} from {WITH_CASE} where kind = '{case}'")
    assert rows
    assert rows == [expected] * len(rows)


def test_dagman_itself_is_not_billed(polled):
    dagman = "cluster_id in (select dag_cluster_id from jobs) and schedd = 'ap1.example.org'"
    assert polled.row(f"select universe, core_hours from jobs where {dagman}") == ("scheduler", 0)


def test_remote_epochs_put_each_run_on_its_own_machine(pool, polled):
    ads = pool.history("ap1", "Case", "RemoteWallClockTime", "LastRemoteWallClockTime")
    ((job, wall, last),) = [
        (j, float(w), float(n)) for j, (case, w, n) in ads.items() if case == "moved"
    ]
    runs = polled.rows(
        f"select hepspec_per_core, wall_seconds from job_runs "
        f"where global_job_id = '{job}' order by run_number"
    )
    assert runs == [(10, pytest.approx(wall - last, abs=2)), (20, pytest.approx(last, abs=2))]
    assert runs[0][1] + runs[1][1] == pytest.approx(wall)


def test_a_schedd_without_machine_attributes_is_scaled_by_the_collectors_ads(polled):
    assert polled.rows(
        "select distinct host, hepspec_per_core, benchmark_source from jobs "
        "where schedd = 'ap2.example.org' and benchmark_source is not null order by host"
    ) == [("wn1.example.org", 10, "machine_ad"), ("wn2.example.org", 20, "machine_ad")]


def test_a_real_starter_calls_the_hook(polled):
    ran_there = polled.rows(
        "select global_job_id, host, exit_code from jobs where host = 'wn3.example.org' order by all"
    )
    assert len(ran_there) == 3
    assert (
        polled.rows("select global_job_id, host, exit_code from hook_runs order by all")
        == ran_there
    )
    assert not any("hush-hush" in path.read_text() for path in folder("hook").iterdir())
    assert polled.value("select count(*) from ads where ad like '%hush-hush%'") == 0


def test_files_of_the_same_schedds_give_the_same_books(polled, site):
    sources = [
        f'[sources.{host}]\nhistory = "{folder(host)}/spool/history"\n'
        f'per_job_dir = "{folder(host)}/per-job"\n'
        for host in ("ap1", "ap2", "ce1", "ce2")
    ]
    sources[0] += f'epochs = "{folder("ap1")}/spool/epoch_history"\n'
    sources[2] += 'kind = "ce"\nroutes_to = "ap1.example.org"\n'
    sources[3] += 'kind = "ce"\n'
    site.configure(REMOTE_SITE.partition("[sources")[0] + "".join(sources))
    site.cli("run")
    query = "select * exclude (ad_hash) from jobs order by global_job_id"
    assert site.rows(query) == polled.rows(query)
