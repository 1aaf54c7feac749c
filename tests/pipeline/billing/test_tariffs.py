"""Runs, members, free hours, manual charges and accounts. Every amount is worked by hand."""

import shutil
from decimal import Decimal as D

import pytest

from support.ads import at, epoch, history, job
from support.documents import pdf_pages
from support.site import ROOT, Site

HOUR = 3600
TEN_CENTS = "resource,rate\ncore_hours,0.10\n"
BY_PROJECT = "select project, sum(amount) from charges group by 1 order by 1"


def on(day, cluster, hours=1, **more):
    return job(
        cluster, end=at(f"2026-{day} 12:00"), wall=hours * HOUR, **{"ProjectName": "bio"} | more
    )


def test_each_run_pays_for_its_own_day_host_gpu_and_memory(campus):
    campus.tables(
        rates="""name,resource,rate,valid_from,valid_to,gpu_model,condition
Old,core_hours,0.10,,2026-03-31,,
New,core_hours,0.15,2026-04-01,,,
Fat,core_hours,0.20,2026-04-01,,,host like 'fat%' and memory_mib > 3000
Any,gpu_hours,1,,,,
L4,gpu_hours,2,,,L4,
Memory,memory_gib_hours,0.5,,,,
"""
    )
    first, last = at("2026-03-30 10:00"), at("2026-04-02 10:00")
    final = job(
        end=last + 2 * HOUR,
        wall=2 * HOUR,
        host="fat1",
        queued=first - 60,
        ProjectName="bio",
        RequestGPUs=1,
    ) | {"RemoteWallClockTime": 3.0 * HOUR, "JobStartDate": first, "NumJobStarts": 2}
    final |= {"MemoryProvisioned": 4096, "MachineAttrGPUs_DeviceName0": "NVIDIA L40S"}
    small = {"MemoryProvisioned": 1024, "MachineAttrGPUs_DeviceName0": "NVIDIA L4"}
    runs = [
        epoch(final, first, first + HOUR, "wn1", **small),
        epoch(final, last, last + 2 * HOUR, "fat1"),
    ]
    campus.load(final, *runs)
    lines = [
        ("Any", 2, 2),
        ("Fat", 2, D("0.40")),
        ("L4", 1, 2),
        ("Memory", 9, D("4.50")),
        ("Old", 1, D("0.10")),
    ]
    query = "select name, quantity, amount from charges where month = '2026-04' order by name"
    assert campus.rows(query) == lines
    campus.cli("forget", "alice", "--yes")
    assert campus.rows(query) == lines


def test_work_at_other_sites_is_free_and_uses_no_allocation_unless_it_is_charged(campus):
    tables = {"rates": TEN_CENTS, "allocations": "project,unit,amount\nbio,core_hours,100\n"}
    campus.write(
        "history", history(on("03-02", 1, 10), on("03-03", 2, 5, LastRemotePool="cm.elsewhere.org"))
    )
    campus.tables(**tables)
    result = campus.cli("run")
    assert campus.rows("select name, amount from charges order by 2") == [
        ("Work at other sites", 0),
        (None, 1),
    ]
    assert campus.value("select used from allocation_balances") == 10
    assert "HEPSPEC" not in result.out + result.err + campus.cli("status").out
    campus.tables("billing.charge_offsite = true")
    campus.cli("run")
    assert campus.rows(BY_PROJECT) == [("bio", D("1.50"))]
    assert campus.value("select used from allocation_balances") == 15


