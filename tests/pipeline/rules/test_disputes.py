"""Claims that a job's other records contradict, and honest jobs that only look odd."""

import json
import shutil
from random import Random

import pytest

from condor_ledger.classads.fields import FIELDS
from support.ads import NOON, Raw, at, changed, epoch, history, job, long_form, machine
from support.models import build_session
from support.site import ROOT, Site

HOUR, DAY = 3600, 86_400
START = NOON - HOUR
YEARS_AGO = at("2020-01-15 00:00")
CONFIG = """
vo_map = "vo.map"
[benchmarks]
machine_ads = "machines"
table = "hosts.csv"
[sources.ap1]
history = "history"
epochs = "epochs"
[sources.ce1]
kind = "ce"
history = "ce"
routes_to = "ap1.example.org"
"""


def real(cluster, **more):
    """An hour on two cores at a score of 10, with all that a real schedd writes."""
    padding = {f"Other{n}": n for n in range(60)}
    written = {"CommittedTime": HOUR, "LastRemoteWallClockTime": HOUR, "NumShadowStarts": 1}
    written |= {"MachineAttrCpus0": 2, "RequestCpus": 2, "MachineAttrHEPSPEC060": 10}
    written |= {"JobFinishedHookDone": NOON, "CumulativeRemoteUserCpu": HOUR / 2}
    return changed(job(cluster, cores=2, queued=NOON - 5 * HOUR, **padding | written), **more)


def as_history(ads):
    """The banner of a history never says EPOCH, whatever the ad holds."""
    return history(*ads).replace("*** EPOCH ", "*** ").replace(" RunInstanceId=0", "")


REMOVED = {"JobStatus": 3, "CompletionDate": None, "CommittedTime": 0, "LastVacateTime": NOON}
HELD = REMOVED | {"EnteredCurrentStatus": NOON + DAY, "JobFinishedHookDone": NOON + DAY}
RESTARTED = {"NumJobReconnects": 1, "NumShadowStarts": 2, "NumJobStarts": 0}
RESTARTED |= {"RemoteWallClockTime": 600, "LastRemoteWallClockTime": 600}
SECOND_RUN = {"JobStartDate": START - 2 * HOUR, "NumJobStarts": 2, "NumShadowStarts": 2}
SECOND_RUN |= {"RemoteWallClockTime": 2 * HOUR, "MachineAttrSlotWeight0": 2}
FORCED = REMOVED | dict.fromkeys(("LastRemoteHost", "LastRemoteWallClockTime", "LastVacateTime"))
FORCED |= {"RemoteWallClockTime": 0, "ShadowBday": START, "RemoteHost": "slot1@wn1.example.org"}
# It ran for an hour, and the router's copy then ran for half an hour in a slot of eight cores.
ROUTED_AWAY = {"RoutedToJobId": "9.0", "CommittedTime": 0, "CpusProvisioned": 8}
ROUTED_AWAY |= {"RemoteWallClockTime": 1800, "LastRemoteWallClockTime": 1800}
ROUTED_AWAY |= {"JobStartDate": START - HOUR, "JobLastStartDate": START - HOUR}
ROUTED_AWAY |= {"JobCurrentStartDate": NOON - 1800, "LastJobLeaseRenewal": START}
ROUTED_AWAY |= {"CumulativeSlotTime": 2 * HOUR, "MachineAttrSlotWeight0": 2}
CORRECTIONS = {"schedd_restart", "lost_run", "forced_removal", "mixed_nodes", "routed_away"}
ROUTED = {"RoutedFromJobId": "1.0", "RoutedBy": "htcondor-ce"}
# On HTCondor 23 and 25, a router's copy keeps the original's cumulative CPU time and first start.
LATE_COPY = ROUTED | {"RoutedFromJobId": "88.0", "CumulativeRemoteUserCpu": 9000, "NumJobStarts": 2}
LATE_COPY |= dict.fromkeys(("JobStartDate", "JobLastStartDate"), NOON - 9 * HOUR)
IN_SLURM = {"JobUniverse": 9, "GridResource": "batch slurm", "RequestCpus": 1}
TOKEN = {"orig_AuthTokenIssuer": "https://atlas/", "orig_AuthTokenSubject": "pilot"}
PILOT = {"LastRemoteHost": "slot1_1@glidein_1@node17.far.net", "MachineAttrHEPSPEC060": None}
HONEST = {"core_hours": 2, "hepspec_per_core": 10, "month": "2026-03", "vo": None, "ce": None}
HONEST |= {
    "schedd": "ap1.example.org",
    "is_offsite": False,
    "cpu_hours": 0.5,
    "gpus": 0,
    "project": None,
}

