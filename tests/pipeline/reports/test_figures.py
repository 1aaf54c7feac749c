"""Each figure equals arithmetic on a few jobs, or a query over the demo site's."""

import calendar
import csv
import json
from pathlib import Path

import pytest
from pytest import approx

from condor_ledger.config.model import Limits
from condor_ledger.errors import UsageError
from condor_ledger.periods import add_months, parse_period, this_utc_month, year_start
from condor_ledger.reports.window import Window
from condor_ledger.reports.writing import write_reports
from condor_ledger.storage.manifest import Day, Manifest, Part, Totals
from condor_ledger.storage.warehouse import Warehouse
from support.ads import at, job

HOURS = ["core_hours", "cpu_hours", "gpu_hours", "hepspec_hours", "unscaled_core_hours"]
SUMS = "count(*), " + ", ".join(f"sum({name})" for name in HOURS)
MONTH_AT_THE_START = this_utc_month()


def sums(row):
    return approx((row["jobs"], *(row[name] for name in HOURS)))


def of_vo(vo, cluster, **more):
    return job(cluster, x509UserProxyFirstFQAN=f"/{vo}/Role=pilot", **more)


@pytest.fixture(scope="module")
def report(demo):
    (path,) = (demo.folder / "reports").glob("*.json")
    return json.loads(path.read_bytes())


@pytest.fixture(scope="module")
def month(report):
    """The month can turn before or after the demo is made."""
    month = report["trend"][-1]["month"]
    assert add_months(month, 1) in (MONTH_AT_THE_START, this_utc_month())
    return month


@pytest.fixture(scope="module")
def in_month(month):
    return f"from jobs where month = '{month}'"


def test_the_demo_ends_by_naming_a_complete_report(demo, report, month):
    assert f"demo/reports/DEMO-T2-{month}.pdf" in demo.output.splitlines()[-3]
    assert "serve -c demo/condor-ledger.toml" in demo.output.splitlines()[-1]
    assert report["completeness"]["is_complete"]
    assert 0.8 < report["pledges"]["total"]["fulfilment"] < 1.4


def test_the_demos_usage_equals_queries_over_jobs(demo, report, month, in_month):
    assert demo.row(f"select {SUMS} {in_month}") == sums(report["total"])
    origin = "case when is_offsite then 'offsite' when ce is null then 'local' else 'grid' end"
    keys = {"vos": "vo", "projects": "project", "outcomes": "outcome", "origins": "origin"}
    for part, key in keys.items():
        jobs = f"(select *, {origin} as origin {in_month})"
        expected = demo.rows(f"select {key}, {SUMS} from {jobs} where {key} is not null group by 1")
        assert {row[0]: row[1:] for row in expected} == {r[key]: sums(r) for r in report[part]}
    months = demo.rows(
        f"select month, {SUMS} from jobs where month <= '{month}' group by 1 order by 1"
    )[-12:]
    assert [(r[0], r[1:]) for r in months] == [(m["month"], sums(m)) for m in report["trend"]]
    total = report["total"]
    assert demo.row(f"""
        select sum(cpu_hours) / sum(core_hours), sum(wasted_core_hours), count(distinct owner),
               sum(core_hours) filter (is_estimated), sum(core_hours) filter (owner = 'guest01')
        {in_month}""") == approx(
        (
            *(total["cpu_efficiency"], total["wasted_core_hours"], total["user_count"]),
            *(total["estimated_core_hours"], report["unmapped_core_hours"]),
        )
    )


