"""Epochs share a job's time out among its runs, and never add to it."""

from itertools import pairwise
from random import Random

import pytest

from support.ads import NOON, changed, epoch, job, long_form, running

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


def test_the_weighted_time_gives_the_cores_of_a_run_that_lacks_its_epoch(site):
    def add(cluster, missing, weights, weighted_hours):
        final, runs = restarted(cluster, MachineAttrSlotWeight0=2)
        for before, run in pairwise(runs):
            run["JobLastStartDate"] = before["JobCurrentStartDate"]
        runs = [run | {"MachineAttrSlotWeight0": n} for run, n in zip(runs, weights, strict=True)]
        del runs[missing]
        site.append("ads", final | {"CumulativeSlotTime": weighted_hours * HOUR}, *runs)

    add(1, 0, (4, 1, 2), 8 + 1 + 6)
    add(2, 1, (4, 5, 2), 8 + 5 + 6)
    # The first run's weight is not its cores, and the owner has lowered the next job's time.
    add(3, 1, (24, 2, 2), 48 + 2 + 6)
    add(4, 1, (4, 2, 2), 8 + 1 + 6)
    site.cli("import", "ads")
    runs = "(select ad_hash, list(cores order by run_number) as sizes from job_runs group by 1)"
    assert site.by_cluster(
        "sizes, core_hours, is_estimated", f"jobs join {runs} using (ad_hash)"
    ) == {
        1: ([4, 1, 2], 15, True),
        2: ([4, 5, 2], 19, True),
        3: ([4, 2], 16, True),
        4: ([4, 2], 16, True),
    }


def test_no_run_is_smaller_than_the_queue_showed_it(site):
    site.configure(
        'alerts.max_age_hours = 1e9\nsources.ap1 = {history = "history", queue = "queue"}'
    )
    size = {"RequestCpus": 8, "GPUsProvisioned": 2, "RequestGPUs": 2}
    size |= {"MemoryProvisioned": 4096, "RequestMemory": 4096}
    small = dict.fromkeys([*size, "CpusProvisioned"], 1)
    again = {"NumJobStarts": 2, "JobStartDate": START, "queued": START}
    first, second, shrunk = (
        job(1, cores=8, **size),
        *(job(n, cores=8, **size | again) for n in (2, 3)),
    )
    # The queue still shows the slot of the run before, beside the smaller request.
    requests = {name: 1 for name in size if name.startswith("Request")}
    listed = [running(ad, NOON - 600) for ad in (first, second, changed(shrunk, **requests))]
    site.write("queue", long_form(*listed))
    site.cli("poll")
    site.write("queue", long_form(running(job(9, end=NOON + 2 * HOUR), NOON + HOUR + 60)))
    edited = [changed(ad, **small) for ad in (first, second, shrunk)]
    site.append("history", *edited)
    site.load(epoch(edited[0], NOON - HOUR, NOON, "wn1", RemoteUserCpu=HOUR / 2))
    site.cli("run")
    assert site.by_cluster("cores, gpus, provisioned_memory_mib") == {
        1: (8, 2, 4096),
        2: (8, 2, 4096),
        3: (1, 1, 1),
    }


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
