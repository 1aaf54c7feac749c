"""A seeded mix of honest jobs on the live pool, and a recording of all that its daemons wrote.

PYTHONPATH=tests .venv/bin/python -m support.workload 25 tests/data/workload-25.tar.xz

Then make tests/data/adstash-25.xz anew, from what condor_adstash --ad_file makes of its history.
"""

import ctypes
import fcntl
import os
import shutil
import signal
import socket
import sys
import tarfile
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random

from filelock import FileLock

from support import pool

LEASE_SECONDS = 20
# The first job of each submission uses this much CPU time whenever its program starts.
WORK_SECONDS = 4
# Per core. The jobs learn of these through $$() or job_machine_attrs, and in no other way.
SCORES = {"wn1": 11, "wn2": 22, "wn3": 33, "big": 44, "pilot": 55}
GPU_MODELS = {
    "GPU-a1": "NVIDIA L40S",
    "GPU-a2": "NVIDIA L40S",
    "GPU-b1": "Tesla T4",
    "GPU-b2": "Tesla T4",
    "MIG-c1": "NVIDIA A100-SXM4-40GB MIG 1g.5gb",
    "MIG-c2": "NVIDIA A100-SXM4-40GB MIG 3g.20gb",
}
_ACCESS_POINT = f"""
SYSTEM_JOB_MACHINE_ATTRS = Cpus SlotWeight
SYSTEM_JOB_MACHINE_ATTRS_HISTORY_LENGTH = 1
MAX_HISTORY_LOG = 100000000
MAX_EPOCH_HISTORY_LOG = 100000000
JOB_START_COUNT = 8
JOB_START_DELAY = 1
PERIODIC_EXPR_INTERVAL = 3
RECONNECT_BACKOFF_CEILING = 2
GRIDMANAGER_JOB_PROBE_INTERVAL = 2
GRIDMANAGER_CONTACT_SCHEDD_DELAY = 1
C_GAHP_CONTACT_SCHEDD_DELAY = 1
DAEMON_LIST = MASTER SCHEDD JOB_ROUTER
JOB_ROUTER_POLLING_PERIOD = 3
JOB_ROUTER_ROUTE_NAMES = Far Near
JOB_ROUTER_ROUTE_Near @=route
  REQUIREMENTS Case == "rerouted" && NumShadowStarts > 0
  UNIVERSE vanilla
  SET Requirements Machine == "wn2.example.org"
  SET RequestCpus 4
  SET UserLog "/tmp/workload/ap1.log"
@route
JOB_ROUTER_ROUTE_Far @=route
  REQUIREMENTS regexp("^routed-away", Case) && NumShadowStarts > 0
  UNIVERSE grid
  SET GridResource "condor ap2.example.org {pool.COLLECTOR}"
  SET Requirements true
  SET remote_requirements Machine == "wn2.example.org"
  SET remote_RequestCpus 5
  SET remote_RequestMemory 640
  DELETE UserLog
@route
"""
_CE = """
JOB_ROUTER_POST_ROUTE_TRANSFORM_NAMES = Log
JOB_ROUTER_TRANSFORM_Log @=end
  SET UserLog "/tmp/workload/ap1.log"
@end
"""
_WORKER = """
NUM_CPUS = 160
MEMORY = 64000
STARTER_DEFAULT_JOB_HOOK_KEYWORD =
STARTER_UPDATE_INTERVAL = 5
STARTER_INITIAL_UPDATE_INTERVAL = 2
UPDATE_INTERVAL = 30
HEPSPEC06 = {score}
STARTD_ATTRS = {attributes} HEPSPEC06
"""
_MORE = {
    "wn1": "MACHINE_RESOURCE_GPUs =\nMACHINE_RESOURCE_INVENTORY_GPUs = /bin/cat /tmp/workload/gpus",
    "wn3": "POLLING_INTERVAL = 2\nuse POLICY : HOLD_IF_MEMORY_EXCEEDED",
    "pilot": 'GLIDEIN_Site = "PARTNER-T2"\nSTARTD_ATTRS = GLIDEIN_Site HEPSPEC06',
}
# What a job does depends on its kind, and on whether it has run before.
_PROGRAM = """#!/bin/sh
way=$1 seconds=$2 marker=/tmp/workload/ran.$3
[ -e $marker ] && again=1; touch $marker
renice -n 10 $$
# The starter would not see the time of a child that has ended.
until [ $((user + system)) -ge $(($4 * 100)) ]; do
  read -r _ _ _ _ _ _ _ _ _ _ _ _ _ user system _ < /proc/self/stat
done
case $way$again in
  interrupted) exec sleep 900 ;;
  deaf) trap '' TERM; sleep 60 ;;
  gated*) flock -s /tmp/workload/gate true ;;
  hungry*) exec python3 -c "import time; kept = b'x' * 200_000_000; time.sleep(25)" ;;
  saving) sleep $seconds; date > saved; exit 85 ;;
  saving1) [ -e $marker.twice ] || { touch $marker.twice; exec sleep 900; }; sleep $seconds ;;
  waiting*) until [ -e /tmp/workload/evicted ]; do sleep 1; done ;;
  failing) sleep $seconds; exit 3 ;;
  *) sleep $seconds ;;
esac
"""


