"""Who gets in, and what each role sees on every route."""

import html
import re
import shutil
from urllib.parse import quote, urlsplit

import pytest
from werkzeug.exceptions import HTTPException
from werkzeug.test import EnvironBuilder
from werkzeug.wrappers import Request

from condor_ledger.config.loading import load_config
from condor_ledger.reports.numerals import percent
from condor_ledger.web.admission import Admission
from condor_ledger.web.app import DOWNLOADS, PAGES
from support.ads import job
from support.crawling import Page, client_of
from support.roles import ANNA, BORIS, CHEN, HOSTILE, PROXY, SECRET, SECRETS, SETTINGS
from support.site import Site

pytestmark = pytest.mark.xdist_group("web")
# What gives each job away: its user, its cores, which are its core-hours, and its host.


def test_no_role_sees_anothers_name_or_usage_on_any_route(shared):
    client, _ = client_of(shared)
    paths = ["/", "/usage?by=user&against=pledge", "/usage?by=host", "/jobs", "/jobs?job=9"]
    paths += ["/farm", "/books", "/reports", "/vo?vo=(none)&by=user", "/records?job=3"]
    paths += ["/user?user=boris", "/host?host=wn73.example.org", "/job?job=2", "/job?job=3"]
    paths += ["/project?project=muons", "/project?project=genes"]
    files = ["/report?", "/report?funder=council&", "/statement?project=genes&"]
    paths += [f"{path}period=2026-03&format=csv" for path in files]
    assert {urlsplit(path).path[1:] or "overview" for path in paths} == {*PAGES, *DOWNLOADS}
    seen, allowed, tables = {}, {}, {}
    for login, secrets in SECRETS.items():
        headers = {"X-Remote-User": login, "X-Ledger-Secret": SECRET}
        seen[login], allowed[login] = "", set()
        for path in paths:
            answer = client.get(path, headers=headers)
            assert answer.status_code in (200, 403, 404), path
            allowed[login] |= {path} if answer.status_code == 200 else set()
            if login == "boss":
                tables[path] = re.findall(r"csv=(\w+)", answer.text)
            csvs = [
                client.get(f"{path}{'&' if '?' in path else '?'}csv={name}", headers=headers).text
                for name in (tables[path] if login in ("anna", "payer") else ())
            ]
            text = "".join([answer.text, *csvs])
            seen[login] += text
            # A page repeats the name that its address gave.
            found = [s for s in secrets if s not in path and s in text]
            found += [s for s in secrets if s[0].isdigit() and f",{s.replace(',', '')}." in text]
            assert found == [], (login, path)
    assert allowed["boss"] == set(paths)
    assert all(word in seen["boss"] for word in (*ANNA, *BORIS, *CHEN, "18,006"))
    assert ("7,001" in seen["anna"], "13,003" in seen["payer"], "chen" in seen["leader"]) == (
        True,
    ) * 3
    downloads = {
        login: sorted(p[:-25] for p in got if "period" in p) for login, got in allowed.items()
    }
    assert [downloads[login] for login in SECRETS][1:] == [[], files[2:], files[1:2], []]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 403),
        ({"X-Remote-User": "boss"}, 403),
        ({"X-Remote-User": "boss", "X-Ledger-Secret": "wrong"}, 403),
        ({"X-Ledger-Secret": SECRET}, 403),
        ({"X-Remote-User": "boss", "X-Ledger-Secret": SECRET, "Host": "other.example.org"}, 400),
    ],
)
def test_a_user_header_alone_is_not_believed(shared, headers, status):
    admission = Admission.of(load_config(shared.config).dashboard)
    with pytest.raises(HTTPException) as refusal:
        admission.login_of(Request(EnvironBuilder(headers=headers).get_environ()))
    assert refusal.value.code == status


