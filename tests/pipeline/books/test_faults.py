"""Whatever breaks, one more run gives the books of a clean run."""

import resource
import subprocess
import sys
from contextlib import closing

import duckdb
import pytest

import condor_ledger
from support.ads import NOON, job
from support.faults import DAY, start
from support.site import Site

# Set KILLED_RUNS=200 for the long version.


@pytest.mark.parametrize("limit_bytes", [100, 60_000])
def test_a_disk_that_takes_no_larger_file(recorded, expected, limit_bytes):
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, limit_bytes))  # noqa: E731
    assert "space" in recorded.process("run", status=1, preexec_fn=limit).err
    recorded.cli("run")
    assert recorded.books() == expected
    recorded.cli("verify")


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
    recorded.cli("run")
    expected = recorded.books()
    moved = Site(recorded.folder.rename(recorded.folder.with_name(name)))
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
def test_deleted_derived_tables_come_back_and_never_give_a_low_total(
    built_recording, tmp_path, lost
):
    recorded = built_recording.copy(tmp_path)
    expected = recorded.books()
    subprocess.run(["rm", "-r", *lost.split()], cwd=recorded.warehouse, check=True)
    answer = recorded.cli("sql", "select count(*) from jobs", status=None)
    assert "51" in answer.out or "condor-ledger rebuild" in answer.err
    recorded.cli("verify", status=1)
    recorded.cli("run")
    assert recorded.books() == expected
    recorded.cli("verify")
