"""Every hole is declared, in the month that it belongs to."""

import time
from io import BytesIO
from unittest import mock

import pytest
from pypdf import PdfReader

from condor_ledger.periods import Period, add_months, this_utc_month
from condor_ledger.reports.completeness import assess
from condor_ledger.reports.window import Window
from support.ads import at, history, job

AP1 = '[sources.ap1]\nhistory = "ap1/history"\n'


def reasons(site, month="2026-03"):
    books = site.open()
    window = Window.of(Period.of_month(month), books.manifest)
    return assess(books.config, books.warehouse, window).completeness.problems


def first_page(files):
    (pdf,) = (content for name, content in files.items() if name.endswith(".pdf"))
    return " ".join(PdfReader(BytesIO(pdf)).pages[0].extract_text().split())


@pytest.fixture
def polled(site):
    site.configure(AP1)
    site.append("ap1/history", job(1, end=at("2026-02-10 12:00")), job(2))
    return site


def test_a_run_that_finds_nothing_new_changes_no_byte(polled, files_of):
    polled.cli("run")
    before = files_of(polled, "2026-03")
    polled.cli("run")
    polled.cli("rebuild")
    assert files_of(polled, "2026-03") == before
    assert reasons(polled) == []
    assert "Incomplete" not in first_page(before)
    polled.cli("close", "2026-03")


def test_a_source_last_read_before_the_months_end(polled, files_of):
    clock = mock.Mock(time=lambda: at("2026-03-31 23:00"))
    with mock.patch("condor_ledger.sources.extract.time", clock):
        polled.cli("run", status=1)
    assert reasons(polled, "2026-02") == []
    (reason,) = reasons(polled)
    assert "ap1 was last read on 31 March 2026, 23:00 UTC" in reason
    assert "Incomplete. The figures may be too low." in first_page(files_of(polled, "2026-03"))
    assert "--incomplete" in polled.cli("close", "2026-03", status=2).err
    polled.cli("run")
    assert reasons(polled) == []


def test_a_source_that_fails_can_be_closed_over(polled, files_of):
    polled.configure(AP1 + AP1.replace("ap1", "ap2"))
    polled.cli("run", status=1)
    assert reasons(polled) == ["The source ap2 has never been read in full."]
    assert "ap2" in polled.cli("close", "2026-03", "--incomplete").err
    assert "ap2 has never been read" in first_page(files_of(polled, "2026-03"))


def test_imports_stand_in_for_configured_sources(polled):
    polled.load(job(1))
    assert reasons(polled) == []
    assert "no job from this period" in reasons(polled, "2026-01")[0]
    polled.cli("close", "2026-03")


def test_a_gap_touches_its_own_months_and_stays_declared(polled, files_of, figures_of):
    polled.cli("run")
    (polled.folder / "ap1/history").unlink()
    polled.write("ap1/history", history(job(7, end=at("2026-04-02 06:00"))))
    with mock.patch("time.time", lambda: at("2026-04-03 00:00")):
        polled.cli("run", status=1)
    polled.cli("run", status=None)
    months = ("2026-02", "2026-03", "2026-04", "2026-05")
    assert [len(reasons(polled, month)) for month in months] == [0, 1, 1, 0]
    assert "between 10 March 2026, 12:00 UTC and 3 April 2026, 00:00 UTC" in reasons(polled)[0]
    assert "1 known hole" in figures_of(polled, "2026-05")["completeness"]["remarks"][-1]

    polled.cli("resolve", polled.value("select gap_id from gaps"), "--note", "disk replaced")
    assert reasons(polled) == []
    polled.cli("close", "2026-03")
    page = first_page(files_of(polled, "2026-03"))
    assert "Incomplete" in page and "disk replaced" in page


def test_a_rejected_record_belongs_to_the_month_of_its_end(polled):
    polled.append("ap1/history", job(3, RemoteWallClockTime=None))
    polled.cli("run", status=1)
    assert reasons(polled) == ["1 record from ap1 could not be read (reference ap1:1)."]
    assert reasons(polled, "2026-02") == reasons(polled, "2026-04") == []
    polled.load(job(3))
    assert reasons(polled) == []


def test_a_grid_job_whose_usage_never_arrived(polled):
    ce = '[sources.ce]\nkind = "ce"\nhistory = "ce/history"\nroutes_to = "ap1.example.org"\n'
    polled.configure(AP1 + ce)
    polled.append("ce/history", job(5, schedd="ce", RoutedToJobId="77.0"))
    polled.cli("run", status=1)
    (reason,) = reasons(polled)
    assert "no usage record for 1 grid job that ce saw end on 10 March 2026" in reason
    assert reasons(polled, "2026-02") == reasons(polled, "2026-04") == []


def test_a_year_to_date_that_starts_before_the_records(site, files_of):
    site.configure('pledges = "pledges.csv"\n')
    site.write("pledges.csv", "vo,hepspec\natlas,10\n")
    site.load(job(1))
    assert "year to date may read too low" in first_page(files_of(site, "2026-03"))
    assert "records begin" not in first_page(files_of(site, "2026-05"))


def test_a_running_month_says_so_and_prorates_its_pledge(site, files_of, figures_of):
    now = int(time.time())
    site.configure('pledges = "pledges.csv"\n')
    site.write("pledges.csv", "vo,hepspec\natlas,10\n")
    site.load(job(1, end=now))
    assert "Unfinished." in first_page(files_of(site, this_utc_month()))
    pledged = figures_of(site, this_utc_month())["pledges"]["total"]["pledged_hepspec_hours"]
    assert pledged == 10 * 24 * time.gmtime(now).tm_mday
    assert "has not begun" in site.cli("report", add_months(this_utc_month(), 1), status=2).err
