"""The demo's dashboard as each role: its links, its downloads, and its figures against the reports'."""

import csv
import io
import json
import os
import re
from collections import Counter, deque
from decimal import Decimal as D
from urllib.parse import parse_qs, quote, urlsplit

import pytest

from condor_ledger.periods import add_months, last_day, this_utc_month
from condor_ledger.reports.numerals import amount, percent
from support.ads import at, job
from support.crawling import Page, client_of
from support.documents import pdf_pages
from support.roles import SECRET

pytestmark = pytest.mark.xdist_group("crawl")
MONTH = add_months(this_utc_month(), -1)
CLOSED = add_months(MONTH, -1)
ROLES = """
[funders.later]
vos = ["cms"]
year_start_month = 9
[dashboard]
url = "http://localhost/"
proxy_secret_file = "secret"
admins = ["admin"]
funders = {later = ["payer"], award = ["payer"]}
"""
LOGINS = ["admin", "bio@example.org", "bio02", "payer"]
# Links that differ only in names and days come from the same code.
MOST_OF_A_KIND = 12 if os.environ.get("THOROUGH") else 1


class Dashboard:
    def __init__(self, site):
        self.site, (self.client, _) = site, client_of(site)

    def get(self, address, login="admin"):
        return self.client.get(address, headers={"X-Remote-User": login, "X-Ledger-Secret": SECRET})

    def page(self, address, login="admin"):
        answer = self.get(address, login)
        assert answer.status_code == 200, (
            address,
            login,
            Page(answer.text).root.find("main")[0].text,
        )
        return Page(answer.text)

    def csv(self, address, login="admin"):
        answer = self.get(address, login)
        assert answer.status_code == 200, address
        return list(csv.DictReader(io.StringIO(answer.data.decode("utf-8-sig"))))


@pytest.fixture(scope="module")
def dashboard(demo, tmp_path_factory):
    """It has a closed month with a late job, a funder that came later, and allocations past and to come."""
    site = demo.copy(tmp_path_factory.mktemp("crawl"))
    site.cli("close", CLOSED, "--incomplete")
    site.write("secret", SECRET).chmod(0o600)
    site.configure(site.config.read_text() + ROLES)
    more = f"Genomics,core_hours,900,{add_months(MONTH, -12)}-01,{add_months(MONTH, -10)}-15\n"
    more += f"Genomics,gpu_hours,5,{add_months(MONTH, 3)}-01,\n"
    site.write("allocations.csv", (site.folder / "allocations.csv").read_text() + more)
    site.load(job(1, schedd="late", end=at(f"{CLOSED}-09 12:00"), Owner="bio02"), status=None)
    return Dashboard(site)


def kind_of(address, place):
    parts = urlsplit(address)
    query = parse_qs(parts.query)
    chosen = [query.get(name) for name in ("csv", "format", "status", "outcome", "restated")]
    return parts.path, place, repr(sorted(query.keys() - {"from", "to"})), repr(chosen)


def links_of(page):
    """Each with where it stands, and the number that it shows."""
    numbers = {}
    for tile in page.root.find("a", "tile"):
        if "/jobs" in tile.attributes["href"]:
            numbers[id(tile)] = "tile", tile.find("b")[0].text
    for name in page.sections:
        for header, cell in (item for row in page.cells(name) for item in row.items()):
            for anchor in cell.find("a") if "number" in cell.attributes.get("class", "") else ():
                numbers[id(anchor)] = f"{name}: {header}", anchor.text
    for anchor in page.root.find("a"):
        if (address := anchor.attributes["href"].partition("#")[0]).startswith("/"):
            yield address, *numbers.get(id(anchor), ("", None))
    for trace in (
        trace for chart in page.charts for trace in chart["traces"] if "customdata" in trace
    ):
        value, address = max(zip(trace["y"], trace["customdata"], strict=True))
        yield address, f"bar of {'others' * (trace['name'] == 'all others')}", amount(value)


