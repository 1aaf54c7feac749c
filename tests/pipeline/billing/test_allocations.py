"""Allocations that overlap, act and are told of, and the share of awarded hosts."""

import json
import os
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal as D

import pytest

from support.ads import at, history, job, long_form, running
from support.documents import pdf_pages
from support.services import smtp_server

HOUR, DAY = 3600, 86_400
TODAY = datetime.now(UTC).date()
MIDNIGHT = at(f"{TODAY} 00:00")
PROJECTS = "project,email,aliases\nbio,bio@example.org,genomics\nchem,chem@example.org,\n"


def on(day, cluster, hours, **more):
    return job(cluster, end=at(f"2026-{day} 12:00"), cores=hours, **{"ProjectName": "bio"} | more)


def lately(days_ago, cluster, hours, **more):
    return job(
        cluster, end=MIDNIGHT - days_ago * DAY + HOUR, cores=hours, **{"ProjectName": "bio"} | more
    )


def test_usage_draws_first_on_what_ends_first_and_only_on_its_hosts(campus):
    campus.tables(
        allocations="""project,name,unit,amount,valid_from,valid_to,host
bio,Year,core_hours,100,2026-01-01,2026-05-31,cpu*
bio,Trial,core_hours,30,2026-03-01,2026-03-31,cpu*
bio,Fat,core_hours,5,2026-01-01,2026-02-28,cpufat*
"""
    )
    ads = [
        on("02-10", 1, 8, host="cpufat1"),
        on("03-02", 2, 20, host="cpu1"),
        on("03-03", 3, 500, host="condo1"),
    ]
    ads += [
        on("03-04", 4, 20, host="cpu1"),
        on("05-31", 5, 90, host="cpu1"),
        on("06-02", 6, 7, host="cpu1"),
    ]
    told = campus.load(*ads, on("06-03", 7, 9, host="condo1")).err
    balances = campus.rows(
        "select name, used, remaining, runs_out_on::text from allocation_balances order by 1"
    )
    assert balances == [
        ("Fat", 5, 0, "2026-02-10"),
        ("Trial", 30, 0, "2026-03-04"),
        ("Year", 103, -3, "2026-05-31"),
    ]
    words = "is overdrawn by 3 core-hours. It ended on 31 May 2026, and 7 core-hours were used after that."
    assert words in " ".join(told.split())
    assert "Trial" not in told
    campus.cli("statement", "2026-06")
    assert words in pdf_pages((campus.folder / "statements/bio/bio-2026-06.pdf").read_bytes())[0]


def test_an_allocation_for_other_hosts_hides_no_usage_after_the_end(campus):
    campus.tables(
        allocations="project,unit,amount,valid_to,host\nbio,core_hours,100,2026-02-28,\nbio,core_hours,900,,condo*\n"
    )
    told = campus.load(on("03-02", 1, 50, host="cpu1"), on("03-03", 2, 9, host="condo1")).err
    assert "and 50 core-hours were used after that" in " ".join(told.split())


def test_the_next_allocation_runs_down_at_the_pace_of_the_one_before(campus):
    campus.tables(
        allocations="""project,name,unit,amount,valid_from,valid_to
bio,Start,core_hours,110,2026-03-01,2026-06-30
bio,Award,core_hours,50,2026-03-01,2026-12-31
chem,Start,core_hours,1000,2026-03-01,2026-03-12
chem,Award,core_hours,50,2026-03-01,2026-12-31
geo,Old,core_hours,900,2026-03-01,2026-03-05
geo,New,core_hours,100,2026-03-06,2026-12-31
"""
    )
    names = ("bio", "chem", "geo")
    ads = [
        on(f"03-{day:02}", 10 * day + n, 10, ProjectName=name)
        for day in range(1, 11)
        for n, name in enumerate(names)
    ]
    told = " ".join(campus.load(*ads).err.split())
    query = "select project, name, runs_out_on::text from allocation_balances order by 1, 2"
    assert campus.rows(query) == [
        *[("bio", "Award", "2026-03-16"), ("bio", "Start", "2026-03-11")],
        *[("chem", "Award", "2026-03-17"), ("chem", "Start", None)],
        *[("geo", "New", "2026-03-15"), ("geo", "Old", None)],
    ]
    assert ("Award of 50 core-hours to bio" in told, "Start" in told) == (True, False)
    campus.cli("statement", "2026-03", "--project", "geo")
    page = pdf_pages((campus.folder / "statements/geo/geo-2026-03.pdf").read_bytes())[0]
    assert "50.0%" in page