def test_no_claim_takes_a_charge_away_from_its_members(campus):
    members = "project,user,valid_from,valid_to\nbio,ann,,2026-03-10\nchem,ann,2026-03-11,\n"
    members += "bio,bob@example.org,,\nchem,bob@partner.org,,\nchem,cai,,\n"
    campus.tables(
        'billing.portal_users = "portal"',
        projects="project\nbio\nchem\nopen\n",
        members=members,
        rates=TEN_CENTS,
    )
    ads = [
        on("03-02", 1, Owner="ann", ProjectName="made-up"),
        on("03-02", 2, Owner="ann", ProjectName="OPEN"),
        on("03-12", 3, 100, Owner="ann"),
        on("03-12", 4, 100, Owner="ann", ProjectName=None),
        on("03-12", 5, Owner="ann"),
        on("03-02", 6, Owner="bob", ProjectName=None, User="bob@partner.org"),
        on("03-02", 7, Owner="bob", ProjectName=None),
        on("03-02", 8, Owner="ann", AcctGroupUser="cai"),
        on("03-02", 9, Owner="portal", ProjectName=None, AcctGroupUser="cai"),
        on("03-02", 10, Owner="dora", ProjectName="made-up"),
    ]
    campus.load(*ads)
    projects = ["bio", "open", "bio", "bio", "chem", "chem", "bio", "bio", "chem", None]
    assert campus.by_cluster("project") == dict(enumerate(projects, start=1))
    people = "select project, quantity from charges where owner = 'cai'"
    assert campus.rows(people) == [("chem", 1)]
    campus.cli("forget", "portal", "--yes")
    assert campus.rows("select count(*), sum(quantity) from charges where project = 'chem'") == [
        (3, 3)
    ]


def test_free_hours_are_shared_by_members_and_never_pay_out(campus):
    campus.tables(rates="resource,rate,free_per_month\ncore_hours,0.015,3\n")
    bio = [on("03-02", n, Owner=f"user{n}") for n in (1, 2, 3)]
    campus.load(*bio, on("04-02", 4, 10), on("04-02", 5, 2, ProjectName="chem"))
    # Each member's 0.015 is rounded up, and all of it is taken off again.
    assert campus.rows(
        "select month, project, sum(amount) from charges group by all order by all"
    ) == [
        ("2026-03", "bio", 0),
        ("2026-04", "bio", D("0.10")),
        ("2026-04", "chem", 0),
    ]
    free = "select quantity, amount from charges where name = 'Free hours' and project = 'bio' order by month"
    assert campus.rows(free) == [(-3, D("-0.06")), (-3, D("-0.05"))]


def test_thirds_add_up_to_the_cent(campus):
    funding = "project,account,percent\n" + "".join(f"Bio,{name},33.333\n" for name in "ABC")
    campus.tables(rates=TEN_CENTS, funding=funding)
    campus.load(on("03-02", 1, 10))
    amounts = [amount for (amount,) in campus.rows("select amount from account_charges order by 1")]
    assert amounts == [D("0.33"), D("0.33"), D("0.34")]


def test_corrections_go_to_who_paid_and_a_new_payer_of_a_closed_month_is_held(campus):
    campus.tables(rates=TEN_CENTS, projects="project,cost_centre\nbio,OLD\n")
    campus.write("history", history(on("03-02", 1, 10), on("04-02", 2, 20)))
    campus.cli("run")
    campus.cli("close", "2026-03", "--incomplete")
    campus.tables(
        projects="project,cost_centre\nbio,NEW\n",
        rates="name,resource,rate\nCores,core_hours,0.10\n",
    )
    campus.append("history", on("03-05", 3, 5))
    campus.cli("run")

    def journal():
        campus.cli("statement", "2026-04")
        lines = campus.read_csv("statements/journal-2026-04.csv")
        return [(r["account"], r["debit"], r["credit"]) for r in lines if r["account"] != "Revenue"]

    assert journal() == [("NEW", "2.00", ""), ("OLD", "0.50", "")]
    assert campus.rows("select cause, amount from charge_corrections") == [
        ("usage changed", D("0.50"))
    ]
    campus.tables(funding="project,account,percent,valid_to\nbio,GRANT,100,2026-03-03\n")
    assert "another account pays 1.00 EUR" in campus.approved("run").err
    assert journal() == [("NEW", "2.00", ""), ("GRANT", "1.00", ""), ("OLD", "", "0.50")]
    campus.tables(manual_charges="month,project,amount,reason\n2026-03,bio,-0.25,+Outage\n")
    assert "-0.25 EUR" in campus.approved("run").err
    campus.cli("close", "2026-04", "--incomplete")
    assert journal() == [("NEW", "2.00", ""), ("GRANT", "0.75", ""), ("OLD", "", "0.50")]
    assert campus.read_csv("statements/bio/bio-2026-04.csv")[-1]["name"] == "'+Outage"
    campus.cli("verify")


