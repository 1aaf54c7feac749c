"""Real schedds are restarted under running jobs."""

import os
import signal
import time

from support.pool import REMOTE_SITE

SCHEDDS = ("ap1", "ap2")


def restart(pool, host, way):
    before = pool.daemon_pid(host, "condor_schedd")
    if way == "killed":
        os.kill(before, signal.SIGKILL)
    else:
        pool.on(host, "condor_restart", *["-fast"] * (way == "fast"), "-schedd", user="root")
    return before


def run_through_a_restart(pool, way):
    """On each schedd one job completes afterwards, and one is removed. Only ap1 keeps epochs."""
    (pool.CHROOT / "tmp" / way).unlink(missing_ok=True)
    for host in SCHEDDS:
        for fate in ("completed", "removed"):
            until = (
                f"until [ -e /tmp/{way} ]; do sleep 1; done" if fate == "completed" else "sleep 900"
            )
            pool.submit(host, f"restart-{fate}", "wn1", until, pool.new_log(f"{host}-{way}-{fate}"))
    for host in SCHEDDS:
        pool.await_queue(host, "JobStatus == 2 && time() - JobCurrentStartExecutingDate > 5", 2)
    stopped = {host: restart(pool, host, way) for host in SCHEDDS}
    for host in SCHEDDS:
        pool.wait_until(
            lambda host=host: pool.daemon_pid(host, "condor_schedd") not in (None, stopped[host]),
            f"{host} has a new schedd",
        )
        pool.await_schedd(host)
        for fate in ("completed", "removed"):
            log = pool.CHROOT / f"home/alice/{host}-{way}-{fate}.log"
            pool.wait_until(
                lambda log=log: "Job reconnected" in log.read_text(), f"{log} reconnects"
            )
    time.sleep(3)
    (pool.CHROOT / "tmp" / way).touch()
    for host in SCHEDDS:
        pool.on(host, "condor_rm", "-constraint", 'Case == "restart-removed"')
    for host in SCHEDDS:
        pool.await_queue(host, 'regexp("^restart", Case)', 0)


def test_the_bills_agree_with_the_user_logs_after_each_kind_of_restart(pool, site):
    for way in ("killed", "graceful", "fast"):
        run_through_a_restart(pool, way)
    site.configure(REMOTE_SITE)
    site.cli("run")
    bills = {
        row[0]: row[1:] for row in site.rows("select global_job_id, wall_seconds, flags from jobs")
    }
    lost_seconds = []
    for host in SCHEDDS:
        # A user log starts a run once its files are there, and the slot is held from before that.
        set_up = "JobCurrentStartExecutingDate - JobCurrentStartDate"
        ads = pool.history(host, "Case", "UserLog", "RemoteWallClockTime", set_up)
        for job, (case, log, claimed, set_up_seconds) in ads.items():
            if case.startswith("restart-"):
                (logged,) = pool.logged_seconds(log).values()
                billed, flags = bills[job]
                assert abs(billed - int(set_up_seconds) - logged) <= 2, log
                assert flags == ["schedd_restart"] * (billed > float(claimed)), log
                lost_seconds.append(billed - float(claimed))
    assert len(lost_seconds) == 12
    # A graceful restart loses only the moments without a schedd.
    assert sum(seconds > 5 for seconds in lost_seconds) >= 8
