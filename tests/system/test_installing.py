"""The wheel, init on a live pool, the units and the compose file."""

import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml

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
    assert advice.count("MAX_EPOCH_HISTORY_ROTATIONS =") == 2
    assert len(advice.splitlines()) < 36
    assert "install ledger-defences.conf on ap1.example.org, ap2.example.org." in advice
    assert "SECURE_JOB_ATTRS =" in (site.folder / "ledger-defences.conf").read_text()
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
    for place in (units, ROOT / "deploy/systemd"):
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
    assert [name for name, service in services.items() if "build" in service] == ["migrate"]
    assert [
        port["host_ip"] for service in services.values() for port in service.get("ports", ())
    ] == ["127.0.0.1"]