# The edits to the final ad, the flag, and how the bill then differs from HONEST.
# A name that starts with "epoch" also has the epoch of the job as it really ran.
# One that starts with "running" was edited during its run, so its epoch has the edits too.
CASES = {
    "honest": ({}, None, {}),
    "epoch honest": ({}, None, {}),
    "slow shadow": (
        {"RemoteWallClockTime": HOUR + 90, "LastRemoteWallClockTime": HOUR + 90},
        None,
        {"core_hours": 2.05},
    ),
    "checkpoints commit less": ({"CommittedTime": HOUR - 200}, None, {}),
    "held long before its removal": (HELD, None, {}),
    "left in the queue": ({"JobStatus": 3, "EnteredCurrentStatus": NOON + 40 * DAY}, None, {}),
    "made late by a factory": ({"QDate": NOON - 60 * DAY}, None, {}),
    "slot larger than the request": ({"RequestCpus": 1}, None, {}),
    "reconnected without a restart": ({"NumJobReconnects": 1}, None, {}),
    "restart": (RESTARTED, "schedd_restart", {}),
    "restart just after its end": (RESTARTED | {"CommittedTime": 600}, "schedd_restart", {}),
    "restart, then removed": (RESTARTED | REMOVED, "schedd_restart", {}),
    "restart, then held": (RESTARTED | HELD, "schedd_restart", {}),
    "restart in a second run": (
        SECOND_RUN
        | RESTARTED
        | {"RemoteWallClockTime": HOUR + 600, "NumShadowStarts": 3}
        | {"JobLastStartDate": START - 2 * HOUR, "LastVacateTime": START - HOUR},
        "schedd_restart",
        {"core_hours": 4},
    ),
    "wall lowered": ({"RemoteWallClockTime": 1}, "disputed_wall_time", {}),
    "wall raised": ({"RemoteWallClockTime": HOUR + 50}, "disputed_wall_time", {}),
    "wall negative": ({"RemoteWallClockTime": -9}, "disputed_wall_time", {}),
    "wall erased": ({"RemoteWallClockTime": Raw("undefined")}, "disputed_wall_time", {}),
    "wall of a removed job lowered": (HELD | {"RemoteWallClockTime": 0}, "disputed_wall_time", {}),
    "both wall times lowered": (
        {"RemoteWallClockTime": 1, "LastRemoteWallClockTime": 1},
        "disputed_wall_time",
        {},
    ),
    "epoch all times lowered": (
        {"RemoteWallClockTime": 1, "LastRemoteWallClockTime": 1, "CommittedTime": 1},
        "disputed_wall_time",
        {},
    ),
    "epoch all that the advised settings leave open": (
        {"RemoteWallClockTime": 60, "LastRemoteWallClockTime": 60, "CommittedTime": 60}
        | {"JobStartDate": NOON - 60, "JobCurrentStartDate": NOON - 60},
        "disputed_wall_time",
        {},
    ),
    "only CommittedTime raised": ({"CommittedTime": 4 * HOUR}, None, {}),
    "only the last run raised": ({"LastRemoteWallClockTime": 4 * HOUR}, None, {}),
    # An hour on one core, then an hour on two, of which the schedd booked the second half.
    "one core before, and a restart": (
        SECOND_RUN
        | {"NumJobReconnects": 1, "NumShadowStarts": 3, "LastRemoteWallClockTime": HOUR / 2}
        | {"RemoteWallClockTime": 1.5 * HOUR, "CumulativeSlotTime": 2 * HOUR, "CommittedTime": 0}
        | {"JobLastStartDate": START - 2 * HOUR, "LastVacateTime": START - HOUR},
        "schedd_restart",
        {"core_hours": 3},
    ),
    "more cores before": (
        SECOND_RUN | {"CumulativeSlotTime": 9.5 * HOUR},
        None,
        {"core_hours": 9.5},
    ),
    "more cores before, and a network fault": (
        SECOND_RUN | {"CumulativeSlotTime": 10 * HOUR, "NumJobReconnects": 1},
        None,
        {"core_hours": 10},
    ),
    "GPUs before, which add weight": (
        SECOND_RUN
        | {"CumulativeSlotTime": 24 * HOUR, "GPUsProvisioned": 0, "RequestGPUs": 0}
        | {"AssignedGPUs": "GPU-a"},
        None,
        {"core_hours": 4},
    ),
    "two runs before edited away": (
        SECOND_RUN
        | {"RemoteWallClockTime": HOUR, "CumulativeSlotTime": 5 * HOUR}
        | {"NumJobStarts": 3, "NumShadowStarts": 3, "LastVacateTime": START - 60},
        "disputed_wall_time",
        {"core_hours": 5},
    ),
    "both wall times of a removed job lowered": (
        HELD
        | {"RemoteWallClockTime": 1, "LastRemoteWallClockTime": 1}
        | {"CumulativeSlotTime": 2 * HOUR, "MachineAttrSlotWeight0": 2},
        "disputed_wall_time",
        {},
    ),
    "evicted, then its last run lost": (
        SECOND_RUN
        | REMOVED
        | {"RemoteWallClockTime": HOUR, "JobLastStartDate": START - 2 * HOUR}
        | {"LastVacateTime": START - HOUR},
        "lost_run",
        {},
    ),
    "routed away after its shadow died": (ROUTED_AWAY, "routed_away", {}),
    "routed away after a restart": (ROUTED_AWAY | {"CumulativeSlotTime": 600}, "routed_away", {}),
    "running, cores lowered": ({"CpusProvisioned": 1}, "disputed_cores", {}),
    "running, GPUs edited away": (
        {"GPUsProvisioned": 0, "RequestGPUs": 2, "AssignedGPUs": "GPU-a,GPU-b"},
        "disputed_gpus",
        {"gpus": 2},
    ),
    "running on a startd that was not heard": (
        {"CpusProvisioned": 64, "MachineAttrCpus0": 64, "RequestCpus": 64},
        None,
        {"core_hours": 64},
    ),
    "its shadow killed, and its wall time lowered": (
        HELD | {"RemoteWallClockTime": 1, "LastVacateTime": None},
        "disputed_wall_time",
        {},
    ),
    "more cores before its lost run": (
        SECOND_RUN
        | REMOVED
        | {"RemoteWallClockTime": HOUR, "JobLastStartDate": START - 2 * HOUR}
        | {"LastVacateTime": START - HOUR, "CumulativeSlotTime": 4 * HOUR},
        "lost_run",
        {"core_hours": 4},
    ),
    "weighed by its memory, of which it had more before": (
        SECOND_RUN | {"CumulativeSlotTime": 512_128 * HOUR, "MachineAttrSlotWeight0": 128},
        None,
        {"core_hours": 4},
    ),
    "running, start dates moved": (
        {"JobStartDate": NOON - 60, "JobCurrentStartDate": NOON - 60},
        None,
        {},
    ),
    "the copy and the request lowered": (
        {"MachineAttrCpus0": 1, "RequestCpus": 1, "MachineAttrSlotWeight0": 2},
        "disputed_cores",
        {},
    ),
    "weight is no count of cores": (
        SECOND_RUN | {"CumulativeSlotTime": 9 * HOUR, "MachineAttrSlotWeight0": 4},
        None,
        {"core_hours": 4},
    ),
    "cores lowered": ({"CpusProvisioned": 1}, "disputed_cores", {}),
    "request raised": ({"RequestCpus": 8}, None, {}),
    "the machine's copies lowered": (
        {"MachineAttrCpus0": 1, "MachineAttrSlotWeight0": 1},
        "disputed_cores",
        {},
    ),
    "GPUs edited away": (
        {"GPUsProvisioned": 0, "RequestGPUs": 0, "AssignedGPUs": "GPU-a,GPU-b"},
        "disputed_gpus",
        {"gpus": 2},
    ),
    "GPUs hidden, but used": (
        {"GPUsProvisioned": 0, "RequestGPUs": 2, "GPUsAverageUsage": 1.5},
        "disputed_gpus",
        {"gpus": 2},
    ),
    "a GPU in the run before": (
        SECOND_RUN | {"GPUsProvisioned": 0, "RequestGPUs": 0, "AssignedGPUs": "GPU-a"},
        None,
        {"core_hours": 4},
    ),
    "larger than its machine": (
        {"CpusProvisioned": 64, "MachineAttrCpus0": 64, "RequestCpus": 64},
        "disputed_hardware",
        {"core_hours": 8},
    ),
    "more time than it existed": (
        SECOND_RUN | {"RemoteWallClockTime": 9000 * HOUR},
        "wall_exceeds_lifetime",
        {"core_hours": 6},
    ),
    "more time than since its first start": (
        SECOND_RUN | {"RemoteWallClockTime": 4 * HOUR},
        "wall_exceeds_lifetime",
        {"core_hours": 6},
    ),
    "the run before edited away": (
        SECOND_RUN
        | {"RemoteWallClockTime": HOUR, "CumulativeSlotTime": 4 * HOUR}
        | {"JobLastStartDate": START - 2 * HOUR, "LastVacateTime": START - HOUR},
        "disputed_wall_time",
        {"core_hours": 4},
    ),
    "a run lost": (SECOND_RUN | {"RemoteWallClockTime": HOUR}, "lost_run", {}),
    "forced removal": (FORCED, "forced_removal", {}),
    "forced removal, after a run in another pool": (
        FORCED | {"LastRemotePool": "far.net"},
        "forced_removal",
        {},
    ),
    "forced removal in another pool": (
        FORCED | {"RemotePool": "far.net", "RemoteHost": "slot1@n.far.net"},
        "forced_removal",
        {"is_offsite": True},
    ),
    "forced removal, long after its worker was heard": (
        FORCED
        | {"EnteredCurrentStatus": NOON + DAY, "JobFinishedHookDone": NOON + DAY}
        | {"LastJobLeaseRenewal": START},
        "forced_removal",
        {},
    ),
    "its shadow outlived the removal": (
        REMOVED
        | {"RemoteWallClockTime": HOUR + 1800, "LastRemoteWallClockTime": HOUR + 1800}
        | {"JobFinishedHookDone": NOON + 1800, "LastVacateTime": NOON + 1800},
        None,
        {"core_hours": 3},
    ),
    "CommittedTime doubled": (
        {"CommittedTime": 2 * HOUR - 30, "LastRemoteWallClockTime": None},
        None,
        {},
    ),
    "local, in a worker's slot": ({"JobUniverse": 12}, None, {}),
    "local, in the schedd's own slot": (
        {"JobUniverse": 12, "LastRemoteHost": "slot1@ap1.example.org"},
        None,
        {"core_hours": 0, "cpu_hours": 0, "hepspec_per_core": None},
    ),
    "epoch made local": ({"JobUniverse": 12}, "disputed_universe", {}),
    "epoch all cores lowered": (
        {"CpusProvisioned": 1, "MachineAttrCpus0": 1, "RequestCpus": 1},
        "disputed_cores",
        {},
    ),
    "epoch GPUs added": ({"GPUsProvisioned": 4}, "disputed_gpus", {}),
    "epoch CPU time raised": ({"RemoteUserCpu": HOUR}, "disputed_cpu_time", {}),
    "mixed nodes": (
        {"JobUniverse": 11, "AllRemoteHosts": "a@wn1,b@wn1", "MaxHosts": 1},
        "mixed_nodes",
        {"core_hours": 4},
    ),
    "nodes hidden": (
        {"AllRemoteHosts": "a@wn1,b@wn1", "MaxHosts": 2},
        "mixed_nodes",
        {"core_hours": 4},
    ),
    "ended years ago": (REMOVED | {"CompletionDate": YEARS_AGO}, "disputed_end", {}),
    "ends next year": ({"CompletionDate": NOON + 400 * DAY}, "disputed_end", {}),
    "removed next month": (REMOVED | {"EnteredCurrentStatus": NOON + 40 * DAY}, "disputed_end", {}),
    "queued years ago": ({"QDate": YEARS_AGO}, "disputed_queue_time", {}),
    "id of another job": ({"GlobalJobId": real(1)["GlobalJobId"]}, "disputed_id", {}),
    "id erased": ({"GlobalJobId": Raw("undefined")}, "disputed_id", {}),
    "id of another schedd": ({"GlobalJobId": "ap9#{cluster}.0#{QDate}"}, "disputed_id", {}),
    "as a worker's record": ({"StarterExitStatus": 0}, "disputed_kind", {}),
    "as an epoch": ({"EpochWriteDate": NOON}, "disputed_kind", {}),
    "as DAGMan": ({"JobUniverse": 7}, "disputed_universe", {}),
    "as a CE job": ({"RoutedToJobId": "1.0", "LastRemoteHost": None}, "disputed_ce_job", {}),
    "epoch as a CE job without a slot": (
        {"RoutedToJobId": "1.0", "LastRemoteHost": None, "MachineAttrCpus0": None},
        "disputed_ce_job disputed_host",
        {},
    ),
    "routed": (ROUTED | TOKEN | {"Owner": "pilot"}, None, {"vo": "atlas", "ce": "ce1"}),
    "routed to another account": (
        ROUTED | {"RoutedFromJobId": "2.0"},
        None,
        {"vo": "atlas", "ce": "ce1"},
    ),
    "a copy of a job that had run": (LATE_COPY, None, {"ce": "ce1"}),
    "epoch of a copy of a job that had run": (LATE_COPY, None, {"ce": "ce1"}),
    "a copy that ran in Slurm": (
        LATE_COPY | IN_SLURM,
        None,
        {"ce": "ce1", "core_hours": 1, "hepspec_per_core": None},
    ),
    "routed to another account, and again": (
        ROUTED | {"RoutedFromJobId": "3.0"},
        None,
        {"vo": "atlas", "ce": "ce1"},
    ),
    "routed to another account, and not yet named": (
        ROUTED | {"RoutedFromJobId": "4.0"},
        None,
        {"vo": "atlas", "ce": "ce1"},
    ),
    "another's CE job that names none": (
        ROUTED | {"RoutedFromJobId": "5.0"},
        "disputed_routing",
        {},
    ),
    "another's CE job, without a start": (
        ROUTED | {"JobStartDate": None, "JobCurrentStartDate": None},
        "disputed_routing",
        {},
    ),
    "another's CE job that ran twice": (
        ROUTED | {"RoutedFromJobId": "6.0"},
        "disputed_routing",
        {},
    ),
    "not routed": ({"RoutedFromJobId": "77.0"}, "disputed_routing", {}),
    "another's CE job": (ROUTED | TOKEN, "disputed_routing", {}),
    "borrowed token": (TOKEN, "disputed_token", {}),
    "borrowed over its own token": (
        TOKEN | {"AuthTokenIssuer": "https://cms/", "AuthTokenSubject": "x"},
        "disputed_token",
        {"vo": "cms"},
    ),
    "better score added": ({"MachineAttrHEPscore230": 0.1}, "disputed_score", {}),
    "score edited": ({"MachineAttrHEPSPEC060": 99}, "disputed_score", {}),
    "epoch score edited": (
        {"MachineAttrHEPSPEC060": 99, "LastRemoteHost": "slot1@unheard.example.org"},
        "disputed_score",
        {},
    ),
    "benchmarked again": (
        {"LastRemoteHost": "slot1@again.example.org", "MachineAttrHEPscore230": 14},
        None,
        {"hepspec_per_core": 14},
    ),
    "epoch host edited": ({"LastRemoteHost": "slot1@node17"}, "disputed_host", {}),
    "said to be offsite": ({"MATCH_EXP_JOB_GLIDEIN_Site": "FAR"}, "disputed_site", {}),
    "said to have flocked": ({"LastRemotePool": "far.net"}, "disputed_site", {"is_offsite": True}),
    "OSG's fallback": ({"MATCH_EXP_JOBGLIDEIN_ResourceName": "ap1.example.org"}, None, {}),
    "on a host that left long ago": (
        {"LastRemoteHost": "slot1@gone.example.org", "MATCH_EXP_JOB_GLIDEIN_Site": "FAR"},
        None,
        {"is_offsite": True},
    ),
    "OSG's local job": ({"MATCH_EXP_JOBGLIDEIN_ResourceName": "Local Job"}, None, {}),
    "OSG's remote job": (
        {"MATCH_EXP_JOBGLIDEIN_ResourceName": "FAR", "LastRemoteHost": "slot1@pod-7"},
        None,
        {"is_offsite": True},
    ),
    "namesake": (PILOT, None, {"is_offsite": True, "hepspec_per_core": None}),
    "pilot's score": (
        PILOT | {"MachineAttrMJF_JOB_HS06_JOB0": 80, "MachineAttrTotalCpus0": 8},
        None,
        {"is_offsite": True},
    ),
    "machine's score in a pilot": (
        PILOT
        | {"MachineAttrMJF_MACHINE_HS060": 640, "MachineAttrTotalCpus0": 8}
        | {"MachineAttrMJF_MACHINE_TOTAL_CPU0": 64},
        None,
        {"is_offsite": True},
    ),
    "blank project": ({"ProjectName": " \t"}, None, {}),
    "padded project": ({"ProjectName": "\u00a0Sky "}, None, {"project": "Sky"}),
    "endless project": ({"ProjectName": "x" * 10**6}, None, {"project": "x" * 200}),
}
CLUSTERS = {name: number for number, name in enumerate(CASES, start=1)}


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("disputes"))
    site.configure(CONFIG)
    site.write("hosts.csv", "host,score\nnode17,77\n")
    site.write("vo.map", "* /^https:..(\\w+)/ /\\1\n")
    heard = [
        machine("wn1", NOON + n * DAY, HEPSPEC06=10, COLLECTOR_HOST_STRING="cm") for n in (-1, 2)
    ]
    heard += [
        machine("gone", NOON - 60 * DAY, HEPSPEC06=10),
        machine("again", NOON - DAY, HEPSPEC06=10),
        machine("again", NOON + DAY, HEPscore23=14),
    ]
    site.write("machines", long_form(*heard))
    finals, epochs = [], []
    for name, (edits, _, _) in CASES.items():
        ran = real(CLUSTERS[name])
        finals.append(final := changed(ran, **edits))
        if name == "id of another schedd":
            final["GlobalJobId"] = final["GlobalJobId"].format(cluster=CLUSTERS[name], **ran)
        if name.startswith("epoch"):
            host = "unheard" if "score" in name else "wn1"
            epochs.append(epoch(ran, START, NOON, host, RemoteUserCpu=HOUR / 2))
        if name.startswith("running"):
            since = {"ShadowBday": START, "EnteredCurrentStatus": START, "RemoteUserCpu": HOUR / 2}
            epochs.append(epoch(final, final["JobCurrentStartDate"], NOON, "wn1", **since))
    site.write("history", as_history(finals))
    site.write("epochs", history(*epochs))
    incoming = {"schedd": "ce1", "host": None, "queued": NOON - 5 * HOUR, "Owner": "pilot"} | TOKEN
    site.append(
        "ce",
        job(1, **incoming, RoutedToJobId=f"{CLUSTERS['routed']}.0"),
        job(2, **incoming, RoutedToJobId=f"{CLUSTERS['routed to another account']}.0"),
        job(3, **incoming, end=NOON + 2 * HOUR, JobStartDate=START, RoutedToJobId="9999.0"),
        job(6, **incoming, end=NOON + HOUR, wall=0, JobStartDate=START - 9, RoutedToJobId="9998.0"),
        job(4, **incoming),
        job(5, **incoming, wall=0),
    )
    site.cli("run")
    site.bills = site.by_cluster(f"flags, {', '.join(HONEST)}")
    return site


