"""A campus's fiscal year, against the same year worked out in plain Python."""

from collections import Counter
from datetime import date, datetime
from decimal import Decimal as D
from random import Random
from typing import NamedTuple
from zoneinfo import ZoneInfo

import openpyxl

from support.ads import history, job
from support.documents import pdf_pages

CHICAGO = ZoneInfo("America/Chicago")
SETTINGS = """timezone = "America/Chicago"
date_order = "month-first"
billing.revenue_account = "900-HPC"
billing.contact = "hpc-billing@example.org"
reports.pledge_year_start_month = 7
"""
TABLES = {
    "projects": "project,cost_centre,rate_factor\nbio,5200,\nchem,4300,\nacme,EXT-1,1.5\n",
    "rates": """name,resource,rate,valid_from,valid_to,project,host,gpu_model,free_per_month
Standard,core_hours,0.02,,12/31/2025,,,,100
Standard,core_hours,0.03,1/1/2026,,,,,100
Own nodes,core_hours,0,,,bio,condo*,,
H100,gpu_hours,2.40,,,,,H100,
A100,gpu_hours,1.20,,,,,*A100*,
Other GPUs,gpu_hours,0.60,,,,,,
""",
    "funding": "project,account,percent,valid_from,valid_to\nbio,A,60%,,1/5/2026\nbio,B,40%,,1/5/2026\n"
    "bio,B,70%,1/6/2026,\n",
    "manual_charges": "month,project,amount,reason\n"
    "Aug-25,bio,(7.20),Node failure\n2026-02,chem,50,Storage\n",
}
MANUAL = [("bio", date(2025, 8, 1), D("-7.20")), ("chem", date(2026, 2, 1), D(50))]
GPU_RATES = {
    "NVIDIA H100 80GB HBM3": D("2.40"),
    "NVIDIA A100-SXM4-40GB": D("1.20"),
    "NVIDIA L40S": D("0.60"),
}
CENTRES = {"bio": "5200", "chem": "4300", "acme": "EXT-1"}


class Job(NamedTuple):
    project: str
    end: datetime
    hours: int
    host: str
    gpu_model: str | None


def year_of_jobs():
    random = Random(29)
    borders = [datetime(2025 + (m < 7), m, 1, tzinfo=CHICAGO) for m in range(1, 13)]
    clock_changes = [datetime(2025, 11, 3, tzinfo=CHICAGO), datetime(2026, 3, 9, tzinfo=CHICAGO)]
    ends = [int(at.timestamp()) + s for at in borders + clock_changes for s in (-3600, -1, 0, 3600)]
    first, last = int(borders[6].timestamp()), int(datetime(2026, 7, 1, tzinfo=CHICAGO).timestamp())
    ends = [end for end in ends if end >= first] + [
        random.randrange(first, last) for _ in range(60)
    ]
    return [
        Job(
            random.choice(list(CENTRES)),
            datetime.fromtimestamp(end, CHICAGO),
            random.randint(1, 30),
            random.choice(["wn1", "wn2", "condo1"]),
            random.choice([None, None, *GPU_RATES]),
        )
        for end in ends
    ]


def ad_of(cluster, each):
    gpu = (
        {"RequestGPUs": 1, "MachineAttrGPUs_DeviceName0": each.gpu_model} if each.gpu_model else {}
    )
    end, wall = int(each.end.timestamp()), each.hours * 3600
    return job(
        cluster, end=end, wall=wall, cores=10, host=each.host, ProjectName=each.project, **gpu
    )


def owed(jobs):
    """By month, project and account."""
    free_used, parts = Counter(), list(MANUAL)
    for each in sorted(jobs, key=lambda each: each.end):
        day, amount = each.end.date(), GPU_RATES.get(each.gpu_model, 0) * each.hours
        if (each.project, each.host) != ("bio", "condo1"):
            month = each.project, day.year, day.month
            free_used[month] += (free := min(100 - free_used[month], each.hours * 10))
            amount += (each.hours * 10 - free) * D("0.02" if day.year == 2025 else "0.03")
        parts.append((each.project, day, amount * D("1.5" if each.project == "acme" else 1)))
    amounts = Counter()
    for project, day, amount in parts:
        shares = {CENTRES[project]: 100}
        if project == "bio":
            shares = {"A": 60, "B": 40} if day <= date(2026, 1, 5) else {"B": 70, "5200": 30}
        for account, percent in shares.items():
            amounts[f"{day:%Y-%m}", project, account] += amount * percent / 100
    return {key: amount for key, amount in amounts.items() if amount}


