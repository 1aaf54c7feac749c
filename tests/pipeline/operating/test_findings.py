"""For each kind of finding, the run, the status, the DAG, the mail, the metrics and the first page agree."""

import html
import json
import os
import re
import shutil
import time
from unittest import mock

import pytest

from condor_ledger.config.loading import load_config
from condor_ledger.errors import SourceError
from condor_ledger.health.attempts import record_beginning
from condor_ledger.pipeline import distributed, steps
from condor_ledger.web.admission import Admission
from condor_ledger.web.app import create_app
from support.ads import NOON, job, long_form, running
from support.services import smtp_server
from support.site import Site

NOW = int(time.time())
SETTINGS = """site = "T2"
views = "views"
rates = "rates.csv"
pledges = "pledges.csv"
allocations = "allocations.csv"
benchmarks.table = "hosts.csv"
sources.ap = {history = "history", queue = "queue"}
alerts = {email = "admin@example.org", prometheus = "ledger.prom"}
schedule = {smtp_server = "127.0.0.1:%d", mail_from = "ledger@example.org"}
"""
QUEUED = running(job(50, end=NOW + 3600, wall=7200), NOW)


@pytest.fixture(scope="module")
def mailbox():
    with smtp_server() as server:
        yield server


@pytest.fixture(scope="module")
def sound(tmp_path_factory, mailbox):
    site = Site(tmp_path_factory.mktemp("sound") / "site")
    site.configure(SETTINGS % mailbox.port)
    site.write("views/mine.sql", "select 1 as one")
    site.write("rates.csv", "resource,rate\ncore_hours,0\n")
    site.write("pledges.csv", "vo,hepspec\n")
    site.write("allocations.csv", "project,unit,amount\n")
    site.write("hosts.csv", "host,score\nwn1,10\n")
    site.write("queue", long_form(QUEUED))
    site.append("history", job(1, ProjectName="bio"))
    site.cli("run")
    return site


def first_page(site):
    config = load_config(site.config)
    admission = Admission.of(config.dashboard)
    page = (
        create_app(config, admission)
        .test_client()
        .get(f"/?token={admission.secret}", follow_redirects=True)
    )
    assert page.status_code == 200
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.text)).split())


def nightly_dag(site):
    """Its tasks in their order. Returns what fails it."""
    failures = []
    for name in distributed.begin(site.open()):
        try:
            distributed.extract_stream(site.open(), name)
        except SourceError as error:
            failures.append(str(error))
    distributed.build(site.open(), from_scratch=False)
    return failures + distributed.conclude(site.open())


def replaced(name, text):
    return lambda site: site.write(name, text)


def appended(*ads):
    return lambda site: site.append("history", *ads)


def lose_history(site):
    (site.folder / "history").unlink()
    site.append("history", job(3, end=NOON + 600))


def lose_the_queued_job(site):
    site.write("queue", long_form(running(job(51, end=NOW + 99), NOW + 1)))
    os.utime(site.folder / "history", (NOW + 2, NOW + 2))


def kill_a_poll(site):
    record_beginning(site.open().warehouse, "poll")


def refuse_a_month(site):
    lose_history(site)
    site.cli("run", status=1)
    site.cli("monthly", "2026-03", status=1)
    site.cli("resolve", "ap:2:history", "--note", "nothing ran meanwhile")


CAUSES = {
    "source": (
        True,
        lambda site: (site.folder / "history").unlink() or (site.folder / "history").mkdir(),
    ),
    "queue": (True, lambda site: (site.folder / "queue").unlink()),
    "gap": (True, lose_history),
    "rejects": (True, appended(job(2, RemoteWallClockTime=None))),
    "missing_jobs": (True, lose_the_queued_job),
    "view": (True, replaced("views/mine.sql", "select nothing from jobs")),
    "pledges": (True, replaced("pledges.csv", "vo,hepspec\natlas,much\n")),
    "rates": (
        True,
        replaced(
            "rates.csv", "resource,rate,condition\ncore_hours,1,cores > 0\ncore_hours,2,gpus = 0\n"
        ),
    ),
    "failure": (True, kill_a_poll),
    "month": (True, refuse_a_month),
    "unknown_ces": (False, appended(job(2, RoutedFromJobId="7.0", RoutedBy="htcondor-ce"))),
    "unscaled_hosts": (False, appended(job(2, host="wn2"))),
    "held": (True, replaced("hosts.csv", "host,score\nwn1,999\n")),
    "flagged_jobs": (False, appended(job(2, RoutedToJobId="9.0"))),
    "unmatched": (False, replaced("hosts.csv", "host,score\nwn1,10\ngpu*,5\n")),
    "spellings": (False, appended(job(2, ProjectName="BIO"))),
    "unpriced": (
        False,
        replaced("rates.csv", "resource,rate,valid_from\ncore_hours,1,2027-01-01\n"),
    ),
    "allocation": (False, replaced("allocations.csv", "project,unit,amount\nbio,core_hours,0.5\n")),
}


