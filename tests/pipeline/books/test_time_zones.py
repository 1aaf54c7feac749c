"""The books' days and months in a site's own zone. Python's zoneinfo is the oracle."""

import json
from datetime import UTC, date, timedelta
from importlib.resources import files
from unittest import mock

import duckdb
import pytest

from condor_ledger.calendars import Calendar
from condor_ledger.exports import holes
from condor_ledger.periods import zone_rules
from support.ads import at, job

HOUR = 3600
SITE = """site = "T2"
pledges = "pledges.csv"
[benchmarks]
table = "hosts.csv"
[apel]
outgoing = "outgoing"
layout = "flat"
include_local = true
[sources.ap1]
history = "history"
"""
BY_MONTH = "select month, list(cluster_id order by cluster_id) from jobs group by 1 order by 1"


def in_zone(site, zone):
    site.write("hosts.csv", "host,score,cores\nwn1,10,1\n")
    site.write("pledges.csv", "vo,hepspec\nbio,1\n")
    site.configure(f'timezone = "{zone}"\n{SITE}')


@pytest.mark.parametrize(
    "zone",
    [
        "America/Chicago",
        "America/Havana",
        "America/Santiago",
        "America/Nuuk",
        "Australia/Lord_Howe",
    ],
)
def test_sql_and_python_agree_on_each_day_and_its_start(zone):
    calendar = Calendar.of(zone, {"2025-01": "UTC", "2025-02": "Asia/Tokyo"})
    connection = duckdb.connect()
    connection.execute(" ".join(calendar.macros().values()))
    days = [date(2024, 12, 1) + timedelta(n) for n in range(430)]
    query = """select day_start(d), book_day(day_start(d)), book_day(day_start(d) - interval 1 second)
               from unnest(?) as days(d)"""
    rows = connection.execute(query, [days]).fetchall()
    for day, (start, first, before) in zip(days, rows, strict=True):
        assert (start, first, before) == (calendar.start_of(day), day, day - timedelta(1))
        assert (calendar.day_of(start), calendar.day_of(start - timedelta(seconds=1))) == (
            first,
            before,
        )
        if day > date(2025, 3, 1):
            assert start.replace(tzinfo=UTC).astimezone(zone_rules(zone)).date() == day


def test_python_and_duckdb_have_the_same_rules_for_every_zone():
    names = files("tzdata").joinpath("zones").read_text().split()
    query = """select zone, moment, timezone(zone, timezone('UTC', moment))
        from unnest(?) as zones(zone),
            range(timestamp '2024-01-01', timestamp '2029-01-01', interval 1 month) as moments(moment)"""
    rows = duckdb.connect().execute(query, [[name for name in names if "/" in name]]).fetchall()
    assert len(rows) > 400 * 60
    assert {
        zone
        for zone, moment, local in rows
        if Calendar.of(zone, {}).local_time(moment).replace(tzinfo=None) != local
    } == set()


@pytest.mark.parametrize("order", [1, -1])
def test_no_day_is_negative_where_the_zone_moves_by_25_hours(order):
    old, new = ("Pacific/Pago_Pago", "Pacific/Kiritimati")[::order]
    calendar, connection = Calendar.of(new, {"2026-03": old}), duckdb.connect()
    connection.execute(" ".join(calendar.macros().values()))
    days = [date(2026, 2, 25) + timedelta(n) for n in range(40)]
    starts = [calendar.start_of(day) for day in days]
    assert starts == sorted(starts) and len(set(starts)) == 39
    query = "select list_transform(?, lambda day: day_start(day))"
    assert connection.execute(query, [days]).fetchall() == [(starts,)]


def test_the_portal_is_held_against_the_months_in_utc(site):
    in_zone(site, "Europe/Berlin")
    days = ("02-28", "03-01", "03-31")
    site.append(
        "history",
        *(
            job(n, end=at(f"2026-{d} 12:00"), x509UserProxyVOName="atlas")
            for n, d in enumerate(days, 1)
        ),
    )
    site.cli("run")
    site.cli("export", "apel", "2026-03")
    columns = ["time", "site", "ce", "vo", "number_of_jobs", "raw_wc_work"]
    ce = site.value("select any_value(submit_host) from apel_published")
    series = {"columns": columns, "values": [["2026-03-01T00:00:00Z", "T2", ce, "atlas", 2, 20]]}
    site.cli(
        "reconcile", site.write("portal.json", json.dumps({"results": [{"series": [series]}]}))
    )


def test_the_monthly_job_exports_again_once_the_month_in_utc_is_over(site):
    in_zone(site, "Pacific/Auckland")
    site.configure('schedule.monthly_exports = ["torque"]\n' + site.config.read_text())
    site.append("history", job(1, end=at("2026-03-01 00:30")))
    site.cli("run")
    with mock.patch.object(holes, "this_utc_month", lambda: "2026-03"):
        site.cli("monthly", "2026-03")
    site.append("history", job(2, end=at("2026-03-31 23:00")))
    site.cli("run", status=None)
    site.cli("monthly", "2026-03", "--scheduled")
    assert (site.folder / "monthly/2026-03/exports/torque/20260331").read_text().count(";E;") == 1


