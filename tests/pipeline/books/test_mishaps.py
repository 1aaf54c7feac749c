"""Ordinary operations that lose jobs. Each must leave a hole that touches the lost jobs' month."""

import gzip
import shutil
import time
from unittest import mock

import pytest

from condor_ledger.sources import folders
from support.ads import NOON, at, body, history, job
from support.site import Site

DAY = 86400
HISTORY = '[sources.ap]\nhistory = "spool/history"\n'


def jobs(first, last):
    return [job(n, end=NOON + 60 * n) for n in range(first, last + 1)]


def write_per_job_files(site, ads):
    for ad in ads:
        site.write(f"per-job/history.{ad['ClusterId']}.0", body(ad))


def finish(site, *ads):
    site.append("spool/history", *ads)
    write_per_job_files(site, ads)


def open_holes(site, month="2026-03"):
    touches = f"'{month}' between coalesce(first_month, '') and coalesce(last_month, '9')"
    return [kind for (kind,) in site.rows(f"select kind from holes where is_open and {touches}")]


@pytest.fixture(scope="module")
def ten_jobs_read(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("ten-jobs") / "site")
    site.configure(HISTORY)
    site.append("spool/history", *jobs(1, 10))
    site.cli("run")
    return site


@pytest.fixture
def ten_jobs(ten_jobs_read, tmp_path):
    return ten_jobs_read.copy(tmp_path)


def test_every_command_declares_a_history_that_was_restored_from_a_backup(ten_jobs):
    site = ten_jobs
    site.write("spool/history", history(*jobs(1, 5), *jobs(16, 20)))
    site.cli("run", status=1)
    assert open_holes(site) == ["gap"]
    for command in ("status", "monthly 2026-03", "export torque 2026-03 --out torque"):
        result = site.cli(*command.split(), status=1)
        assert "ap:2:history" in result.out + result.err, command
    assert site.cli("close", "2026-03", status=None).status

    site.load(*jobs(1, 20))
    assert (open_holes(site), site.value("select count(*) from jobs")) == ([], 20)


@pytest.mark.parametrize(("last_back", "holes"), [(10, []), (9, ["gap"])])
def test_an_emptied_history_is_a_hole_until_its_last_job_is_back(ten_jobs, last_back, holes):
    site = ten_jobs
    site.write("spool/history", "")
    site.cli("run", status=1)
    assert open_holes(site) == ["gap"]
    site.write("spool/history", history(*jobs(1, last_back), *jobs(11, 15)))
    site.cli("run", status=None)
    assert (open_holes(site), site.value("select count(*) from jobs")) == (holes, 15)


@pytest.mark.parametrize(("days_unread", "holes"), [(1, []), (18, ["gap"])])
def test_an_acceptance_does_not_cover_what_a_gap_swallows_while_nobody_reads(
    ten_jobs, days_unread, holes
):
    site = ten_jobs
    site.write("spool/history", "")
    site.cli("run", status=1)
    site.cli("resolve", "ap:2:history", "--note", "emptied by hand")
    site.append("spool/history", *jobs(30, 31))
    later = time.time() + days_unread * DAY
    with mock.patch.object(time, "time", lambda: later):
        site.cli("run", status=len(holes))
        assert open_holes(site) == holes
        assert site.value("select is_open from gaps") == bool(holes)
        site.cli("resolve", "ap:2:history", "--note", "the timer was off")
    assert open_holes(site) == []


