"""The histories of a real pool, against figures worked out from `condor_history -af`."""

import csv
import json
from itertools import permutations

import pyarrow.dataset
import pytest

from support.site import RECORDED

EXPORTS = ["ap1.json", "ap1.jsonl", "ap1.long", "ap1.xml"]
AS_EXPECTED = """
    select
        global_job_id, ad_attr(ad, 'Case') as "case", status, epoch(ended_at) as ended_at_epoch,
        wall_seconds, cpu_seconds, cores, host, hepspec_per_core, benchmark_source,
        round(core_hours * 3600, 6) as core_seconds, round(hepspec_hours * 3600, 6) as hepspec_seconds,
        ce, ce_job_id
    from jobs join (select distinct ad_hash, ad from ads) using (ad_hash)
"""


def typed(cell):
    return float(cell) if cell.isdecimal() else cell or None


def test_run_gives_exactly_the_expected_jobs(recorded):
    recorded.process("run")
    with (RECORDED / "expected.csv").open() as file:
        expected = [
            {name: typed(cell) for name, cell in row.items()} for row in csv.DictReader(file)
        ]
    found = json.loads(recorded.process("sql", AS_EXPECTED, "--format", "json").out)
    assert len(found) == 51
    assert {row["global_job_id"]: row for row in found} == {
        row["global_job_id"]: row for row in expected
    }
    assert recorded.row(
        "select sum(core_hours) * 3600, sum(hepspec_hours) * 3600 from usage_monthly"
    ) == pytest.approx((251, 4105))
    assert recorded.row(
        "select sum(incoming), sum(never_routed), sum(rerouted), sum(unjoined) from ce_reconciliation"
    ) == (7, 1, 1, 0)


def test_a_second_run_adds_nothing_and_pyarrow_reads_the_same_rows(built_recording, tmp_path):
    recorded = built_recording.copy(tmp_path)
    before = recorded.books(), recorded.value("select count(*) from ads")
    assert "No month's totals moved" in recorded.cli("run").out
    assert (recorded.books(), recorded.value("select count(*) from ads")) == before
    table = pyarrow.dataset.dataset(recorded.warehouse / "jobs", partitioning="hive").to_table()
    assert sorted(table["global_job_id"].to_pylist()) == [row[0] for row in before[0]["jobs"]]
    assert set(table["month"].to_pylist()) == {"2026-12"}


def test_epochs_and_the_vo_map_rederive_the_past(built_recording, tmp_path):
    recorded = built_recording.copy(tmp_path)
    text = recorded.config.read_text().replace(
        "[sources.ap1]", '[sources.ap1]\nepochs = "ap1/epoch_history"'
    )
    recorded.configure('vo_map = "apel_acct_group.map"\n' + text)
    recorded.cli("run")
    assert recorded.value("select sum(hepspec_hours) * 3600 from jobs") == pytest.approx(4055)
    assert recorded.rows(
        "select runs, round(hepspec_hours * 3600, 6), is_estimated from jobs "
        "where cluster_id = 12 order by schedd"
    ) == [(2, 310, False), (1, 380, True)]
    assert recorded.rows(
        "select host, wall_seconds, cpu_seconds, hepspec_per_core from job_runs "
        "where global_job_id like 'ap1%#12.0#%' order by run_number"
    ) == [("wn1.example.org", 5, 3, 10), ("wn2.example.org", 13, 0, 20)]
    assert recorded.rows("select vo, count(*) from jobs group by vo order by vo") == [
        ("atlas", 5),
        ("cms", 2),
        (None, 44),
    ]
    recorded.cli("verify")


@pytest.mark.parametrize("name", EXPORTS)
def test_each_full_export_holds_the_same_ads_as_the_history(site, name):
    site.cli("import", RECORDED / "exports" / name)
    assert site.row("select count(*), sum(wall_seconds) from jobs") == (27, 119)
    assert (
        site.value("select project from jobs where cluster_id = 8")
        == '=1+1 <b>Müller</b> "q" C:\\dir *** a = b'
    )


def test_a_projected_export_rejects_its_removed_jobs_until_a_fuller_copy_comes(site):
    result = site.cli("import", RECORDED / "exports/ap1-projected.json", status=1)
    assert "condor_history -long" in result.err
    assert site.row("select count(*), sum(wall_seconds) from jobs where 'partial' in flags") == (
        21,
        103,
    )
    assert site.value("select count(*) from rejects where is_open") == 6
    site.cli("status", status=1)
    site.cli("import", RECORDED / "ap1/history")
    assert site.row("select count(*), count(*) filter (is_open) from rejects") == (6, 0)
    assert site.row("select count(*), count(*) filter (len(flags) > 0) from jobs") == (27, 0)
    site.cli("status")


@pytest.mark.parametrize("order", list(permutations(range(6)))[239::239][:2])
def test_all_copies_in_any_order_are_one_set_of_jobs(site, order):
    files = [*(f"exports/{name}" for name in (*EXPORTS, "ap1-projected.json")), "ap1/history"]
    for number in order:
        site.cli("import", RECORDED / files[number], status=None)
    assert site.row("select count(*), sum(core_hours) * 3600 from jobs") == pytest.approx((27, 132))
