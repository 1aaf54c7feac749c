"""A new attribute, measure or report figure needs no migration."""

import json
import shutil
import subprocess
import sys

import pytest

from condor_ledger.ledger import kinds
from support.ads import Raw, at, job
from support.site import ROOT, Site

NEW_COLUMNS = ("acct_group_user", "cumulative_suspension_seconds")


def test_an_attribute_that_a_ledger_file_lacks_is_read_from_the_text(site, monkeypatch):
    values = [("ann", 90), (Raw('strcat("b", "o")'), Raw("3 * ClusterId")), ('a "b"', 1.5)]
    values += [(Raw("undefined"), "7"), (None, None), (Raw("Owner"), -5)]
    expected = [("ann", 90), ("bo", 3), ('a "b"', 1.5), (None, 7), (None, 0), ("alice", None)]

    def jobs(schedd):
        return [
            job(n, schedd=schedd, AcctGroupUser=user, CumulativeSuspensionTime=seconds)
            for n, (user, seconds) in enumerate(values)
        ]

    with monkeypatch.context() as patch:
        columns = kinds.RecordKind.columns

        def older(kind, *fields):
            """The writer asks without fields."""
            return {
                n: t for n, t in columns(kind, *fields).items() if fields or n not in NEW_COLUMNS
            }

        patch.setattr(kinds.RecordKind, "columns", older)
        site.load(*jobs("old"))
    site.load(*jobs("new"))
    site.cli("rebuild")
    first = site.warehouse / "ledger/job/import/00000001-0001.parquet"
    assert NEW_COLUMNS[1] not in [row[0] for row in site.rows(f"describe from '{first}'")]
    query = "select accounting_user, suspended_seconds from jobs order by schedd, cluster_id"
    assert site.rows(query) == expected * 2
    assert site.value("select count(*) from ads") == 12


@pytest.fixture
def later_version(tmp_path):
    """Runs a copy of the product with one more measure, added as docs/architecture.md says."""
    for folder in ("etl", "sql"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for path, before, after in (
        (
            "sql/columns.toml",
            "\n\n[jobs]\n",
            '\nnode_hours = "Wall time x nodes."\n\n[jobs]\n',
        ),
        (
            "sql/models/usage/measured_runs.sql",
            "\nfrom scored_runs",
            ",\n    run_seconds * nodes / 3600 as node_hours\nfrom scored_runs",
        ),
        (
            "etl/condor_ledger/reports/figures.py",
            "    user_count: int\n",
            "    user_count: int\n    node_hours: float | None = None\n",
        ),
    ):
        text = (tmp_path / path).read_text()
        assert text.count(before) == 1
        (tmp_path / path).write_text(text.replace(before, after))

    def run(site, *arguments):
        command = [sys.executable, "-m", "condor_ledger", *arguments]
        environment = {"PYTHONPATH": str(tmp_path / "etl")}
        done = subprocess.run(
            command, cwd=site.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_new_measure_reaches_every_total_and_adjusts_no_closed_month(later_version, tmp_path):
    site = Site(shutil.copytree(ROOT / "tests/data/format-1", tmp_path / "site"))

    def node_hours():
        views = ("jobs", "usage_daily", "usage_monthly", "closings", "adjustments")
        sums = ", ".join(f"(select sum(node_hours) from {view}) as {view}" for view in views)
        query = f"select {sums}, (select count(*) from adjustments) as changes"
        return list(json.loads(later_version(site, "sql", query, "--format", "json"))[0].values())

    assert node_hours() == [None, None, None, None, None, 1]
    site.append("history", job(8, end=at("2026-04-02 12:00"), wall=7200, cores=4))
    later_version(site, "run")
    later_version(site, "close", "2026-04")
    assert node_hours() == [7, 7, 7, 2, None, 1]
    totals = {}
    for month in ("2026-03", "2026-04"):
        later_version(site, "report", month, "--users", "--out", month)
        (path,) = site.folder.glob(f"{month}/*.json")
        totals[month] = json.loads(path.read_text())["total"].get("node_hours", "absent")
    assert totals == {"2026-03": "absent", "2026-04": 2}