def test_the_demos_pledges_energy_waits_and_utilisation(demo, report, month, in_month):
    with (demo.folder / "pledges.csv").open() as table:
        pledges = {r["vo"]: float(r["hepspec"]) for r in csv.DictReader(table) if not r["valid_to"]}
    hours = 24 * calendar.monthrange(*map(int, month.split("-")))[1]
    on_site = "select vo, sum(hepspec_hours) from jobs where vo is not null and not is_offsite"
    delivered = dict(demo.rows(f"{on_site} and month = '{month}' group by vo"))
    assert {row["vo"]: row["fulfilment"] for row in report["pledges"]["vos"]} == approx(
        {vo: delivered[vo] / (pledge * hours) for vo, pledge in pledges.items()}
    )
    year = dict(
        demo.rows(f"{on_site} and month between '{year_start(month, 4)}' and '{month}' group by vo")
    )
    rows = report["pledges_year_to_date"]["vos"]
    assert {row["vo"]: row["delivered_hepspec_hours"] for row in rows} == approx(year)

    kwh = demo.value(
        f"select sum(6.5 * core_hours + 250 * gpu_hours) * 1.3 / 1000 {in_month} and not is_offsite"
    )
    assert (report["energy"]["energy_kwh"], report["energy"]["co2_kg"]) == approx((kwh, kwh * 0.18))
    (gpu,) = (row for row in report["waits"] if row["size"] == "GPU")
    median = demo.value(f"select median(queue_wait_seconds) {in_month} and gpus > 0")
    assert gpu["median_wait_seconds"] == median
    used = demo.rows(f"""select generation, sum(core_hours) / sum(installed_core_hours)
                         from utilisation where month = '{month}' group by 1""")
    assert {g["generation"]: g["utilisation"] for g in report["generations"]} == approx(dict(used))


def test_each_funder_gets_its_own_share_and_no_user_is_named(demo, month, in_month, tmp_path):
    written = write_reports(demo.open(), month, tmp_path)
    assert [(each.funder, each.paths[0].parent) for each in written] == [
        (None, tmp_path),
        ("physics", tmp_path / "physics"),
        ("campus", tmp_path / "campus"),
        ("award", tmp_path / "award"),
    ]
    physics, campus = (json.loads(each.paths[-1].read_bytes()) for each in written[1:3])
    assert demo.row(f"select {SUMS} {in_month} and vo is not null") == sums(physics["total"])
    assert demo.row(f"select {SUMS} {in_month} and project is not null") == sums(campus["total"])
    assert campus["pledges"] is None and "atlas" not in json.dumps(campus)
    # Another process wrote the demo's own copy.
    for path in written[0].paths:
        assert path.read_bytes() == (demo.folder / "reports" / path.name).read_bytes()
    text = "".join(p.read_text() for each in written for p in each.paths[1:] if p.suffix != ".xlsx")
    names = demo.rows("select owner from jobs union select user_dn from jobs where user_dn > ''")
    assert [name for (name,) in names if name in text] == []


def test_pledges_that_change_and_work_that_does_not_count(site, figures_of):
    site.configure("""
        pledges = "pledges.csv"
        reports.pledge_year_start_month = 2
        benchmarks.table = "hosts.csv"
    """)
    site.write("hosts.csv", "host,score\nwn*,10\n")
    site.write(
        "pledges.csv",
        "vo,hepspec,valid_from,valid_to\nATLAS,1,,2026-03-10\natlas,2,2026-03-11,\n"
        "cms,3,2026-03-20,\nlhcb,5,,\nalice,0,,\n",
    )
    site.load(
        of_vo("atlas", 1, cores=200),
        of_vo("atlas", 2, cores=10, end=at("2026-02-01 00:00")),
        of_vo("atlas", 3, cores=70, end=at("2026-01-31 23:59")),
        of_vo("atlas", 4, cores=50, MachineAttrGLIDEIN_ResourceName0="ELSEWHERE"),
        of_vo("atlas", 5, cores=7, host="unknown"),
        of_vo("cms", 6, cores=9),
        of_vo("cms", 7, cores=4, end=at("2026-03-20 00:00")),
    )
    assert "pledges.csv names lhcb, which has no job" in site.cli("report", "2026-03").err
    report = figures_of(site, "2026-03")

    def by_vo(part):
        return {row["vo"].lower(): tuple(row.values())[1:5] for row in report[part]["vos"]}

    atlas = 24 * (10 * 1 + 21 * 2)
    assert by_vo("pledges") == {
        "atlas": (atlas, 2000, 2000 - atlas, 7),
        "cms": (24 * 12 * 3, 40, 40 - 24 * 12 * 3, 0),
        "lhcb": (24 * 31 * 5, 0, -24 * 31 * 5, 0),
    }
    assert report["pledges"]["total"]["fulfilment"] == approx(2040 / (atlas + 24 * (36 + 155)))
    assert by_vo("pledges_year_to_date")["atlas"][:2] == (atlas + 24 * 28, 2100)
    assert report["total"]["hepspec_hours"] == 10 * (200 + 50 + 9 + 4)
    quarter = figures_of(site, "2026-Q1")
    assert quarter["total"]["core_hours"] == 350
    assert quarter["pledges"]["vos"][1]["pledged_hepspec_hours"] == atlas + 24 * 59


