"""Tables that are kept in .xlsx workbooks."""

import io
import re
import zipfile
from datetime import date, datetime
from decimal import Decimal as D

import openpyxl
import pytest
import xlsxwriter

from condor_ledger.config.tables.host_table import HostScore
from condor_ledger.config.tables.pledges import Pledge
from condor_ledger.config.tables.projects import Member, Project
from condor_ledger.config.tables.rates import Allocation, Rate
from condor_ledger.config.tables.spreadsheet import read_table, table_as_text
from condor_ledger.errors import UsageError
from support.ads import job

SHEET = "xl/worksheets/sheet1.xml"
RATES = [["resource", "rate"], ["core_hours", 2]]


@pytest.fixture
def book(site):
    def write(merged=(), **sheets):
        """A cell is a value, or a pair of a value and its format."""
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for line, row in enumerate(rows, start=1):
                for column, cell in enumerate(row, start=1):
                    value, layout = cell if isinstance(cell, tuple) else (cell, None)
                    written = sheet.cell(line, column, value)
                    written.number_format = layout or written.number_format
            for area in merged:
                sheet.merge_cells(area)
        workbook.save(data := io.BytesIO())
        return site.write("tables.xlsx", data.getvalue())

    return write


def edited(path, member, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts[member], count = re.subn(old, new, parts[member], count=1)
    assert count
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return path


def test_one_workbook_holds_every_table(book):
    path = book(
        Notes=[["Ask the manager"]],
        Rates=RATES,
        hosts=[["host", "score", "cores"], ["wn1", 80.0, 8.0]],
        pledges=[["vo", "hepspec"], ["atlas", 1200]],
        projects=[["project"], ["bio"]],
        members=[["project", "user"], ["chem", "nan"]],
        allocations=[["project", "unit", "amount"], ["bio", "money", 5]],
    )
    assert read_table(path, Rate)[0].rate == 2
    assert read_table(path, HostScore)[0].score_per_core == 10
    assert read_table(path, Pledge)[0].hepspec == 1200
    assert read_table(path, Project)[0].project == "bio"
    assert read_table(path, Member)[0].user == "nan"
    assert read_table(path, Allocation)[0].amount == 5


def test_the_first_sheet_is_no_stand_in_if_it_is_another_table(book):
    with pytest.raises(UsageError, match="no sheet projects, and its first sheet, members, is"):
        read_table(book(members=[["project", "user"], ["bio", "ann"]]), Project)


def test_a_table_behind_a_cover_sheet_needs_its_name(book):
    with pytest.raises(UsageError, match="on another sheet, name that rates"):
        read_table(book(Cover=[["Read me"]], Prices=RATES), Rate)


def test_numbers_and_dates_are_read_as_they_are_stored(book):
    rows = [
        ["Rates of 2026"],
        [],
        [None, "Resource", "Rate", "Valid\nfrom", "valid_to"],
        [None, "core_hours", (1.234, "0.0"), date(2026, 3, 4), (datetime(2026, 12, 1), "d/m/yy")],
        [None, "gpu_hours", 0.1 + 0.2, 46112, "2026-12-31"],
        [None, "memory_gib_hours", 1e-7],
        [None, "hepspec_hours", "0,5"],
    ]
    rates = read_table(book(merged=["A1:E1"], Sheet1=rows), Rate)
    assert [(rate.rate, *rate.validity, rate.line) for rate in rates] == [
        (D("1.234"), date(2026, 3, 4), date(2026, 12, 1), 4),
        (D("0.3"), date(2026, 3, 31), date(2026, 12, 31), 5),
        (D("0.0000001"), date.min, date.max, 6),
        (D("0.5"), date.min, date.max, 7),
    ]


@pytest.mark.parametrize(
    ("cell", "account"),
    [
        (5200.0, "5200"),
        (144012345678, "144012345678"),
        ((144012345678, "0.00E+00"), "144012345678"),
        ((52, "0000"), "0052"),
        ((4711, '"CC-"00000'), "CC-04711"),
        ((14401, r"000\-00\-0"), "014-40-1"),
        ((4100.1, "0.00"), "4100.10"),
        ("0052", "0052"),
    ],
)
def test_an_account_keeps_its_digits(book, cell, account):
    path = book(Sheet1=[["project", "cost_centre"], ["bio", cell]])
    assert read_table(path, Project)[0].cost_centre == account
    assert table_as_text(path, Project).decode() == f"project,cost_centre\r\nbio,{account}\r\n"


def test_a_cell_that_is_merged_downwards_holds_for_each_row(book):
    rows = [["resource", "rate", "project"], ["core_hours", 1, "bio"], ["gpu_hours", 2]]
    path = book(merged=["C2:C3"], Sheet1=[*rows, ["gpu_hours", 3]])
    assert [rate.project for rate in read_table(path, Rate)] == ["bio", "bio", None]


def test_a_formula_counts_with_the_result_that_a_spreadsheet_stored(site):
    with xlsxwriter.Workbook(path := site.write("tables.xlsx", "")) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["resource", "rate", "project"])
        sheet.write_column(1, 0, ["core_hours", "gpu_hours"])
        sheet.write_formula(1, 1, "=1/4", None, 0.25)
        sheet.write_formula(1, 2, '=""', None, "empty")
        sheet.write_formula(2, 1, "=1-1")
    edited(path, SHEET, "<v>empty</v>", "<v></v>")
    with pytest.raises(UsageError, match="row 3: rate '=1-1' is a formula without its result"):
        read_table(path, Rate)
    edited(path, "xl/workbook.xml", 'fullCalcOnLoad="1"', "")
    assert [(r.rate, r.project) for r in read_table(path, Rate)] == [(D("0.25"), None), (0, None)]