def test_a_closed_month_keeps_the_cost_centre_of_a_project_that_it_did_not_charge(campus):
    campus.tables(rates=TEN_CENTS, projects="project,cost_centre\nbio,100\nchem,200\n")
    campus.load(on("03-02", 1, 10))
    campus.cli("close", "2026-03", "--incomplete")
    campus.load(on("03-05", 2, 20, ProjectName="chem"))
    campus.tables(projects="project,cost_centre\nbio,100\nchem,222\n")
    campus.cli("run")
    assert campus.rows("select account, amount from account_charges order by all") == [
        ("100", 1),
        ("200", 2),
    ]


def test_a_slip_in_a_factor_is_held(campus):
    campus.tables(rates=TEN_CENTS, projects="project\nbio\n")
    campus.write("history", history(on("03-02", 1, 10, ProjectName="bio"), on("04-02", 2)))
    campus.cli("run")
    campus.cli("close", "2026-03", "--incomplete")
    campus.tables(projects="project,rate_factor\nbio,5\n")
    assert "the rate_factor of bio goes from 1 to 5" in campus.cli("run", status=1).err


def test_a_statement_marks_doubtful_lines_and_advises_by_the_peak(campus):
    campus.tables(rates=TEN_CENTS)
    # Their average is under a sixth of the request, and one of them needs over a third.
    sizes = [{"RequestMemory": 16384, "MemoryUsage": used} for used in (*[1000] * 9, 6000)]
    ads = [
        on("03-02", n, 2, Owner="ann", RemoteUserCpu=7200.0, **size)
        for n, size in enumerate(sizes, 1)
    ]
    tight = {"RequestMemory": 1024, "MemoryUsage": 1500, "RemoteUserCpu": 3600.0}
    ads += [on("03-03", n, Owner="bob", cores=8, **tight) for n in range(20, 25)]
    evicted = on(
        "03-04",
        30,
        9,
        Owner="cai",
        NumJobStarts=3,
        NumShadowStarts=3,
        LastRemoteWallClockTime=3600.0,
    )
    ads += [evicted | {"JobCurrentStartDate": evicted["CompletionDate"] - HOUR}]
    ads += [on("03-04", 31, Owner="dora", RemoteWallClockTime=1e7)]
    campus.load(*ads)
    campus.cli("statement", "2026-03")
    lines = campus.read_csv("statements/bio/bio-2026-03.csv")
    assert [r["owner"] for r in lines if r["is_disputed"] == "True"] == ["dora"]
    assert "cai" in [r["owner"] for r in lines if r["is_estimated"] == "True"]
    text = " ".join(pdf_pages((campus.folder / "statements/bio/bio-2026-03.pdf").read_bytes()))
    assert (
        "10 jobs of ann asked for 16 GiB of memory, and used 5.86 GiB at their peak. request_memory = 7424"
        in text
    )
    assert (
        "5 jobs of bob asked for 8 cores, and used 1 core at their peak. request_cpus = 1" in text
    )
    assert "request_memory = 2048 would give them what they use" in text
    assert "of cai" not in text


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        (
            {"funding": "project,account,percent\nbio,A,60\nBIO,B,41\n"},
            "line 3: the shares of BIO add up to 101%",
        ),
        ({"funding": "project,account,percent\nbio,A,0.6\nbio,B,0.4\n"}, "For 0.6, write 60"),
        ({"manual_charges": "month,project,amount,reason\n2026-03,bio,5,\n"}, "reason is empty"),
        (
            {
                "projects": "project\nbio\n",
                "manual_charges": "month,project,amount,reason\n2026-03,boi,5,Fee\n",
            },
            "boi is not in the project table",
        ),
        ({"projects": "project,rate_factor\nbio,155\n"}, "write 1.55"),
        ({"projects": "project,rate_factor\nbio, - \n"}, "Write 0 or 1"),
    ],
)
def test_a_wrong_table_is_refused(campus, tables, words):
    campus.tables(rates=TEN_CENTS, **tables)
    assert words in campus.cli("run", status=2).err


