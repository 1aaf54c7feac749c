"""Every amount here is worked by hand."""

from datetime import date
from decimal import Decimal as D
from io import BytesIO

import openpyxl
from pypdf import PdfReader

from support.ads import at, epoch, history, job

HOUR = 3600
PROJECTS = """project,title,pi,email,department,cost_centre,aliases
bio,Plant genomics,Head of biology,bio@example.org,Life sciences,5200,genomics;Bio Lab
chem,Catalysis,Head of chemistry,chem@example.org,Chemistry,4300,
astro,Sky survey,,,Physics,4300,
"""
MEMBERS = """project,user,accounting_group,valid_from,valid_to
bio,ann,,,2026-03-15
chem,ann,,2026-03-16,
bio,bob;portal,,,
astro,,group_astro*,,
"""
# The last three rows are PATh's tariff for a job of 2 to 8 cores with 32 to 128 GB beyond its share.
RATES = """resource,rate,valid_from,valid_to,project,host,condition,included_per_core
core_hours,0.02,,2026-03-20,,,,
core_hours,0.03,2026-03-21,,,,,
memory_gib_hours,0,,,,,,
core_hours,1.0,,,astro,,,
core_hours,1.2,,,astro,,cores between 2 and 8,
memory_gib_hours,0.375,,,astro,,request_memory_mib / 1024 - 2 * cores > 32,2
"""
PORTAL = 'billing.portal_users = "portal"'
CHARGES = "select project, owner, resource, quantity, rate, amount from charges where rate > 0 order by all"


def on(day, cluster, owner, hours, month="03", **more):
    end = at(f"2026-{month}-{day} 23:00")
    return job(
        cluster, end=end, wall=hours * HOUR, **{"Owner": owner, "RequestMemory": 1024} | more
    )


def amounts_in(site, period, project):
    """A statement's lines and totals, in each format."""
    stem = site.folder / f"statements/{project}/{project}-{period}"
    rows = site.read_csv(stem.with_suffix(".csv"))
    book = openpyxl.load_workbook(stem.with_suffix(".xlsx"))
    summary = {row[0]: row[1] for row in book["Summary"].values}
    for sheet, kind in (("Charges", "charge"), ("Corrections", "correction")):
        lines = [float(row["amount"]) for row in rows if row["kind"] == kind]
        shown = [row[-1] for row in book[sheet].values][1:] if lines else []
        assert shown == lines + [round(sum(lines), 2)] * (len(lines) > 1)
        assert summary[sheet] == round(sum(lines), 2)
    total = sum(D(row["amount"]) for row in rows)
    pages = PdfReader(BytesIO(stem.with_suffix(".pdf").read_bytes())).pages
    assert f"{total:,.2f}".replace("-", "\u2212") + " EUR" in " ".join(
        pages[0].extract_text().split()
    )
    assert summary["Total"] == float(total)
    return [(row["kind"], row["cause"], D(row["amount"])) for row in rows if D(row["amount"])]


