"""What a cell, a row or a column means: a name, a total, a remark, or a spreadsheet's damage."""

import re
from datetime import date
from decimal import Decimal as D

import pytest

from condor_ledger.config.tables.funding import Funding, ManualCharge
from condor_ledger.config.tables.host_table import HostScore
from condor_ledger.config.tables.pledges import Pledge
from condor_ledger.config.tables.projects import Member, Project
from condor_ledger.config.tables.rates import Allocation, Rate
from condor_ledger.config.tables.spreadsheet import read_table
from condor_ledger.errors import UsageError


@pytest.fixture
def read(tmp_path):
    def rows(model, text):
        (path := tmp_path / "table.csv").write_text(text)
        return read_table(path, model, "USD")

    return rows


@pytest.mark.parametrize("name", ["nan", "Nan", "na", "none", "null"])
def test_a_word_for_nothing_is_a_name_where_a_name_can_stand(read, name):
    (member,) = read(Member, f"project,user,accounting_group\n{name},{name},group_lab\n")
    assert (member.project, member.patterns) == (name, [(name.lower(), "group_lab")])
    (rate,) = read(Rate, f"resource,rate,project,host\ncore_hours,1,{name},{name}\n")
    assert (rate.project, rate.host) == (name, name.lower())


def test_a_programs_word_is_a_name_in_a_table_that_has_empty_cells(read):
    rates = read(Rate, "resource,rate,project\ncore_hours,1,\ncore_hours,2,NA\n")
    assert [rate.project for rate in rates] == [None, "NA"]


@pytest.mark.parametrize("word", ["NA", "NULL", "NaN", "None", "n/a", "-", "\u2014", r"\N"])
def test_a_table_may_have_its_own_word_for_an_empty_cell(read, word):
    header = "resource,rate,project,host,condition,included_per_core,valid_to"
    (rate,) = read(Rate, f"{header}\ncore_hours,1" + f",{word}" * 5)
    assert (rate.project, rate.host, rate.condition, rate.included_per_core) == (None,) * 4
    assert rate.valid_to == date.max


@pytest.mark.parametrize("zero", [" $-   ", " $ - ", "-", "- $", "USD -", "\u2013", "- USD"])
def test_a_dash_is_a_rate_of_zero(read, zero):
    rates = read(Rate, f"resource,rate\ncore_hours,{zero}\ngpu_hours, $1.50 \n")
    assert [rate.rate for rate in rates] == [0, D("1.5")]


@pytest.mark.parametrize(
    ("model", "table", "names"),
    [
        (Rate, "project,resource,rate\nTotal,core_hours,1\nSum,core_hours,1", "Total Sum"),
        (Rate, "project,resource,rate\na,core_hours,1\nTotal,,1", "a"),
        (Rate, "resource,rate,project\ncore_hours,1,a\nTotal,1,", "a"),
        (Rate, "note,resource,rate,project\nTotal,core_hours,1,a\nTotal,,1,", "a"),
        (Member, "project,user\nTotal,ann\na,sum\nTotal,", "Total a"),
        (Project, "project\na\nTotal", "a Total"),
        (Project, "project,title\na,A\nTotal,Oil", "a Total"),
        (Project, "project,title\nTotal recall,\na,A\nTotal,", "Total recall a"),
        (Project, "Project\n\nproject,title\na,A", "a"),
        (Allocation, "project,unit,amount\na,money,5\nTotal,money,5", "a Total"),
        (Allocation, "project,unit,amount\na,money,5\na Total,,5\nGrand Total,,5", "a"),
        (Pledge, "vo,hepspec\na,1\nb,2\nSubtotal,3\nc,4\nSubtotal,4\nTotal:,7", "a b c"),
        (Pledge, "vo,hepspec\nTotal,3\na,1\nb,2", "a b"),
        (Pledge, "vo,hepspec\nTotal,5\na,1", "Total a"),
        (Pledge, "vo,hepspec,valid_from\na,1,\nTotal,5,2026-04-01", "a Total"),
        (HostScore, "host,score,cores\na,80,8\nTotal,10,99", "a"),
        (HostScore, "host,score\nsum,8\na,10", "sum a"),
        (HostScore, "host,score\na,8\nb,10\nsum,18", "a b"),
        (HostScore, "host,score,type\na,10,HS06\nsum,8,HS06", "a sum"),
        (HostScore, "host,score,valid_from\na,10,\nsum,8,2026-04-01", "a sum"),
        (Rate, "name,resource,rate,project\nTotal,core_hours,1,a\nTotal,,1,", "a"),
    ],
)
def test_only_a_real_total_is_skipped(read, model, table, names):
    column = {Pledge: "vo", HostScore: "host"}.get(model, "project")
    assert " ".join(getattr(row, column) for row in read(model, table)) == names


