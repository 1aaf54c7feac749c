"""Drives the live HTCondor site that tests/pool/pool starts."""

import os
import re
import subprocess
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from support.site import ROOT

SCRIPT = ROOT / "tests/pool/pool"
RELEASES = (23, 25)
# The release that the functions here drive. All use the same ports, so one runs at a time.
RELEASE = RELEASES[0]
CHROOT = Path(f"/var/tmp/condor-ledger-pool-{RELEASE}")
LOCK = "/var/tmp/condor-ledger-pool.lock"
COLLECTOR, CE1, CE2, LAB = (f"127.0.0.1:{port}" for port in (29618, 29619, 29620, 29622))
# Every schedd of the main pool, and both CEs, by remote query.
REMOTE_SITE = f"""
[benchmarks]
collector = "{COLLECTOR}"

[sources.pool]
collector = "{COLLECTOR}"

[sources.ce1]
kind = "ce"
collector = "{CE1}"
routes_to = "ap1.example.org"

[sources.ce2]
kind = "ce"
collector = "{CE2}"
"""


def select(release):
    global RELEASE, CHROOT
    RELEASE, CHROOT = release, Path(f"/var/tmp/condor-ledger-pool-{release}")


def environment(**more):
    return os.environ | {"HTCONDOR": str(RELEASE), "POOL": str(CHROOT)} | more


def control(verb, **options):
    subprocess.run(
        [SCRIPT, verb], check=True, stdin=subprocess.DEVNULL, env=environment(), **options
    )


def on(host, *command, user="alice", stdin="", check=True):
    """Run one of HTCondor's tools with a host's configuration."""
    done = subprocess.run(
        [SCRIPT, "on", host, *map(str, command)],
        input=stdin,
        capture_output=True,
        text=True,
        env=environment(AS=user),
    )
    assert done.returncode == 0 or not check, done.stderr
    return done.stdout


def folder(host):
    return CHROOT / "srv" / host


def wait_until(condition, what, seconds=150, pause_seconds=0.5):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting until {what}"
        time.sleep(pause_seconds)
    return result


def description(case, worker="wn1", shell="sleep 1", *lines, count=1):
    """A submit description. Each job's Case attribute names its scenario."""
    return "\n".join(
        [
            "executable = /bin/sh",
            "transfer_executable = false",
            f"arguments = \"-c '{shell}'\"",
            f'requirements = Machine == "{worker}.example.org"',
            "request_memory = 64",
            "request_disk = 1024",
            # With any exit hook, the starter of 25.14.1 dies while it sends the output.
            f"should_transfer_files = {'NO' if worker == 'wn3' and RELEASE == 25 else 'YES'}",
            f'My.Case = "{case}"',
            *lines,
            f"queue {count}\n",
        ]
    )


def submit(host, *arguments, user="alice", **options):
    """Returns the cluster id."""
    text = description(*arguments, **options)
    return int(on(host, "condor_submit", "-terse", "-", stdin=text, user=user).split(".")[0])


def queued(host, constraint="true"):
    return len(
        on(host, "condor_q", "-allusers", "-constraint", constraint, "-af", "ClusterId").split()
    )


def await_queue(host, constraint, count):
    wait_until(
        lambda: queued(host, constraint) == count, f"{host} has {count} jobs with {constraint}"
    )


def await_running(host, case):
    await_queue(host, f'Case == "{case}" && JobStatus == 2 && time() - JobCurrentStartDate > 2', 1)


def add_removed_jobs(host, count):
    """The quickest way to real history records."""
    on(host, "condor_rm", submit(host, "removed-idle", "nowhere", count=count))
    await_queue(host, "true", 0)


def history(host, *attributes):
    """What condor_history says of each job, by GlobalJobId."""
    lines = on(host, "condor_history", "-af:t", "GlobalJobId", *attributes).splitlines()
    return {cells[0]: cells[1:] for cells in (line.split("\t") for line in lines)}


def new_log(name):
    """The submit line for a user log that starts empty."""
    (CHROOT / f"home/alice/{name}.log").unlink(missing_ok=True)
    return f"log = {name}.log"


def logged_seconds(log):
    """By a user log, the time from each job's execution to its termination or removal."""
    text = (CHROOT / log.lstrip("/")).read_text()
    starts, seconds = {}, {}
    for event, cluster, proc, at in re.findall(
        r"(?m)^(00[1459]) \((\d+)\.(\d+)\.\d+\) (\S+ \S+)", text
    ):
        job, moment = (int(cluster), int(proc)), datetime.fromisoformat(at)
        if event == "001":
            starts[job] = moment
        elif job in starts:
            seconds[job] = seconds.get(job, 0) + (moment - starts.pop(job)).total_seconds()
    return seconds


def daemon_pid(host, name):
    """The process of one of the daemons that this pool started, or None."""
    master = (folder(host) / "log/master.pid").read_text().strip()
    for child in Path(f"/proc/{master}/task/{master}/children").read_text().split():
        with suppress(FileNotFoundError, ProcessLookupError):
            if Path(f"/proc/{child}/comm").read_text().strip() == name:
                return int(child)
    return None


def restart_schedd(host, settings="", *, forgets_history=False, forgets_queue=False):
    """Start a lab schedd afresh with these settings."""
    stop_schedd(host)
    (folder(host) / "config.d/test").write_text(settings + "\n")
    for pattern, is_lost in (("history*", forgets_history), ("job_queue.log*", forgets_queue)):
        for path in (folder(host) / "spool").glob(pattern) if is_lost else ():
            path.unlink()
    on(host, "condor_on", "-schedd", user="root")
    await_schedd(host)


def stop_schedd(host):
    on(host, "condor_off", "-fast", "-schedd", user="root")
    wait_until(lambda: not daemon_pid(host, "condor_schedd"), f"{host}'s schedd has stopped")


def await_schedd(host):
    """Wait until the collector has the address of the schedd that is running now."""
    address_file = folder(host) / "log/.schedd_address"

    def is_advertised():
        found = on(
            host, "condor_status", "-schedd", f"{host}.example.org", "-af", "MyAddress"
        ).strip()
        files = [f for f in (address_file, folder(host) / "spool/.schedd_address") if f.exists()]
        return (
            found
            and daemon_pid(host, "condor_schedd")
            and any(found in f.read_text() for f in files)
        )

    wait_until(is_advertised, f"{host}'s schedd is advertised")