@pytest.mark.parametrize("login", LOGINS)
def test_every_link_answers_and_every_number_is_the_total_of_its_list(dashboard, login):
    starts = ["/", "/usage?by=user&top=1&step=week&against=last_year", "/usage?by=hardware&top=2"]
    waiting, followed, pages = deque((each, "", None) for each in starts), Counter(), {}
    queries, numbers = set(), 0
    while waiting:
        address, place, number = waiting.popleft()
        if urlsplit(address).path in ("/report", "/statement"):
            assert dashboard.get(address, login).status_code == 200, address
            continue
        is_new = address not in pages
        page = pages[address] = pages.get(address) or dashboard.page(address, login)
        if number is not None:
            numbers += 1
            assert number in page.tiles.values(), (address, place, page.tiles)
        for name, section in page.sections.items() if is_new else ():
            if name and name not in queries and (rows := page.rows(name)):
                queries.add(name)
                check_table(dashboard, login, page, section, len(rows))
        text = re.sub(
            r"\S*#\S*",
            "",
            " ".join(cell.text for cell in page.root.find("th") + page.root.find("h2")),
        )
        assert (
            "_" not in text and "(none)" not in page.root.find("main")[0].text.partition("SQL")[0]
        ), address
        for found in links_of(page) if is_new else ():
            kind = kind_of(found[0], found[1])
            # Sorting and clearing a filter lead to ever more choices.
            is_near = len(parse_qs(urlsplit(found[0]).query).keys() - {"from", "to"}) <= 2 + (
                found[2] is None and "/jobs" not in found[0]
            )
            if followed[kind] < MOST_OF_A_KIND and "csv=" not in found[0] and is_near:
                followed[kind] += 1
                waiting.append(found)
    assert numbers > 15


def check_table(dashboard, login, page, section, shown_rows):
    (download,) = (each for each in section.find("a") if each.text.startswith("CSV"))
    rows = dashboard.csv(download.attributes["href"], login)
    if section.attributes["id"] in ("job_list", "queued_job_list"):
        assert f"{len(rows):,}" == (page.tiles.get("Jobs") or page.tiles["Job"])
        assert len({next(iter(row.values())) for row in rows}) == len(rows)
    elif download.text != "CSV of all rows":
        assert len(rows) == int(re.sub(r"\D", "", download.text) or shown_rows)
    for query in section.find("pre"):
        printed = dashboard.site.cli("sql", query.text, "--format", "csv").out
        assert len(list(csv.reader(io.StringIO(printed)))) > shown_rows, query.text


def figures_of(dashboard, period, funder=""):
    return json.loads(dashboard.get(f"/report?period={period}&format=json&funder={funder}").data)


def test_pledges_and_awards_are_those_of_the_reports(dashboard):
    last = dashboard.site.value("select max(month) from usage_totals")
    for login, funder in (("admin", ""), ("payer", "later")):
        year = figures_of(dashboard, last, funder)["pledges_year_to_date"]
        shown = {row["Pledge"]: row for row in dashboard.page("/", login).rows("pledge_progress")}
        for row in year["vos"]:
            assert (
                shown[row["vo"]]["Fulfilment"],
                shown[row["vo"]]["Delivered HEPSPEC-hours"],
            ) == (
                percent(row["fulfilment"]),
                amount(row["delivered_hepspec_hours"]),
            )
        vo = "&vo=cms" * bool(funder)
        page = dashboard.page(
            f"/usage?against=pledge&from={year['first_month']}-01&to=2099-01-01&step=year{vo}",
            login,
        )
        assert page.tiles["Of the pledged HEPSPEC-hours"] == percent(year["total"]["fulfilment"])
        assert page.tiles["HEPSPEC-hours"] == amount(year["total"]["delivered_hepspec_hours"])
    award = figures_of(dashboard, last, "award")["award"]["all_months"]
    (row,) = dashboard.page("/", "payer").rows("award_progress")
    assert row["Capacity share"] == percent(award["funded_hours"] / award["installed_hours"])


def test_charges_and_allocations_are_those_of_the_statements(dashboard):
    login, last = "bio@example.org", dashboard.site.value("select max(month) from usage_totals")
    lines = dashboard.csv(f"/statement?project=Genomics&period={MONTH}&format=csv", login)
    owed = sum(D(line["amount"]) for line in lines if line["kind"] == "charge")
    days = f"from={MONTH}-01&to={last_day(MONTH)}"
    for table in ("project_charges", "project_accounts"):
        rows = dashboard.csv(f"/project?project=genomics&{days}&csv={table}", login)
        assert sum(D(row["charge"]) for row in rows) == owed
    rows = dashboard.csv(f"/project?project=Genomics&user=bio02&{days}&csv=project_charges", login)
    own = [line for line in lines if (line["kind"], line["owner"]) == ("charge", "bio02")]
    assert sum(D(row["charge"]) for row in rows) == sum(D(line["amount"]) for line in own)
    part = f"/project?project=Genomics&from={MONTH}-03&to={MONTH}-12"
    hours = sum(
        float(row["quantity"]) for row in dashboard.csv(f"{part}&csv=project_charges", login)
    )
    assert amount(hours) == dashboard.page(part, login).tiles["Core-hours"]
    text = " ".join(
        pdf_pages(dashboard.get(f"/statement?project=Genomics&period={last}", login).data)
    )
    rows = dashboard.page("/project?project=Genomics", login).rows("allocation_progress")
    (money,) = (row for row in rows if "EUR" in row["Granted"])
    assert f"{money['Granted']} {money['Used']} {money['Remaining']}".replace(" EUR", "") in text
    assert {"ended", "overdrawn"} & {row["State"] for row in rows} and "not begun" in {
        row["State"] for row in rows
    }


