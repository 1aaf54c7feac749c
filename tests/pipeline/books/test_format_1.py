"""A warehouse that format version 1 wrote. Every later version must open and extend it.

Never write tests/data/format-1 again. In March 2026 it holds, in HEPSPEC-hours: a routed job of
8 cores at 10 (80), a job that ran an hour at 10 and an hour at 20 (30), and one of 10. The month
was closed and published to APEL, and then a late job of 20 arrived.
"""

import shutil
from hashlib import sha256

import pytest

from support.ads import at, job
from support.site import ROOT, Site

TOTALS = "select month, count(*), sum(hepspec_hours) from jobs group by month order by month"


@pytest.fixture
def old(tmp_path):
    return Site(shutil.copytree(ROOT / "tests/data/format-1", tmp_path / "site"))


def test_it_opens_as_it_is(old):
    assert old.rows(TOTALS) == [("2026-03", 4, 140)]
    assert old.rows("select vo, ce from jobs where ce_job_id is not null") == [("atlas", "ce1")]
    assert old.rows("select note from gaps union all select note from rejects order by all") == [
        ("disk replaced",),
        ("no copy exists",),
    ]
    assert old.rows("select load_id from loads where is_voided") == [("import:2",)]
    # Its three runs started at 6.842380, 16.640293 and 25.049346 seconds past the minute.
    interval = old.value("select run_interval_seconds from sources where source = 'ap1'")
    assert interval == pytest.approx((25.049346 - 6.842380) / 2, abs=1e-9)


def test_its_closed_report_keeps_the_bytes_that_the_release_gave_it(old):
    """With --users it is rendered again, in today's layout, from the frozen figures."""
    old.cli("report", "2026-03", "--out", "march")
    frozen = {p.suffix: p.read_bytes() for p in old.warehouse.glob("ledger/*/*-report-0.*")}
    assert len(frozen) == 5
    assert {p.suffix: p.read_bytes() for p in old.folder.glob("march/*")} == frozen
    old.cli("report", "2026-03", "--users", "--out", "users")
    (figures,) = old.folder.glob("users/*.json")
    assert sha256(figures.read_bytes()).hexdigest()[:16] == "8c6317ccafbc690f"


@pytest.mark.parametrize("command", ["run", "rebuild"])
def test_it_is_extended_with_its_cursor_closing_and_publication_intact(old, command):
    old.cli(command)
    old.append("history", job(8, end=at("2026-04-02 12:00")))
    old.cli("run")
    assert old.value("select records_read from loads order by started_at desc limit 1") == 1
    assert old.rows(TOTALS) == [("2026-03", 4, 140), ("2026-04", 1, 10)]
    assert old.row("select jobs, hepspec_hours from closings") == (3, 120)
    assert old.row("select cause, hepspec_hours, reported_in from adjustments") == (
        "late job",
        20,
        "2026-04",
    )
    # None of its ads names an AcctGroupUser or was suspended.
    assert old.rows("select distinct accounting_user, suspended_seconds from jobs") == [(None, 0)]
    old.cli("verify")

    old.cli("report", "2026-03", "--out", "march")
    (frozen,) = old.warehouse.glob("ledger/attachments/*.pdf")
    assert [path.read_bytes() for path in old.folder.glob("march/*.pdf")] == [frozen.read_bytes()]
    old.configure(old.config.read_text() + 'submit_host = "renamed.example.org"\n')
    assert "ap1.example.org" in old.cli("export", "apel", "2026-03", "--out", "apel", status=1).err
    assert not list(old.folder.glob("apel/*"))


def test_what_the_release_billed_wrongly_is_corrected_by_adjustments(tmp_path):
    """The release wrote and closed this one too. Each of its six jobs ran for an hour on one core.

    Job 1 is honest, and job 2 lost 45 minutes in a restart. The owners of the others set
    RoutedToJobId, a CompletionDate in 2020, StarterExitStatus and EpochWriteDate.
    """
    old = Site(shutil.copytree(ROOT / "tests/data/format-1-disputed", tmp_path / "site"))
    totals = "select month, count(*), sum(core_hours) from jobs group by month order by month"
    changes = "select cause, sum(jobs), sum(core_hours) from adjustments group by all order by all"
    assert old.rows(totals) == [("2020-01", 1, 1), ("2026-03", 2, 1.25)]
    assert "2026-03: +2 jobs, +2.75 core-hours" in old.approved("run").err
    assert old.rows(totals) == [("2026-03", 4, 4)]
    assert old.rows(changes) == [("late job", 2, 2), ("usage corrected", 0, 0.75)]
    old.cli("import", "history", "--source", "ap1")
    assert old.rows(totals) == [("2026-03", 6, 6)]
    assert old.rows(changes) == [("late job", 4, 4), ("usage corrected", 0, 0.75)]
    assert old.row("select jobs, core_hours from closings") == (2, 1.25)
    old.cli("verify")
