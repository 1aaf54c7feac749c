"""The queues of real schedds, against condor_q."""

import os
import signal
import time

from support.pool import COLLECTOR
from support.site import Site

ASKING = f"""
[benchmarks]
collector = "{COLLECTOR}"
[sources.ap1]
collector = "{COLLECTOR}"
schedd = "ap1.example.org"
queue = true
"""


def until(pool, name):
    """A job's script, which ends once the returned file exists."""
    (flag := pool.CHROOT / "tmp" / name).unlink(missing_ok=True)
    return f"until [ -e /tmp/{name} ]; do sleep 1; done", flag


def seconds_by_condor_q(pool, cluster):
    so_far = "RemoteWallClockTime + time() - ShadowBday"
    return float(pool.on("ap1", "condor_q", cluster, "-af", so_far))


def test_a_running_job_counts_once_and_one_whose_record_is_deleted_is_named(pool, site, tmp_path):
    history = pool.folder("ap1") / "spool/history"
    from_files = Site(tmp_path / "files")
    from_files.configure(f'[sources.ap1]\nhistory = "{history}"\nqueue = "queue"\n')
    site.configure(ASKING)

    def run_both(status):
        from_files.write("queue", pool.on("ap1", "condor_q", "-allusers", "-long"))
        asked, read = site.cli("run", status=status), from_files.cli("run", status=None)
        # Another test forges a score in this history, which only the machine's own ad rules out.
        if is_held := "score over 200" in read.err:
            from_files.cli("approve")
        assert (read.err.count("Error:") > is_held) == status, read.err
        return [asked, read]

    waiting = pool.submit("ap1", "queue-idle", "nowhere")
    clusters, flags = {}, {}
    for name in ("kept", "lost"):
        script, flags[name] = until(pool, f"queue-{name}")
        clusters[name] = pool.submit("ap1", f"queue-{name}", "wn1", script, "request_cpus = 2")
    for name in clusters:
        pool.await_running("ap1", f"queue-{name}")
    before = {cluster: seconds_by_condor_q(pool, cluster) for cluster in clusters.values()}
    run_both(status=0)
    seen = []
    for each in (site, from_files):
        seen.append(each.by_cluster("status, core_hours, hepspec_hours, flags", "queued_jobs"))
        assert seen[-1][waiting] == ("idle", 0, 0, [])
        for cluster, earliest in before.items():
            status, hours, hepspec_hours, disputes = seen[-1][cluster]
            assert earliest <= round(hours * 3600 / 2) <= seconds_by_condor_q(pool, cluster)
            assert (status, round(hepspec_hours / hours, 6), disputes) == ("running", 10, [])
    assert site.value("select busy_cores + idle_cores from farm_states") == sum(
        map(
            int,
            pool.on(
                "cm", "condor_status", "-const", "PartitionableSlot", "-af", "TotalSlotCpus"
            ).split(),
        )
    )

    flags["kept"].touch()
    pool.await_queue("ap1", 'Case == "queue-kept"', 0)
    size = history.stat().st_size
    flags["lost"].touch()
    pool.await_queue("ap1", 'Case == "queue-lost"', 0)
    os.truncate(history, size)
    assert all("1 job, at least" in result.err for result in run_both(status=1))
    (claimed,) = pool.on(
        "ap1", "condor_history", clusters["kept"], "-af", "RemoteWallClockTime"
    ).split()
    for each, last_seen in zip((site, from_files), seen, strict=True):
        lost = clusters["lost"]
        assert each.by_cluster("core_hours", "missing_jobs") == {lost: last_seen[lost][1]}
        kept = f"where cluster_id = {clusters['kept']}"
        assert each.rows(f"select wall_seconds, flags from jobs {kept}") == [(float(claimed), [])]
        assert each.rows(f"from queued_jobs {kept}") == []
    pool.on("ap1", "condor_rm", waiting)
    pool.await_queue("ap1", 'Case == "queue-idle"', 0)


def test_a_workload_that_is_polled_through_a_restart_has_no_missing_job(pool, site):
    site.configure(ASKING)
    script, flag = until(pool, "queue-survives")
    survivor = pool.submit("ap1", "queue-load", "wn1", script)
    short = pool.submit("ap1", "queue-load", "wn1", "sleep $(Process)", "request_cpus = 3", count=6)
    pool.await_queue("ap1", f"ClusterId == {survivor} && time() - JobCurrentStartDate > 6", 1)
    site.cli("poll")
    killed = pool.daemon_pid("ap1", "condor_schedd")
    os.kill(killed, signal.SIGKILL)

    def is_done_after(command):
        site.cli(command, status=None)
        assert site.rows("from missing_jobs") == []
        return pool.daemon_pid("ap1", "condor_schedd") not in (None, killed)

    pool.wait_until(lambda: is_done_after("run"), "the schedd is back")
    pool.await_schedd("ap1")
    is_done_after("poll")
    flag.touch()
    pool.wait_until(
        lambda: is_done_after("run") and not pool.queued("ap1", 'Case == "queue-load"'),
        "all has run",
    )
    # The counters come from the collector, whose ad of the schedd is some seconds old.
    is_later = ("-schedd", "ap1.example.org", "-af", f"MyCurrentTime > {int(time.time())}")
    pool.wait_until(
        lambda: pool.on("ap1", "condor_status", *is_later).strip() == "true",
        "the schedd has sent new counters",
    )
    site.cli("run")
    ours = f"where cluster_id in ({survivor}, {short})"
    assert site.value(f"select count(*) from jobs {ours}") == 7
    assert site.rows(f"from queued_jobs {ours}") == site.rows("from missing_jobs") == []
    # A job that the schedd was just starting when it died is started afresh, and that run is lost.
    started_twice = ("-constraint", "JobStartDate < JobCurrentStartDate", "-af", "GlobalJobId")
    may_be_lost = pool.on("ap1", "condor_history", short, *started_twice).split()
    flags = site.rows(f"select global_job_id, unnest(flags) from jobs {ours}")
    found = {flag for job, flag in flags if flag != "lost_run" or job not in may_be_lost}
    assert found == {"schedd_restart"}
    # At least the survivor left between two readings of the new daemon's counters.
    assert site.row("select sum(left_jobs) > 0, max(unseen_jobs) from schedd_counters") == (True, 0)