def summed(amounts, place):
    sums = Counter()
    for key, amount in amounts.items():
        sums[key[place]] += amount
    return dict(sums)


def test_charges_accounts_journal_and_statements_agree_to_the_cent(campus):
    jobs = year_of_jobs()
    late = Job("bio", datetime(2025, 7, 31, 23, 30, tzinfo=CHICAGO), 40, "wn1", "NVIDIA L40S")
    campus.tables(SETTINGS, **TABLES)
    campus.write("history", history(*(ad_of(n, each) for n, each in enumerate(jobs, start=1))))
    campus.cli("run")
    campus.cli("close", "2025-07", "--incomplete")
    campus.load(ad_of(999, late))
    campus.cli("close", "2025-08", "--incomplete")
    expected = owed([*jobs, late])
    assert {row[:3]: row[3] for row in campus.rows("from account_charges")} == expected
    assert dict(campus.rows("select month, sum(amount) from charges group by 1")) == summed(
        expected, 0
    )
    assert (
        dict(campus.rows("select month, sum(amount) from closed_charges group by 1"))["2025-07"]
        == (summed(owed(jobs), 0)["2025-07"])
    )
    closed = "select month, amount from closed_charges union all select month, amount from charge_corrections"
    for month, amount in campus.rows(f"select month, sum(amount) from ({closed}) group by 1"):
        assert amount == summed(expected, 0)[month]

    campus.cli("statement", "2025")
    journal, posted = campus.read_csv("statements/journal-2025.csv"), Counter()
    for line in journal:
        posted[line["account"]] += D(line["debit"] or 0) - D(line["credit"] or 0)
    assert posted == summed(expected, 2) | {"900-HPC": -sum(expected.values())}
    assert len({line["reference"] for line in journal}) == len(journal)
    sheet = openpyxl.load_workbook(campus.folder / "statements/journal-2025.xlsx").active
    assert [
        (f"{row[0]:%Y-%m-%d}", row[1], row[2], f"{row[3] or row[4]:.2f}")
        for row in list(sheet.values)[1:]
    ] == [
        (r["posting_date"], r["reference"], r["account"], r["debit"] or r["credit"])
        for r in journal
    ]
    centres = campus.read_csv("statements/cost-centres-2025.csv")
    assert {row["cost_centre"]: D(row["amount"]) for row in centres} == summed(expected, 2)
    for project, amount in summed(expected, 1).items():
        stem = f"statements/{project}/{project}-2025"
        assert sum(D(line["amount"]) for line in campus.read_csv(f"{stem}.csv")) == amount
        assert f"{amount:,.2f} EUR" in pdf_pages((campus.folder / f"{stem}.pdf").read_bytes())[0]

    campus.cli("statement", "2025-08")
    corrections = [
        (line["posting_date"], line["account"], D(line["debit"]))
        for line in campus.read_csv("statements/journal-2025-08.csv")
        if line["debit"] and line["description"] == "Correction of computing, bio, July 2025"
    ]
    more = {
        a: expected["2025-07", "bio", a] - owed(jobs).get(("2025-07", "bio", a), 0) for a in "AB"
    }
    assert corrections == [("2025-08-31", account, amount) for account, amount in more.items()]
    pdf = (campus.folder / "statements/bio/bio-2025-08.pdf").read_bytes()
    assert b"/MediaBox [0 0 612 792]" in pdf or b"/MediaBox[0 0 612 792]" in pdf
    for words in (
        "Statement no. 2025-08-0002",
        "hpc-billing@example.org",
        "Node failure",
        "Who pays",
    ):
        assert words in " ".join(pdf_pages(pdf))
    campus.cli("verify")