def test_a_sound_site_has_no_finding_anywhere(sound, mailbox):
    assert json.loads(sound.cli("status", "--format", "json").out)["findings"] == []
    assert "All is well" in first_page(sound)
    assert "condor_ledger_findings{" not in (sound.folder / "ledger.prom").read_text()


@pytest.mark.parametrize("kind", CAUSES)
def test_all_agree_on(kind, sound, mailbox, tmp_path):
    needs_attention, cause = CAUSES[kind]
    cause(site := sound.copy(tmp_path))
    under_airflow = site.copy(tmp_path / "airflow")
    mailbox.messages.clear()

    told = site.cli("run", status=int(needs_attention)).err
    status = json.loads(site.cli("status", "--format", "json", status=int(needs_attention)).out)
    (finding,) = (each for each in status["findings"] if each["kind"] == kind)
    assert finding["needs_attention"] == needs_attention
    words = " ".join(f"{finding['text']} {finding['next_step']}".split())
    assert ("Error: " if needs_attention else "Warning: ") + words in " ".join(told.split())
    ((_, mail),) = mailbox.messages
    assert words in " ".join(mail.get_content().split())
    gauge = f'condor_ledger_findings{{kind="{kind}",needs_attention="{str(needs_attention).lower()}"}} 1.0'
    assert gauge in (site.folder / "ledger.prom").read_text()
    page = first_page(site)
    assert " ".join(words.split()) in page
    assert ("All is well" in page) != needs_attention

    failures = nightly_dag(under_airflow)
    assert bool(failures) == needs_attention
    # The two runs differ in their folder, and perhaps in their minute.
    alike = re.sub(r"\d\d:\d\d", "", words.replace(str(site.folder), str(under_airflow.folder)))
    assert (
        alike in [re.sub(r"\d\d:\d\d", "", " ".join(each.split())) for each in failures]
    ) == needs_attention


def test_a_finding_is_told_once_and_again_when_it_grows(sound, mailbox, tmp_path):
    site = sound.copy(tmp_path)
    site.append("history", job(2, host="wn2"))
    assert "have no score" in site.cli("run").err
    site.append("history", job(3, host="wn2"))
    assert "have no score" not in site.cli("run").err
    assert "have no score" in site.cli("status").out
    site.append("history", job(4, host="wn3"))
    assert "have no score" in site.cli("run").err


@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        (replaced("condor-ledger.toml", "site = T2"), "refused its configuration"),
        (replaced("rates.csv", "resource,rate\ncore_hours,free\n"), "refused its configuration"),
        (None, "The last run failed: ZeroDivisionError"),
    ],
)
def test_a_run_that_was_refused_or_crashed_stays_a_finding_until_the_next(
    sound, tmp_path, mishap, words
):
    site = sound.copy(tmp_path)
    if mishap:
        mishap(site)
        site.cli("run", status=2)
        for name in ("condor-ledger.toml", "rates.csv"):
            shutil.copy(sound.folder / name, site.folder)
    else:
        with mock.patch.object(steps, "build", lambda _: 1 / 0), pytest.raises(ZeroDivisionError):
            site.cli("run")
    assert words in site.cli("status", status=1).out
    assert words in first_page(site)
    site.cli("run")
    site.cli("status")