def test_a_month_with_a_change_of_lab_and_of_rate_then_a_late_job_and_a_corrected_rate(campus):
    campus.tables(PORTAL, projects=PROJECTS, members=MEMBERS, rates=RATES)
    campus.append(
        "history",
        on(10, 1, "ann", 10, cores=4),
        # She has moved, and her old submit file still names the old lab.
        on(18, 2, "ann", 10, ProjectName="Genomics"),
        on(25, 3, "ann", 10, ProjectName="CHEM"),
        # Rounding each of these would give 0.00, 0.00 and 0.00. Their sum is 0.015.
        *(on(10, cluster, "bob", 0.25, ProjectName="bio lab") for cluster in (4, 5, 6)),
        on(10, 7, "eve", 100, ProjectName="bio", AcctGroup="group_guests", AcctGroupUser="bob"),
        on(10, 8, "sam", 1, cores=8, AcctGroup="group_astro.deep", RequestMemory=128 * 1024),
        on(10, 9, "portal", 5, AcctGroupUser="cat"),
    )
    campus.approved("run")
    assert campus.by_cluster("project, flags") == {
        1: ("bio", []),
        2: ("chem", ["disputed_project"]),
        3: ("chem", []),
        **dict.fromkeys((4, 5, 6, 9), ("bio", [])),
        7: (None, ["disputed_project"]),
        8: ("astro", []),
    }
    assert campus.rows("select owner, accounting_group from unmapped_usage") == [
        ("eve", "group_guests")
    ]
    march = [
        ("astro", "sam", "core_hours", 8, D("1.2"), D("9.60")),
        ("astro", "sam", "memory_gib_hours", 112, D("0.375"), D("42.00")),
        ("bio", "ann", "core_hours", 40, D("0.02"), D("0.80")),
        ("bio", "bob", "core_hours", 0.75, D("0.02"), D("0.02")),
        ("bio", "cat", "core_hours", 5, D("0.02"), D("0.10")),
        ("chem", "ann", "core_hours", 10, D("0.02"), D("0.20")),
        ("chem", "ann", "core_hours", 10, D("0.03"), D("0.30")),
        (None, "eve", "core_hours", 100, D("0.02"), D("2.00")),
    ]
    assert campus.rows(CHARGES) == march
    campus.cli("close", "2026-03")
    assert "100 core-hours belong to no project" in campus.cli("statement", "2026-03").err
    sent = {path: path.read_bytes() for path in campus.folder.glob("statements/**/*.*")}
    centres = campus.read_csv("statements/cost-centres-2026-03.csv")
    assert [(row["cost_centre"], row["projects"], row["amount"]) for row in centres] == [
        ("4300", "astro; chem", "52.10"),
        ("5200", "bio", "0.92"),
        ("", "(no project)", "2.00"),
    ]

    # Prices are no part of the jobs, so no day is derived for them.
    campus.tables(rates=RATES.replace("0.03,", "0.025,"))
    assert "build:" not in campus.cli("run", status=1).err
    campus.tables(rates=RATES)

    campus.append("history", on(11, 10, "bob", 0.5), on("05", 11, "bob", 100, month="04"))
    campus.cli("run")
    files = sorted(campus.warehouse.glob("derived/parts/jobs/*/*"))
    campus.tables(rates=RATES.replace("0.03,", "0.025,"))
    assert "a change to the rate table" in campus.cli("statement", "2026-04", status=2).err
    campus.approved("run")
    assert sorted(campus.warehouse.glob("derived/parts/jobs/*/*")) == files
    campus.cli("close", "2026-04")
    campus.cli("statement", "2026-04")
    # Bob's March is now 1.25 hours: 0.025, which rounds to 0.03, of which 0.02 was charged.
    assert amounts_in(campus, "2026-04", "bio") == [
        ("charge", "", D("2.50")),
        ("correction", "usage changed", D("0.01")),
    ]
    assert amounts_in(campus, "2026-04", "chem") == [
        ("correction", "rate changed", D("-0.30")),
        ("correction", "rate changed", D("0.25")),
    ]
    campus.cli("statement", "2026-03")
    assert {path: path.read_bytes() for path in sent} == sent
    assert amounts_in(campus, "2026-03", "astro") == [
        ("charge", "", D("9.60")),
        ("charge", "", D("42.00")),
    ]

    # The rate is put back, after its correction was frozen.
    campus.tables(rates=RATES)
    campus.approved("run")
    sums = "select month, project, sum(amount) from {} group by all order by all"
    both = "(from closed_charges union all by name from charge_corrections)"
    assert campus.rows(sums.format(both)) == campus.rows(sums.format("charges"))
    assert campus.rows(
        "select reported_in, sum(amount) from charge_corrections group by 1 order by 1"
    ) == [
        ("2026-04", D("-0.04")),
        ("2026-05", D("0.55")),
    ]
    campus.cli("verify")


def test_the_most_specific_rate_wins_and_what_has_none_is_declared(campus):
    rates = """resource,rate,project,host,condition
        core_hours,1,,wn*,
        core_hours,2,,wn2*,
        core_hours,3,,wn22,
        core_hours,4,p,wn*,
        core_hours,5,,,owner::int > 0 and cluster_id = 5
        hepspec_hours,1,p,,
    """
    campus.tables(rates=rates.replace("owner::int > 0 and ", ""), more="")
    moved = job(6, wall=3 * HOUR, host="wn1", NumJobStarts=2, LastRemoteWallClockTime=3600.0)
    moved["JobCurrentStartDate"] += 2 * HOUR
    campus.write(
        "epochs", history(epoch(moved, moved["JobStartDate"], moved["JobCurrentStartDate"], "wn22"))
    )
    campus.configure(campus.config.read_text() + 'epochs = "epochs"\n')
    hosts = {1: "wn21", 2: "wn22", 3: "other"}
    campus.append(
        "history",
        *(job(cluster, host=host, Owner=f"u{cluster}") for cluster, host in hosts.items()),
        job(4, host="wn22", Owner="u4", ProjectName="P"),
        job(5, Owner="u5", ProjectName="q"),
        moved,
    )
    result = campus.cli("run", status=1)
    assert "the rates on lines 2 and 6 tie" in result.err
    assert "no rate covers it" in result.err
    assert campus.rows("select owner, amount from charges order by all") == [
        ("alice", 1),
        ("alice", 2 * 3),
        ("u1", 2),
        ("u2", 3),
        ("u4", 4),
    ]
    assert campus.rows(
        "select owner, resource, quantity, cause from unpriced_usage "
        "where resource = 'core_hours' or project = 'P' order by all"
    ) == [
        ("u3", "core_hours", 1, "no rate covers it"),
        ("u4", "hepspec_hours", None, "its hosts have no score"),
        ("u5", "core_hours", 1, "the rates on lines 2 and 6 tie"),
    ]
    assert "lines 2 and 6 tie" in campus.cli("statement", "2026-03", status=2).err
    assert "lines 2 and 6 tie" in campus.cli("close", "2026-03", status=2).err
    assert "no rate covers" in campus.cli("statement", "2026-03", "--project", "p").err
    assert [row["kind"] for row in campus.read_csv("statements/P/P-2026-03.csv")] == [
        "charge",
        "unpriced",
    ]

    campus.write("rates.csv", rates)
    assert "the condition on line 6 fails" in campus.cli("run", status=1).err
    campus.write("rates.csv", rates.replace("owner::int > 0 and cluster_id = 5", "cores + 1"))
    assert "line 6: the condition cannot be used" in campus.cli("run", status=2).err


