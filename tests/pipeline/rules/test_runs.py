"""Epochs share a job's time out among its runs, and never add to it."""

from random import Random

import pytest

from support.ads import NOON, epoch, job

HOUR = 3600
START = NOON - 10 * HOUR


def restarted(cluster, **more):
    """Two hours on wn1, one on wn2, then three on wn3 with two cores."""
    final = job(
        cluster,
        wall=6 * HOUR,
        cores=2,
        host="wn3",
        queued=START - 60,
        **{"JobStartDate": START, "JobCurrentStartDate": NOON - 3 * HOUR, "NumJobStarts": 3}
        | {"LastRemoteWallClockTime": 3 * HOUR, "CumulativeRemoteUserCpu": 6 * HOUR}
        | more,
    )
    return final, [
        epoch(final, START, START + 2 * HOUR, "wn1", CpusProvisioned=4, RemoteUserCpu=HOUR),
        epoch(
            final, START + 3 * HOUR, START + 4 * HOUR, "wn2", CpusProvisioned=1, RemoteUserCpu=HOUR
        ),
        epoch(final, NOON - 3 * HOUR, NOON, "wn3", RemoteUserCpu=4 * HOUR),
    ]


@pytest.fixture
def scored(site):
    site.configure('[benchmarks]\ntable = "hosts.csv"\n')
    site.write("hosts.csv", "host,score\nwn1,10\nwn2,20\nwn3,30\n")
    return site


def test_whole_duplicated_missing_and_late_epochs(scored):
    jobs, runs = zip(*(restarted(n) for n in range(1, 6)), strict=True)
    written_twice = runs[1][0] | {"EpochWriteDate": START + HOUR}
    scored.load(*runs[0], *runs[1], written_twice, runs[2][0], runs[2][2], *jobs)
    scored.load(*runs[1], *runs[4][:2], source="late")
    whole = (3, 8 + 1 + 6, 80 + 20 + 180, False)
    assert scored.by_cluster("runs, core_hours, hepspec_hours, is_estimated") == {
        1: whole,
        2: whole,
        3: (2, 8 + 8, 80 + 240, True),
        4: (1, 12, 360, True),
        5: whole,
    }
    assert scored.by_cluster("hepspec_per_core, useful_core_hours, wasted_core_hours")[1] == (
        280 / 15,
        6,
        9,
    )
    assert scored.rows(
        "select cpu_hours, outcome from job_runs where global_job_id like '%#1.0#%' order by run_number"
    ) == [(1, "interrupted"), (1, "interrupted"), (4, "succeeded")]


def test_a_run_without_a_score_is_declared_unscaled(scored):
    scored.write("hosts.csv", "host,score\nwn1,10\n")
    final, runs = restarted(1)
    scored.load(final, *runs)
    assert scored.row("select hepspec_hours, unscaled_core_hours, hepspec_per_core from jobs") == (
        80,
        7,
        10,
    )


def test_runs_sum_to_the_final_ad_whatever_the_epochs_claim(scored):
    random = Random(4)
    ads = []
    for cluster in range(1, 200):
        final, _ = restarted(cluster, RemoteWallClockTime=random.choice([1, HOUR, 6 * HOUR]))
        if random.random() < 0.5:
            del final[random.choice(["LastRemoteWallClockTime", "JobCurrentStartDate"])]
        ads.append(final)
        for _ in range(random.randrange(5)):
            start = START + random.randrange(10) * HOUR
            end, cpu = start + random.randrange(5) * HOUR, random.choice([0, HOUR, 1e12])
            ads.append(epoch(final, start, end, f"wn{random.randrange(4)}", RemoteUserCpu=cpu))
    scored.load(*ads)
    sums = scored.rows("""
        select any_value(jobs.wall_seconds), any_value(jobs.cpu_seconds), sum(runs.wall_seconds),
               sum(runs.cpu_seconds), min(least(runs.wall_seconds, runs.cpu_seconds))
        from jobs join job_runs as runs using (global_job_id) group by global_job_id
    """)
    assert len(sums) == 199
    for wall, cpu, run_wall, run_cpu, smallest in sums:
        assert (run_wall, run_cpu) == pytest.approx((wall, cpu))
        assert smallest >= 0
    totals = "select sum(columns('_hours$')) from {}"
    assert scored.row(totals.format("usage_daily")) == pytest.approx(
        scored.row(totals.format("jobs"))
    )
