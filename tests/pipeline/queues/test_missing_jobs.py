"""The queue as a second witness."""

import json
import os
import shutil
import time
from unittest import mock

import pytest

from condor_ledger.sources.polls import queue
from condor_ledger.sources.remote.queries import Answer
from support.ads import NOON, body, changed, idle, job, long_form, running

HOUR = 3600
LATER = NOON + 4 * HOUR
LOST = job(1, end=NOON + HOUR, wall=3 * HOUR, cores=8, x509UserProxyVOName="atlas")
ALSO_LOST = job(2, end=NOON + HOUR, wall=2 * HOUR)
STAYS = job(3, end=NOON + 900 * HOUR, queued=NOON - HOUR)


@pytest.fixture
def seen(polled):
    polled.see(running(LOST, NOON), running(ALSO_LOST, NOON), idle(STAYS, NOON))
    return polled


def test_a_lost_job_is_named_with_its_hours_until_its_ad_arrives(seen):
    seen.append("history", job(9))
    alarm = seen.see(idle(STAYS, LATER), status=1).err
    assert "2 jobs, at least 17 core-hours, mostly atlas" in alarm
    assert seen.by_cluster("core_hours, hepspec_hours", "missing_jobs") == {
        1: (16, 160),
        2: (1, 10),
    }
    assert seen.rows("select hole_id, kind, first_month, jobs, core_hours from holes") == [
        ("ap1:2:missing", "missing_jobs", "2026-03", 2, 17)
    ]
    assert seen.value("select sum(core_hours) from usage_to_date") == 1
    seen.cli("run")
    assert "17 core-hours" in seen.cli("status", status=1).out
    assert "17 core-hours" in seen.cli("close", "2026-03", status=2).err
    assert "missing from the history" in seen.cli("explain", "1.0").out
    seen.cli("verify")

    seen.load(LOST)
    assert seen.rows("select jobs, core_hours from holes") == [(1, 1)]
    seen.cli("resolve", "ap1:2:missing", "--note", "the disk failed")
    seen.cli("close", "2026-03")
    seen.cli("void", "import:1", "--note", "by mistake")
    assert seen.by_cluster("core_hours", "missing_jobs") == {1: 16, 2: 1}
    before = seen.rows("from missing_jobs")
    shutil.rmtree(seen.warehouse / "derived")
    seen.cli("rebuild")
    assert seen.rows("from missing_jobs") == before


WHOLE = long_form(idle(STAYS, LATER), running(LOST, LATER), running(ALSO_LOST, LATER))


BAD_LISTINGS = [
    (None, 1, "No such file"),
    (WHOLE[: WHOLE.index("JobUniverse", 600)], 1, "cut short"),
    (WHOLE[: WHOLE.index("JobUniverse", 600) + 5], 1, "cut short"),
    (json.dumps([idle(STAYS, LATER), running(LOST, LATER)], indent=1)[:-90], 1, "cut short"),
    (
        "-- Failed to fetch ads from: <127.0.0.1:9618> : ap1\nSECMAN:2003:TCP failed\n",
        1,
        "no whole",
    ),
    (long_form(idle(STAYS, NOON - HOUR)), 0, "is stale"),
    ("", 0, "is empty"),
    (long_form(idle(job(1, schedd="ap2"), LATER)), 0, ""),
]


def test_a_bad_listing_is_reported_and_loses_nothing(seen):
    seen.append("history", job(9))
    for content, status, message in BAD_LISTINGS:
        (seen.folder / "queue").unlink() if content is None else seen.write("queue", content)
        assert message in seen.cli("run", status=status).err
        assert seen.rows("from missing_jobs") == []
        assert seen.value("select sum(core_hours) from queued_jobs") == 17
    assert seen.rows("from holes") == []
    assert seen.value("select count(*) from jobs") == 1
    # What was seen before them is still looked for.
    seen.see(idle(STAYS, LATER + HOUR), running(LOST, LATER + HOUR), status=1)
    assert seen.by_cluster("core_hours", "missing_jobs") == {2: 1}


def test_a_file_that_no_longer_changes_is_stale(seen):
    assert "is stale" in seen.cli("run").err
    assert (
        "The latest reading of the queue of ap1 is"
        in seen.cli("status", "--max-age", 48, status=1).out
    )


def test_a_history_that_was_not_read_whole_or_is_an_older_copy_proves_nothing(polled):
    now = int(os.path.getmtime(polled.config))
    ended = job(1, end=now - HOUR, wall=2 * HOUR)
    polled.see(running(ended, now - 2 * HOUR))
    os.utime(polled.folder / "history", (now - 1.5 * HOUR,) * 2)
    polled.see(idle(STAYS, now - 60))
    assert polled.rows("from missing_jobs") == []
    polled.write("history", "no history at all\n" * 9)
    polled.cli("run", status=1)
    assert polled.rows("from missing_jobs") == []
    polled.write("history", "")
    polled.cli("run", status=1)
    assert polled.by_cluster("core_hours", "missing_jobs") == {1: 1}