def test_a_name_is_found_as_typed_or_refused(dashboard):
    def title(address, login="admin"):
        return dashboard.page(address, login).root.find("h1")[0].text

    assert title("/project?project=SKYSURVEY") == "Project Sky survey"
    assert title("/host?host=skx03") == "Host skx03.example.org"
    assert title("/project?project=Genomics", "bio02") == "Your part of the project Genomics"
    assert (
        dashboard.page("/jobs?outcome=Failed").tiles == dashboard.page("/jobs?outcome=failed").tiles
    )
    for address, login, words in (
        (
            "/project?project=Genomix",
            "admin",
            "There is no such project: Genomix. Did you mean Genomics?",
        ),
        (
            "/project?project=Catalysis",
            "bio@example.org",
            "There is no such project that you may see",
        ),
        ("/jobs?outcome=broken", "admin", "Choose from: succeeded, failed"),
    ):
        answer = dashboard.get(address, login)
        assert (answer.status_code, words in answer.text) == (404, True), answer.text


def test_the_search_finds_what_explain_finds(dashboard):
    site = dashboard.site
    oldest, ce_id = site.row(
        "select global_job_id, ce_job_id from jobs where ce_job_id is not null order by ended_at limit 1"
    )
    sought = {f'"{oldest}"': "job_list", ce_id: "job_list", ce_id.split("#")[1]: "job_list"}
    for typed, table in sought.items():
        rows = dashboard.page(f"/jobs?job={quote(typed)}&from={MONTH}-01&rows=500").rows(table)
        assert oldest in [row["Job"] for row in rows]
    for view, table in (("queued_jobs", "queued_job_list"), ("missing_jobs", "lost_job_list")):
        for (name,) in site.rows(f"select global_job_id from {view} limit 1"):
            assert [
                row["Job"] for row in dashboard.page(f"/jobs?job={quote(name)}").rows(table)
            ] == [name]


def test_last_year_has_a_gap_where_the_books_had_not_opened(dashboard):
    page = dashboard.page("/usage?vo=atlas&against=last_year")
    first = dashboard.site.value("select min(month) from usage_totals")
    hours = dict(
        dashboard.site.rows("select month, sum(core_hours) from jobs where vo = 'atlas' group by 1")
    )
    compared = [month for month in hours if add_months(month, -12) >= first]
    assert len([row for row in page.rows("usage_by_period") if row["Last year"]]) == len(compared)
    assert "the year before has a gap" in page.sections["usage_by_period"].text
    last = dashboard.site.value("select max(day) from usage_totals")
    before = dashboard.site.value(
        f"select sum(core_hours) from usage_totals where vo = 'atlas' and day + interval 1 year <= '{last}'"
    )
    change = sum(hours[month] for month in compared) / before - 1
    assert f"{change:+,.1%}".replace("-", "\u2212") in page.tiles.values()


def test_an_edited_table_shows_at_once_and_a_broken_one_stops_no_page(dashboard, tmp_path):
    edited = Dashboard(site := dashboard.site.copy(tmp_path))
    assert edited.get("/project?project=Genomics", "bio@example.org").status_code == 200
    site.write("projects.csv", (site.folder / "projects.csv").read_text().replace("bio@", "new@"))
    site.write("pledges.csv", "vo,hepspec\natlas,1e6\n")
    assert edited.get("/project?project=Genomics", "bio@example.org").status_code == 404
    (pledge,) = edited.page("/").rows("pledge_progress")
    assert pledge["State"] == "behind"
    site.write("pledges.csv", "vo,hepspec\natlas,lots\n")
    assert "pledges.csv" in edited.page("/").sections["findings"].text
    for address, login in (("/project?project=Genomics", "new@example.org"), ("/reports", "payer")):
        offered = [
            each for each, *_ in links_of(edited.page(address, login)) if "format=csv" in each
        ]
        assert {re.search(r"period=([\d-]+)", each)[1] for each in offered} == {CLOSED}
        assert all(edited.get(each, login).status_code == 200 for each in offered)
