"""History files and per-job folders, while the schedd appends, rotates and forgets."""

import gzip
import json
import os

import pytest

from condor_ledger.classads import blocks
from support.ads import NOON, body, history, job, long_form, record
from support.site import Site

HISTORY = '[sources.ap1]\nhistory = "spool/history"\n'
LIVE = "spool/history"


def rotate(site, stamp):
    return (site.folder / LIVE).rename(site.folder / f"{LIVE}.20260310T{stamp:06d}")


def clusters(site):
    return sorted(site.by_cluster("owner"))


def last_load(site):
    return site.row(
        "select records_read, stored, already_known from loads order by started_at desc limit 1"
    )


@pytest.fixture(scope="module")
def two_jobs_read(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("schedd") / "site")
    site.configure(HISTORY)
    site.append(LIVE, job(1), job(2, end=NOON + 60))
    site.cli("run")
    return site


@pytest.fixture
def schedd(two_jobs_read, tmp_path):
    return two_jobs_read.copy(tmp_path)


def test_late_and_removed_jobs_are_found_and_nothing_is_read_twice(schedd):
    schedd.append(LIVE, job(3, end=NOON - 900_000), job(4, JobStatus=3, CompletionDate=0))
    rotate(schedd, 2)
    schedd.append(LIVE, job(5))
    # At a clock change, a later rotation gets an earlier name.
    rotate(schedd, 1)
    schedd.cli("run")
    assert (clusters(schedd), last_load(schedd)) == ([1, 2, 3, 4, 5], (3, 3, 0))
    (schedd.folder / f"{LIVE}.20260310T000002").unlink()
    schedd.append(LIVE, job(6))
    schedd.cli("run", status=None)
    assert last_load(schedd) == (1, 1, 0)
    assert schedd.value("select count(*) from gaps") == 0


def test_a_compressed_rotation_is_the_same_file(schedd):
    schedd.append(LIVE, job(3))
    rotated = rotate(schedd, 1)
    schedd.write(f"{rotated}.gz", gzip.compress(rotated.read_bytes()))
    rotated.unlink()
    schedd.append(LIVE, job(4))
    schedd.cli("run")
    assert clusters(schedd) == [1, 2, 3, 4]
    schedd.cli("run")
    assert last_load(schedd) == (0, 0, 0)


def test_an_unfinished_record_waits_for_its_banner(schedd):
    before, whole = (schedd.folder / LIVE).read_text(), record(job(3, wall=1234))
    for cut in (whole.index("234.0"), len(whole) - 9):
        schedd.write(LIVE, before + whole[:cut])
        schedd.cli("run")
        assert clusters(schedd) == [1, 2]
    schedd.write(LIVE, before + whole)
    schedd.cli("run")
    assert schedd.by_cluster("wall_seconds")[3] == 1234


def test_rotation_in_the_middle_of_a_read(schedd, monkeypatch):
    schedd.append(LIVE, *(job(n) for n in range(3, 20)))
    real_count, calls = blocks.survey, []

    def rotating_count(data):
        calls.append(data)
        if len(calls) == 2:
            schedd.append(LIVE, job(20))
            rotate(schedd, 1)
            schedd.append(LIVE, job(21))
        return real_count(data)

    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(blocks, "survey", rotating_count)
    schedd.cli("run")
    schedd.cli("run")
    assert clusters(schedd) == list(range(1, 22))
    assert schedd.value("select sum(already_known) from loads") == 0


def lose_job_3(site):
    site.write(LIVE, history(job(4, end=NOON + 7200), job(5)))


def test_a_gap_alarms_once_and_stays_until_it_is_resolved(schedd):
    lose_job_3(schedd)
    message = schedd.cli("run", status=1).err
    assert "between 2026-03-10 12:01 and 2026-03-10 14:00 UTC" in message
    assert "MAX_HISTORY_LOG" in message
    assert clusters(schedd) == [1, 2, 4, 5]
    schedd.cli("run")
    status = json.loads(
        schedd.cli("status", "--format", "json", "--prometheus", "m.prom", status=1).out
    )
    assert [gap["gap_id"] for gap in status["gaps"]] == ["ap1:2:history"]
    assert 'condor_ledger_open_gaps{source="ap1"} 1.0' in (schedd.folder / "m.prom").read_text()
    schedd.cli("resolve", "ap1:9:history", "--note", "x", status=2)
    schedd.cli("resolve", "ap1:2:history", "--note", "disk replaced")
    schedd.cli("rebuild")
    schedd.cli("status")
    assert schedd.row("select is_open, note from gaps") == (False, "disk replaced")


def test_a_truncated_history_is_a_gap(schedd):
    schedd.write(LIVE, "")
    schedd.cli("run", status=1)
    schedd.append(LIVE, job(3))
    schedd.cli("run")
    bounds = job(2, end=NOON + 60)["GlobalJobId"], job(3)["GlobalJobId"]
    assert schedd.row("select gap_id, after_job_id, before_job_id from gaps") == (
        "ap1:2:history",
        *bounds,
    )


def test_only_one_input_that_holds_both_bounds_covers_a_gap(schedd):
    lose_job_3(schedd)
    schedd.cli("run", status=1)
    bounds = job(2, end=NOON + 60), job(4, end=NOON + 7200)
    for bound in bounds:
        schedd.load(bound, source="ap1")
    assert schedd.value("select count(*) from gaps") == 1
    schedd.load(bounds[0], job(3), bounds[1], source="ap1")
    assert schedd.value("select count(*) from gaps") == 0
    schedd.cli("void", "ap1:5", status=1)
    assert schedd.value("select count(*) from gaps") == 1