def test_money_is_drawn_as_it_is_charged_and_queued_jobs_count_toward_the_limit(campus):
    campus.tables(
        'billing.limits_file = "limits/spent.map"',
        rates="resource,rate,free_per_month,condition\ncore_hours,0.015,1,\ncore_hours,0.02,,cores > 50\n",
        manual_charges="month,project,amount,reason\n2026-03,bio,-0.05,Outage\n",
        allocations="project,unit,amount\nbio,money,2\n",
    )
    campus.configure(campus.config.read_text() + 'queue = "queue"\n')
    campus.write("history", history(*(on("03-02", n, 3, Owner=f"user{n}") for n in (1, 2, 3))))
    campus.write("queue", long_form(running(lately(1, 9, 100), MIDNIGHT - DAY + HOUR // 2)))
    campus.cli("run")
    assert campus.value("select sum(amount) from charges") == D("0.08")
    assert campus.rows("select used, running from allocation_balances") == [(D("0.08"), 1)]
    spent = campus.folder / "limits/spent.map"
    assert "bio" not in spent.read_text()
    campus.write("queue", long_form(running(lately(1, 9, 100), MIDNIGHT - DAY + HOUR)))
    campus.cli("poll")
    assert "The allocation of the project bio is used up." in spent.read_text()
    assert (spent.stat().st_mode & 0o777, spent.parent.stat().st_mode & 0o777) == (0o644, 0o755)
    campus.write("allocations.csv", "project,unit,amount\nbio,money,plenty\n")
    # A schedd tells a new map by its second, so that must move on even if the clock has not.
    os.utime(spent, (0, dated_unix := int(time.time()) + HOUR))
    campus.cli("poll", status=2)
    assert ("bio" in spent.read_text(), spent.stat().st_mtime) == (False, dated_unix + 1)


def test_queued_jobs_get_the_free_hours_that_are_left(campus):
    campus.tables(
        "alerts.max_age_hours = 1e9",
        rates="resource,rate,free_per_month\ncore_hours,0.1,100\n",
        allocations="project,unit,amount\nbio,money,10\nchem,money,10\n",
    )
    campus.configure(campus.config.read_text() + 'queue = "queue"\n')
    campus.write("history", history(on("03-02", 1, 40), on("02-02", 2, 90, ProjectName="chem")))
    queued = (
        on("03-09", 3, 50),
        on("03-09", 4, 30, Owner="bob"),
        on("03-09", 5, 99, ProjectName="chem"),
    )
    campus.write("queue", long_form(*(running(ad, ad["CompletionDate"]) for ad in queued)))
    campus.cli("run", status=None)
    # Of bio's 120 hours in March, 20 are not free.
    assert campus.rows("select project, used, running from allocation_balances order by all") == [
        ("bio", 0, 2),
        ("chem", 0, 0),
    ]


def test_a_fee_of_a_coming_month_is_not_yet_spent(campus):
    fees = f"month,project,amount,reason\n2026-03,bio,60,Disk\n{TODAY.year + 2}-01,bio,60,Disk\n"
    campus.tables(manual_charges=fees, allocations="project,unit,amount\nbio,money,100\n")
    campus.load(on("03-02", 1, 1))
    assert campus.rows("select used, remaining from allocation_balances") == [(60, 40)]


def test_a_renewed_allocation_goes_at_the_pace_of_the_last_30_days(campus):
    years = "bio,Old,core_hours,1000,2025-04-01,2026-03-31\nbio,New,core_hours,120,2026-04-01,\n"
    campus.tables(allocations=f"project,name,unit,amount,valid_from,valid_to\n{years}")
    campus.load(on("02-01", 1, 40), on("03-20", 2, 30), on("04-01", 3, 30))
    # The 90 hours that are left last 45 days, at 60 in 30 days.
    lasts = "select runs_out_on - valid_from from allocation_balances where name = 'New'"
    assert campus.value(lasts) == 45


@pytest.fixture
def mailbox():
    with smtp_server() as found:
        yield found


def test_each_notice_goes_once_and_none_about_what_has_ended(campus, mailbox):
    relay = f'schedule.smtp_server = "127.0.0.1:{mailbox.port}"\nschedule.mail_from = "ledger@example.org"\n'
    is_on = f'{relay}billing.allocation_notices = true\nbilling.contact = "help@example.org"'

    def grant(hours, days_left=100):
        table = (
            f"project,unit,amount,valid_to\nbio,core_hours,{hours},{TODAY + timedelta(days_left)}\n"
        )
        return table + f"chem,core_hours,1,{TODAY - timedelta(1)}\n"

    def subjects(status=0):
        campus.cli("run", status=status)
        found, mailbox.messages[:] = [(to, mail["Subject"]) for to, mail in mailbox.messages], []
        return [subject.removeprefix("bio: the computing allocation ") for to, subject in found]

    campus.tables(relay, projects=PROJECTS, allocations=grant(100))
    campus.append("history", lately(10, 1, 85), lately(5, 2, 5, ProjectName="chem"))
    assert subjects() == []
    campus.tables(is_on)
    mailbox.unknown_addresses.add("bio@example.org")
    assert subjects(status=1) == []
    mailbox.unknown_addresses.clear()
    campus.cli("run")
    ((to, mail),) = mailbox.messages
    assert to == ["bio@example.org"]
    for words in (
        "is 80% used",
        "15 core-hours were left",
        "14.2 core-hours a day",
        "ask help@example.org",
    ):
        assert words in mail.get_content()
    mailbox.messages.clear()
    campus.tables(is_on, allocations=grant(101))
    assert subjects() == []
    campus.append("history", lately(2, 3, 20))
    assert subjects() == ["is used up"]
    campus.tables(is_on, allocations=grant(200, days_left=30))
    (ending,) = subjects()
    assert ending.startswith("ends on")
    campus.append("history", lately(1, 4, 60))
    assert subjects() == ["is 80% used"]
    campus.append("history", lately(1, 5, 25))
    assert subjects() == []
    # Its 190 hours stay above 80% of this, and are all of the next.
    campus.tables(is_on, allocations=grant(220, days_left=30))
    assert subjects() == []
    campus.tables(is_on, allocations=grant(160, days_left=30))
    assert subjects() == ["is used up"]


def test_an_award_is_measured_on_its_own_hosts(site):
    award = '[funders.award]\nprojects = ["guests"]\nhosts = ["cc*"]\ntarget_share = 0.2\n'
    site.configure(
        f'[benchmarks]\ntable = "hosts.csv"\n{award}[sources.ap1]\nhistory = "history"\n'
    )
    site.write("hosts.csv", "host,cores\ncc1.example.org,10\nwn1.example.org,700\n")
    first = TODAY.replace(day=1) - timedelta(75)
    ads = [
        job(
            3 * n + k,
            end=at(f"{first} 20:00") + n * DAY,
            wall=hours * HOUR,
            cores=10,
            host=host,
            ProjectName=name,
        )
        for n in range((TODAY - first).days)
        for k, (name, host, hours) in enumerate(
            [("guests", "cc1", 3), ("bio", "cc1", 9), ("guests", "wn1", 20)]
        )
    ]
    site.append("history", *ads[1:])
    told = " ".join(site.cli("run").err.split())
    assert "its work had 12.5% of its hosts' capacity, against a target of 20.0%" in told
    site.cli("report", "--funder", "award", "--out", "out")
    page = pdf_pages(next(site.folder.glob("out/**/*.pdf")).read_bytes())[0]
    assert "That is 12.5% of their capacity, and 25.0% of all that ran on them." in page
    assert "The target, 20.0% of their capacity, was missed." in page
    assert "unknown" not in page.partition("was missed.")[2][:100]

    # Each day now has 30 + 200 funded hours, and 240 installed beside 200 used on a host of no size.
    site.configure(site.config.read_text().replace('"cc*"', '"cc*", "wn*"'))
    site.write("hosts.csv", "host,cores\ncc1,10\n")
    site.cli("run")
    site.cli("report", "--funder", "award", "--out", "out")
    page = pdf_pages(next(site.folder.glob("out/**/*.pdf")).read_bytes())[0]
    assert "That is 52.3% of their capacity" in page
    assert "ran where the capacity is unknown" in page


def test_the_report_has_departments_and_gpu_models_and_the_view_has_its_pledges(campus):
    campus.tables(
        'pledges = "pledges.csv"\nbenchmarks.default = 10',
        projects="project,department\nbio,Life\nchem,Life\nastro,Physics\n",
    )
    campus.write("pledges.csv", "vo,hepspec,valid_from,valid_to\nbio,2,2026-03-02,2026-03-11\n")
    ads = [on("03-02", 1, 24), on("03-20", 2, 6), on("03-03", 3, 5, ProjectName="chem")]
    ads += [
        on(
            "03-04",
            4,
            7,
            ProjectName="astro",
            RequestGPUs=2,
            MachineAttrGPUs_DeviceName0="NVIDIA L4",
        )
    ]
    ads += [job(n, end=at("2025-03-01 12:00"), cores=10, ProjectName="bio") for n in (5, 6)]
    campus.load(
        *ads, on("03-05", 7, 1, LastRemotePool="cm.elsewhere.org", MachineAttrHEPSPEC060=10)
    )
    campus.cli("report", "2026-03", "--out", "out", status=None)
    figures = json.loads(next(campus.folder.glob("out/*.json")).read_text())
    rows = [
        (row["department"], row["core_hours"], row["last_year_core_hours"])
        for row in figures["departments"]
    ]
    assert rows == [("Life", 36, 20), ("Physics", 7, 0)]
    assert figures["gpu_models"] == [{"gpu_model": "NVIDIA L4", "jobs": 1, "gpu_hours": 2}]
    view = "select month, vo, pledged_hepspec_hours, delivered_hepspec_hours from pledges"
    assert campus.rows(view) == [("2026-03", "bio", 480, 240)]
    assert figures["pledges"]["total"]["fulfilment"] == 0.5
