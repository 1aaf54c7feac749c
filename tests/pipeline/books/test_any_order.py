"""Seeded interleavings of everything that can happen to a site."""

import os
import shutil
from random import Random
from unittest import mock

import pytest

from support.ads import NOON, changed, epoch, job, long_form, machine

DAY = 86400
SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", 1)))


class Crash(BaseException):
    pass


def crashing_run(site, step):
    """A run that stops before its `step`th rename, if it gets that far."""
    real_replace, renames = os.replace, iter(range(step, -999, -1))

    def replace(*paths):
        if next(renames) <= 0:
            raise Crash
        real_replace(*paths)

    with mock.patch("os.replace", replace):
        try:
            site.cli("run", status=None)
        except Crash:
            return


@pytest.mark.parametrize("seed", SEEDS)
def test_each_job_is_stored_once_or_lies_in_a_declared_gap(site, seed):
    random = Random(seed)
    site.configure('[sources.ap1]\nhistory = "history"\n')
    written = [job(1)]
    site.append("history", *written)
    site.cli("run")
    for step in range(60):
        (action,) = random.choices(
            ["append", "duplicate", "rotate", "crash", "run"], [9, 2, 6, 1, 1.5]
        )
        if action == "append":
            written.append(job(len(written) + 1, end=NOON + random.randrange(3 * DAY)))
            site.append("history", written[-1])
        elif action == "duplicate":
            site.append("history", changed(written[-1], JobFinishedHookDone=step))
        elif action == "rotate" and (site.folder / "history").exists():
            (site.folder / "history").rename(site.folder / f"history.20260310T{step:06d}")
            for old in sorted(site.folder.glob("history.*"))[:-2]:
                old.unlink()
        elif action == "crash":
            crashing_run(site, random.randrange(12))
        elif action == "run":
            site.cli("run", status=None)
    site.cli("run", status=None)

    place = {ad["GlobalJobId"]: ad["ClusterId"] for ad in written}
    gaps = [
        range(place[a] + 1, place[b])
        for a, b in site.rows("select after_job_id, before_job_id from gaps")
    ]
    assert sorted([*site.by_cluster("owner"), *(n for gap in gaps for n in gap)]) == list(
        place.values()
    )


def tangled_ads(random):
    """Copies that disagree, CE ads with reused ids, epochs and machine ads, each with its source."""
    for cluster in range(1, 25):
        end, host = NOON + random.randrange(40 * DAY), f"wn{random.randrange(3)}"
        final = job(cluster, end=end, host=host, queued=end - 9000, LastRemoteWallClockTime=2000)
        if random.random() < 0.6:
            origin = cluster % 5
            final["RoutedFromJobId"] = f"{origin}.0"
            ce_end = end + random.choice([0, 20 * DAY])
            at_ce = job(
                origin, schedd="ce1", end=ce_end, queued=end - 9005, ProjectName=f"p{cluster}"
            )
            yield "ce1", at_ce
            if random.random() < 0.5:
                yield "other", changed(at_ce, CompletionDate=ce_end + DAY, ProjectName="later")
        yield "ap1", final
        if random.random() < 0.4:
            yield "other", changed(final, CompletionDate=end + random.choice([-1, 1]) * DAY)
        if random.random() < 0.5:
            yield "ap1", epoch(final, end - 8000, end - 7000, f"wn{random.randrange(3)}")
        if random.random() < 0.6:
            yield (
                "other",
                machine(
                    host, NOON + random.randrange(40 * DAY), HEPSPEC06=random.choice([None, 8, 9])
                ),
            )


@pytest.mark.parametrize("seed", SEEDS)
def test_incremental_builds_in_any_order_equal_a_rebuild(site, seed):
    random = Random(seed)
    site.configure(
        '[benchmarks]\ntable = "t.csv"\n[sources.ce1]\nkind = "ce"\nroutes_to = "ap1.example.org"\n'
    )
    site.write("t.csv", "host,score\n")
    ads = list(tangled_ads(random))
    pieces = [
        (s, [ad for of, ad in ads if of == s][n::3])
        for s in ("ap1", "ce1", "other")
        for n in range(3)
    ]
    random.shuffle(pieces)
    for number, (source, piece) in enumerate(pieces):
        if random.random() < 0.3:
            site.write(
                "t.csv",
                "host,score,valid_from\n"
                f"wn{random.choice('01*')},{number + 1},2026-03-{random.randint(10, 31)}\n",
            )
        site.cli("import", site.write("ads", long_form(*piece)), "--source", source, status=None)
        if number == 6:
            site.cli("void", f"{pieces[random.randrange(6)][0]}:1", status=None)
        if number in (4, 6):
            site.cli("verify")
    incremental = site.books()
    assert len(incremental["jobs"]) > 10
    # A rebuild that failed must not leave the incremental tables to be compared with themselves.
    alarms = (site.warehouse / "derived/told.json").read_bytes()
    shutil.rmtree(site.warehouse / "derived")
    site.write("warehouse/derived/told.json", alarms)
    site.cli("rebuild")
    assert site.books() == incremental
