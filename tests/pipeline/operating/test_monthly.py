"""The month's end without Airflow, against a real relay."""

import time
from datetime import UTC, datetime
from unittest import mock

import pytest

from condor_ledger.pipeline.monthly import months_to_handle
from support.ads import NOON, at, history, job
from support.services import smtp_server

COUNCIL, DEAN = "council@example.org", "dean@example.org"


def set_up(site, mailbox, keys=""):
    site.configure(f"""
        [sources.ap]
        history = "history"
        [funders.council]
        projects = ["muons"]
        email = ["{COUNCIL}", "{DEAN}"]
        [schedule]
        smtp_server = "127.0.0.1:{mailbox.port}"
        mail_from = "accounting@example.org"
        {keys}
    """)
    site.append("history", job(1, ProjectName="muons"), job(2, end=NOON + 60))
    site.cli("run")


@pytest.fixture
def mailbox():
    with smtp_server() as mailbox:
        yield mailbox


def recipients(mailbox):
    return [to for to, _ in mailbox.messages]


def test_a_second_run_mails_only_those_who_have_no_report_yet(site, mailbox):
    set_up(site, mailbox)
    mailbox.unknown_addresses.add(DEAN)
    first = site.cli("monthly", "2026-03", status=1)
    assert "Closed 2026-03 with 2 jobs." in first.out
    assert f"Mailed the report for council to {COUNCIL}." in first.out
    assert f"The relay refused {DEAN}" in first.err
    assert "The mail step of 2026-03 is unfinished" in site.cli("status", status=1).out

    mailbox.unknown_addresses.clear()
    site.cli("monthly", "2026-03")
    assert "2026-03 was closed before." in site.cli("monthly", "2026-03").out
    assert recipients(mailbox) == [[COUNCIL], [DEAN]]
    attached = [part.get_filename() for part in mailbox.messages[0][1].iter_attachments()]
    assert sorted(name.rpartition(".")[2] for name in attached) == ["pdf", "xlsx"]
    site.cli("status")


def test_a_failed_export_loses_no_mail_and_is_made_up_for(site, mailbox):
    set_up(site, mailbox, 'monthly_exports = ["torque"]')
    obstacle = site.write("monthly/2026-03/exports", "a file where the folder belongs")
    assert "The torque export of 2026-03 failed" in site.cli("monthly", "2026-03", status=1).err
    obstacle.unlink()
    site.cli("monthly", "2026-03")
    assert recipients(mailbox) == [[COUNCIL, DEAN]]
    assert (obstacle / "torque/20260310").read_text().count(";E;") == 2


def test_a_refused_month_is_named_in_status_and_tried_again(site, mailbox):
    set_up(site, mailbox)
    site.write("history", history(job(9, end=NOON + 600)))
    site.cli("run", status=1)
    assert "nothing was closed or sent" in site.cli("monthly", "2026-03", status=1).err
    site.cli("resolve", "ap:2:history", "--note", "nothing ran meanwhile")
    assert "refused to close 2026-03" in site.cli("status", status=1).out
    assert recipients(mailbox) == []

    def due(day):
        return months_to_handle(
            site.open(), None, datetime(2026, 7, day, tzinfo=UTC), is_scheduled=True
        )

    # Switching the schedule on begins no month, except on the day after the five of waiting.
    assert [due(5), due(6), due(20)] == [["2026-03"], ["2026-03", "2026-06"], ["2026-03"]]
    site.cli("monthly", "2026-03")
    assert (due(20), recipients(mailbox)) == ([], [[COUNCIL, DEAN]])


def test_a_missed_month_is_named_until_it_is_closed(site, mailbox):
    set_up(site, mailbox)
    for month in ("2026-03", "2026-05"):
        site.cli("monthly", month, "--scheduled")
    assert "The monthly job missed 2026-04" in site.cli("status", status=1).out
    site.cli("monthly", "2026-04")
    assert "missed 2026-04" not in site.cli("status", status=None).out


def test_a_mistyped_month_is_refused_and_forgotten(site, mailbox):
    set_up(site, mailbox)
    assert "hold no job" in site.cli("monthly", "2025-03", status=1).err
    site.cli("status")


@pytest.mark.parametrize(("first_day", "months"), [(6, ["2026-03"]), (7, [])])
def test_a_schedule_that_failed_on_its_first_due_day_makes_up_for_it(
    site, mailbox, first_day, months
):
    set_up(site, mailbox)
    sound = site.config.read_text()
    site.configure(f"bogus = 1\n{sound}")
    for day in (first_day, 8):
        with mock.patch.object(time, "time", lambda day=day: at(f"2026-04-0{day} 03:00")):
            site.cli("monthly", "--scheduled", status=2)
    site.configure(sound)
    assert "then run: condor-ledger monthly --scheduled" in site.cli("status", status=1).out
    now = datetime(2026, 4, 9, tzinfo=UTC)
    assert months_to_handle(site.open(), None, now, is_scheduled=True, catches_up=True) == months


def test_each_pi_is_mailed_their_own_statement_once(site, mailbox):
    set_up(site, mailbox)
    site.write("projects.csv", "project,email\nmuons,muons@example.org\npions,pions@example.org\n")
    keys = 'projects = "projects.csv"\nbilling.email = "finance@example.org"\n'
    site.configure(keys + site.config.read_text())
    site.append("history", job(3, ProjectName="pions"))
    site.cli("run")
    for _ in range(2):
        site.cli("monthly", "2026-03")
    assert [
        (to, [part.get_filename() for part in message.iter_attachments()])
        for to, message in mailbox.messages[1:]
    ] == [
        (["muons@example.org"], ["muons-2026-03.pdf", "muons-2026-03.xlsx"]),
        (["pions@example.org"], ["pions-2026-03.pdf", "pions-2026-03.xlsx"]),
        (["finance@example.org"], ["cost-centres-2026-03.csv"]),
    ]
