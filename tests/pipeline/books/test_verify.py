"""`verify` finds every kind of damage, and a damaged ledger never builds to a lower total."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.stored import built_manifest
from condor_ledger.config.model import Limits
from condor_ledger.health.of_tables import check_findings
from condor_ledger.pipeline.verifying import tables_with_repeated_keys
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform import plan, single_tables
from condor_ledger.transform.totals import Summing
from support.ads import NOON, job, long_form, machine
from support.site import Site


@pytest.fixture(scope="module")
def three_loads(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("three"))
    for cluster in (1, 2, 3):
        site.load(job(cluster, end=NOON + cluster * 86400))
    site.cli("verify")
    return site


@pytest.fixture
def books(three_loads, tmp_path):
    return Site(shutil.copytree(three_loads.folder, tmp_path / "site"))


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("ledger/job/import/*2-*", flip_a_byte, "was changed"),
        ("ledger/job/import/*2-*", lambda path: path.unlink(), "is missing"),
        ("ledger/loads/import/*2.json", lambda path: path.unlink(), "00000002.json is missing"),
        ("ledger/loads/import/*3.json", lambda path: path.unlink(), "00000003.json is missing"),
        (
            "ledger/loads/import/*1.json",
            lambda path: path.write_text(json.dumps(json.loads(path.read_text()) | {"files": []})),
            "was changed",
        ),
    ],
    ids=["changed file", "lost file", "lost record", "lost last record", "edited record"],
)
def test_damage_to_the_ledger(books, pattern, damage, message):
    (path,) = books.warehouse.glob(pattern)
    damage(path)
    assert message in books.cli("verify", status=1).err
    assert path.name in books.cli("rebuild", status=1).err
    assert books.value("select count(*) from jobs") == 3


def test_damage_to_the_partitions_is_found_and_mended(books):
    first, second, _ = sorted(books.warehouse.glob("jobs/*/*.parquet"))
    flip_a_byte(first)
    pq.write_table(pq.ParquetFile(second).read(), second.with_name("copy.parquet"))
    message = books.cli("verify", status=1).err
    assert "was changed" in message
    assert "copy.parquet is from no build" in message
    books.cli("rebuild")
    books.cli("verify")


def test_tables_that_do_not_follow_from_the_ledger(books, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(plan, "days_of_changed_ads", lambda _: set())
        books.load(job(4))
    assert "jobs differs from the ledger" in books.cli("verify", status=1).err


def test_small_tables_that_do_not_follow_from_the_ledger(books, monkeypatch):
    books.write("hosts.csv", "host,score,cores\nwn1,80,8\n")
    books.configure('[benchmarks]\ntable = "hosts.csv"\n')
    books.cli("import", books.write("machines", long_form(machine("wn2", NOON))))
    books.cli("close", "2026-03")
    names, whole = (
        ("load_index", "machine_spans", "capacity", "closings"),
        single_tables.write_tables,
    )

    def lossy(warehouse, tables):
        return whole(warehouse, {n: rows.slice(int(n in names)) for n, rows in tables.items()})

    with monkeypatch.context() as patch:
        patch.setattr(single_tables, "write_tables", lossy)
        books.cli("rebuild")
    message = books.cli("verify", status=1).err
    assert [name for name in names if f"{name} differs from the ledger" not in message] == []


def test_settings_that_change_no_job_are_no_damage(books):
    books.configure('[generations]\nold = "wn*"\n')
    assert "capacity follows older settings" in books.cli("verify").err


@pytest.mark.parametrize(
    ("check", "table", "sabotage"),
    [
        ("unique_jobs", "jobs", "from real union all from real"),
        (
            "runs_sum_to_jobs",
            "job_runs",
            "select * replace (core_hours * 1.001 as core_hours) from real",
        ),
    ],
)
def test_each_check_can_fail(books, check, table, sabotage):
    warehouse = Warehouse.open(books.warehouse)
    manifest = built_manifest(warehouse)
    with Summing(warehouse, manifest, Limits()) as queries:
        queries.list_days(manifest.days)
        assert list(check_findings(queries)) == []
        queries.connection.register("real", queries.table(f"stored.{table}"))
        queries.supply(f"stored.{table}", queries.connection.sql(sabotage).to_arrow_table())
        assert check in [each.kind for each in check_findings(queries)]


def test_a_repeated_key_in_a_stored_table_is_found(books):
    with QuerySession(
        warehouse := Warehouse.open(books.warehouse), built_manifest(warehouse)
    ) as queries:
        assert list(tables_with_repeated_keys(queries)) == []
        queries.supply("stored.job_runs", queries.table("job_runs").take([0, 0, 1]))
        assert list(tables_with_repeated_keys(queries)) == ["job_runs"]


def test_a_warehouse_of_a_newer_format_is_refused_untouched(books):
    books.write("warehouse/ledger/format.json", '{"format": 99}')
    before = {path: path.stat().st_mtime_ns for path in books.warehouse.rglob("*")}
    for command in (
        ["import", "import.ads"],
        ["rebuild"],
        ["sql", "select 1"],
        ["verify"],
        ["status"],
    ):
        assert "Upgrade condor-ledger" in books.cli(*command, status=2).err
    assert {path: path.stat().st_mtime_ns for path in books.warehouse.rglob("*")} == before
