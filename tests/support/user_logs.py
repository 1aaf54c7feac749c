"""The runs that a user log tells of, and the check of the books against them."""

import re
import shutil
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

import pytest

from support.workload import GPU_MODELS, SCORES, WORK_SECONDS

_EVENT = re.compile(r"(?ms)^(\d{3}) \((\d+)\.(\d+)\.\d+\) (\S+ \S+) (.*?)^\.\.\.$")
_EPOCH = re.compile(
    r"(?m)((?:^[^*].*\n)+)\*\*\* EPOCH ClusterId=(\d+) ProcId=(\d+) .*CurrentTime=(\d+)"
)
_USAGE = re.compile(r"Usr 0 00:(\d\d):(\d\d), Sys 0 00:(\d\d):(\d\d)  -  Run Remote Usage")
_EXECUTING, _NODE_EXECUTING, _TRANSFER, _RECONNECT_FAILED = "001", "014", "040", "024"
# Evicted, terminated, a shadow's exception, aborted, held.
_ENDINGS = {"004", "005", "007", "009", "012", _RECONNECT_FAILED}
# A shadow holds the slot a little before its first event and after its last.
_EARLY_SECONDS, _LATE_SECONDS = 2, 9


@dataclass
class LoggedRun:
    began: datetime
    host: str
    cores: int
    gpus: int
    memory_mib: int
    gpu_id: str | None
    seconds: float | None = None
    cpu_seconds: int | None = None
    # The log only knows when the schedd gave up on it.
    is_lost: bool = False


def _slot(text, began):
    def number(name):
        return int((re.search(rf"(?mi)^\t{name} = (\d+)", text) or [0, 0])[1])

    host = re.search(r"SlotName: \S*@(\w+)\.", text)[1]
    gpu = re.search(r'Id = "([^"]+)"', text)
    return LoggedRun(began, host, number("Cpus"), number("GPUs"), number("Memory"), gpu and gpu[1])


def logged_runs(text):
    """By cluster and proc. What a router mirrors of another schedd's job names no slot."""
    runs, transfers, mirrored = defaultdict(list), {}, set()
    for event, cluster, proc, at, rest in _EVENT.findall(text):
        job, moment = (int(cluster), int(proc)), datetime.fromisoformat(at)
        is_running = runs[job] and runs[job][-1].seconds is None
        if event == _TRANSFER and "Started transferring input" in rest:
            transfers[job] = moment
        elif event == _NODE_EXECUTING and is_running:
            node, run = _slot(rest, moment), runs[job][-1]
            run.cores, run.memory_mib = run.cores + node.cores, run.memory_mib + node.memory_mib
        elif event in (_EXECUTING, _NODE_EXECUTING) and "SlotName" in rest:
            if is_running:
                runs[job][-1].seconds = (moment - runs[job][-1].began).total_seconds()
                runs[job][-1].is_lost = True
            runs[job].append(_slot(rest, transfers.pop(job, moment)))
        elif event == _EXECUTING and "MPI_job" not in rest:
            mirrored.add(job)
        elif event in _ENDINGS and is_running:
            runs[job][-1].seconds = (moment - runs[job][-1].began).total_seconds()
            runs[job][-1].is_lost = event == _RECONNECT_FAILED
            if job not in mirrored and (usage := _USAGE.search(rest)):
                numbers = list(map(int, usage.groups()))
                runs[job][-1].cpu_seconds = 60 * sum(numbers[::2]) + sum(numbers[1::2])
    return runs


def refused_claims(text):
    """For each job, the seconds of each claim that its worker refused. The user log has no event of those."""
    seconds = defaultdict(list)
    for ad, cluster, proc, ended in _EPOCH.findall(text):
        dates = dict(re.findall(r"(?m)^JobCurrentStart(\w*)Date = (\d+)", ad))
        if dates and max(dates.values()) == dates[""] != dates.get("Executing"):
            seconds[int(cluster), int(proc)].append(int(ended) - int(dates[""]))
    return seconds


def load_recording(site, recording, witnesses):
    """`witnesses` are those besides the history: epochs, queue and machines."""
    lines = ["[benchmarks]", 'machine_ads = "machines"' * ("machines" in witnesses)]
    lines += ['[sources.ce1]\nkind = "ce"\nhistory = "ce-history"\nroutes_to = "ap1.example.org"']
    lines += ['router = "htcondor-ce"\n[sources.ap1]\nhistory = "history"']
    lines += [f'{name} = "{name}"' for name in ("epochs", "queue") if name in witnesses]
    site.configure("\n".join(lines))
    shutil.copyfile(recording / "machines", site.folder / "machines")
    for path in sorted(recording.glob("queue.*")) if "queue" in witnesses else ():
        shutil.copyfile(path, site.folder / "queue")
        site.cli("poll")
    for name in ("history", "ce-history", "epochs"):
        shutil.copyfile(recording / name, site.folder / name)
    return site.cli("run")