pytestmark = pytest.mark.xdist_group("disputes")


@pytest.mark.parametrize("name", CASES)
def test_the_bill_and_the_flag(books, name):
    _, flag, differences = CASES[name]
    flags, *bill = books.bills[CLUSTERS[name]]
    assert dict(zip(HONEST, bill, strict=True)) == pytest.approx(HONEST | differences)
    assert flags == (flag or "").split()


def test_an_end_that_was_dated_again_after_a_restart_is_an_estimate(books):
    is_estimated = books.by_cluster("is_estimated")
    assert is_estimated[CLUSTERS["restart just after its end"]]
    assert not is_estimated[CLUSTERS["restart"]]


def test_every_flag_is_listed_in_words_and_described_in_the_manual(books):
    listed = books.rows("""select cluster_id, flag, attribute || claim || evidence || billed is not null
                           from disputed_jobs join jobs using (ad_hash) order by all""")
    flagged = {CLUSTERS[name]: flags.split() for name, (_, flags, _) in CASES.items() if flags}
    assert listed == [(cluster, flag, True) for cluster in flagged for flag in flagged[cluster]]
    manual = (ROOT / "docs/rules.md").read_text()
    assert [flag for _, flag, _ in listed if f"`{flag}`" not in manual] == []


def test_disputes_are_declared_and_stop_nothing(books, tmp_path):
    site = Site(shutil.copytree(books.folder, tmp_path / "site"))
    explained = site.cli("explain", CLUSTERS["restart"]).out
    assert "RemoteWallClockTime says 600" in explained
    assert "3600 s, with 1.666667 core-hours at stake" in explained
    assert "RoutedToJobId says 1.0" in site.cli("explain", CLUSTERS["as a CE job"]).out
    moved = real(CLUSTERS["ended years ago"])["GlobalJobId"]
    assert "CompletionDate says 2020-01-15" in site.cli("explain", moved).out
    assert "Corrections" in explained
    assert "Disputes" not in explained
    suspects = {name for name, (_, flag, _) in CASES.items() if flag not in {None, *CORRECTIONS}}
    count = len(suspects | {"nodes hidden"})
    status = json.loads(site.cli("status", "--format", "json").out)
    assert (status["is_healthy"], status["disputed_jobs"]) == (True, count)
    site.cli("close", "2026-03")
    site.cli("report", "2026-03", "--out", "march")
    (page,) = site.folder.glob("march/*.html")
    stake = f"{status['disputed_core_hours']:,.2f} core-hours at stake"
    assert f"{count} jobs at the site contradict each other, with {stake}" in page.read_text()
    site.cli("verify")