@pytest.mark.parametrize(
    ("model", "table"),
    [
        (Rate, "resource,rate,Note,Comments 2,Approved by\ncore_hours,1,a,b,c"),
        (Rate, "resource,rate,note on host,Currency,Spare,\ncore_hours,1,a,usd,,"),
        (Rate, ",resource,rate\n0,core_hours,1"),
        (Member, ",project,user\n,a,ann\n,#b,bob"),
        (Member, "project,user,Full name,E-mail,Department\na,ann,Ann,a@example.org,Physics"),
        (HostScore, "host,score,rack,vendor,purchase date\na,10,4,Acme,2020-01-01"),
        (Project, "project,building,start date\na,4,2020-01-01"),
        (Project, 'project,title,notes\na,"Big" data,'),
        (Project, 'project,title,notes\na,A,"one,\ntwo ""3"""'),
        (Project, "```csv\nproject,title\n####\na,A\n```"),
        (Pledge, "vo,hepspec,share,ratio\na,1,20%,#DIV/0!"),
        (Pledge, "vo,hepspec,unit\na,1,HS23"),
        (Pledge, "vo,hepspec,year,valid_from,valid_to\na,1,2026,2026-04-01,2027-03-31"),
        (Rate, "ticket,resource,rate\n#4711,core_hours,1\n# 4712,gpu_hours,1\n#old,gpu_hours,2"),
        (Rate, "resource,rate,project,department\ncore_hours,1,bio,Biology"),
        (Rate, "resource,rate,note\ncore_hours,1,2026"),
        (Rate, "resource,rate,project\ncore_hours,0,4711"),
        (Rate, "Resource,Rate (USD)\ncore_hours,1"),
        (Rate, "Resource,Price [$/h]\ncore_hours,1"),
    ],
)
def test_remarks_pass(read, model, table):
    assert len(read(model, table)) == 1