def test_a_damaged_rotation_stays_a_hole_until_a_whole_copy_is_read(ten_jobs):
    site, whole = ten_jobs, history(*jobs(11, 200)).encode()
    old = (site.folder / "spool/history").rename(site.folder / "spool/history.20260310T130000")
    packed = gzip.compress(whole)
    cut = site.write("spool/history.20260310T160000.gz", packed[: len(packed) // 2])
    site.append("spool/history", *jobs(201, 210))
    site.cli("run", status=1)
    old.unlink()
    cut.unlink()
    site.cli("run")
    assert open_holes(site) == ["unread_file"]

    site.cli("import", site.write("from-tape", whole))
    assert (open_holes(site), site.value("select count(*) from jobs")) == ([], 210)


@pytest.mark.parametrize("name", ["ap", "renamed"])
@pytest.mark.parametrize(("last_back", "holes"), [(12, ["gap"]), (15, ["gap"]), (18, [])])
def test_a_history_that_is_back_must_hold_the_jobs_read_past_a_damaged_rotation(
    ten_jobs, name, last_back, holes
):
    site, rotation = ten_jobs, "spool/history.20260310T130000.gz"
    packed = gzip.compress(history(*jobs(1, 12)).encode())
    site.write(rotation, packed[: len(packed) // 2])
    for last in (15, 18):
        site.write("spool/history", history(*jobs(13, last)))
        site.cli("run", status=1)
    spool = (site.folder / "spool").rename(site.folder / "unmounted")
    site.cli("run", status=1)
    spool.rename(site.folder / "spool")

    site.write(rotation, packed)
    site.write("spool/history", history(*jobs(13, last_back), *jobs(25, 30)))
    site.configure(HISTORY.replace("sources.ap", f"sources.{name}"))
    site.cli("run", status=None)
    assert set(open_holes(site)) == set(holes)
    site.load(*jobs(1, 30))
    assert (open_holes(site), site.value("select count(*) from jobs")) == ([], 30)


def test_an_import_that_was_cut_short_is_a_hole_until_it_is_accepted(site):
    packed = gzip.compress(history(*jobs(1, 200)).encode())
    site.cli("import", site.write("old.gz", packed[: len(packed) // 2]), status=1)
    site.load(*jobs(300, 301))
    assert "unread_file" in open_holes(site)
    for (hole,) in site.rows("select distinct hole_id from holes"):
        site.cli("resolve", hole, "--note", "the tape is gone")
    assert site.rows("select distinct is_open, note from holes") == [(False, "the tape is gone")]


def test_a_gap_that_ends_at_a_late_job_reaches_to_the_time_of_the_read(site):
    march = at("2026-03-01 00:00")
    site.configure(HISTORY)
    site.append("spool/history", job(1, end=march - 5 * DAY), job(2, end=march - 2 * DAY))
    site.cli("run")
    site.write("spool/history", history(job(3, end=march - 4 * DAY), job(50, end=march + 10 * DAY)))
    site.cli("run", status=1)
    assert [open_holes(site, m) for m in ("2026-01", "2026-02", "2026-03")] == [
        [],
        ["gap"],
        ["gap"],
    ]


@pytest.mark.parametrize(("first_kept", "holes"), [(21, ["gap"]), (10, [])])
def test_a_renamed_source_must_reach_back_to_its_schedds_last_job(ten_jobs, first_kept, holes):
    ten_jobs.write("spool/history", history(*jobs(first_kept, 30)))
    ten_jobs.configure(HISTORY.replace("sources.ap", "sources.ap1"))
    ten_jobs.cli("run", status=len(holes))
    assert open_holes(ten_jobs) == holes


def test_a_source_that_was_renamed_twice_must_reach_the_last_job_of_its_latest_name(ten_jobs):
    site = ten_jobs
    site.configure(HISTORY.replace("sources.ap", "sources.second"))
    site.append("spool/history", *jobs(11, 20))
    site.cli("run")
    site.cli("run")
    site.configure(HISTORY.replace("sources.ap", "sources.third"))
    site.write("spool/history", history(*jobs(1, 15), *jobs(26, 30)))
    site.cli("run", status=1)
    assert open_holes(site) == ["gap"]


def test_a_void_of_what_cannot_be_read_again_is_a_hole(site):
    site.configure('[sources.ap]\nper_job_dir = "per-job"\n')
    for first in (1, 6, 11):
        write_per_job_files(site, jobs(first, first + 4))
        site.cli("run")
    for n in range(1, 11):
        (site.folder / f"per-job/history.{n}.0").unlink()
    site.cli("void", "ap:2", "--note", "read it again", status=None)
    site.cli("run", status=None)
    assert site.rows("select kind, jobs, first_month from holes") == [("voided_jobs", 5, "2026-03")]

    site.load(*jobs(6, 10))
    assert (open_holes(site), site.value("select count(*) from jobs")) == ([], 15)


@pytest.mark.parametrize("has_history", [True, False])
def test_a_ledger_that_was_restored_after_per_job_files_were_deleted(site, has_history):
    source = HISTORY if has_history else "[sources.ap]\n"
    site.configure(source + 'per_job_dir = "per-job"\ndelete_per_job_files = true\n')

    def night(first, status=0):
        site.write("spool/history", history(*jobs(first if first > 6 else 1, first + 4)))
        write_per_job_files(site, jobs(first, first + 4))
        site.cli("run", status=status)

    night(1)
    backup = shutil.copytree(site.warehouse, site.folder / "backup")
    night(6)
    shutil.rmtree(site.warehouse)
    backup.rename(site.warehouse)
    night(11, status=1)
    assert set(open_holes(site)) == {"gap"}


@pytest.mark.parametrize("kept", [10, 7])
def test_after_such_a_restore_only_a_history_with_all_those_jobs_closes_the_gap(site, kept):
    site.configure(HISTORY + 'per_job_dir = "per-job"\ndelete_per_job_files = true\n')
    for first in (1, 6):
        finish(site, *jobs(first, first + 4))
        site.cli("run")
        if first == 1:
            backup = shutil.copytree(site.warehouse, site.folder / "backup")
    shutil.rmtree(site.warehouse)
    backup.rename(site.warehouse)
    site.write("spool/history", history(*jobs(1, kept), *jobs(11, 15)))
    write_per_job_files(site, jobs(11, 15))
    site.cli("run", status=int(kept < 10))
    assert site.value("select count(*) from jobs") == kept + 5
    assert len(open_holes(site)) == (kept < 10)


@pytest.fixture
def emptied_folder(site):
    """Jobs 1 to 3 were read from the history and from per-job files, which the run deleted."""
    site.configure(HISTORY + 'per_job_dir = "per-job"\ndelete_per_job_files = true\n')
    finish(site, *jobs(1, 3))
    site.cli("run")
    return site


def test_a_late_job_that_the_unbroken_folder_also_brought_closes_a_gap(emptied_folder):
    site = emptied_folder
    site.write("spool/history", "")
    site.cli("run", status=1)
    finish(site, job(4, end=NOON - DAY))
    site.cli("run")
    # Another tool takes these jobs' files, so the folder will never hold a job that ended later.
    site.append("spool/history", *jobs(5, 8))
    site.cli("run")
    assert (open_holes(site), site.value("select count(*) from jobs")) == ([], 8)


@pytest.mark.parametrize("end", [NOON - DAY, NOON + 600])
def test_a_folder_that_was_lost_with_the_history_closes_no_gap(emptied_folder, end):
    site = emptied_folder
    finish(site, *jobs(4, 5))
    site.write("spool/history", "")
    shutil.rmtree(site.folder / "per-job")
    finish(site, job(6, end=end))
    site.cli("run", status=1)
    assert (set(open_holes(site)), site.value("select count(*) from jobs")) == ({"gap"}, 4)


def replace_folder(site):
    shutil.rmtree(site.folder / "per-job")
    (site.folder / "per-job").mkdir()


def delete_unreadable_file(site):
    with mock.patch.object(folders._Folder, "_read_file", side_effect=PermissionError(13, "No")):
        site.cli("run", status=1)
    (site.folder / "per-job/history.4.0").unlink()


@pytest.mark.parametrize("next_jobs", [jobs(5, 6), []], ids=["busy", "quiet"])
@pytest.mark.parametrize("mishap", [replace_folder, delete_unreadable_file])
def test_files_lost_from_a_folder_that_stands_alone_are_a_hole(site, mishap, next_jobs):
    site.configure('[sources.ap]\nper_job_dir = "per-job"\ndelete_per_job_files = true\n')
    write_per_job_files(site, jobs(1, 3))
    site.cli("run")
    write_per_job_files(site, jobs(4, 4))
    mishap(site)
    write_per_job_files(site, next_jobs)
    site.cli("run", status=1)
    assert open_holes(site) == ["gap"]
    write_per_job_files(site, jobs(7, 7))
    site.cli("run")
    assert open_holes(site) == ["gap"]
    site.load(*jobs(1, 7))
    assert (open_holes(site), site.value("select count(*) from jobs")) == ([], 7)


@pytest.mark.parametrize("last", [6, 4], ids=["busy", "quiet"])
@pytest.mark.parametrize("mishap", [replace_folder, delete_unreadable_file])
def test_files_lost_beside_an_unbroken_history_are_no_hole(emptied_folder, mishap, last):
    site = emptied_folder
    finish(site, *jobs(4, 4))
    mishap(site)
    finish(site, *jobs(5, last))
    site.cli("run")
    assert (open_holes(site), site.value("select count(*) from jobs")) == ([], last)


def test_a_clock_that_was_a_year_ahead_does_not_hide_a_later_failure(site):
    site.configure(HISTORY)
    site.append("spool/history", *jobs(1, 10))
    ahead = time.time() + 365 * DAY
    with mock.patch.object(time, "time", lambda: ahead):
        site.cli("run", status=None)
    (site.folder / "spool").rename(site.folder / "gone")
    site.cli("run", status=1)
    assert "ap failed in the last run" in site.cli("status", status=1).out


def test_an_adjustment_goes_to_the_month_after_the_latest_closed_one(site):
    site.load(*(job(n, end=NOON + 30 * n * DAY) for n in range(4)))
    for month in ("2026-03", "2026-05"):
        site.cli("close", month)
    site.load(job(9))
    assert site.rows("select month, reported_in from adjustments") == [("2026-03", "2026-06")]


def test_a_reject_makes_the_apel_export_incomplete(site):
    site.configure(f'site = "T2"\n{HISTORY}[apel]\ninclude_local = true\n')
    site.append("spool/history", job(1, x509UserProxyVOName="atlas", MachineAttrHEPSPEC0=10))
    site.append("spool/history", job(2, RemoteWallClockTime=None))
    site.cli("run", status=1)
    assert "ap:1" in site.cli("export", "apel", "2026-03", "--out", "apel", status=1).err


def test_no_build_uses_a_ledger_file_with_a_flipped_bit(ten_jobs):
    (path,) = ten_jobs.warehouse.glob("ledger/job/*/*.parquet")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.chmod(0o644)
    path.write_bytes(content)
    result = ten_jobs.cli("rebuild", status=None)
    assert result.status and path.name in result.err
    assert ten_jobs.row("select count(*), sum(core_hours) from jobs") == (10, 10)


def test_one_job_with_an_odd_date_does_not_open_the_books_earlier(site):
    site.configure(HISTORY)
    site.append("spool/history", *jobs(1, 5), job(6, end=at("2025-06-01 00:00")), *jobs(7, 9))
    site.cli("run")
    refusal = site.cli("close", "2026-01", status=None)
    assert refusal.status and "The records begin after this period" in refusal.err