def test_rows_beyond_a_sheets_stated_size_count(book):
    path = edited(book(Sheet1=RATES), SHEET, 'ref="A1:B2"', 'ref="A1"')
    assert read_table(path, Rate)[0].rate == 2


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, "=A1"], "sheet Sheet1, row 2: project '=A1' is a formula without its result"),
        ([1, "#N/A"], "project '#N/A' is a spreadsheet's error"),
        ([1, date(2026, 9, 2)], "project '2026-09-02' was turned into a date"),
        ([1, 1234567890123456789], "was rounded"),
        ([(5, '0.0 "ct"')], "rate '5 ct' is not a plain number"),
        ([(5, '0.0\\ "ct/h"')], "rate '5 ct/h' is not a plain number"),
        ([(0.2, "0%")], "rate '20%' is not a plain number"),
        ([date(2026, 5, 1)], "rate '2026-05-01' is not a number"),
        ([True], "rate 'True' is not a number"),
        (["1,234"], "can be read two ways"),
        ([1, None, datetime(2026, 5, 1, 12)], "is not a day"),
        ([1, None, None, "bio"], "column 5 has no name"),
    ],
)
def test_a_spoilt_cell_is_refused(book, cells, message):
    rows = [["resource", "rate", "project", "valid_to"], ["core_hours", *cells], ["gpu_hours", 0.5]]
    with pytest.raises(UsageError, match=re.escape(message)):
        read_table(book(Sheet1=rows), Rate)


@pytest.mark.parametrize(
    ("inserted", "times", "message"),
    [
        ("<a>", 200, "limit of 100 levels"),
        (" ", 2**21, "limit of 1 MB"),
        (" ", 2**26, "limit of 64 MB"),
        ('<row><c r="XFD9"/></row>', 200, "limit of 2,000,000 cells"),
        ("</row>", 1, "is damaged"),
    ],
)
def test_a_workbook_is_bounded(book, inserted, times, message):
    path = edited(book(Sheet1=RATES), SHEET, "(?=</sheetData>)", inserted * times)
    with pytest.raises(UsageError, match=message):
        read_table(path, Rate)


@pytest.mark.parametrize("start", [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"])
def test_other_workbooks_are_refused(site, start):
    with pytest.raises(UsageError, match=r"Save it as \.xlsx or as CSV"):
        read_table(site.write("rates.xls", start + bytes(100)), Rate)


def test_a_workbook_is_watched_and_frozen_and_erased_like_any_table(site, book):
    members = [["project", "user"], ["bio", "quentin"]]
    book(rates=RATES, members=members)
    site.configure('rates = "tables.xlsx"\nmembers = "tables.xlsx"\n')
    site.load(job(1, Owner="quentin", wall=3600))
    assert site.rows("select project, amount::double from charges") == [("bio", 2)]
    book(rates=[RATES[0], ["core_hours", 3]], members=members)
    assert "a change to the rate table" in site.cli("sql", "from charges", status=None).err

    site.cli("close", "2026-03", "--incomplete")
    site.cli("forget", "quentin", "--yes")
    kept = {
        name: path.read_text()
        for name in ("rates", "members")
        for path in (site.warehouse / "ledger/attachments").rglob(f"*{name}.csv")
    }
    assert kept["rates"] == "resource,rate\ncore_hours,3\n"
    assert kept["members"].startswith("project,user\nbio,")
    assert "quentin" not in kept["members"]


def test_a_month_is_not_taken_for_its_first_day_as_an_end(book):
    header, march = ["resource", "rate", "valid_from", "valid_to"], (datetime(2026, 3, 1), "mmm-yy")
    (rate,) = read_table(book(rates=[header, ["core_hours", 2, march]]), Rate)
    assert rate.valid_from == date(2026, 3, 1)
    with pytest.raises(UsageError, match="valid_to shows a month"):
        read_table(book(rates=[header, ["core_hours", 2, None, march]]), Rate)