@pytest.mark.parametrize(
    ("model", "table", "message"),
    [
        (Rate, "Resource,Rate,Effective Date\ngpu_hours,1,2027-01-01", "column 'Effective Date'"),
        (Rate, "resource,rate,Discount\ngpu_hours,1,0.5", "line 1: unknown column 'Discount'"),
        (Rate, "resource,rate,currency\ngpu_hours,1,EUR", "unknown column 'currency'"),
        (Rate, "resource,rate,\ngpu_hours,1,bio", "column 3 has no name"),
        (Member, "project,user,left\na,ann,2026-01-01", "unknown column 'left'"),
        (Allocation, "project,unit,amount,FY\na,money,1,2026", "unknown column 'FY'"),
        (Project, "project,discount\na,0.5", "unknown column 'discount'"),
        (Pledge, "vo,hepspec,Effective from\na,1,2026-01-01", "Did you mean valid_from?"),
        (HostScore, "host,score,Expiry date\na,1,2026-01-01", "Did you mean valid_to?"),
        (Rate, "project,resource,rate\n#REF!,gpu_hours,1", "line 2: project '#REF!' is a spread"),
        (Project, "project,cost_centre\na,#BEZUG!", "is a spreadsheet's error"),
        (Project, "project,cost_centre\na,#####", "is a spreadsheet's error"),
        (Project, "project,cost_centre\na,1.44012E+11", "cost_centre '1.44012E+11' was rounded"),
        (Project, "project;cost_centre\na;1,44012E+11", "was rounded"),
        (Funding, "project,account,percent\na,1.44012E11,60", "was rounded"),
        (Funding, "project,account,percent\na,A,60%\na,B,0.4", "can be 0.4% or 40%"),
        (Rate, "id,resource,rate\n1,core_hours,1\n#2,gpu_hours,1", "line 3: #2 can be a number"),
        (Rate, "resource,rate,note\ncore_hours,0,05", "rate can be 0 or 0,05"),
        (Rate, "resource,rate,project\ncore_hours,0,05", "rate can be 0 or 0,05"),
        (Allocation, "project,unit,amount,comment\na,money,12,000", "can be 12 or 12,000"),
        (HostScore, "host,score,Logical CPUs\na,80,8", "Did you mean cores?"),
        (Pledge, "vo,hepspec,Period start\na,1,2026-01-01", "Did you mean valid_from?"),
        (Pledge, "vo,hepspec,unit\na,1,kHS06", "unknown column 'unit'"),
        (Pledge, "vo,hepspec,Year\na,1,2026", "unknown column 'Year'"),
        (Rate, "resource,rate,department\ncore_hours,1,Physics", "Did you mean project?"),
        (Member, "project,name,accounting_group\na,ann,lab", "Did you mean user?"),
        (Rate, "Resource,Rate (EUR)\ncore_hours,1", "is in EUR, and billing.currency is USD"),
        (Rate, "Resource,Rate (ct/h)\ncore_hours,1", "is in ct, and"),
        (Rate, "resource,rate,valid_to\ncore_hours,1,31/12/99", "can be in 1999 or 2099"),
        (ManualCharge, "month,project,amount,reason\n2026.1,a,5,Fee", "January or October"),
        (Project, "project\n2-Sep", "was turned into a date"),
        (Member, "project,user\n=A2,ann", "is a formula without its result"),
        (Member, "project,user,accounting_group\na,NULL,lab", "user 'NULL' can be a name"),
        (Member, "project,user,accounting_group,valid_to\na,nan,lab,nan", "can be a name"),
        (Pledge, "vo,hepspec\na,1\nb,2\nTotal,5", "line 4: Total can be a name or a total"),
        (HostScore, "host,score\na,10\nsum,8", "line 3: sum can be a name or a total"),
        (Project, 'project,title\na,"A\nb,B\n', "line 2: a quote"),
        (Project, 'project,title\na,"A\nb,"B"\n', "line 2: a quote"),
        (Rate, "resource,rate\ngpu_hours,\u20ac -", "billing.currency is USD"),
        (Rate, "resource,rate\ngpu_hours,-$1", "must be above zero"),
        (Rate, "resource,rate\ngpu_hours,1" + "a" * 100_000 + "1", "limit of 100 characters"),
        (HostScore, "host,score\n" + "[" * 100_000 + ",1", "limit of 1,000 characters"),
        (Project, "project\n" + "a" * 200_000, "line 2: this is not valid CSV"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_what_would_be_misread_is_refused(read, model, table, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        read(model, table)


@pytest.mark.parametrize(
    "month",
    [
        "2026-03",
        "2026/3",
        "03/2026",
        "Mar 2026",
        "March 2026",
        "Mar-26",
        "202603",
        "2026-03-01",
        "46082",
    ],
)
def test_a_month_as_spreadsheets_write_it(read, month):
    (charge,) = read(ManualCharge, f"month,project,amount,reason\n{month},bio,5,Fee\n")
    assert charge.month == date(2026, 3, 1)


@pytest.mark.parametrize(
    "amount",
    [
        "-1207.2",
        "\u22121207.20",
        "(1,207.20)",
        "($1,207.20)",
        "$ (1,207.20)",
        "-$1,207.20",
        "$-1207.20",
        "1.207,20-",
    ],
)
def test_a_credit_as_accountants_write_it(read, amount):
    text = f'month,project,amount,reason\n2026-03,bio,"{amount}",Outage\nTotal,,"{amount}",\n'
    assert [charge.amount for charge in read(ManualCharge, text)] == [D("-1207.20")]


def test_addresses_with_and_without_names(read):
    cell = '"Lee, Ann <a@example.org>; b@example.org, c@example.org<c@example.org>"'
    (project,) = read(Project, f"Project,E-Mail Address\nbio,{cell}")
    assert project.addresses == ["a@example.org", "b@example.org", "c@example.org"]


def test_percentages_and_factors(read):
    shares = read(Funding, "Project;Account;%\nbio;00123;33,5 %\nbio;B;66,5\n")
    assert [(each.account, each.percent) for each in shares] == [
        ("00123", D("33.5")),
        ("B", D("66.5")),
    ]
    projects = read(Project, "project,Rate factor\na,155%\nb,1.55x\nc,0\nd,\n")
    assert [each.rate_factor for each in projects] == [D("1.55"), D("1.55"), 0, None]


def test_date_order_settles_a_day_and_refuses_the_other_order(tmp_path):
    (path := tmp_path / "rates.csv").write_text("resource,rate,valid_from\ncore_hours,1,7/1/2026\n")
    assert read_table(path, Rate, date_order="month-first")[0].valid_from == date(2026, 7, 1)
    assert read_table(path, Rate, date_order="day-first")[0].valid_from == date(2026, 1, 7)
    with pytest.raises(UsageError, match="or set date_order"):
        read_table(path, Rate)
    path.write_text("resource,rate,valid_from\ncore_hours,1,13/1/2026\n")
    with pytest.raises(UsageError, match="day-first, against date_order"):
        read_table(path, Rate, date_order="month-first")
