"""Makes up jobs, and writes each one's life as the ads that HTCondor would."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from random import Random
from typing import Any, NamedTuple

from condor_ledger.classads.formats.old_syntax import Expression
from condor_ledger.demo.farm import (
    DOMAIN,
    FAULTY_HOST,
    GENERATIONS,
    GROUPS,
    MONTHS,
    UNSCORED_HOST,
    Generation,
    Group,
)

Ad = dict[str, Any]
# The one schedd that keeps no epochs and copies no machine attributes.
PLAIN_SCHEDD = "ap2"
_ALL_CORES = sum(generation.machines * generation.cores for generation in GENERATIONS)
_HOLDS = (("JobOutOfResources", 34), ("TransferInputError", 13), ("JobPolicy", 3))
_MIRRORED = [
    "RemoteWallClockTime",
    "RemoteUserCpu",
    "RemoteSysCpu",
    "JobStartDate",
    "CompletionDate",
    "JobStatus",
    "ExitCode",
]


class Written(NamedTuple):
    """An ad, the file that it goes to, and when it is appended."""

    date: int
    schedd: str
    file: str
    ad: Ad


class Run(NamedTuple):
    host: str
    start_date: int
    end_date: int
    cores: int
    gpus: int


class Queued(NamedTuple):
    """A job's ad in its queue, between two moments."""

    from_date: int
    until_date: int
    schedd: str
    ad: Ad


def machine_attributes(generation: Generation) -> Ad:
    if generation.advertised == "HEPSPEC06":
        return {"HEPSPEC06": generation.score_per_core}
    return (
        {"ApelSpecs": {generation.advertised: generation.score_per_core}}
        if generation.advertised
        else {}
    )


