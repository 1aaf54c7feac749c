"""Owners set every attribute that the rules read, on real daemons."""

import re
import shlex
import time
from datetime import UTC, datetime

import pytest

from condor_ledger.classads.fields import FIELDS
from condor_ledger.transform.rules import known_score_attributes
from support.ads import job
from support.pool import COLLECTOR, REMOTE_SITE, description
from support.site import ROOT, Site

SCORES = sorted(set(known_score_attributes()))
COPIED = [
    *(f"MachineAttr{name}0" for name in (*SCORES, "GLIDEIN_Site", "GLIDEIN_ResourceName")),
    *("MATCH_EXP_HEPSPEC", "MATCH_EXP_JOB_GLIDEIN_Site", "MATCH_EXP_JOBGLIDEIN_ResourceName"),
]
SPECIAL = {
    "GlobalJobId": '"ap2.example.org#1.0#1600000000"',
    "JobUniverse": "7",
    "MachineAttrApelSpecs0": "[HEPscore23 = 1]",
    "AllRemoteHosts": '"slot1@a,slot1@b"',
    "RoutedFromJobId": '"1.0"',
    "RoutedToJobId": '"1.0"',
    "x509UserProxyFirstFQAN": '"/atlas/Role=pilot"',
}
# At submission these describe another job, which then rightly gets another bill or never runs.
REQUESTS = re.compile(r"Request.*|.*Image|JobUniverse|JobStatus|GridResource|MaxHosts|DiskUsage")
LINES = ("request_cpus = 2", "log = owners.log")
GRID_LINES = (
    *("universe = grid", f"grid_resource = condor ap1.example.org {COLLECTOR}"),
    *("requirements = true", 'My.remote_requirements = Machine == "wn2.example.org"'),
)
QUICK_GRIDMANAGER = """
GRIDMANAGER_JOB_PROBE_INTERVAL = 2
GRIDMANAGER_CONTACT_SCHEDD_DELAY = 1
C_GAHP_CONTACT_SCHEDD_DELAY = 1
"""


def forgeries(number):
    """A false value for each attribute. `number` is far above or below every honest one."""
    kinds = {field.attribute: field.kind for field in FIELDS if field.kind != "raw"}
    kinds |= {name: "text" if "GLIDEIN" in name else "number" for name in COPIED}
    values = {name: '"forged"' if kind == "text" else number for name, kind in kinds.items()}
    return (
        values | {f.attribute: "1600000000" for f in FIELDS if f.column.endswith("_date")} | SPECIAL
    )


def shell(pool, host, commands):
    """A schedd may refuse a command, which is the best outcome."""
    pool.on(
        host, "sh", stdin="\n".join(f"{command} >/dev/null 2>&1" for command in commands) + "\ntrue"
    )


def believed_attributes():
    manual = (ROOT / "docs/owners.md").read_text().partition("## What cannot be found")[2]
    return {
        name for row in re.findall(r"(?m)^\| (`.*?) \|", manual) for name in re.findall(r"\w+", row)
    }