def test_weighing_a_unanimous_job_would_change_nothing(books, tmp_path):
    site, random, ads = Site(shutil.copytree(books.folder, tmp_path / "site")), Random(3), []
    extras = [{"RequestGPUs": 1, "GPUsProvisioned": 1}, {"AssignedGPUs": "GPU-a"}]
    extras += [{"MemoryProvisioned": 256}, {"RequestMemory": 200}, {"ExitCode": 1}]
    extras += [{"CommittedTime": 7}, {"NumJobReconnects": 2}, {"LastRemoteWallClockTime": None}]
    extras += [{"NumShadowStarts": None}, {"LastRemoteHost": None}, {"MachineAttrSlotWeight0": 9}]
    extras += [{"RequestCpus": 9}, {"JobLastStartDate": START - HOUR}, {"LastVacateTime": START}]
    for cluster in range(1000, 1400):
        chosen = random.sample(extras, 3)
        ads.append(ran := real(cluster, **chosen[0] | chosen[1] | chosen[2]))
        ads += [epoch(ran, START, NOON, "wn1", RemoteHost=ran.get("LastRemoteHost"))] * (
            cluster % 2
        )
    site.cli("import", site.write("more", history(*ads)))
    with build_session(site) as session:
        session.supply_values("batch_days", session.column("job_days"))
        usual = [
            session.table(name).sort_by([("ad_hash", "ascending"), ("started_at", "ascending")])
            for name in ("jobs", "job_runs")
        ]
        ads = session.table("final_ads")
        assert ads["is_unanimous"].to_pylist().count(True) > 200
        place = ads.column_names.index("is_unanimous")
        session.supply("final_ads", ads.set_column(place, "is_unanimous", [[False] * len(ads)]))
        for name, rows in zip(("jobs", "job_runs"), usual, strict=True):
            weighed = session.table(name).sort_by(
                [("ad_hash", "ascending"), ("started_at", "ascending")]
            )
            for one, other in zip(weighed.to_pylist(), rows.to_pylist(), strict=True):
                assert {n: v for n, v in one.items() if v != other[n]} == {}, other


