"""What each format shows, and what wrong settings lead to."""

import csv
import html
import json
import re
import subprocess
import sys
from io import BytesIO, StringIO

import openpyxl

from condor_ledger.reports import numerals
from support.ads import at, job
from support.documents import by_suffix, pdf_pages

ODD_NAMES = ["=1+1 <b>Müller</b>", "#panic() *x* $y$ {{ 7*7 }}", "<r>a & b</r>"]


def test_a_name_stays_text_and_a_number_a_number(site, files_of):
    site.load(*(job(n, cores=9 - n, ProjectName=name) for n, name in enumerate(ODD_NAMES, start=1)))
    written = files_of(site, "2026-03")
    assert sorted(written) == [
        f"report-2026-03.{s}" for s in ("csv", "html", "json", "pdf", "xlsx")
    ]
    files = by_suffix(written)

    assert [group["project"] for group in json.loads(files["json"])["groups"]] == ODD_NAMES
    for name in ODD_NAMES:
        assert name in pdf_pages(files["pdf"])[0]
        assert html.escape(name) in files["html"].decode()
    rows = list(csv.DictReader(StringIO(files["csv"].decode("utf-8-sig"))))
    assert [row["project"] for row in rows] == [f"'{ODD_NAMES[0]}", *ODD_NAMES[1:]]
    assert [float(row["core_hours"]) for row in rows] == [8, 7, 6]
    book = openpyxl.load_workbook(BytesIO(files["xlsx"]))
    columns = {column[0].value: column[1:] for column in book["Usage"].columns}
    assert [(c.value, c.data_type) for c in columns["Project"][:3]] == [(n, "s") for n in ODD_NAMES]
    assert [cell.value for cell in columns["Core-hours"]] == [8, 7, 6, 21]
    assert len(book["Summary"]._charts) == 1


def test_a_campus_pool_gets_a_report_in_core_hours(site, files_of):
    site.load(job(1, cores=100, end=at("2026-02-10 12:00")), job(2, cores=150))
    files = by_suffix(files_of(site, "2026-03"))
    pages = pdf_pages(files["pdf"])
    assert "delivered 150 core-hours" in pages[0] and "50.0% above that of February" in pages[0]
    shown = "".join(pages) + re.sub(r"(?s)<style>.*</style>", "", files["html"].decode())
    absent = ("HEPSPEC", "ledge ", "VO", "GPU", "kWh", "Grid", "Utilisation", "alice")
    assert [word for word in absent if word in shown] == []
    assert json.loads(files["json"])["total"]["hepspec_hours"] is None
    assert "alice" in "".join(pdf_pages(by_suffix(files_of(site, "2026-03", "--users"))["pdf"]))
    assert "no job" in pdf_pages(by_suffix(files_of(site, "2026-05"))["pdf"])[0]


def test_reports_need_no_htcondor(one_job, tmp_path):
    site = one_job.copy(tmp_path)
    code = """import sys
sys.modules.update(htcondor2=None, classad2=None)
from condor_ledger.cli import main
main()"""
    subprocess.run([sys.executable, "-c", code, "report", "2026-03"], cwd=site.folder, check=True)
    assert len(list((site.folder / "reports").iterdir())) == 5


def test_wrong_settings_name_their_cause_and_write_nothing(site):
    site.load(job(1))
    site.write("broken.png", b"\x89PNG\r\n\x1a\nnot really")
    site.write("overlap.csv", "vo,hepspec,valid_from\natlas,1,2025-04-01\nATLAS,2,2026-04-01\n")
    site.write("negative.csv", "vo,hepspec\natlas,-1\n")
    causes = {
        'reports.logo = "absent.png"': "cannot read the logo",
        'reports.logo = "overlap.csv"': "no PNG, JPEG or SVG",
        '[funders.a]\nvos = "x"\nlogo = "broken.png"': "the logo cannot be drawn",
        'pledges = "overlap.csv"': "line 3: atlas also stands on line 2",
        'pledges = "negative.csv"': "line 2: hepspec is -1",
        "reports.co2_grams_per_kwh = 200": "needs watts_per_core",
        'reports.email = "a@x.org, b@x.org"': "not one mail address",
        '[funders.a]\ntitle = "A"': "pays for nothing",
        '[funders."../a"]\nvos = "x"': "becomes a folder",
    }
    for settings, cause in causes.items():
        site.configure(settings)
        assert cause in site.cli("report", "2026-03", status=2).err
    assert not (site.folder / "reports").exists()
    site.configure("")
    assert "is a file" in site.cli("report", "2026-03", "--out", "overlap.csv", status=2).err


def test_rounding_hides_no_shortfall_and_no_small_share():
    assert [numerals.percent(share) for share in (0.99996, 1, 1e-6, 0)] == [
        *("99.9%", "100.0%", "<0.1%", "0.0%")
    ]
    assert [numerals.amount(hours) for hours in (1234.5678, 12.34, 0.001, 0)] == [
        *("1,235", "12.3", "<0.01", "0")
    ]
