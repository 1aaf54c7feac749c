"""Every total is the sum of its rows, in every format."""

import csv
import html
import json
import re
from io import BytesIO, StringIO

import openpyxl
import pytest
from pypdf import PdfReader
from pytest import approx

from condor_ledger.periods import add_months, this_utc_month
from support.ads import at, job

RATIOS = ("CPU efficiency", "Of ")


def shown_number(text):
    found = re.fullmatch(r"([+\u2212]?)([\d,.]+)%?", text)
    return float(found[2].replace(",", "")) * (-1 if found[1] == "\u2212" else 1) if found else 0


def cells_in(row):
    cells = re.findall(r"(?s)<t[hd][ >].*?</t[hd]>", row)
    return [html.unescape(re.sub(r"(?s)<.*?>", "", cell)).strip() for cell in cells]


def check_totals(files):
    """Returns how many columns were added up."""
    files = {name.rpartition(".")[2]: content for name, content in files.items()}
    figures, checked = json.loads(files["json"]), 0
    for sheet in openpyxl.load_workbook(BytesIO(files["xlsx"])):
        *rows, last = sheet.values
        for header, *cells, total in zip(*rows, last, strict=True) if last[0] == "Total" else ():
            if isinstance(total, int | float) and not header.startswith(RATIOS):
                assert sum(cell or 0 for cell in cells) == approx(total), (sheet.title, header)
                checked += 1
    pdf = " ".join(
        " ".join(p.extract_text() for p in PdfReader(BytesIO(files["pdf"])).pages).split()
    )
    for table in re.findall(r"(?s)<table.*?</table>", files["html"].decode()):
        *rows, last = map(cells_in, re.findall(r"(?s)<tr>.*?</tr>", table))
        for header, *cells, total in zip(*rows, last, strict=True) if last[0] == "Total" else ():
            if not header.startswith(RATIOS):
                # Each printed number is rounded.
                assert sum(map(shown_number, cells)) == approx(
                    shown_number(total), abs=len(cells) / 2
                )
                assert total in pdf
    rows = list(csv.DictReader(StringIO(files["csv"].decode("utf-8-sig"))))
    for name in ("jobs", "core_hours", "hepspec_hours"):
        total = approx(figures["total"][name])
        assert sum(float(row[name] or 0) for row in rows) == total
        parts = [
            "groups",
            "origins",
            "outcomes",
            *["trend"] * (figures["first_month"] != figures["last_month"]),
        ]
        assert [sum(row[name] or 0 for row in figures[part]) for part in parts] == [total] * len(
            parts
        )
    for pledges in filter(None, (figures["pledges"], figures["pledges_year_to_date"])):
        row = pledges["total"]
        difference = row["delivered_hepspec_hours"] - row["pledged_hepspec_hours"]
        assert row["beyond_pledge_hepspec_hours"] == approx(difference)
    return checked


@pytest.mark.parametrize(
    "months", [(-1, -1), (-8, 3), (-20, -9)], ids=["month", "running", "short"]
)
def test_the_demos_reports_add_up(demo, files_of, months):
    period = "..".join(add_months(this_utc_month(), number) for number in months)
    files = files_of(demo, period)
    for folder in ("", "physics", "campus"):
        assert check_totals({n: c for n, c in files.items() if n.rpartition("/")[0] == folder}) > 10


def test_a_campus_report(site, files_of, figures_of):
    site.configure("""
        pledges = "pledges.csv"
        projects = "projects.csv"
        benchmarks.default = 10
        [funders.dean]
        departments = ["life sciences"]
        unit = "core_hours"
        year_start_month = 1
    """)
    site.write("projects.csv", "project,department\nbio,Life sciences\nchem,Chemistry\n")
    site.write("pledges.csv", "vo,hepspec,valid_from\nBio,1,2026-03-01\nchem,1,2026-03-01\n")
    site.load(
        job(1, cores=2000, ProjectName="bio", end=at("2025-03-10 12:00")),
        job(2, cores=100, ProjectName="bio", end=at("2025-03-11 12:00")),
        job(3, cores=1050, ProjectName="bio"),
        job(4, cores=2, ProjectName="chem"),
        job(5, AcctGroup="group_physics"),
    )
    files = files_of(site, "2026-03")
    page = " ".join(files["report-2026-03.html"].decode().split())
    assert check_totals({name: content for name, content in files.items() if "/" not in name})
    assert "group_physics (accounting group)" in page
    assert "Data up to 31 March 2026" in page
    pledges = json.loads(files["report-2026-03.json"])["pledges"]
    assert [row["delivered_hepspec_hours"] for row in pledges["vos"]] == [10_500, 20]
    deans = files["dean/report-dean-2026-03.html"].decode()
    assert "50.0% below that of the same period of last year, when 2,100 core-hours" in deans
    assert re.search(r"<b>1,050</b> core-hours", deans.partition('class="tiles"')[2][:60])

    # The dean's year is the calendar's, and the books open in its third month.
    files = files_of(site, "2025")
    year = json.loads(files["dean/report-dean-2025.json"])
    assert (year["first_month"], json.loads(files["report-2025.json"])["first_month"]) == (
        "2025-01",
        "2025-04",
    )
    assert ",incomplete," in files["dean/report-dean-2025.csv"].decode()
    assert "2 of the period's 12 months have none" in year["completeness"]["problems"][0]