def test_an_upgrade_that_changes_closed_charges_is_held(tmp_path):
    """Never write tests/data/format-2-recharge again. Version 0.1.0 closed its March with three jobs of
    1.00: one of bio, one of bio at another site, and one of a member of bio under an unlisted project.
    """
    old = Site(shutil.copytree(ROOT / "tests/data/format-2-recharge", tmp_path / "site"))
    assert old.rows(BY_PROJECT) == [("bio", 2), ("made-up", 1)]
    held = old.cli("run", status=1).err
    assert "A new version of the program moves settled months" in held
    assert "2026-03: +0 jobs, +0.00 core-hours, -1.00 EUR" in held
    assert "CHANGELOG.md" in held
    old.cli("approve")
    old.cli("statement", "2026-04")
    journal = (old.folder / "statements/journal-2026-04.csv").read_text()
    assert "made-up,,1.00,EUR" in journal
    assert "5200" not in journal
    assert old.rows(BY_PROJECT) == [("bio", 2)]


def test_a_changed_allowance_holds_from_its_own_day(campus):
    rates = "resource,rate,free_per_month,valid_from,valid_to\n"
    rates += "core_hours,1,10,,2026-03-15\ncore_hours,1,2,2026-03-16,2026-04-15\ncore_hours,1,8,2026-04-16,\n"
    campus.tables(rates=rates)
    lowered = [on("03-05", 1, 10), on("03-20", 2, 1)]
    late = [on("03-05", 3, 1, ProjectName="chem"), on("03-20", 4, 10, ProjectName="chem")]
    raised = [on("04-05", 5, 5, ProjectName="geo"), on("04-20", 6, 10, ProjectName="geo")]
    campus.load(*lowered, *late, *raised)
    assert campus.rows(BY_PROJECT) == [("bio", 1), ("chem", 9), ("geo", 7)]


def test_a_slice_does_not_pay_for_its_card(campus):
    campus.tables(rates="resource,rate,gpu_model\ngpu_hours,2,H100\ngpu_hours,0.3,*MIG*\n")
    models = {"bio": "NVIDIA H100 80GB HBM3", "chem": "NVIDIA H100 80GB HBM3 MIG 1g.10gb"}
    campus.load(
        *(
            on("03-02", n, 10, ProjectName=name, RequestGPUs=1, MachineAttrGPUs_DeviceName0=model)
            for n, (name, model) in enumerate(models.items(), 1)
        )
    )
    assert campus.rows(BY_PROJECT) == [("bio", 20), ("chem", 3)]


def test_a_refund_larger_than_its_month_is_posted_once_to_the_grant_of_its_day(campus):
    campus.tables(
        rates=TEN_CENTS,
        funding="project,account,percent,valid_from,valid_to\nbio,OLD,100,,2026-03-15\nbio,NEW,100,2026-03-16,\n",
        manual_charges="month,project,amount,reason\n2026-03-20,bio,-5,Refund for alice\n",
    )
    campus.write("history", history(on("03-18", 1, 10), on("04-02", 2, 10)))
    campus.cli("run")
    assert campus.rows("select account, amount from account_charges where month = '2026-03'") == [
        ("NEW", -4)
    ]
    for month in ("2026-03", "2026-04"):
        campus.cli("close", month, "--incomplete")
    campus.cli("forget", "alice", "--yes")
    campus.cli("statement", "2026-03..2026-04")
    (journal,) = campus.folder.glob("statements/journal-*.csv")
    assert {line["status"] for line in campus.read_csv(journal)} == {"summary"}
    (lines,) = (path.read_text() for path in campus.folder.glob("statements/bio/*.csv"))
    assert ("Refund for" in lines, "alice" in lines) == (True, False)
    assert campus.rows("from charge_corrections where amount != 0") == []
    campus.cli("verify")


def test_a_manual_charge_that_no_closing_will_take_needs_attention(campus):
    campus.tables(projects="project\nbio\n")
    campus.write("history", history(on("03-02", 1), on("04-02", 2)))
    campus.cli("run")
    campus.cli("close", "2026-03", "--incomplete")
    for month, status in (("2026-03", 1), ("2026-01", 1), ("2026-04", 0)):
        campus.tables(manual_charges=f"month,project,amount,reason\n{month},bio,500,Storage\n")
        campus.cli("run", status=None)
        campus.cli("approve", status=None)
        told = " ".join(campus.cli("run", status=status).err.split())
        assert (f"closed without rates: {month} (amount: 500.00)" in told) == bool(status)
