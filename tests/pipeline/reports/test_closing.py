"""A closed month stays as it was, and closed figures plus adjustments equal today's totals."""

import json
import shutil
from io import BytesIO

import pytest
from pypdf import PdfReader
from pytest import approx

from condor_ledger.ledger.entries import read_entries
from condor_ledger.periods import this_utc_month
from condor_ledger.storage.warehouse import Warehouse
from support.ads import at, job
from support.site import Site

CONFIG = """
site = "T2"
[benchmarks]
table = "hosts.csv"
htcondor = { SEC_PASSWORD = "hush" }
"""
HOURS = ["core_hours", "cpu_hours", "gpu_hours", "hepspec_hours", "unscaled_core_hours"]
HOURS += ["useful_core_hours", "wasted_core_hours"]
FUNDER = '[funders.council]\nprojects = ["Sky"]\n'
APRIL = at("2026-04-10 12:00")
LATE = job(3, end=at("2026-03-20 12:00"), cores=2, host="wn2")


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """March has 8 core-hours at 10 on wn1 and 1 at 20 on wn2. April has 1 at 20."""
    site = Site(tmp_path_factory.mktemp("loaded"))
    site.configure(CONFIG)
    site.write("hosts.csv", "host,score\nwn1,10\nwn2,20\n")
    site.load(job(1, cores=8, ProjectName="Sky"), job(2, host="wn2"), job(9, end=APRIL, host="wn2"))
    return site


@pytest.fixture
def march(loaded, tmp_path):
    return Site(shutil.copytree(loaded.folder, tmp_path / "site"))


def assert_balanced(site):
    sums = ", ".join(f"coalesce(sum({name}), 0)" for name in HOURS)
    for (month,) in site.rows("select month from closings"):
        where = f"where month = '{month}'"
        booked = f"from closings {where} union all by name from adjustments {where}"
        today = site.row(f"select count(*), {sums} from jobs {where}")
        assert site.row(f"select sum(jobs), {sums} from ({booked})") == approx(today)


def changes(site):
    return site.rows("""select reported_in, is_booked, cause, jobs, core_hours, hepspec_hours
                        from adjustments order by all""")


def test_a_late_job_and_a_corrected_score_go_to_the_next_report(march, files_of, figures_of):
    march.configure(CONFIG + FUNDER)
    draft = figures_of(march, "2026-03")
    assert "2 jobs, 9.00 core-hours, 100.00 HEPSPEC-hours" in march.cli("close", "2026-03").out
    sent, frozen = files_of(march, "2026-03"), figures_of(march, "2026-03")
    assert frozen == draft | {"closing": frozen["closing"]}
    assert changes(march) == []

    march.write("hosts.csv", "host,score\nwn1,12.5\nwn2,20\n")
    march.load(LATE, status=1)
    march.cli("approve")

    assert len(sent) == 10
    assert files_of(march, "2026-03") == sent
    assert changes(march) == [
        ("2026-04", False, "late job", 1, 2, 40),
        ("2026-04", False, "score changed", 0, 0, 8 * 2.5),
    ]
    assert_balanced(march)

    files = files_of(march, "2026-04")
    april = json.loads(files["T2-2026-04.json"])
    found = [(a["month"], a["cause"], a["hepspec_hours"]) for a in april["adjustments"]]
    assert found == [("2026-03", "late job", 40), ("2026-03", "score changed", 20)]
    assert april["total"]["hepspec_hours"] == 20
    assert [month["hepspec_hours"] for month in april["trend"]] == [160, 20]
    pages = [page.extract_text() for page in PdfReader(BytesIO(files["T2-2026-04.pdf"])).pages]
    assert "+60 HEPSPEC-hours" in pages[0]
    for text in ("".join(pages), files["T2-2026-04.html"].decode()):
        assert "late job" in text and "score changed" in text
    funded = json.loads(files["council/T2-council-2026-04.json"])
    assert [a["cause"] for a in funded["adjustments"]] == ["score changed"]

    restated = json.loads(files_of(march, "2026-03", "--restated")["T2-2026-03-restated.json"])
    assert (restated["total"]["jobs"], restated["total"]["hepspec_hours"]) == (3, 160)
    assert [a["is_in_period"] for a in restated["adjustments"]] == [True, True]


