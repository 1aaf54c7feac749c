"""Whatever breaks, one more run gives the books of a clean run."""

import os
import resource
import shutil
import subprocess
import sys
import time
from contextlib import closing
from random import Random

import duckdb
import pytest

import condor_ledger
from support.ads import NOON, body, changed, job
from support.site import COMMAND, RECORDED, ROOT, Site

DAY = 86400
# Set KILLED_RUNS=200 for the long version.
KILLED_RUNS = int(os.environ.get("KILLED_RUNS", 2))


def copy_of(site, name):
    return Site(shutil.copytree(site.folder, site.folder.with_name(name)))


def clean_books(site):
    clean = copy_of(site, "clean")
    clean.cli("run")
    return clean.books()


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """The books of the recorded site."""
    return clean_books(Site(shutil.copytree(RECORDED, tmp_path_factory.mktemp("whole") / "site")))


def start(site, *arguments):
    quiet = subprocess.DEVNULL
    return subprocess.Popen([COMMAND, *arguments], cwd=site.folder, stdout=quiet, stderr=quiet)


def test_kill_9_at_the_steps_of_a_commit_and_a_build(site):
    site.configure(
        '[sources.ap1]\nhistory = "history"\nper_job_dir = "each"\ndelete_per_job_files = true\n'
    )
    site.append("history", job(1))
    (site.folder / "each").mkdir()
    site.cli("run")
    # Job 1 moves to another day, and job 3 exists only in a file that the run deletes.
    site.append("history", changed(job(1), CompletionDate=NOON + DAY), job(2, end=NOON + DAY))
    site.write("each/history.3.0", body(job(3, end=NOON + DAY)))
    expected = clean_books(site)
    killed = site.folder.with_name("killed")
    subprocess.run(
        [sys.executable, ROOT / "tests/support/killer.py", site.folder, killed, "run"],
        env=os.environ | {"KILL_EVERY": "3"},
        check=True,
    )
    assert len(list(killed.iterdir())) > 2
    for number, victim in enumerate(map(Site, sorted(killed.iterdir()))):
        assert victim.value("select count(*) from jobs") in (1, 3)
        victim.cli("run")
        assert victim.books() == expected, victim.folder
        assert victim.value("select count(*) from ads") == 4
        assert not list((victim.folder / "each").iterdir())
        assert len(list((victim.warehouse / "jobs").rglob("*.*"))) == 1
        if number % 8 == 0:
            victim.cli("verify")


def test_runs_killed_at_random_moments(recorded):
    clean = copy_of(recorded, "clean")
    began = time.monotonic()
    clean.process("run")
    seconds = time.monotonic() - began
    expected = clean.books()
    random = Random(9)
    for _ in range(KILLED_RUNS):
        shutil.rmtree(recorded.warehouse, ignore_errors=True)
        run = start(recorded, "run")
        time.sleep(random.uniform(0.2, 1) * seconds)
        run.kill()
        run.wait()
        recorded.cli("run")
        assert recorded.books() == expected


@pytest.mark.parametrize("limit_bytes", [100, 60_000])
def test_a_disk_that_takes_no_larger_file(recorded, expected, limit_bytes):
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, limit_bytes))  # noqa: E731
    assert "space" in recorded.process("run", status=1, preexec_fn=limit).err
    recorded.cli("run")
    assert recorded.books() == expected
    recorded.cli("verify")


def test_a_full_disk(recorded, expected):
    if os.geteuid() != 0:
        pytest.skip("mounting a small file system needs root")
    script = """mkdir warehouse && mount -t tmpfs -o size=120k none warehouse &&
                ! "$0" run && mount -o remount,size=50m warehouse && "$0" run && cp -r warehouse kept"""
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, COMMAND],
        cwd=recorded.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "No space left on device" in done.stderr
    assert "Traceback" not in done.stderr
    (recorded.folder / "kept").rename(recorded.warehouse)
    assert recorded.books() == expected


def test_three_runs_at_once(recorded, expected):
    assert [run.wait() for run in [start(recorded, "run") for _ in range(3)]] == [0, 0, 0]
    assert recorded.books() == expected
    assert recorded.value("select count(*) from ads") == 51 + 7 + 3
    recorded.cli("verify")


def test_a_reader_during_a_build_gets_one_whole_build(site):
    site.configure("[benchmarks]\ndefault = 1\n")
    site.load(*(job(n, end=NOON + n * DAY // 10) for n in range(1, 301)))
    seen = set()
    with closing(condor_ledger.connect(site.warehouse)) as early:
        for score in (2, 3):
            site.configure(f"[benchmarks]\ndefault = {score}\n")
            build = start(site, "rebuild")
            while build.poll() is None:
                seen.add(site.row("select count(*), sum(hepspec_hours) from jobs"))
                assert early.sql("select sum(hepspec_hours) from jobs").fetchall() == [(300,)]
    assert seen | {(300, 900)} <= {(300, 300), (300, 600), (300, 900)}
    assert site.value("select sum(hepspec_hours) from jobs") == 900


HOLDER = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
connection.sql(f"create {'temp' * (sys.argv[2] == 'True')} table mine as select 1")
print("holding", flush=True)
sys.stdin.readline()
print(connection.sql("select count(*) from jobs").fetchall()[0][0], flush=True)
"""


@pytest.mark.parametrize("read_only", [True, False])
def test_an_admin_who_keeps_the_catalog_open_blocks_nothing(site, read_only):
    site.needs_catalog = True
    site.load(job(1))
    catalog = site.warehouse / "ledger.duckdb"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER, catalog, str(read_only)], **pipes
    ) as holder:
        assert holder.stdout.readline() == "holding\n"
        site.load(job(2))
        with duckdb.connect(catalog, read_only=True) as fresh:
            assert fresh.sql("select count(*) from jobs").fetchall() == [(2,)]
        assert holder.communicate("\n")[0] == "1\n"
    site.cli("verify")


@pytest.mark.parametrize("name", ["moved", "it's [a] site=b ü*"])
def test_a_moved_warehouse_is_pointed_at_its_new_place_by_any_command(recorded, name):
    recorded.needs_catalog = True
    recorded.cli("run")
    expected = recorded.books()
    moved = Site(recorded.folder.rename(recorded.folder.with_name(name)))
    moved.needs_catalog = True
    moved.cli("sql", "select 1")
    with duckdb.connect(moved.warehouse / "ledger.duckdb", read_only=True) as connection:
        assert connection.sql("from jobs order by all").fetchall() == expected["jobs"]
        assert connection.sql("select count(*) from ads").fetchall() == [(61,)]
    moved.cli("run")
    assert moved.value("select sum(stored) from loads") == 61
    moved.cli("verify")


@pytest.mark.parametrize(
    "lost", ["jobs", "derived/parts/jobs", "derived jobs job_runs ce_jobs ledger.duckdb"]
)
def test_deleted_derived_tables_come_back_and_never_give_a_low_total(recorded, lost):
    recorded.needs_catalog = True
    recorded.cli("run")
    expected = recorded.books()
    subprocess.run(["rm", "-r", *lost.split()], cwd=recorded.warehouse, check=True)
    answer = recorded.cli("sql", "select count(*) from jobs", status=None)
    assert "51" in answer.out or "condor-ledger rebuild" in answer.err
    recorded.cli("verify", status=1)
    recorded.cli("run")
    assert recorded.books() == expected
    recorded.cli("verify")