def test_no_value_that_an_owner_can_set_stops_a_run_or_loses_a_job(site):
    random = Random(7)
    odd = [
        -1,
        0,
        0.5,
        1,
        7,
        11,
        1e9,
        4e9,
        1e19,
        -1e300,
        "",
        "x'#\\y",
        "#",
        True,
        NOON - 99,
        NOON + DAY,
    ]
    odd += map(
        Raw, ("undefined", "error", 'real("NaN")', 'real("INF")', "{ 1 }", "[ a = 1 ]", "1 / 0")
    )
    names = {field.attribute for field in FIELDS} - {"ClusterId", "ProcId", "Owner", "MyType"}
    names |= {"MachineAttrApelSpecs0", "MachineAttrTotalCpus0", "MachineAttrMJF_JOB_HS06_JOB0"}
    finals, epochs = [], []
    for cluster in range(1, 1501):
        ran = real(cluster, **random.choice([{}, REMOVED, RESTARTED, SECOND_RUN]))
        edits = {name: random.choice(odd) for name in random.sample(sorted(names), 6)}
        finals.append(changed(ran, **edits))
        epochs += [epoch(random.choice([ran, finals[-1]]), START, NOON, "wn1")] * (cluster % 2)
    site.configure('[sources.ap1]\nhistory = "history"\nepochs = "epochs"\n')
    site.write("history", as_history(finals))
    site.write("epochs", history(*epochs))
    site.cli("run")
    assert site.row("select count(*), count(distinct cluster_id) from jobs") == (1500, 1500)
    assert site.rows("select cluster_id from jobs where not flags > [] and core_hours = 0") == []
    assert (
        site.rows("from disputed_jobs where attribute || claim || evidence || billed is null") == []
    )
    site.cli("verify")