class Workload:
    def __init__(self, seed, out):
        self.seed, self.out = seed, out
        self.folder = pool.CHROOT / "tmp/workload"

    def set_up(self):
        self.random = Random(self.seed)
        self.jobs = self.reconnections = 0
        (self.out / "machines").write_text("")
        pool.control("reset")
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        self.folder.chmod(0o777)
        (self.folder / "program").write_text(_PROGRAM)
        (self.folder / "program").chmod(0o755)
        devices = (
            f'{name.replace("-", "_")} = [ id = "{name}"; DeviceName = "{model}" ]\n'
            for name, model in GPU_MODELS.items()
        )
        detected = f'DetectedGPUs = "{", ".join(GPU_MODELS)}"\n'
        (self.folder / "gpus").write_text(detected + "".join(devices))
        settings = {"ap1": _ACCESS_POINT, "ce1": _CE}
        for host, score in SCORES.items():
            attributes = "DedicatedScheduler" * (host in ("wn1", "wn2"))
            settings[host] = _WORKER.format(score=score, attributes=attributes) + _MORE.get(
                host, ""
            )
        for host, text in settings.items():
            (path := pool.folder(host) / "config.d/workload").parent.mkdir(parents=True)
            path.write_text(text + "\n")
        pool.control("up")

    def submit(self, case, count, way, *lines, hosts=("wn1", "wn2", "big", "pilot"), at="ap1"):
        """A job that runs again does so on another host, if it has several."""
        rows = []
        for number in range(count):
            self.jobs += 1
            first, later = self.random.sample(hosts, 2) if len(hosts) > 1 else hosts * 2
            cores, memory_mib = self.random.choice([1, 1, 2, 3]), self.random.choice([128, 256])
            seconds, work = self.random.randint(12, 24), 0 if number else WORK_SECONDS
            rows.append(f"{self.jobs} {first} {later} {cores} {memory_mib} {seconds} {work}")
        by_expansion = (
            'My.MachineHEPSPEC06 = "$$(HEPSPEC06:0)"',
            'My.JOB_GLIDEIN_Site = "$$(GLIDEIN_Site:Unknown)"',
        )
        is_expanded = (
            self.random.random() < 0.6 and at == "ap1" and "universe" not in "".join(lines)
        )
        text = [
            "executable = /tmp/workload/program",
            f"arguments = {way} $(seconds) $(number) $(work)",
            "initialdir = /tmp/workload",
            'requirements = Machine == strcat(My.NumShadowStarts > 0 =?= true ? "$(later)" : "$(first)",'
            ' ".example.org")',
            "request_cpus = $(cores)",
            "request_memory = $(memory)",
            "request_disk = 1024",
            "should_transfer_files = YES",
            f"log = {at}.log",
            f'My.Case = "{case}"',
            *(by_expansion if is_expanded else ["job_machine_attrs = HEPSPEC06 GLIDEIN_Site"]),
            *lines,
            "queue number, first, later, cores, memory, seconds, work from (",
            *rows,
            ")\n",
        ]
        pool.on(at, "condor_submit", "-", stdin="\n".join(text))

    def act(self, tool, cases, *arguments):
        pool.on("ap1", tool, "-constraint", f'regexp("^({cases})$", Case)', *arguments)

    def await_all(self, cases, state, host="ap1"):
        late = f'regexp("^({cases})$", Case) && ({state}) =!= true'

        def is_so():
            with suppress(AssertionError):
                return not pool.queued(host, late)

        pool.wait_until(is_so, f"no job has {late}", 300, 2)

    def await_running(self, cases, seconds=12):
        self.await_all(
            cases, f"JobStatus == 2 && time() - JobCurrentStartExecutingDate > {seconds}"
        )

    def await_reconnections(self, count):
        """A shadow tells the queue of one only much later."""
        self.reconnections += count
        pool.wait_until(
            lambda: (
                (self.folder / "ap1.log").read_text().count("Job reconnected") >= self.reconnections
            ),
            f"{count} jobs have reconnected",
        )

    def read_queue(self):
        number = len(list(self.out.glob("queue.*")))
        (self.out / f"queue.{number}").write_text(pool.on("ap1", "condor_q", "-allusers", "-long"))

    def read_machines(self):
        with (self.out / "machines").open("a") as file:
            file.write(pool.on("cm", "condor_status", "-long", "-constraint", "PartitionableSlot"))

    def shadows(self, case):
        """The processes of our own schedd that serve the jobs of a case."""
        ids = pool.on(
            "ap1", "condor_q", "-constraint", f'Case == "{case}"', "-af:j", "Case"
        ).split()
        schedd = pool.daemon_pid("ap1", "condor_schedd")
        for child in Path(f"/proc/{schedd}/task/{schedd}/children").read_text().split():
            with suppress(FileNotFoundError):
                if set(Path(f"/proc/{child}/cmdline").read_text().split("\0")) & set(ids[::2]):
                    yield int(child)

    @contextmanager
    def gate(self):
        """Gated jobs run until this ends."""
        with (self.folder / "gate").open("w") as gate:
            fcntl.flock(gate, fcntl.LOCK_EX)
            yield

    def undisturbed_schedd(self):
        for case in ("evicted", "evicted-too", "cores-raised", "memory-raised", "regrouped"):
            self.submit(case, 12, "interrupted", "accounting_group = group_bio")
        for case in ("removed", "held-edited-removed", "shadow-killed"):
            self.submit(case, 8, "interrupted")
        self.submit("gpu-then-cpu", 2, "interrupted", "request_gpus = 1", hosts=("wn1",))
        self.submit("gpu", 8, "plain", "request_gpus = 1", hosts=("wn1",))
        for case in ("routed-away", "routed-away-killed", "rerouted"):
            self.submit(case, 3, "interrupted", _FIRST_RUN_ONLY, hosts=("big",))
        saves = ("checkpoint_exit_code = 85", "transfer_checkpoint_files = saved")
        self.submit("checkpointed", 10, "saving", *saves)
        self.submit("memory-retried", 4, "hungry", *self.memory_retry(), hosts=("wn3",))
        with self.gate():
            self.submit("cut", 10, "gated")
            self.submit("cut-removed", 4, "gated")
            edited = "cores-raised|memory-raised|regrouped|held-edited-removed|gpu-then-cpu"
            evicted = "evicted|evicted-too|routed-away|rerouted|checkpointed"
            self.await_running(f"{edited}|{evicted}|removed|.*-killed|cut.*")
            pool.wait_until(
                lambda: len(list(self.folder.glob("*.twice"))) == 10, "ten jobs saved their state"
            )
            self.await_all("checkpointed", "time() - JobCurrentStartDate > 34")
            self.read_queue()
            for shadow in [*self.shadows("cut"), *self.shadows("cut-removed")]:
                _cut_connections(shadow)
            for shadow in [*self.shadows("shadow-killed"), *self.shadows("routed-away-killed")]:
                os.kill(shadow, signal.SIGKILL)
            self.act("condor_vacate_job", evicted)
            self.act("condor_rm", "removed")
            self.act("condor_hold", edited)
            self.await_all(edited, "JobStatus == 5 && isUndefined(ShadowBday)")
            self.act("condor_qedit", "cores-raised|held-edited-removed", "RequestCpus", "4")
            self.act("condor_qedit", "memory-raised|held-edited-removed", "RequestMemory", "1024")
            self.act("condor_qedit", "regrouped", "AccountingGroup", '"group_chem.alice"')
            self.act("condor_qedit", "gpu-then-cpu", "RequestGPUs", "0")
            self.act("condor_rm", "held-edited-removed")
            self.act("condor_release", edited)
            self.await_reconnections(14)
            time.sleep(8)
            self.act("condor_rm", "cut-removed")
        self.submit("forced", 8, "deaf")
        self.plain_jobs()
        self.await_running("forced")
        self.act("condor_rm", "forced")
        self.act("condor_rm", "forced", "-forcex")
        self.await_all(".*", "false")
        self.await_all(".*", "false", "ce1")

    def memory_retry(self):
        if pool.RELEASE >= 25:
            return "request_memory = 128", "retry_request_memory = 512"
        return "request_memory = NumHolds > 0 =?= true ? 512 : 128", "periodic_release = true"

    def parallel_jobs(self):
        """Whether each run had one shadow. The schedd of 23.9.6 can crash as it starts these."""
        parallel = ("universe = parallel", "machine_count = 2", "request_cpus = 2")
        self.submit("parallel-evicted", 1, "waiting", *parallel, hosts=("wn2",))
        self.submit("parallel", 1, "waiting", *parallel, "machine_count = 3", hosts=("wn1",))
        # A starter looks at its job's CPU time only every 15 seconds.
        self.await_running("parallel.*", seconds=30)
        self.act("condor_hold", "parallel-evicted")
        self.await_all("parallel-evicted", "JobStatus == 5 && isUndefined(ShadowBday)")
        (self.folder / "evicted").touch()
        self.await_all("parallel", "false")
        self.act("condor_release", "parallel-evicted")
        self.await_all(".*", "false")
        shadows = pool.on("ap1", "condor_history", "-af", "NumShadowStarts").split()
        return sorted(shadows) == ["1", "2"]

    def plain_jobs(self):
        for _ in range(5):
            self.submit("plain", 14, "plain")
        self.submit("routed", 12, "plain", hosts=("big",), at="ce1")
        self.submit("failing", 8, "failing")
        self.submit("never-ran", 4, "plain", "requirements = false")
        self.act("condor_rm", "never-ran")

    def restarts(self):
        with self.gate():
            self.submit("restart-second-run", 8, "gated")
            for case in ("restart", "restart-removed", "restart-evicted"):
                self.submit(case, 8, "gated")
            lease = f"job_lease_duration = {LEASE_SECONDS}"
            self.submit("lost-second-run", 4, "gated", lease, _TWO_RUNS_ONLY, hosts=("big",))
            self.await_running(".*")
            self.act("condor_vacate_job", ".*-second-run")
            self.await_all(".*-second-run", "NumShadowStarts == 2")
            self.submit("outage", 8, "gated")
            for case in ("outage-past-lease", "outage-past-lease-removed"):
                self.submit(case, 8, "gated", lease)
            self.submit("outage-last-run", 4, "gated", lease, _FIRST_RUN_ONLY, hosts=("big",))
            self.await_running(".*")
            self.read_queue()
            pool.stop_schedd("ap1")
            time.sleep(2 * LEASE_SECONDS)
            pool.on("ap1", "condor_on", "-schedd", user="root")
            pool.await_schedd("ap1")
            self.await_reconnections(40)
            self.await_all("outage-past.*", "NumShadowStarts > 1")
            self.act("condor_rm", "outage-last-run|lost-second-run")
            self.await_running(".*")
            self.read_queue()
            self.act("condor_rm", "outage-past-lease-removed|restart-removed")
            self.act("condor_vacate_job", "restart-evicted")
            # From here on new shadows report to the queue soon, as those of long jobs have done.
            with (pool.folder("ap1") / "config.d/workload").open("a") as settings:
                settings.write("SHADOW_QUEUE_UPDATE_INTERVAL = 5\n")
            self.submit("crash", 10, "gated")
            self.submit("restart-reported", 4, "gated")
            self.await_running("restart-reported")
            self.act("condor_vacate_job", "restart-reported")
            self.await_all("restart-reported", "NumJobStarts == 2")
            self.await_all(
                "crash|restart-reported", "ProcId > 0 || RemoteUserCpu + RemoteSysCpu > 1"
            )
            self.await_all("restart-evicted", "NumShadowStarts > 2")
            self.await_running(".*")
            crashed = pool.daemon_pid("ap1", "condor_schedd")
            os.kill(crashed, signal.SIGKILL)
            pool.wait_until(
                lambda: pool.daemon_pid("ap1", "condor_schedd") not in (None, crashed),
                "a new schedd",
            )
            pool.await_schedd("ap1")
            self.await_reconnections(54)
            time.sleep(8)
        self.await_all(".*", "false")
        self.submit("last", 1, "plain", "requirements = false")
        self.read_queue()

    def record(self):
        # After such a crash, the user log omits nodes that the job held, and so is no oracle.
        for _ in range(3):
            self.set_up()
            self.read_machines()
            if self.parallel_jobs():
                break
        self.undisturbed_schedd()
        self.restarts()
        # The machines' ads must be younger than the last run.
        time.sleep(5)
        self.read_machines()
        for name, path in {
            "history": pool.folder("ap1") / "spool/history",
            "epochs": pool.folder("ap1") / "spool/epoch_history",
            "ce-history": pool.folder("ce1") / "spool/history",
            "user.log": self.folder / "ap1.log",
        }.items():
            shutil.copyfile(path, self.out / name)