class Workload:
    def __init__(self, seed: int, start_date: int, end_date: int, now_date: int) -> None:
        """The whole months lie between the first two dates, and the month under way after them."""
        self._now_date = now_date
        self.runs: list[Run] = []
        # Of the last day.
        self.queued: list[Queued] = []
        self._random = Random(seed)
        self._start_date = start_date
        self._span_seconds = end_date - start_date
        self._clusters: Counter[str] = Counter()
        self._dag: int | None = None

    def ads(self, jobs: int) -> Iterator[list[Written]]:
        """Each job's ads, in the order of submission. Demand grows as the farm does."""
        dates = sorted(self._submission_date() for _ in range(jobs))
        for queued in chain(dates, self._dates_of_this_month(dates)):
            (group,) = self._random.choices(GROUPS, [group.share_of_jobs for group in GROUPS])
            written = self._grid_job(group, queued) if group.ce else self._local_job(group, queued)
            # What is still running at the end has not reached any history.
            yield [item for item in written if item.date <= self._now_date]

    def _dates_of_this_month(self, earlier: list[int]) -> Iterator[int]:
        """The pace of the last whole month holds."""
        date: float = self._start_date + self._span_seconds
        month_seconds = self._span_seconds / MONTHS
        per_second = (sum(each > date - month_seconds for each in earlier) or 1) / month_seconds
        while (date := date + self._random.expovariate(per_second)) < self._now_date:
            yield int(date)

    def _queue(self, schedd: str, ad: Ad, from_date: int, until_date: int, status: int) -> None:
        if until_date > self._now_date - 86_400:
            state = {"JobStatus": status, "EnteredCurrentStatus": from_date}
            self.queued.append(Queued(from_date, until_date, schedd, ad | state))

    def lose_job(self, seen_date: int, end_date: int) -> None:
        """A job that is running at `seen_date`, and whose final record is lost."""
        group = next(group for group in GROUPS if group.name == "chem")
        ad = self._submitted(group.schedd, group, start := seen_date - 5 * 3600)
        ad |= self._match(group, ad, start) | {"ProjectName": group.project, "ShadowBday": start}
        self._queue(group.schedd, ad, start, end_date, 2)
        # A file shows a job to be gone only if it lists another.
        waiting = self._submitted(group.schedd, group, start) | {"ProjectName": group.project}
        self._queue(group.schedd, waiting, start, self._now_date + 1, 5)

    def _submission_date(self) -> int:
        while True:
            share = self._random.random()
            cores = sum(g.machines * g.cores for g in self._in_service(share * MONTHS))
            if self._random.random() < cores / _ALL_CORES * (0.9 + 0.1 * math.sin(share * 23)):
                return self._start_date + int(share * self._span_seconds)

    def _in_service(self, month: float) -> list[Generation]:
        return [g for g in GENERATIONS if g.first_month <= month < g.last_month + 0.9]

    def _submitted(self, schedd: str, group: Group, queued: int, template: Ad | None = None) -> Ad:
        self._clusters[schedd] += 1
        cluster = self._clusters[schedd]
        identity = {
            "ClusterId": cluster,
            "ProcId": 0,
            "QDate": queued,
            "GlobalJobId": f"{schedd}.{DOMAIN}#{cluster}.0#{queued}",
        }
        if template:
            return template | identity
        owner, cores = self._random.choice(group.owners), self._random.choice(group.cores)
        return identity | {
            "Arguments": f"--task {self._random.randrange(10**6)}",
            "Cmd": f"/home/{owner}/{'pilot' if group.ce else 'analyse'}.sh",
            "DiskUsage": 25,
            "JobUniverse": 5,
            "MemoryUsage": Expression("((ResidentSetSize + 1023) / 1024)"),
            "MyType": "Job",
            "NumJobStarts": 0,
            "Owner": owner,
            "RemoteSysCpu": 0.0,
            "RemoteUserCpu": 0.0,
            "RemoteWallClockTime": 0.0,
            "RequestCpus": cores,
            "RequestDisk": 10 * 2**20 * cores,
            "RequestGPUs": group.gpus,
            "RequestMemory": group.memory_mib_per_core * cores,
            "Requirements": Expression(
                '(TARGET.Arch == "X86_64") && (TARGET.Memory >= RequestMemory)'
            ),
            "User": f"{owner}@{DOMAIN}",
        }

    def _local_job(self, group: Group, queued: int) -> list[Written]:
        ad = self._submitted(group.schedd, group, queued)
        if group.project:
            ad |= {
                "AcctGroup": f"group_{group.name}",
                "AcctGroupUser": ad["Owner"],
                "ProjectName": group.project,
            }
        if group.name == "bio":
            ad["ContainerImage"] = "/images/genomics-2.4.sif"
            if self._random.random() < 0.02:
                end = queued + self._random.randrange(3600, 200_000)
                ad |= {
                    "JobUniverse": 7,
                    "Cmd": "/usr/bin/condor_dagman",
                    "JobStartDate": queued + 1,
                }
                ad |= {"RemoteWallClockTime": float(end - queued - 1)} | _ending(end, 0)
                self._dag = ad["ClusterId"]
                return [Written(end, group.schedd, "history", ad)]
            if dag := self._dag:
                ad |= {"DAGManJobId": dag, "DAGNodeName": f"align_{ad['ClusterId'] - dag}"}
        return self._execute(group, ad)

    def _grid_job(self, group: Group, queued: int) -> list[Written]:
        assert group.ce
        incoming = self._submitted(group.ce, group, queued)
        if group.name == "lhcb":
            incoming |= {"x509UserProxyFirstFQAN": "/lhcb/Role=pilot/Capability=NULL"}
            incoming |= {"x509userproxysubject": "/DC=org/DC=example/CN=Robot: lhcb pilot"}
        else:
            incoming["orig_AuthTokenIssuer"] = f"https://{group.name}-auth.{DOMAIN}/"
            incoming["orig_AuthTokenSubject"] = f"{group.name}-pilot"
        if self._random.random() < 0.01:
            return [
                Written(queued + 900, group.ce, "history", incoming | _ending(queued + 900, None))
            ]
        written: list[Written] = []
        routed_date = queued + self._random.randrange(2, 20)
        while True:
            routed = self._submitted(group.schedd, group, routed_date, incoming)
            routed |= {"RoutedFromJobId": f"{incoming['ClusterId']}.0", "RoutedBy": "htcondor-ce"}
            written += self._execute(
                group, routed | {"RouteName": "Local_Condor", "RoutedJob": True}
            )
            last = written[-1]
            routed_date = last.date + 30
            if last.ad["JobStatus"] == 4 or self._random.random() < 0.7:
                break
        mirror = incoming | {"RoutedToJobId": f"{last.ad['ClusterId']}.0"}
        self._queue(group.ce, mirror, queued, last.date, 2)
        incoming |= {name: last.ad[name] for name in _MIRRORED if name in last.ad}
        incoming |= {
            "RoutedToJobId": f"{last.ad['ClusterId']}.0",
            "EnteredCurrentStatus": last.date,
        }
        return [
            *written,
            Written(last.date + self._random.randrange(20, 600), group.ce, "history", incoming),
        ]

    def _execute(self, group: Group, ad: Ad) -> list[Written]:
        """The job's epochs, then its final ad."""
        chance = self._random.random
        now = ad["QDate"] + int(
            self._random.lognormvariate(5.5 + 0.25 * math.log2(ad["RequestCpus"]) + group.gpus, 1.3)
        )
        self._queue(group.schedd, ad, ad["QDate"], now, 1)
        if chance() < 0.02:
            return [Written(now, group.schedd, "history", ad | _ending(now, None))]
        written = []
        while True:
            seconds = min(
                int(3600 * group.typical_hours * self._random.lognormvariate(-0.1, 0.45)), 72 * 3600
            )
            ad = ad | self._match(group, ad, now)
            fate = chance()
            is_evicted, is_removed = fate < 0.07, 0.07 <= fate < 0.095
            exit_code = 1 if chance() < 0.04 else 0
            if ad["RemoteHost"].endswith(FAULTY_HOST) and chance() < 0.3:
                seconds, exit_code = self._random.randrange(5, 90), 74
            elif is_evicted or is_removed or exit_code:
                seconds = int(seconds * chance()) + 1
            started = {"ShadowBday": now, "RemoteUserCpu": 0.0, "RemoteSysCpu": 0.0}
            self._queue(group.schedd, ad | started, now, now + seconds, 2)
            host = ad["RemoteHost"].rpartition("@")[2]
            self.runs.append(Run(host, now, now + seconds, ad["RequestCpus"], group.gpus))
            ad |= self._usage(group, ad, seconds)
            now += seconds
            if group.schedd != PLAIN_SCHEDD:
                written.append(
                    Written(
                        now,
                        group.schedd,
                        "epoch_history",
                        ad | {"EpochWriteDate": now, "JobStatus": 2},
                    )
                )
            ad["LastRemoteHost"] = ad.pop("RemoteHost")
            ad["LastRemoteWallClockTime"] = float(seconds)
            ad["RemoteWallClockTime"] += seconds
            if not is_evicted:
                ending = _ending(now, None if is_removed else exit_code)
                return [
                    *written,
                    Written(now, group.schedd, "history", ad | ending | _mishap(ad, now)),
                ]
            if is_held := chance() < 0.35:
                reason, code = self._random.choice(_HOLDS)
                holds = Counter(ad.get("NumHoldsByReason", {})) + Counter([reason])
                ad |= {
                    "NumHolds": holds.total(),
                    "NumHoldsByReason": dict(holds),
                    "LastHoldReasonCode": code,
                }
            pause_seconds = self._random.randrange(60, 3600)
            self._queue(group.schedd, ad, now, now + pause_seconds, 5 if is_held else 1)
            now += pause_seconds

    def _match(self, group: Group, ad: Ad, now: int) -> Ad:
        month = min((now - self._start_date) / self._span_seconds * MONTHS, MONTHS)
        fitting = [g for g in self._in_service(month) if g.gpus >= group.gpus]
        (generation,) = self._random.choices(
            fitting, [g.machines * g.cores / (1 + g.gpus / 4) for g in fitting]
        )
        host, attributes = self._random.choice(generation.hosts()), machine_attributes(generation)
        slot = f"slot1_{self._random.randrange(1, 25)}@{host}"
        if not (group.ce or group.gpus) and (luck := self._random.random()) < 0.03:
            attributes = {"GLIDEIN_ResourceName": "PARTNER-T2"} if luck < 0.015 else {}
            slot = (
                f"slot1@glidein_{now % 9973}@node7.partner.{DOMAIN}"
                if attributes
                else f"slot1_1@{UNSCORED_HOST}"
            )
        matched = {
            "CpusProvisioned": ad["RequestCpus"],
            "DiskProvisioned": ad["RequestDisk"],
            "GPUsProvisioned": group.gpus,
            "JobCurrentStartDate": now,
            "JobStartDate": ad.get("JobStartDate", now),
            "MachineAttrCpus0": ad["RequestCpus"],
            "MemoryProvisioned": math.ceil(ad["RequestMemory"] / 128) * 128,
            "NumJobStarts": ad["NumJobStarts"] + 1,
            "NumShadowStarts": ad["NumJobStarts"] + 1,
            "RemoteHost": slot,
        }
        copied = (
            ()
            if group.schedd == PLAIN_SCHEDD
            else ("ApelSpecs", "HEPSPEC06", "GLIDEIN_ResourceName")
        )
        return matched | {f"MachineAttr{name}0": attributes.get(name) for name in copied}

    def _usage(self, group: Group, ad: Ad, seconds: int) -> Ad:
        cpu = (
            seconds * ad["RequestCpus"] * min(self._random.gauss(group.cpu_efficiency, 0.05), 0.995)
        )
        user, system = float(round(cpu * 0.97)), float(round(cpu * 0.03))
        resident_kib = int(ad["RequestCpus"] * self._random.uniform(600, 1900) * 1024)
        return {
            "CumulativeRemoteSysCpu": ad.get("CumulativeRemoteSysCpu", 0.0) + system,
            "CumulativeRemoteUserCpu": ad.get("CumulativeRemoteUserCpu", 0.0) + user,
            "DiskUsage_RAW": int(ad["RequestDisk"] * self._random.uniform(0.05, 0.8)),
            "RemoteSysCpu": system,
            "RemoteUserCpu": user,
            "ResidentSetSize": math.ceil(resident_kib / 250_000) * 250_000,
            "ResidentSetSize_RAW": resident_kib,
        }


def _ending(date: int, exit_code: int | None) -> Ad:
    """A completion, or without an exit code a removal."""
    if exit_code is None:
        return {"JobStatus": 3, "EnteredCurrentStatus": date, "CompletionDate": 0}
    ending = {"JobStatus": 4, "EnteredCurrentStatus": date, "CompletionDate": date}
    return ending | {"ExitBySignal": False, "ExitCode": exit_code}


def _mishap(ad: Ad, end_date: int) -> Ad:
    """Now and then a schedd is restarted under a local job, or an owner edits one."""
    if ad["NumJobStarts"] > 1 or "RoutedBy" in ad:
        return {}
    if ad["ClusterId"] % 701 == 0:
        kept = ad["RemoteWallClockTime"] // 3
        lost = {"RemoteWallClockTime": kept, "LastRemoteWallClockTime": kept}
        return lost | {"NumJobReconnects": 1, "NumShadowStarts": 2, "LastJobLeaseRenewal": end_date}
    return {"RemoteWallClockTime": 1.0} if ad["ClusterId"] % 1709 == 0 else {}