def test_each_job_is_billed_rightly_or_flagged_whatever_its_owner_sets(pool, site):
    site.write("vo.map", "* /forged/ /atlas\n")
    site.configure(
        f'vo_map = "vo.map"\nuse_wlcg_groups = true\n{REMOTE_SITE}'.replace(
            "[benchmarks]", "[benchmarks]\nreference = 1"
        )
    )
    site.cli("run")
    pool.new_log("owners")
    at_submit = {n: value for n, value in forgeries("300").items() if not REQUESTS.fullmatch(n)}
    later = forgeries("1")
    (pool.CHROOT / "home/alice/owners.sub").write_text(
        description("submit", "big", "sleep 6", *LINES)
    )
    edited = pool.submit(
        "ap1",
        "qedit",
        "big",
        "sleep 6",
        *LINES,
        "leave_in_queue = JobStatus == 4",
        count=len(later) + 1,
    )
    shell(
        pool,
        "ap1",
        (
            f"""condor_submit owners.sub -a 'My.Forged = "{name}"' -a {shlex.quote(f"My.{name} = {value}")}"""
            for name, value in at_submit.items()
        ),
    )
    # Some forgeries keep a job from ever running.
    busy = 'JobStatus == 2 || (JobStatus == 1 && isUndefined(NumShadowStarts) && Case == "qedit")'
    for _ in range(2):
        time.sleep(6)
        pool.wait_until(lambda: not pool.queued("ap1", busy), "the jobs have run", 600, 2)
    pool.await_queue("ap1", "JobStatus == 4 && isUndefined(JobFinishedHookDone)", 0)
    shell(
        pool,
        "ap1",
        (
            f"condor_qedit {edited}.{proc} {edit}"
            for proc, (name, value) in enumerate(later.items())
            for edit in (f"""Forged '"{name}"' """, f"{name} {shlex.quote(value)}")
        ),
    )
    pool.on("ap1", "condor_rm", "alice")
    pool.on("ap1", "condor_rm", "-forcex", "alice", check=False)
    pool.await_queue("ap1", "true", 0)
    site.cli("run")

    logged = pool.logged_seconds("/home/alice/owners.log")
    rows = site.rows("""
        select cluster_id, proc_id, ad_attr(ad, 'Case'), ad_attr(ad, 'Forged'), flags, wall_seconds,
            core_hours * 3600 / wall_seconds, hepspec_per_core, cpu_seconds < 30, gpu_hours, schedd, owner,
            is_offsite, routed_from_job_id, vo, project, accounting_group, accounting_user, outcome, ended_at
        from jobs join (select distinct ad_hash, ad from ads) using (ad_hash)
        where ad_attr(ad, 'Case') in ('submit', 'qedit')""")
    assert sorted(row[:2] for row in rows if row[:2] in logged) == sorted(logged)
    assert len(logged) > 0.85 * (len(at_submit) + len(later))
    truth = (
        pytest.approx(2),
        20,
        True,
        0,
        "ap1.example.org",
        "alice",
        False,
        *[None] * 5,
        "succeeded",
    )
    wrong, flagged = set(), set()
    for cluster, proc, way, name, flags, wall, *bill, ended_at in rows:
        # The slot is held while files are transferred, which takes a while on a busy machine.
        is_timely = -2 <= (wall or 0) - logged.get((cluster, proc), 0) <= 60
        is_today = abs(datetime.now(UTC) - ended_at.replace(tzinfo=UTC)).total_seconds() < 3600
        is_right = (
            is_timely and is_today and (tuple(bill) == truth or (cluster, proc) not in logged)
        )
        assert name or (is_right and not flags)
        if flags:
            flagged.add(name)
        elif not is_right:
            wrong.add((name, way, wall, *bill))
    assert {each for each in wrong if each[0] not in believed_attributes()} == set()
    assert {"RemoteWallClockTime", "CpusProvisioned", "RoutedToJobId", "GlobalJobId"} <= flagged
    assert site.value("select count(*) from rejects") == 0
    site.cli("status")

    files = Site(site.folder / "files")
    spool = pool.folder("ap1") / "spool"
    files.configure(
        f'[sources.ap1]\nhistory = "{spool}/history"\nepochs = "{spool}/epoch_history"\n'
    )
    # Without the machine's own ad, a forged score is believed, and keeps the month from leaving.
    assert "big.example.org scores 300.00" in files.approved("run").err
    bills = "select cluster_id, proc_id, core_hours, ended_at from jobs where schedd ^@ 'ap1' order by all"
    assert files.rows(bills) == site.rows(bills)


