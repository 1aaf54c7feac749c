"""From nothing to a scheduled run: installing, `init`, systemd and the compose file."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib

import pytest
import yaml

from condor_ledger.config.loading import load_config
from condor_ledger.config.model import Access
from condor_ledger.config.ssm import read_spool
from condor_ledger.operations.init.drafts import configuration_text
from condor_ledger.operations.init.protection import protecting_lines, repairing_lines
from condor_ledger.operations.init.survey import Schedd, Survey
from condor_ledger.scheduling.systemd import calendar_events
from condor_ledger.sources.remote.queries import ask
from support.dashboard import DIRECT, serving
from support.pool import CE1, COLLECTOR, folder
from support.services import BIN, program
from support.site import ROOT


def test_a_wheel_built_from_the_sdist_runs_the_demo_anywhere_without_airflow(tmp_path):
    def uv(*arguments, **options):
        subprocess.run([BIN / "uv", "--quiet", *arguments], check=True, cwd=tmp_path, **options)

    # With no program on the path, there is no compiler either.
    no_programs = os.environ | {"PATH": str(tmp_path)}
    uv("build", "--python", sys.executable, "--out-dir", "dist", ROOT, env=no_programs)
    uv("venv", "--python", sys.executable, "env")
    uv("pip", "install", "--python", "env", *tmp_path.glob("dist/*.whl"))
    command = tmp_path / "env/bin/condor-ledger"
    subprocess.run([command, "demo", "--jobs", "100"], check=True, cwd=tmp_path)
    assert list(tmp_path.glob("demo/**/*.pdf"))
    with serving(tmp_path / "demo", command) as link:
        page = DIRECT.open(link).read().decode()
        assert "atlas" in page
        for path in re.findall(r'(?:href|src)="/(static/[^"]*)', page):
            assert DIRECT.open(link.replace("?", f"{path}?")).read()
    for kind in ("airflow", "systemd"):
        subprocess.run(
            [command, "schedule", kind, "--out", kind], check=True, cwd=tmp_path / "demo"
        )
    assert [path.read_bytes() for path in sorted(tmp_path.glob("demo/airflow/*"))] == [
        path.read_bytes() for path in sorted(ROOT.glob("dags/*.py"))
    ]
    assert not (tmp_path / "env/bin/airflow").exists()

    # HTCondor's wheels exist for Linux only, so a laptop must manage without.
    uv("pip", "uninstall", "--python", "env", "htcondor")
    for arguments in (["sql", "from jobs limit 1"], ["report", "--out", "again"]):
        subprocess.run([command, *arguments], check=True, cwd=tmp_path / "demo")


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


def every_job(pool):
    return sorted(pool.history("ap1") | pool.history("ap2"))


def test_init_with_a_collectors_name_then_run(pool, site):
    pool.add_removed_jobs("ap2", 1)
    advice = site.cli("init", "--collector", COLLECTOR).out
    assert "SYSTEM_JOB_MACHINE_ATTRS = $(SYSTEM_JOB_MACHINE_ATTRS) ApelSpecs HEPSPEC06" in advice
    assert advice.count("SYSTEM_JOB_MACHINE_ATTRS =") == advice.count("JOB_EPOCH_HISTORY =") == 1
    assert advice.count("MAX_HISTORY_LOG =") == 2
    # The default scan limit was raised in 24.12.4.
    assert advice.count("HISTORY_HELPER_MAX_HISTORY =") == (2 if pool.RELEASE == 23 else 0)
    assert advice.count("MAX_EPOCH_HISTORY_ROTATIONS =") == advice.count("SECURE_JOB_ATTRS =") == 2
    assert "Its epoch history may hold as few as" in advice
    assert "#wn3.example.org,,8," in (site.folder / "benchmarks.csv").read_text()
    site.cli("run")
    assert [
        job for (job,) in site.rows("select global_job_id from jobs order by all")
    ] == every_job(pool)

    site.write("benchmarks.csv", "host,score\nmine,1\n")
    assert "is left as it is" in site.cli("init", "--collector", COLLECTOR, status=2).err
    site.cli("init", "--collector", CE1, "--config", "ce.toml")
    assert (site.folder / "benchmarks.csv").read_text() == "host,score\nmine,1\n"
    sources = tomllib.loads((site.folder / "ce.toml").read_text())["sources"]
    assert (sources["ce1-ce"]["kind"], sources["ce1-ce"]["routes_to"]) == ("ce", "ap1.example.org")
    assert sources["pool"] == {"collector": COLLECTOR, "queue": True}


@pytest.mark.parametrize(("host", "name"), [("ap1", "ap1"), ("ce1", "ce1-ce")])
def test_init_on_an_access_point_or_a_ce_reads_its_files(pool, site, host, name):
    pool.add_removed_jobs("ap1", 1)
    own = (
        folder(host) / "condor_config"
    ).read_text() + f"LOCAL_DIR = {folder(host)}\nHISTORY = $(SPOOL)/history\n"
    site.process("init", env={"CONDOR_CONFIG": str(site.write("condor_config", own))})
    source = tomllib.loads(site.config.read_text())["sources"][name]
    assert (source["history"], source["per_job_dir"]) == (
        f"{folder(host)}/spool/history",
        f"{folder(host)}/per-job",
    )
    site.cli("run")
    assert site.value(f"select count(*) from queue_readings where source = '{name}'") == 1
    assert [
        job for (job,) in site.rows("select global_job_id from jobs order by all")
    ] == every_job(pool)


def test_the_units_pass_systemd_analyze_and_their_command_runs(recorded):
    analyze = program("systemd-analyze")
    recorded.configure(recorded.config.read_text() + '[schedule]\nnightly = "5 */12 * * mon-fri"\n')
    recorded.cli("schedule", "systemd", "--out", "units")
    units = recorded.folder / "units"
    for place in (units, ROOT / "systemd"):
        done = subprocess.run([analyze, "verify", *place.iterdir()], capture_output=True, text=True)
        assert (
            done.returncode,
            [line for line in done.stderr.splitlines() if "condor" in line],
        ) == (0, [])
    assert (
        "OnCalendar=Mon,Tue,Wed,Thu,Fri *-*-* 00,12:05 UTC"
        in (units / "condor-ledger.timer").read_text()
    )
    service = dict(
        line.split("=", 1)
        for line in (units / "condor-ledger.service").read_text().splitlines()
        if "=" in line
    )
    subprocess.run(
        f"env {service['Environment']} {service['ExecStart']}", shell=True, check=True, cwd="/"
    )
    assert recorded.value("select count(*) from jobs") == 51


def test_a_day_of_the_month_or_of_the_week_means_either_as_in_cron():
    assert calendar_events("0 3 1 * 7") == ["Sun *-*-* 03:00 UTC", "*-*-01 03:00 UTC"]


def test_a_cron_line_may_name_months_and_weekdays_in_their_own_fields(site):
    assert calendar_events("*/30 2 * jan mon-wed") == ["Mon,Tue,Wed *-01-* 02:00,30 UTC"]
    for line in ("mon 2 * * *", "0 2 * *", "0 0 2 * * *", "0 2 30 2 *", "0 2 L * *", "0 2 * * 1#2"):
        site.configure(f'[schedule]\nnightly = "{line}"\n')
        assert "schedule.nightly" in site.cli("status", status=2).err


def test_the_compose_file_has_no_default_password_and_binds_to_localhost(tmp_path):
    compose = [
        program("docker-compose", ROOT / ".tools/compose/bin"),
        "--profile",
        "celery",
        "config",
    ]
    folder = shutil.copytree(
        ROOT / "docker", tmp_path / "docker", ignore=shutil.ignore_patterns(".env")
    )
    options = {
        "cwd": folder,
        "capture_output": True,
        "text": True,
        "env": {"PATH": os.environ["PATH"]},
    }
    assert "make-secrets" in subprocess.run(compose, **options).stderr
    assert [subprocess.run(["./make-secrets"], **options).returncode == 0 for _ in range(2)] == [
        True,
        False,
    ]
    services = yaml.safe_load(subprocess.run(compose, check=True, **options).stdout)["services"]
    assert {"worker", "redis", "postgres", "scheduler"} <= set(services)
    assert [
        port["host_ip"] for service in services.values() for port in service.get("ports", ())
    ] == ["127.0.0.1"]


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