def test_utilisation_counts_a_run_on_the_days_when_it_ran(site, figures_of):
    site.configure('benchmarks.table = "hosts.csv"\nbenchmarks.default = 5.0\n')
    site.write("hosts.csv", "host,score,cores\nwn1,80,8\n")
    site.load(
        job(1, end=at("2025-11-10 12:00")),
        job(2, cores=2),
        job(3, cores=4, wall=5 * 3600, end=at("2026-04-01 02:00")),
        job(4, cores=3, host="wn2"),
    )
    report = figures_of(site, "2026-03")
    (generation,) = report["generations"]
    assert generation["utilisation"] == approx((2 + 4 * 3) / (8 * 24 * 31))
    assert (report["total"]["core_hours"], report["defaulted_core_hours"]) == (5, 3)
    assert [month["core_hours"] for month in report["trend"]] == [1, 0, 0, 0, 5]


def test_a_funder_counts_a_job_once_and_warns_of_a_misspelling(site, tmp_path):
    site.configure("""
        [funders.a]
        title = "O'Neill Trust"
        vos = ["Atlas", "cmss"]
        projects = "it's"
        email = "officer@example.org"
    """)
    site.load(
        of_vo("atlas", 1, cores=2, ProjectName="it's"),
        job(2, ProjectName="IT'S"),
        of_vo("cms", 3, cores=8),
    )
    assert "Did you mean cms?" in site.cli("report", "2026-03", "--funder", "a").err
    assert "no funder 'b'" in site.cli("report", "2026-03", "--funder", "b", status=2).err
    (written,) = write_reports(site.open(), "2026-03", tmp_path, only=["a"])
    assert (written.title, written.recipients) == ("O'Neill Trust", ["officer@example.org"])
    assert json.loads(written.paths[-1].read_bytes())["total"]["core_hours"] == 3


def test_a_month_opens_only_the_files_that_it_shows():
    part = Part(path="", bytes=0, sha256="")
    parts = dict.fromkeys(("jobs", "job_runs", "adjustments"), part)
    months = [add_months("2023-01", number) for number in range(36)]
    manifest = Manifest(
        days={f"{month}-15": Day(parts=parts, totals=Totals(jobs=9)) for month in months}
    )
    window = Window.of(parse_period("2024-12", 4, this_utc_month()), manifest)
    with window.queries(Warehouse(Path()), Limits(), "days_shown") as queries:
        files = sorted((row["day"], row["table_name"]) for row in queries.rows("days_shown"))
    opened = {table: [f"{day:%Y-%m}" for day, of in files if of == table] for table in parts}
    # The month is compared with December 2023.
    assert opened == {"jobs": months[11:24], "job_runs": ["2024-12"], "adjustments": months}


@pytest.mark.parametrize(
    ("text", "months"),
    [
        (None, ("2026-12", "2026-12")),
        ("2026-3", ("2026-03", "2026-03")),
        ("2026-q4", ("2026-10", "2026-12")),
        ("2025", ("2025-04", "2026-03")),
        ("2025-11..2026-02", ("2025-11", "2026-02")),
    ],
)
def test_periods(text, months):
    period = parse_period(text, 4, "2027-01")
    assert (period.first_month, period.last_month) == months


@pytest.mark.parametrize("text", ["March", "2026-13", "2026-Q5", "2026-05..2026-01", "", "0000"])
def test_what_is_no_period(text):
    with pytest.raises(UsageError, match="Write"):
        parse_period(text, 4, "2027-01")