def test_an_adjustment_is_reported_once_and_survives_a_rebuild(march, files_of, figures_of):
    march.cli("close", "2026-03")
    march.load(LATE)
    march.cli("close", "2026-04")
    april = files_of(march, "2026-04")
    assert figures_of(march, "2026-05")["adjustments"] == []

    march.write("hosts.csv", "host,score\nwn1,10\nwn2,21\n")
    shutil.rmtree(march.warehouse / "derived")
    march.approved("rebuild")

    assert changes(march) == [
        ("2026-04", True, "late job", 1, 2, 40),
        *[("2026-05", False, "score changed", 0, 0, hours) for hours in (1, 1, 2)],
    ]
    assert_balanced(march)
    assert files_of(march, "2026-04") == april
    assert figures_of(march, "2026-Q1")["total"]["hepspec_hours"] == 80 + 3 * 21
    march.cli("verify")


def test_every_other_cause_of_change(march):
    march.load(job(4, end=at("2026-03-05 12:00"), cores=4))
    march.cli("close", "2026-03")
    march.cli("void", "import:2")
    march.configure(CONFIG + '[[mapping]]\nproject_name = "Sky"\nvo = "astro"\n')
    # A fuller copy of the second job, which ran on until the next day.
    queued = job(2)["QDate"]
    march.load(
        job(2, host="wn2", queued=queued, wall=25 * 3600, end=at("2026-03-11 12:00")), status=1
    )
    march.cli("approve")

    assert [row[2:] for row in changes(march)] == [
        ("attribution changed", -1, -8, -80),
        ("attribution changed", 1, 8, 80),
        ("job withdrawn", -1, -4, -40),
        ("usage corrected", -1, -1, -20),
        ("usage corrected", 1, 25, 500),
    ]
    assert_balanced(march)


def test_a_late_job_comes_and_goes_in_a_month_closed_empty_and_out_of_order(march, figures_of):
    for month in ("2024-02", "2024-01"):
        march.cli("close", month)
    march.load(job(6, end=at("2024-02-29 23:59"), cores=3))
    assert changes(march) == [("2024-03", False, "late job", 1, 3, 30)]
    assert_balanced(march)
    assert figures_of(march, "2024-03")["adjustments"][0]["core_hours"] == 3
    march.cli("void", "import:2")
    assert changes(march) == []


def test_closing_builds_first_and_keeps_the_rules_without_secrets(march):
    table = "host,score\nwn1,11\nwn2,20\n"
    march.write("hosts.csv", table)
    march.cli("close", "2026-03", "--note", "sent")
    assert march.row("select hepspec_hours, note from closings") == (108, "sent")
    warehouse = Warehouse.open(march.warehouse)
    (entry,) = read_entries(warehouse, "close")
    assert entry.read_attachment(warehouse, "host-table.csv") == table.encode()
    settings = entry.read_attachment(warehouse, "configuration.json")
    assert json.loads(settings)["site"] == "T2" and b"hush" not in settings


def test_refusals(march):
    assert "has not ended" in march.cli("close", this_utc_month(), status=2).err
    assert "not a month" in march.cli("close", "2026-Q1", status=2).err
    assert march.rows("from closings") == []
    march.cli("close", "2026-3")
    assert march.rows("select month from closings") == [("2026-03",)]
    assert "closed already" in march.cli("close", "2026-03", status=2).err
    assert march.value("select count(*) from closings") == 1


def test_a_closed_report_ignores_later_settings_and_notices_damage(march, files_of, figures_of):
    march.cli("close", "2026-03")
    sent = files_of(march, "2026-03")
    march.configure(CONFIG.replace("T2", "T3") + FUNDER)
    assert files_of(march, "2026-03") == sent
    assert "--restated" in march.cli("report", "2026-03", "--funder", "council", status=2).err
    users = figures_of(march, "2026-03", "--users")["users"]
    assert [(user["owner"], user["core_hours"]) for user in users] == [("alice", 8), ("alice", 1)]

    (path,) = march.warehouse.glob("ledger/attachments/*.pdf")
    path.write_bytes(b"forged")
    assert "was changed" in march.cli("report", "2026-03", status=1).err
