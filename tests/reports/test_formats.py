"""What each format shows, and what wrong settings lead to."""

import csv
import html
import json
import os
import re
import shutil
import subprocess
import sys
from io import BytesIO, StringIO

import openpyxl
import pytest
from pypdf import PdfReader

from condor_ledger.reports import numerals
from support.ads import at, job

ODD_NAMES = ["=1+1 <b>Müller</b>", "#panic() *x* $y$ {{ 7*7 }}", "<r>a & b</r>"]
PROBE = """
<iframe style="width: WIDTHpx; border: 0" srcdoc="PAGE" onload="
  const page = this.contentDocument, width = page.documentElement.clientWidth;
  const bars = [...page.querySelectorAll('.chart > svg > rect')].map(r => r.getBoundingClientRect());
  document.body.textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - width,
    bar_heights: bars.filter(bar => bar.width > 10 && bar.right <= width).map(bar => bar.height),
    names: [...page.querySelectorAll('tbody th')].map(cell => cell.textContent),
    requests: this.contentWindow.performance.getEntriesByType('resource').length,
  })"></iframe>
"""


def by_suffix(files):
    return {name.rpartition(".")[2]: content for name, content in files.items()}


def pdf_pages(content):
    return [" ".join(page.extract_text().split()) for page in PdfReader(BytesIO(content)).pages]


def in_chromium(page, width, folder):
    browser = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    probe = folder / "probe.html"
    framed = PROBE.replace("WIDTH", str(width)).replace("PAGE", html.escape(page))
    probe.write_text(f'<meta charset="utf-8">{framed}', encoding="utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--dump-dom",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags, f"--user-data-dir={folder / f'profile-{width}'}", probe.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown, re.DOTALL)[1]))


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


def test_200_groups_on_paper_on_a_desk_and_on_a_phone(site, files_of, tmp_path):
    names = [*ODD_NAMES, "x" * 90, *(f"project-{number:03}" for number in range(196))]
    earlier = job(999, cores=sum(range(1, 201)) // 2, end=at("2026-02-10 12:00"))
    site.load(earlier, *(job(n + 1, cores=200 - n, ProjectName=p) for n, p in enumerate(names)))
    files = by_suffix(files_of(site, "2026-03"))
    pages = pdf_pages(files["pdf"])
    assert "195 others" in pages[0]
    assert [name for name in names[4:] if name not in "".join(pages)] == []
    assert not re.search(r"https?:|<script|url\(|@import", files["html"].decode())
    for width in (360, 1280):
        seen = in_chromium(files["html"].decode(), width, tmp_path)
        assert (seen["overflow"], seen["requests"]) == (0, 0)
        assert set(names) <= set(seen["names"])
        february, march = seen["bar_heights"]
        assert march == pytest.approx(2 * february, abs=0.1)


def test_reports_need_no_htcondor(site):
    site.load(job(1))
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