def test_allocations_say_what_is_left_and_when_it_runs_out(campus):
    campus.tables(
        rates="resource,rate\ncore_hours,0.5\n",
        allocations="""project,unit,amount,valid_from,valid_to
            p,core hours,1000,2026-03-01,2026-12-31
            p,EUR,60,2026-03-01,2026-12-31
            p,memory_gib_hours,9000,2026-03-01,2026-06-30
            idle,gpu_hours,5,,
        """,
    )
    days = [
        on(day, n, "ann", 10, cores=5, ProjectName="p")
        for n, day in enumerate(("01", "04", "07", "10"), 1)
    ]
    campus.append("history", on(20, 9, "ann", 10, month="02", ProjectName="p"), *days)
    campus.cli("run")
    # 200 core-hours in ten days leave 800, which last for 40 more.
    assert campus.rows(
        "select project, unit, granted, used, remaining, runs_out_on from allocation_balances"
    ) == [
        ("idle", "gpu_hours", 5, 0, 5, None),
        ("p", "core_hours", 1000, 200, 800, date(2026, 4, 19)),
        ("p", "memory_gib_hours", 9000, 40, 8960, None),
        ("p", "money", 60, 100, -40, date(2026, 3, 7)),
    ]
    status = campus.cli("status").out
    assert (
        "800 core-hours were left on 10 March 2026. At the recent pace it runs out on 19 April"
        in status
    )
    assert "60.00 EUR to p ran out on 7 March 2026, and is overdrawn by 40.00 EUR." in status
    campus.cli("statement", "2026-03")
    pages = PdfReader(campus.folder / "statements/p/p-2026-03.pdf").pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    assert "it runs out on 19 April 2026" in text
    assert "left at the end of each month" in text


def test_without_rates_it_is_a_usage_statement_and_any_name_is_safe(site):
    names = ["../../etc", "Genomics", "genomics", "=1+1 #panic()", "\u57fa\u56e0"]
    result = site.load(
        *(job(n, cores=n, ProjectName=name) for n, name in enumerate(names, start=1))
    )
    assert "Genomics and genomics differ only in case" in result.err
    site.cli("close", "2026-03")
    site.load(job(9, ProjectName="Genomics"))
    site.cli("statement", "2026-03..2026-04", "--out", "out")
    files = list(site.folder.glob("out/*/*.csv"))
    assert len({path.parent.name.lower() for path in files}) == 5
    lines = sorted(line for path in files for line in path.read_text("utf-8-sig").splitlines()[1:])
    assert [
        line.split(",", 2)[2].rstrip(",") for line in lines if "=" in line or "Gen" in line
    ] == [
        "'=1+1 #panic(),usage,,alice,core_hours,4.0",
        "Genomics,correction,2026-03,,core_hours,1.0,,,late job",
        "Genomics,usage,,alice,core_hours,2.0",
    ]
    assert (
        "Did you mean genomics?"
        in site.cli("statement", "2026-03", "--project", "genomcs", status=2).err
    )


def test_only_a_named_portal_may_vouch_for_its_users(campus):
    campus.tables(members="project,user\nbio,cat\n", more='billing.portal_users = ["jupyter*"]')
    campus.append(
        "history",
        *(
            job(n, Owner=name, AcctGroupUser="cat")
            for n, name in enumerate(("jupyterhub", "eve"), 1)
        ),
    )
    campus.cli("run")
    assert campus.by_cluster("project") == {1: "bio", 2: None}
