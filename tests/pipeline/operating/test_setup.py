"""From nothing to a scheduled run: installing, `init`, systemd and the compose file."""

import re
import tempfile
from io import StringIO
from unittest import mock

from condor_ledger.commands.init.drafts import configuration_text
from condor_ledger.commands.init.protection import protecting_lines, repairing_lines
from condor_ledger.commands.init.survey import Schedd, Survey
from condor_ledger.commands.schedule.units import calendar_events
from condor_ledger.config.loading import load_config
from condor_ledger.config.model import Access
from condor_ledger.config.ssm import read_spool
from condor_ledger.sources.remote.queries import ask


def test_shell_completion_offers_the_commands(site):
    asked = {
        "_CONDOR_LEDGER_COMPLETE": "complete_bash",
        "COMP_WORDS": "condor-ledger re",
        "COMP_CWORD": "1",
    }
    assert set(site.process(env=asked).out.split()) == {"rebuild", "reconcile", "resolve", "report"}


def test_the_advice_spares_grid_jobs_and_replaces_earlier_advice_that_did_not():
    def settings_from(text):
        names = ["PROTECTED_JOB_ATTRS", "JOB_TRANSFORM_Ledger"]
        with tempfile.NamedTemporaryFile("w") as file:
            print(text, file=file, flush=True)
            return ask(Access(condor_config=file.name), "settings", names=names).result

    earlier = "PROTECTED_JOB_ATTRS = OurOwn, QDate remotewallclocktime JobStartDate\n"
    earlier += "JOB_TRANSFORM_Ledger @=end\n  SET CompletionDate 0\n@end\n"
    repairs = repairing_lines(Schedd("ap", None, settings_from(earlier)))
    repaired = settings_from(earlier + "\n".join(repairs))
    assert repaired["PROTECTED_JOB_ATTRS"].split() == ["OurOwn", "QDate"]
    fresh = settings_from("\n".join(protecting_lines(Schedd("ap", None, {}), [])))
    assert not re.search("WallClock|StartDate|ShadowBday", fresh["PROTECTED_JOB_ATTRS"])
    for settings in (repaired, fresh):
        assert re.findall(r"\w+ CompletionDate", settings["JOB_TRANSFORM_Ledger"]) == [
            "DELETE CompletionDate"
        ]
        assert repairing_lines(Schedd("ap", None, settings)) == []


def test_a_day_of_the_month_or_of_the_week_means_either_as_in_cron():
    assert calendar_events("0 3 1 * 7") == ["Sun *-*-* 03:00 UTC", "*-*-01 03:00 UTC"]


def test_a_cron_line_may_name_months_and_weekdays_in_their_own_fields(site):
    assert calendar_events("*/30 2 * jan mon-wed") == ["Mon,Tue,Wed *-01-* 02:00,30 UTC"]
    for line in ("mon 2 * * *", "0 2 * *", "0 0 2 * * *", "0 2 30 2 *", "0 2 L * *", "0 2 * * 1#2"):
        site.configure(f'[schedule]\nnightly = "{line}"\n')
        assert "schedule.nightly" in site.cli("status", status=2).err


def test_init_takes_apels_settings_from_the_ce_and_from_ssm(site):
    settings = {
        "DAEMON_LIST": "JOB_ROUTER",
        "JOB_ROUTER_NAME": "htcondor-ce",
        "APEL_CE_ID": "ce:9619/x",
    }
    sender = site.write("sender.cfg", "[messaging]\n# A comment\npath: /var/spool/apel/outgoing\n")
    survey = Survey(
        [Schedd("ce.example.org", "ce.example.org", settings)], spool=read_spool(sender)
    )
    site.configure(configuration_text(survey, "T2"))
    config = load_config(site.config)
    assert config.sources["ce-ce"].submit_host == "ce:9619/x"
    assert (str(config.apel.outgoing), config.apel.layout) == ("/var/spool/apel/outgoing", "dirq")


def test_init_asks_for_the_submit_host_and_the_vo_map_that_it_cannot_find(site):
    def init(name, answers, *, is_terminal):
        settings = {"DAEMON_LIST": "JOB_ROUTER", "JOB_ROUTER_NAME": "htcondor-ce"}
        survey = Survey([Schedd("ce1.example.org", "ce1.example.org:9619", settings)])
        with (
            mock.patch("condor_ledger.commands.init.survey_site", return_value=survey),
            mock.patch("condor_ledger.commands.init.is_at_a_terminal", return_value=is_terminal),
            mock.patch("sys.stdin", StringIO(answers)),
        ):
            return site.cli("init", "--config", name).out, load_config(site.folder / name)

    told, _ = init("silent.toml", "", is_terminal=False)
    assert "Set submit_host for ce1.example.org" in told and "set vo_map" in told
    copy = site.write("copy.map", "* dteam /dteam\n")
    _, config = init("asked.toml", "ce1:9619/ce1-condor\nno.map\ncopy.map\n", is_terminal=True)
    assert (config.sources["ce1-ce"].submit_host, config.vo_map) == ("ce1:9619/ce1-condor", copy)