def wrong_bills(site, recording, witnesses):
    """The jobs that are neither billed as their user log has them, nor marked as estimated."""
    logged = logged_runs((recording / "user.log").read_text())
    refused, billed = refused_claims((recording / "epochs").read_text()), defaultdict(list)
    for cluster, proc, *run in site.rows("""
        select cluster_id, proc_id, runs.wall_seconds, split_part(runs.host, '.', 1), runs.cores, runs.gpus,
            memory_mib, runs.hepspec_per_core, runs.is_offsite, gpu_model
        from job_runs as runs join jobs using (ad_hash) order by run_number"""):
        billed[cluster, proc].append(run)
    jobs = site.rows("select cluster_id, proc_id, is_estimated, cpu_hours * 3600, nodes from jobs")
    for *job, is_estimated, cpu_seconds, nodes in jobs:
        runs, bills = logged.get(job := tuple(job), []), billed[job]
        if any(run.is_lost for run in runs) and not is_estimated:
            yield job, "a lost run is not declared", runs, bills
        slack = _LATE_SECONDS * len(runs) + sum(seconds + 1 for seconds in refused[job])
        if sum(bill[0] for bill in bills) > sum(run.seconds for run in runs) + slack:
            yield job, "more is billed than was held", runs, bills
        # A run that was lost or cut off may have used its share. The log rounds each figure down.
        least = sum(run.cpu_seconds or 0 for run in runs)
        most = least + sum(1 + WORK_SECONDS * (run.cpu_seconds is None) for run in runs)
        if is_estimated:
            # An ad may tell only of the first node. Only epochs show what a restart counted twice.
            least, most = least / nodes, most if witnesses else 2 * most
        if not least - len(runs) <= cpu_seconds <= most:
            yield job, f"{cpu_seconds} s of CPU time are billed", runs, bills
        for seconds in refused[job]:
            if len(bills) > len(runs):
                bills.remove(min(bills, key=lambda bill: abs(bill[0] - seconds)))
        if not is_estimated and bills != [_bill_of(run, witnesses) for run in runs]:
            yield job, "the runs differ", runs, bills


def _bill_of(run, witnesses):
    middle, reach = (_LATE_SECONDS - _EARLY_SECONDS) / 2, (_LATE_SECONDS + _EARLY_SECONDS) / 2
    model = GPU_MODELS.get(run.gpu_id) if "machines" in witnesses else None
    return [
        pytest.approx(run.seconds + middle, abs=reach),
        *(run.host, run.cores, run.gpus, run.memory_mib, SCORES[run.host], run.host == "pilot"),
        model or ("MIG" if (run.gpu_id or "").startswith("MIG") else None),
    ]


def check_honest_books(site, recording, witnesses):
    result = load_recording(site, recording, witnesses)
    assert "Warning" not in result.err
    assert site.rows("from disputed_jobs where not is_correction") == []
    assert list(wrong_bills(site, recording, witnesses))[:3] == []
    jobs = site.rows("""
        select ad_attr(ad, 'Case'), is_estimated, flags, cluster_id, proc_id, wall_seconds, accounting_group
        from jobs join (select distinct ad_hash, ad from ads) using (ad_hash)""")
    assert len(jobs) >= 300
    logged = logged_runs((recording / "user.log").read_text())
    for case, is_estimated, flags, cluster, proc, wall_seconds, group in jobs:
        if case.startswith(("outage-past", "outage-last")):
            # Without epochs, a lost run that an eviction follows looks like time in the queue.
            may_be_hidden = "epochs" not in witnesses and len(logged[cluster, proc]) > 2
            assert is_estimated and flags in (["lost_run"], [] if may_be_hidden else None), case
            # The queue was read once each lost run had been going for 12 seconds.
            # On a busy machine, the crash outlasts the lease too, and loses the second run.
            _, *later = logged[cluster, proc]
            last_seconds = later[-1].seconds if later else 0
            seen_seconds = 12 * min(max(len(later), 1), 2) * ("queue" in witnesses)
            assert wall_seconds >= last_seconds + seen_seconds - _EARLY_SECONDS
        elif case == "lost-second-run":
            assert is_estimated and flags == ["lost_run"]
        elif "epochs" in witnesses:
            # A killed shadow writes no epoch, and after a restart the count of shadows can hide a run.
            assert not is_estimated or re.match(".*-killed|restart-|parallel", case), case
        assert case != "regrouped" or group == "group_chem"