def test_the_link_bad_parameters_and_a_new_build(shared, tmp_path):
    site = Site(shutil.copytree(shared.folder, tmp_path / "site"))
    site.configure(SETTINGS)
    assert "login proxy" in site.cli("serve", "--host", "192.0.2.1", status=2).err
    client, admission = client_of(site)
    assert [client.get(path).status_code for path in ("/", "/?token=x", "/nowhere")] == [403] * 3
    assert "18,006" in client.get(f"/?token={admission.secret}").text
    assert client.get("/", headers={"Host": "other.example.org"}).status_code == 400
    assert client.post("/").status_code == 405
    for query in (
        *("measure=1;drop", "by=ad", "from=2026-13-01", "from=2026-03-02&to=2026-03-01", "top=0"),
        *("from=1971-01-01&step=day", "page=1e99", "vo=%00", "vo=" + "x" * 5000, "sql=select+1"),
    ):
        answer = client.get(f"/usage?{query}")
        assert (answer.status_code, "cannot be used" in answer.text) == (400, True), query
    page = client.get(f"/jobs?user={quote(HOSTILE)}").text
    assert "#4.0#" in page
    assert HOSTILE in html.unescape(page)
    assert "<img" not in page
    assert "no such VO" in client.get("/jobs?vo=" + quote("x' or true or '")).text
    assert "No job" in client.get("/jobs?flag=" + quote("x') or true or ('")).text

    site.append("history", job(5, cores=1000))
    site.approved("run")
    assert "19,006" in client.get("/").text


def test_roles_and_pages_follow_a_domain_a_new_name_and_a_corrected_rate(shared, tmp_path):
    site = shared.copy(tmp_path)
    site.cli("close", "2026-03", "--incomplete")
    site.write("projects.csv", "project,aliases\ngenomics,genes\nmuons,\n")
    site.write("rates.csv", "resource,rate\ncore_hours,1.5\n")
    site.configure(f'projects = "projects.csv"\n{SETTINGS}{PROXY}account_domain = "example.org"\n')
    site.approved("run")
    client, _ = client_of(site)

    def get(path, account):
        headers = {"X-Remote-User": f"{account}@example.org", "X-Ledger-Secret": SECRET}
        answer = client.get(path, headers=headers)
        assert answer.status_code == 200, path
        return answer.text

    get("/books", "boss")
    march = "from=2026-03-01&to=2026-03-31"
    page = Page(get(f"/project?project=genomics&{march}", "leader"))
    assert [row["Pledge"] for row in page.rows("pledge_progress")] == ["genes"]
    (link,) = (a for a in page.root.find("a") if "format=csv" in a.attributes["href"])
    assert "5003.00" in get(link.attributes["href"].removeprefix("/ledger"), "leader")
    tiles = Page(get(f"/usage?project=genomics&against=pledge&{march}", "leader")).tiles
    assert tiles["Of the pledged HEPSPEC-hours"] == percent(50_030 / 744)
    funded = get(f"/project?project=muons&{march}", "payer")
    assert "project_charges" not in funded and "then adjusted" in funded


def test_a_merged_project_has_the_closed_statement_of_each_of_its_parts(shared, tmp_path):
    site = shared.copy(tmp_path)
    site.cli("close", "2026-03", "--incomplete")
    site.write("projects.csv", "project,aliases\ngenes,muons\n")
    site.configure(f'projects = "projects.csv"\n{SETTINGS}{PROXY}')
    site.approved("run")
    client, _ = client_of(site)
    headers = {"X-Remote-User": "leader", "X-Ledger-Secret": SECRET}
    page = Page(client.get("/project?project=genes&from=2026-03-01", headers=headers).text)
    links = [a.attributes["href"].removeprefix("/ledger") for a in page.root.find("a")]
    statements = [client.get(each, headers=headers) for each in links if "format=csv" in each]
    assert [each.status_code for each in statements] == [200, 200]
    assert "chen" in statements[0].text and "anna" not in statements[0].text
    assert "anna" in statements[1].text and "chen" not in statements[1].text