def test_an_import_that_may_be_a_workers_history_is_rejected(site):
    bare = {"JobFinishedHookDone": None}
    ads = [real(1, StarterExitStatus=0), real(2, StarterExitStatus=0, **bare)]
    ads += [real(3, EpochWriteDate=NOON), real(4, EpochWriteDate=NOON, **bare)]
    site.cli("import", site.write("export", long_form(*ads)), status=1)
    assert site.row("select stored, not_final, rejected from loads") == (2, 0, 2)
    site.configure('[sources.ap1]\nhistory = "history"\n')
    site.load(ads[1], source="ap1")
    assert site.by_cluster("core_hours") == {1: 2, 2: 2, 3: 2}


def test_a_later_machine_ad_settles_an_earlier_jobs_score_as_a_rebuild_would(site):
    site.load(
        real(1, MachineAttrHEPSPEC060=99),
        real(2, LastRemoteHost="a@b.example.org", MachineAttrHS230=14),
    )
    for day, score, expected in ((-1, 10, {1: 99, 2: 10}), (3, 14, {1: 10, 2: 14})):
        ads = [
            machine("wn1", NOON + day * DAY, HEPSPEC06=10),
            machine("b", NOON + day * DAY, HEPSPEC06=score),
        ]
        site.cli("import", site.write("machines", long_form(*ads)))
        assert site.by_cluster("hepspec_per_core") == expected
    site.cli("verify")


