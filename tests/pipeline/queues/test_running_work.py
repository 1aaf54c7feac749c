"""Usage so far, by the same rules as that of finished jobs."""

import json
from datetime import UTC, date, datetime

import pytest

from support.ads import NOON, at, changed, epoch, history, idle, job, long_form, running

HOUR = 3600
LATER = NOON + 48 * HOUR


def long_job(cluster, hours_so_far, **more):
    """It has run for so long at noon, and ends two days later."""
    return job(cluster, end=LATER, wall=(48 + hours_so_far) * HOUR, **more)


def test_each_state_has_its_hours_so_far(polled):
    rerun = {"RemoteWallClockTime": 5.0 * HOUR, "NumJobStarts": 2, "JobStartDate": NOON - 9 * HOUR}
    ran = job(5, end=NOON - HOUR, wall=2 * HOUR, ServerTime=NOON)
    polled.see(
        running(long_job(1, 3, cores=4), NOON),
        running(long_job(2, 1, queued=NOON - 10 * HOUR), NOON, **rerun),
        running(long_job(3, 6), NOON, JobStatus=7, LastSuspensionTime=NOON - 2 * HOUR),
        idle(long_job(4, 0), NOON),
        changed(ran, JobStatus=5, CompletionDate=None, LastRemoteWallClockTime=2.0 * HOUR),
        job(6, end=NOON - 24 * HOUR, wall=7 * HOUR, ServerTime=NOON),
        running(long_job(7, 2), NOON, JobStatus=6),
        running(
            long_job(8, 2, host=None, LastRemoteHost="x"), NOON, JobUniverse=7, RemoteHost=None
        ),
        # An owner's own ShadowBday, and one from a clock that was set back.
        idle(long_job(9, 5), NOON, ShadowBday=NOON - 5 * HOUR),
        running(long_job(10, 0), NOON, ShadowBday=NOON + HOUR),
    )
    assert polled.by_cluster("status, core_hours, hepspec_hours, flags", "queued_jobs") == {
        1: ("running", 12, 120, []),
        2: ("running", 6, 60, []),
        3: ("suspended", 6, 60, []),
        4: ("idle", 0, 0, []),
        5: ("held", 2, 20, []),
        6: ("completed", 7, 70, []),
        7: ("running", 2, 20, []),
        8: ("running", 0, 0, []),
        9: ("idle", 0, 0, []),
        10: ("running", 0, 0, []),
    }
    assert (
        polled.value("select suspended_seconds from queued_jobs where cluster_id = 3") == 2 * HOUR
    )
    assert polled.rows("select distinct seen_at, wasted_core_hours from queued_jobs") == [
        (datetime(2026, 3, 10, 12), None)
    ]
    assert polled.rows("select day, core_hours from usage_to_date order by day") == [
        (date(2026, 3, 9), 7),
        (date(2026, 3, 10), 28),
    ]
    assert polled.rows("from jobs") == polled.rows("from usage_daily") == []
    assert "So far: 120 HEPSPEC-hours, 12 core-hours" in polled.cli("explain", "1.0").out
    polled.cli("verify")


def test_a_job_counts_once_on_its_way_from_the_queue_into_the_books(polled):
    def to_date():
        return dict(
            polled.rows("select is_provisional, sum(core_hours) from usage_to_date group by 1")
        )

    first, second, stays = long_job(1, 2), long_job(2, 4), job(3, end=LATER + 9 * HOUR)
    polled.see(running(first, NOON), running(second, NOON))
    assert to_date() == {True: 6}
    # A poll reads no history. The job that left is no longer queued, and is not missing either.
    polled.append("history", first)
    polled.see(running(second, LATER), idle(stays, LATER), command="poll")
    assert polled.by_cluster("core_hours", "queued_jobs") == {2: 52, 3: 0}
    assert polled.rows("from missing_jobs") == []
    assert to_date() == {True: 2 + 52}
    # The second ends between the two reads.
    polled.append("history", second)
    polled.cli("run")
    assert polled.by_cluster("core_hours", "queued_jobs") == {3: 0}
    assert to_date() == {False: 50 + 52}
    assert len(list(polled.warehouse.glob("ledger/queue/*/*.parquet"))) == 1
    polled.cli("verify")