def test_damage_stays_a_finding_until_verify_passes(sound, mailbox, tmp_path):
    site = sound.copy(tmp_path)
    (path,) = site.warehouse.glob("ledger/job/*/*")
    whole = path.read_bytes()
    path.write_bytes(whole[:99] + b"?" + whole[100:])
    assert "was changed after it was written" in site.cli("verify", status=1).err
    site.cli("alert")
    assert path.name in mailbox.messages[-1][1].get_content()
    assert path.name in site.cli("status", status=1).out
    assert path.name in first_page(site)
    assert path.name in " ".join(nightly_dag(site))
    assert 'kind="damage"' in (site.folder / "ledger.prom").read_text()
    path.write_bytes(whole)
    site.cli("verify")
    site.cli("status")


def test_usage_without_a_rate_is_news_again_in_each_further_month(sound, tmp_path):
    site = sound.copy(tmp_path)
    site.write("rates.csv", "resource,rate,valid_to\ncore_hours,0,2026-02-28\n")
    assert "are not charged" in site.cli("run").err
    site.append("history", job(2, end=NOON + 60))
    assert "are not charged" not in site.cli("run").err
    site.append("history", job(3, end=NOON + 30 * 86400))
    assert "in 2026-03 to 2026-04 are not charged" in site.cli("run").err


def test_the_metrics_tell_of_the_same_runs_mail(sound, mailbox, tmp_path):
    site = sound.copy(tmp_path)
    site.append("history", job(2, host="wn2"))
    with mock.patch.object(mailbox, "unknown_addresses", {"admin@example.org"}):
        site.cli("run", status=1)
    assert 'kind="mail"' in (site.folder / "ledger.prom").read_text()
    site.cli("run")
    assert 'kind="mail"' not in (site.folder / "ledger.prom").read_text()


def test_a_failed_poll_is_no_finding_once_nothing_is_polled(sound, tmp_path):
    kill_a_poll(site := sound.copy(tmp_path))
    site.cli("status", status=1)
    site.configure(site.config.read_text().replace(', queue = "queue"', ""))
    site.cli("run")
    site.cli("status")


def test_a_damaged_table_is_a_finding_once_it_is_met(sound, tmp_path):
    site = sound.copy(tmp_path)
    site.cli("run")
    for pattern in ("priced_days-*", "jobs/*/*"):
        (path,) = site.warehouse.glob(f"derived/parts/{pattern}")
        path.write_bytes(bytes(path.stat().st_size))
    site.cli("report", "2026-03", status=1)
    assert f"{path} is damaged" in site.cli("status", status=1).out
    site.cli("rebuild")
    site.cli("status")


def test_a_run_derives_a_damaged_small_table_again(sound, tmp_path):
    site = sound.copy(tmp_path)
    (path,) = site.warehouse.glob("derived/parts/priced_days-*")
    path.write_bytes(bytes(path.stat().st_size))
    site.cli("run")
    assert site.value("select sum(quantity) from charges") == 1


def test_a_query_says_that_the_pledges_are_not_built(sound, tmp_path):
    site = sound.copy(tmp_path)
    site.write("pledges.csv", "vo,hepspec\nbio,0.5\n")
    assert "lacks a change to the pledge table" in site.cli("sql", "from pledges").err
    site.cli("run")
    assert site.cli("sql", "from pledges").err == ""


def test_a_job_with_an_odd_date_does_not_slow_the_pace_of_a_pledge(site):
    site.configure('pledges = "p.csv"\nsources.ap.history = "history"\nbenchmarks.default = 10\n')
    site.write("p.csv", "vo,hepspec\nbio,10\n")
    # The last job ends tonight, so that midnight may pass during the test.
    midnight = (int(time.time()) // 86400 + 1) * 86400
    days = [
        job(n + 1, end=midnight - n * 86400 - 1, wall=86400, ProjectName="bio") for n in range(12)
    ]
    site.append("history", job(99, end=NOW - 300 * 86400), *days[::-1])
    assert "falling behind" not in site.cli("run").err
    site.write("p.csv", "vo,hepspec\nbio,20\n")
    assert "falling behind" in site.cli("run").err


def test_a_mistyped_pledge_table_brings_no_false_warning(site):
    site.configure(
        'pledges = "pledges.csv"\nprojects = "projects.csv"\nsources.ap.history = "history"\n'
        'funders.campus.departments = "Biology"\n'
    )
    site.write("projects.csv", "project,department\nbio,Biology\n")
    site.write("pledges.csv", "vo,hepspec\natlas,much\n")
    site.append("history", job(1, ProjectName="bio"))
    for _ in range(2):
        assert "Warning" not in site.cli("run", status=1).err