def test_an_owner_cannot_make_a_job_look_missing_by_editing_its_id_or_date(seen):
    renamed = changed(LOST, GlobalJobId="ap1.example.org#1.0#1700000000")
    seen.see(
        running(renamed, NOON + 60), running(ALSO_LOST, NOON + 60, QDate=5), idle(STAYS, NOON + 60)
    )
    assert seen.value("select count(*) from queued_jobs") == 3
    seen.append("history", changed(LOST, GlobalJobId="ap1.example.org#1.0#1600000000"), ALSO_LOST)
    seen.see(idle(STAYS, LATER))
    assert seen.rows("from missing_jobs") == []
    seen.cli("verify")


def test_a_new_job_with_a_lost_jobs_cluster_id_does_not_hide_it(seen):
    again = job(1, end=LATER, wall=60)
    seen.append("history", again, ALSO_LOST)
    seen.see(idle(STAYS, LATER), status=1)
    assert seen.by_cluster("core_hours", "missing_jobs") == {1: 16}


def test_a_renamed_source_still_looks_for_the_jobs_of_its_old_name(seen):
    seen.configure(seen.config.read_text().replace("sources.ap1", "sources.renamed"))
    seen.append("history", ALSO_LOST)
    seen.see(idle(STAYS, LATER), status=1)
    assert seen.by_cluster("source", "missing_jobs") == {1: "ap1"}
    assert seen.by_cluster("source", "queued_jobs") == {3: "renamed"}


def test_a_mistaken_listing_can_be_voided(seen):
    seen.see(idle(job(77), LATER + 99 * HOUR), status=1)
    seen.cli("void", "ap1/poll:2", "--note", "a test schedd of the same name")
    assert seen.rows("from missing_jobs") == []
    assert seen.by_cluster("core_hours", "queued_jobs") == {1: 16, 2: 1, 3: 0}
    seen.see(running(LOST, LATER), running(ALSO_LOST, LATER), idle(STAYS, LATER))
    assert seen.by_cluster("core_hours", "queued_jobs") == {1: 48, 2: 5, 3: 0}


def test_a_backup_without_the_latest_listing_is_whole_otherwise(seen):
    (listing,) = seen.warehouse.glob("ledger/queue/*/*.parquet")
    listing.unlink()
    assert "A poll replaces it" in seen.cli("verify").err
    assert "is lost" in seen.see(idle(STAYS, LATER)).err
    assert seen.by_cluster("status", "queued_jobs") == {3: "idle"}


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ('queue = "q"\ncollector = "cm"', "a queue file needs history"),
        ('history = "h"', "no queue"),
    ],
)
def test_a_queue_that_cannot_be_polled_is_refused(site, section, message):
    site.configure(f"[sources.ap1]\n{section}\n")
    assert message in site.cli("poll", status=2).err


def test_the_schedds_counters_warn_of_jobs_that_no_reading_saw(site):
    now = int(time.time())
    site.configure('[sources.ap1]\nhistory = "history"\nqueue = true\n')
    site.write("history", "")

    def run(hours_ago, submitted, started=1):
        counters = {"submitted_jobs": submitted, "counted_jobs": 1, "daemon_start_date": started}
        daemon = counters | {"name": "ap1.example.org", "counted_date": now - hours_ago * HOUR}
        answer = Answer(daemon, [body(idle(STAYS, now - hours_ago * HOUR)).encode()], 0)
        with mock.patch.object(queue, "ask", return_value=answer):
            return site.cli("run").err

    run(5, submitted=100)
    site.append("history", *(job(cluster, end=now - 4 * HOUR) for cluster in (11, 12)))
    assert "up to 3 jobs that no reading saw" in run(3, submitted=105)
    # The counters start again with the daemon.
    run(1, submitted=700, started=2)
    assert site.rows("select left_jobs, known_jobs, unseen_jobs from schedd_counters") == [
        (5, 2, 3)
    ]
    assert "up to 3 jobs" in site.cli("status").out


def test_a_job_in_the_books_is_not_missing_however_long_after_its_ad_a_queue_lists_it(polled):
    """As with a job queue that was restored from a backup, or a schedd whose clock was ahead."""
    days_later = int(time.time()) + 100 * HOUR
    polled.append("history", LOST)
    polled.see(idle(STAYS, LATER))
    polled.see(running(LOST, days_later), idle(STAYS, days_later))
    assert polled.rows("select cluster_id from queued_jobs") == [(3,)]
    polled.append("history", job(9))
    polled.see(idle(STAYS, days_later + HOUR))
    assert polled.rows("from missing_jobs") == polled.rows("from holes") == []