def test_queued_jobs_get_their_sides_vos_scores_and_epochs(site):
    site.configure(
        "alerts.max_age_hours = 1e9\n"
        + '[sources.ap1]\nhistory = "ap/history"\nepochs = "ap/epochs"\nqueue = "ap/queue"\n'
        '[sources.ce1]\nkind = "ce"\nhistory = "ce/history"\nqueue = "ce/queue"\n'
        'routes_to = "ap1.example.org"\n'
    )
    incoming = long_job(7, 2, schedd="ce1", RoutedToJobId="1.0", x509UserProxyFirstFQAN="/atlas")
    routed = long_job(1, 2, RoutedFromJobId="7.0", RoutedBy="htcondor-ce", MachineAttrHS230=20)
    moved = long_job(2, 1, queued=NOON - 9 * HOUR, MachineAttrHS230=20, NumJobStarts=2)
    earlier = epoch(moved, NOON - 8 * HOUR, NOON - 5 * HOUR, "old", MachineAttrHS230=5)
    # The present run ends after the queue was read, and before the epochs are.
    site.write("ap/epochs", history(earlier, epoch(moved, NOON - HOUR, NOON + HOUR, "wn1")))
    site.write(
        "ce/queue", long_form(running(incoming, NOON, RemoteHost=None, RemoteWallClockTime=99.0))
    )
    so_far = {"RemoteWallClockTime": 3.0 * HOUR, "JobStartDate": NOON - 8 * HOUR}
    site.write("ap/queue", long_form(running(routed, NOON), running(moved, NOON, **so_far)))
    for name in ("ap", "ce"):
        site.write(f"{name}/history", "")
    site.cli("run")
    assert site.by_cluster("vo, ce, core_hours, hepspec_hours, flags", "queued_jobs") == {
        1: ("atlas", "ce1", 2, 40, []),
        2: (None, None, 4, 3 * 5 + 20, []),
    }


def test_a_final_ad_that_claims_less_than_the_queue_showed_is_disputed(polled):
    whole = {"end": LATER, "wall": 58 * HOUR, "queued": LATER - 60 * HOUR, "cores": 4}
    # In each final ad all records tell the same lie, so only the queue shows it.
    finals = {
        1: {},
        2: {"wall": HOUR},
        3: {"wall": HOUR, "NumShadowStarts": 2, "NumJobStarts": 2},
        4: {"cores": 1},
        5: {"RemoteUserCpu": 1.0},
    }
    jobs = [job(cluster, **whole, NumShadowStarts=1, RemoteUserCpu=900.0) for cluster in finals]
    polled.see(*(running(each, NOON) for each in jobs), command="poll")
    # A new shadow has taken the run over, and the final ads come before the jobs are gone.
    polled.append("history", *(job(cluster, **whole | final) for cluster, final in finals.items()))
    polled.see(*(running(each, NOON + HOUR, ShadowBday=NOON, RemoteUserCpu=900.0) for each in jobs))
    polled.see(idle(job(9), LATER))
    assert polled.by_cluster("flags, core_hours") == {
        1: ([], 58 * 4),
        # The queue showed 11 hours. The only run of job 2 claims to have begun after that.
        2: (["disputed_wall_time"], (11 + 1) * 4),
        3: (["schedd_restart"], 11 * 4),
        4: (["disputed_cores"], 58 * 4),
        5: (["disputed_cpu_time"], 58 * 4),
    }
    assert polled.rows(
        "select core_hours_at_stake, contains(evidence, 'the queue showed') "
        "from disputed_jobs order by global_job_id"
    ) == [((12 - 1) * 4, True), ((11 - 1) * 4, True), (58 * 3, True), (0, True)]
    polled.cli("verify")


def report_of(site, month, *options):
    site.cli("report", month, "--out", "out", *options)
    (path,) = (site.folder / "out").glob(f"*{month}.json")
    return json.loads(path.read_text()), path.with_suffix(".html").read_text()


def test_a_report_shows_work_done_beside_work_ended_and_a_closing_holds_nothing_provisional(polled):
    april = at("2026-04-01 00:00")
    polled.append(
        "history",
        job(1, end=at("2026-03-01 02:00"), wall=5 * HOUR),
        job(2, end=april + HOUR, wall=11 * HOUR),
    )
    polled.see(running(job(3, end=april + 99 * HOUR, wall=119 * HOUR), april + 2 * HOUR))
    figures, page = report_of(polled, "2026-03")
    (row,) = figures["work"]
    assert figures["total"]["core_hours"] == row["ended_core_hours"] == 5
    assert (row["done_core_hours"], row["provisional_core_hours"]) == (2 + 10 + 20, 20)
    assert "Work done in the period" in page
    polled.cli("close", "2026-03")
    (row,) = report_of(polled, "2026-03")[0]["work"]
    assert (row["done_core_hours"], row["provisional_core_hours"]) == (2 + 10, 0)
    assert polled.value("select core_hours from closings") == 5


def test_the_current_month_says_where_each_pledge_is_heading(polled):
    now = datetime.now(UTC)
    start = at(f"{now:%Y-%m}-01 00:00")
    polled.configure('pledges = "pledges.csv"\n' + polled.config.read_text())
    polled.write("pledges.csv", "vo,hepspec\natlas,100\n")
    pilot = job(1, end=start + 99 * HOUR, wall=105 * HOUR, cores=8, x509UserProxyVOName="atlas")
    polled.see(running(pilot, start + 10 * HOUR))
    figures, page = report_of(polled, f"{now:%Y-%m}")
    (row,) = figures["outlook"]
    assert row["done_hepspec_hours"] == 10 * 8 * 10
    assert row["projected_hepspec_hours"] == pytest.approx(0.8 * row["pledged_hepspec_hours"])
    assert row["pledged_hepspec_hours"] / 2400 in (28, 29, 30, 31)
    assert "80.0%" in page