def test_a_missing_routed_job_is_declared_once_and_in_its_own_month(site):
    in_zone(site, "America/Chicago")
    site.configure(
        site.config.read_text() + '[sources.ce1]\nkind = "ce"\nroutes_to = "ap1.example.org"\n'
    )
    # The CE's books open on this day in UTC, which begins in March in Chicago.
    ends = [at(f"2026-04-01 {hour:02}:00") for hour in (1, 3, 6, 7)]
    site.append("history", job(101, end=ends[0], RoutedFromJobId="1.0", RoutedBy="htcondor-ce"))
    site.cli("run")
    incoming = (
        job(n, schedd="ce1", end=end, host=None, RoutedToJobId=f"{100 + n}.0")
        for n, end in enumerate(ends, 1)
    )
    site.load(*incoming, source="ce1", status=1)
    assert site.rows("select first_month, last_month, jobs from holes order by all") == [
        ("2026-03", "2026-03", 1),
        ("2026-04", "2026-04", 2),
    ]


def test_days_have_23_and_25_hours_and_apel_stays_in_utc(site, figures_of):
    in_zone(site, "America/Chicago")
    ends = ["2026-03-01 06:00", "2026-03-09 05:00", "2026-04-01 04:59", "2026-04-01 05:00"]
    hours = [1, 47, 1, 1]
    site.append(
        "history",
        *(
            job(n, end=at(end), wall=h * HOUR, ProjectName="bio")
            for n, (end, h) in enumerate(zip(ends, hours, strict=True), 1)
        ),
    )
    site.cli("run")
    assert site.rows(BY_MONTH) == [("2026-03", [1, 2, 3]), ("2026-04", [4])]
    days = "select day::text, core_hours from usage_daily where day(day) between 7 and 9 order by 1"
    assert site.rows(days) == [("2026-03-07", pytest.approx(24)), ("2026-03-08", pytest.approx(23))]
    assert site.value("select installed_core_hours from utilisation where month = '2026-03'") == 743
    assert site.value("select pledged_hepspec_hours from pledges where month = '2026-03'") == 743
    figures = figures_of(site, "2026-03")
    assert (figures["total"]["jobs"], figures["pledges"]["total"]["pledged_hepspec_hours"]) == (
        3,
        743,
    )
    for month in ("2026-03", "2026-04"):
        site.cli("export", "apel", month)
    assert site.rows("select month, jobs from apel_published order by 1") == [
        ("2026-03", 2),
        ("2026-04", 2),
    ]
    assert site.rows("from apel_differences") == []
    site.cli("export", "torque", "2026-04", "--out", "torque")
    assert (site.folder / "torque/20260401").read_text().count(";E;") == 2
    assert "#3.0#" in site.cli("explain", "3.0").out
    site.cli("verify")


@pytest.mark.parametrize(
    ("zone", "months"),
    [
        ("America/Los_Angeles", [("2026-02", [1]), ("2026-03", [2, 3]), ("2026-04", [4, 5, 6])]),
        (
            "Asia/Tokyo",
            [("2026-02", [1]), ("2026-03", [2, 3]), ("2026-04", [4]), ("2026-05", [5, 6])],
        ),
    ],
)
def test_a_closed_month_keeps_its_bounds_when_the_zone_changes(site, zone, months):
    in_zone(site, "UTC")
    ends = ["2026-02-28 23:00", "2026-03-01 01:00", "2026-03-31 23:00", "2026-04-01 01:00"]
    ends += ["2026-04-30 23:00", "2026-05-01 01:00"]
    site.append(
        "history", *(job(n, end=at(end), ProjectName="bio") for n, end in enumerate(ends, 1))
    )
    site.cli("run")
    site.cli("close", "2026-03", "--incomplete")
    in_zone(site, zone)
    site.cli("run")
    assert site.rows(BY_MONTH) == months
    site.cli("close", "2026-04", "--incomplete")
    in_zone(site, "UTC")
    site.append("history", job(7, end=at("2026-04-01 00:30"), ProjectName="bio"))
    site.cli("run")
    site.cli("forget", "alice", "--yes")
    assert site.rows("select month, cause from adjustments") == [("2026-04", "late job")]
    assert site.value("select count(distinct global_job_id) from jobs") == 7
    site.cli("verify")


@pytest.mark.parametrize(
    "zones", [("America/Chicago", "Europe/Berlin"), ("Europe/Berlin", "America/Chicago")]
)
def test_no_job_is_lost_where_a_day_in_utc_touches_three_of_the_books(site, zones):
    in_zone(site, zones[0])
    firsts = [at(f"2026-{day} 00:30") for day in ("02-27", "03-30")]
    ends = [first + hour * HOUR for first in firsts for hour in range(4 * 24)]
    site.append("history", *(job(n, end=end, ProjectName="bio") for n, end in enumerate(ends, 1)))
    site.cli("run")
    site.cli("close", "2026-03", "--incomplete")
    in_zone(site, zones[1])
    site.cli("run")
    assert site.row("select count(*), sum(core_hours) from jobs") == (len(ends), len(ends))


def test_the_schedule_follows_the_zone_and_a_wrong_one_is_named(site):
    in_zone(site, "Europe/Berlin")
    site.cli("schedule", "systemd", "--out", "units")
    assert (
        "OnCalendar=*-*-* 02:15 Europe/Berlin"
        in (site.folder / "units/condor-ledger.timer").read_text()
    )
    for typed, meant in (
        ("chicago", "America/Chicago"),
        ("CST", "America/Chicago"),
        ("Europe/Berlim", "Europe/Berlin"),
    ):
        in_zone(site, typed)
        assert f'like "{meant}"' in " ".join(site.cli("run", status=2).err.split())