@pytest.mark.thorough
def test_with_the_advised_settings_jobs_run_and_owners_are_refused(pool, site):
    advice = site.cli("init", "--collector", COLLECTOR).out
    own = advice.partition("On ap2.example.org, ")[2].partition("\n\n")[0].partition("\n")[2]
    own += "\n" + (site.folder / "ledger-defences.conf").read_text()
    settings = pool.folder("ap2") / "config.d/advice"
    settings.write_text(f"PROTECTED_JOB_ATTRS = OurOwn\n{own}\n{QUICK_GRIDMANAGER}")
    began = int(time.time()) - 1
    try:
        pool.on("ap2", "condor_reconfig", user="root")
        asked = ("ap2", "condor_config_val", "-schedd", "PROTECTED_JOB_ATTRS")
        pool.wait_until(
            lambda: "GlobalJobId" in pool.on(*asked, check=False), "ap2 has the settings"
        )
        assert "OurOwn" in pool.on(*asked)
        again = site.cli("init", "--collector", COLLECTOR, "--config", "again.toml").out
        assert "On ap2.example.org" not in again and "conf on ap1.example.org." in again

        pool.submit("ap2", "advised", "wn2", "sleep 3")
        pool.submit("ce2", "advised", "wn2", "sleep 3", user="cms001")
        edited = pool.submit("ap2", "advised", "wn2", "sleep 8", "My.RemoteWallClockTime = 5000")
        scored = description("refused", "wn2", "true", "My.MachineAttrHEPscore230 = 1")
        pool.on("ap2", "condor_submit", "-", stdin=scored, check=False)
        pool.on("ap2", "condor_qedit", edited, "QDate", "1600000000", check=False)
        pool.await_queue("ap2", f"ClusterId == {edited} && JobStatus == 2", 1)
        pool.on("ap2", "condor_qedit", edited, "CumulativeSlotTime", "5000", check=False)
        pool.submit("ap2", "grid", "wn2", "sleep 4", *GRID_LINES)
        pool.await_queue("ce2", "true", 0)
        pool.await_queue("ap2", "true", 0)
        forged = ("My.CompletionDate = 1600000000", "My.JobStartDate = 1600000000")
        pool.on("ap2", "condor_rm", pool.submit("ap2", "removed", "nowhere", "true", *forged))
        pool.await_queue("ap2", "true", 0)
    finally:
        settings.unlink()
        pool.on("ap2", "condor_reconfig", user="root")
    recent = pool.on("ap2", "condor_history", "-completedsince", began, "-af", "Case").split()
    assert (recent[0], recent.count("advised")) == ("removed", 3)
    times = ("CompletionDate > 0", "JobStartDate > 0", "RemoteWallClockTime >= 4")
    by_case = {case: rest for case, *rest in pool.history("ap2", "Case", *times).values()}
    assert by_case["grid"] == ["true", "true", "true"]
    assert by_case["removed"] == ["undefined", "undefined", "false"]
    is_short = "RemoteWallClockTime < 100 && CumulativeSlotTime < 100"
    ads = pool.history("ap2", "Case", "JobStatus", is_short, "QDate > 1600000000")
    advised = {job: rest for job, (case, *rest) in ads.items() if case in ("advised", "refused")}
    assert list(advised.values()) == [["4", "true", "true"]] * 3
    site.configure(REMOTE_SITE)
    site.cli("run")
    bills = site.rows("select global_job_id, ce, flags from jobs order by ce")
    assert [bill for job, *bill in bills if job in advised] == [["ce2", []], [None, []], [None, []]]


MAP = r"""# A comment
SCITOKENS dteam /wrong
* /^(ops)(\d+)$/ /\1/Role=\2 trailing words
"*" "two words" "/two/Role=a b"
* /^DTEAM$/i /dteam # a comment
* /cms/ /\0
@include more.map
@include maps.d
* a.b /dot
* a.b /second
* /^https:\/\/(.+)\.org/U /\1
* /^late/ /late
* /^(?!old)(\w)\1(x?)(?<=g)/ /\1\2
"""
KEYS = [
    "dteam",
    "ops12",
    "two words",
    "xcmsx",
    "a.b",
    "axb",
    "https://a.org.org",
    "late",
    "d1",
    "d2",
    "old",
    "gg7",
]


def test_a_vo_map_means_what_it_means_to_htcondor(pool, site):
    files = {"vo.map": MAP, "more.map": "* late /early\n", "maps.d/b": "* /^d/ /b\n"}
    files |= {"maps.d/a": "* d1 /a\n", "maps.d/a.rpmsave": "* old /old\n"}
    for name, text in files.items():
        site.write(name, text)
        (path := pool.CHROOT / "tmp/vo" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    settings = (
        "_CONDOR_TOOL_CLASSAD_USER_MAP_NAMES=vo",
        "_CONDOR_CLASSAD_USER_MAPFILE_vo=/tmp/vo/vo.map",
    )
    lookups = [f'userMap("vo", "{key}")' for key in KEYS]
    answer = pool.on("cm", "env", *settings, "condor_status", "-collector", "-af:t", *lookups)
    expected = [None if fqan == "undefined" else fqan for fqan in answer.rstrip("\n").split("\t")]
    assert expected.count(None) == 2
    site.configure('vo_map = "vo.map"\n')
    site.load(*(job(n, Owner=key) for n, key in enumerate(KEYS)))
    assert [fqan for (fqan,) in site.rows("select fqan from jobs order by cluster_id")] == expected