def test_per_job_files_cover_what_rotation_took(site):
    site.configure(HISTORY + 'per_job_dir = "each"\n')
    for night in ([1, 2], [3, 4, 5]):
        site.write(LIVE, history(*map(job, night[-2:])))
        for cluster in night:
            site.write(f"each/history.{cluster}.0", body(job(cluster)))
        site.cli("run")
    assert (clusters(site), site.value("select count(*) from gaps")) == ([1, 2, 3, 4, 5], 0)
    assert len(list((site.folder / "each").iterdir())) == 5


def test_a_per_job_file_is_opened_once_and_again_when_its_name_is_reused(site):
    site.configure('[sources.ap1]\nper_job_dir = "each"\n')
    site.write("each/history.1.0", body(job(1)))
    site.write("each/.history.2.0.tmp", "ClusterId = 2\n")
    site.write("each/history.3.0", body(job(3, wall=1234))[:-4])
    assert "middle of a line" in site.cli("run", status=1).err
    site.cli("run")
    assert last_load(site) == (0, 0, 0)
    os.replace(site.write("new", body(job(1, end=NOON + 999))), site.folder / "each/history.1.0")
    site.cli("run")
    assert (last_load(site), site.value("select count(*) from jobs")) == ((1, 1, 0), 2)


def test_a_voided_load_is_ignored_and_its_source_is_read_again(schedd):
    right = (schedd.folder / LIVE).read_text()
    schedd.write(LIVE, history(job(9, schedd="elsewhere")))
    schedd.cli("run", status=1)
    schedd.write(LIVE, right + record(job(3)))
    assert "-1" in schedd.cli("void", "ap1:2").out
    schedd.cli("void", "ap1:2", status=2)
    schedd.cli("run")
    assert (clusters(schedd), schedd.value("select count(*) from gaps")) == ([1, 2, 3], 0)
    schedd.cli("void", "ap1:1")
    assert clusters(schedd) == [3]
    schedd.cli("run")
    assert (clusters(schedd), last_load(schedd)) == ([1, 2, 3], (3, 2, 1))
    schedd.cli("verify")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (long_form(job(7), job(8)), "condor-ledger import"),
        (json.dumps([job(7)]), "condor-ledger import"),
    ],
    ids=["missing", "long", "json"],
)
def test_a_source_that_fails_costs_only_its_own_turn(schedd, content, message):
    schedd.configure(HISTORY + '[sources.other]\nhistory = "other"\n')
    if content:
        schedd.write("other", content)
    schedd.append(LIVE, job(3))
    assert message in schedd.cli("run", status=1).err
    assert clusters(schedd) == [1, 2, 3]
    assert "other failed in the last run" in schedd.cli("status", status=1).out
    schedd.cli("run", "--source", "ap1")
    assert "Did you mean ap1?" in schedd.cli("run", "--source", "ap", status=2).err


def test_files_from_both_sides_of_a_gap_do_not_cover_it(schedd):
    schedd.write("old/before", (schedd.folder / LIVE).read_text())
    lose_job_3(schedd)
    schedd.cli("run", status=1)
    schedd.cli("import", "old", LIVE)
    assert schedd.value("select count(*) from gaps") == 1
    schedd.write("elsewhere/within", history(job(3, end=NOON + 99)))
    (schedd.folder / "old/link").symlink_to("../elsewhere")
    schedd.cli("import", "old", LIVE)
    assert schedd.value("select count(*) from gaps") == 0

    schedd.cli("import", "old", LIVE)
    message = schedd.cli("void", "import:2", status=1).err
    assert "import:3 skipped jobs" in message
    assert "Gap ap1:2:history" in message


def test_a_per_job_folder_that_something_else_empties_covers_no_gap(site):
    site.configure(HISTORY + 'per_job_dir = "each"\n')
    for night, status in (([1, 2], 0), ([7, 8], 1)):
        site.write(LIVE, history(*map(job, night)))
        for path in site.folder.glob("each/*"):
            path.unlink()
        for cluster in night:
            site.write(f"each/history.{cluster}.0", body(job(cluster)))
        site.cli("run", status=status)
    assert site.rows("select input, after_job_id, before_job_id, is_open from gaps") == [
        ("history", job(2)["GlobalJobId"], job(7)["GlobalJobId"], True)
    ]


def test_deleting_per_job_files_spares_a_rotated_history_and_guards_void(site):
    site.configure('[sources.ap1]\nper_job_dir = "spool"\ndelete_per_job_files = true\n')
    rotation = site.write("spool/history.20260301T000000", history(job(1), job(2)))
    site.write("spool/history.3.0", body(job(3)))
    site.cli("run")
    assert list(rotation.parent.iterdir()) == [rotation]
    assert "--for-good" in site.cli("void", "ap1:1", status=2).err
    site.cli("void", "ap1:1", "--for-good")
    assert clusters(site) == []


def test_a_new_schedd_has_no_history_yet_but_a_typo_is_reported(site):
    site.write("spool/job_queue.log", "")
    site.configure(HISTORY)
    site.cli("run")
    site.configure(HISTORY.replace("/history", "/histroy"))
    assert "histroy: No such file" in site.cli("run", status=1).err


def test_a_damaged_rotation_does_not_hold_up_the_live_file(schedd):
    schedd.write(f"{LIVE}.20260301T000000.gz", gzip.compress(history(job(9)).encode())[:30])
    schedd.append(LIVE, job(3))
    assert "damaged or cut short" in schedd.cli("run", status=1).err
    assert (clusters(schedd), schedd.rows("from gaps")) == ([1, 2, 3], [])


def test_a_forgotten_kind_is_put_right_by_correcting_it(schedd):
    schedd.configure(HISTORY + 'kind = "ce"\n')
    schedd.cli("run", status=None)
    assert (clusters(schedd), sorted(schedd.by_cluster("owner", "ce_jobs"))) == ([], [1, 2])