_FIRST_RUN_ONLY = 'requirements = Machine == "big.example.org" && isUndefined(My.NumShadowStarts)'
_TWO_RUNS_ONLY = 'requirements = Machine == "big.example.org" && My.NumShadowStarts =!= 2'
_PIDFD_GETFD = 438


def _cut_connections(pid):
    """Shut the open TCP connections of one of the pool's processes, as a network fault would."""
    process = os.pidfd_open(pid)
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            if os.readlink(link).startswith("socket:"):
                copy = ctypes.CDLL(None).syscall(_PIDFD_GETFD, process, int(link.name), 0)
                assert copy >= 0, "the kernel does not let us reach a shadow's sockets"
                with socket.socket(fileno=copy) as connection:
                    if connection.family == socket.AF_INET and connection.getpeername():
                        connection.shutdown(socket.SHUT_RDWR)
    os.close(process)


if __name__ == "__main__":
    pool.select(int(sys.argv[1]))
    with FileLock(pool.LOCK), tempfile.TemporaryDirectory() as folder:
        pool.control("build", timeout=900)
        try:
            Workload(1, Path(folder)).record()
        finally:
            pool.control("down")
        with tarfile.open(sys.argv[2], "w:xz") as archive:
            for path in sorted(Path(folder).iterdir()):
                archive.add(path, path.name)