def test_a_made_up_ce_job_holds_up_no_closing(site):
    site.configure('[sources.ap]\nhistory = "history"\n')
    site.append("history", job(1), job(2, host=None, RoutedToJobId="9.0"))
    site.cli("run")
    assert site.rows("select is_open from missing_routed_jobs") == [(False,)]
    site.cli("close", "2026-03")


def test_a_renamed_schedd_is_no_dispute(site):
    site.configure('[sources.ap]\nhistory = "history"\n')
    site.append("history", *(job(n, schedd="old" if n < 4 else "new") for n in range(1, 6)))
    site.cli("run")
    assert site.rows(
        "select schedd[:3], count(*), max(flags) from jobs group by all order by all"
    ) == [
        ("new", 2, []),
        ("old", 3, []),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("* /\\x{41}/ /x", "two digits"),
        ("* /a)(b/ /x", "line 2"),
        ("* /a{,3}/ /x", "disagree on what {,3} means"),
        ("* /a/ /\\1", "line 2"),
        ("* /a/x /x", "expected three fields"),
        ("@include gone.map", "gone.map does not exist"),
        ("@include vo.map", "within an included file"),
    ],
)
def test_a_map_line_that_could_mean_something_else_is_refused(site, line, message):
    site.configure('vo_map = "vo.map"\n')
    site.write("vo.map", f"* a /a\n{line}\n")
    assert message in site.load(job(1), status=2).err
