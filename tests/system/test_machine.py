"""A site's first two months on a real machine, set up and looked after by the manual's own commands."""

import os
import re
from email import message_from_string, policy

import pytest

from support.machine import booted
from support.pool import wait_until
from support.site import ROOT

CONFIG = "/etc/condor-ledger/condor-ledger.toml"
WAREHOUSE = "/var/lib/condor-ledger/warehouse"
NIGHTLY, MONTHLY = "condor-ledger.service", "condor-ledger-monthly.service"
SETTINGS = {
    "[apel]": 'outgoing = "/var/spool/apel/outgoing"\nnightly = true\ninclude_local = true',
    "[funders.council]": 'projects = ["muons"]\nemail = ["officer@example.org"]',
    "[alerts]": 'email = ["admin@example.org"]',
    "[schedule]": 'smtp_server = "localhost"\nmail_from = "ledger@example.org"',
    "[dashboard]": 'url = "http://localhost/ledger"\nproxy_secret_file = "proxy.secret"\nadmins = ["boss"]',
}
# What ssmsend does with its folder.
TAKE_MESSAGES = """
from dirq.QueueSimple import QueueSimple
queue = QueueSimple("/var/spool/apel/outgoing")
for name in queue:
    assert queue.lock(name)
    print(queue.get(name).decode())
    queue.remove(name)
queue.purge()
"""


def commands_in(page, heading=""):
    text = (ROOT / "docs" / page).read_text().partition(f"## {heading}")[2]
    return re.findall(r"(?s)```sh\n(.*?)```", text)


def run_jobs(machine, count):
    lines = 'executable = /bin/sleep\narguments = 3\n+ProjectName = "muons"\n'
    machine.write("~alice/job", f"{lines}queue {count}\n")
    machine("cd ~alice; runuser -u alice -- condor_submit job")
    wait_until(
        lambda: not machine("condor_q -all -af ClusterId").strip(), "the jobs have ended", 600
    )


def new_mails(machine):
    texts = machine(
        "for f in /srv/mail/new/*; do [ -f $f ] && cat $f && echo =END= && rm $f; done", None
    )
    return [
        message_from_string(text.lstrip(), policy=policy.default)
        for text in texts.split("=END=")[:-1]
    ]


def alerts(machine):
    return "".join(
        mail.get_body().get_content() for mail in new_mails(machine) if "admin" in mail["To"]
    )


def seconds_in_history(machine):
    """By job. A history can hold a job twice, and the fuller copy then counts."""
    lines = machine("condor_history -af GlobalJobId 'int(RemoteWallClockTime)'").splitlines()
    return dict(sorted((job, int(seconds)) for job, seconds in map(str.split, lines)))


def assert_every_job_once(machine):
    """Returns their number and their seconds."""
    theirs = seconds_in_history(machine)
    ours = machine(
        "condor-ledger sql -f csv 'select global_job_id, wall_seconds::int from jobs order by 1'"
    )
    assert theirs and ours.splitlines()[1:] == [f"{job},{each}" for job, each in theirs.items()]
    return len(theirs), sum(theirs.values())


def take_messages(machine):
    return machine(f"runuser -u apel -- python3 -c '{TAKE_MESSAGES}'")


def night(machine, day):
    return machine.let_timer_fire(NIGHTLY, f"{day} 02:15")


def install(machine):
    machine("useradd --create-home alice; useradd --system apel")
    wait_until(lambda: "Unclaimed" in machine("condor_status", None), "HTCondor is up", 600)
    run_jobs(machine, 2)
    installing, describing, scheduling, looking, _ = commands_in("start.md")
    machine(installing.replace("install .", "install /srv/wheels/condor_ledger-*.whl"))
    advice = machine(describing)
    assert len(advice.splitlines()) < 20, advice
    machine.write("/etc/condor/config.d/advice", "\n".join(re.findall(r"(?m)^  (.*)", advice)))
    machine("cp /etc/condor-ledger/ledger-defences.conf /etc/condor/config.d; condor_reconfig")
    assert "create the system account" in machine(scheduling)
    machine.await_rest()
    assert "unscaled" in machine(looking).lower()
    assert_every_job_once(machine)
    assert "denied" in machine(f"runuser -u alice -- ls {WAREHOUSE}", 2)


def configure(machine):
    text = machine(f"cat {CONFIG}")
    for section, keys in SETTINGS.items():
        text = text if f"\n{section}\n" in text else f"{text}\n{section}\n"
        text = text.replace(f"\n{section}\n", f"\n{section}\n{keys}\n")
    machine.write(CONFIG, text)
    machine.write("/etc/condor-ledger/benchmarks.csv", "host,score,type\nap.*,100,HEPscore23\n")
    machine(commands_in("dashboard.md", "For a whole site")[0])
    told = machine(commands_in("start.md")[2])
    assert ("create the system account" in told, "group apel" in told) == (False, True)


def keep_the_first_month(machine):
    run_jobs(machine, 3)
    assert machine.let_timer_fire("condor-ledger-poll.service", "2031-03-10 23:45")[0] == "success"
    result, log = night(machine, "2031-03-11")
    assert result == "success", log
    jobs, seconds = assert_every_job_once(machine)
    taken = take_messages(machine)
    assert re.findall(r"NumberOfJobs: (\d+)", taken)[-1] == str(jobs), taken
    assert re.findall(r"\nWallDuration: (\d+)", taken)[-1] == str(seconds)
    assert (
        machine.let_timer_fire("condor-ledger-verify.service", "2031-03-16 04:45")[0] == "success"
    )
    machine(commands_in("start.md")[4])
    # Each leap of the clock fires every timer, which takes minutes under emulation.
    machine("systemctl stop condor-ledger-poll.timer condor-ledger-verify.timer")
    # As after a downtime, the night and the monthly job are due together.
    result, log = machine.let_timer_fire(MONTHLY, "2031-04-06 07:00")
    assert machine.unit(NIGHTLY)["Result"] == "success"
    assert result == "success", log
    (report,) = (mail for mail in new_mails(machine) if mail["To"] == "officer@example.org")
    assert any(part.get_content()[:4] == b"%PDF" for part in report.iter_attachments())
    assert machine("condor-ledger sql -f csv 'select month from closings'").split() == [
        "month",
        "2031-03",
    ]
    take_messages(machine)


def hold_and_approve(machine):
    machine("systemctl stop condor-ledger-monthly.timer")
    machine("sed -i s/,100,/,150,/ /etc/condor-ledger/benchmarks.csv")
    assert night(machine, "2031-04-07")[0] == "exit-code"
    assert "approve" in alerts(machine)
    assert take_messages(machine) == ""
    assert "Approved" in machine("condor-ledger approve")
    result, log = night(machine, "2031-04-08")
    assert result == "success", log
    assert "Month: 3" in take_messages(machine)
    new_mails(machine)


def crash(machine):
    machine(f"systemctl start --no-block {NIGHTLY}")
    wait_until(
        lambda: machine(f"systemctl show --value -p MainPID {NIGHTLY}") != "0\n", "it runs", 60, 0
    )
    machine(f"systemctl kill --signal KILL {NIGHTLY}")
    machine.await_rest()
    assert f"{NIGHTLY} failed" in alerts(machine)
    assert night(machine, "2031-04-09")[0] == "success"
    assert "cleared" in alerts(machine).lower()


def restore(machine):
    backing_up, restoring = commands_in("operating.md", "Backup and restore")[:2]
    machine(f"mkdir /backup; {backing_up}")
    run_jobs(machine, 1)
    assert night(machine, "2031-04-10")[0] == "success"
    assert "Month: 4" in take_messages(machine)
    machine(f"rm -r {WAREHOUSE}; {restoring}", None)
    # April was published after the backup was taken.
    assert "older" in night(machine, "2031-04-11")[1]
    machine("condor-ledger approve")
    result, log = night(machine, "2031-04-12")
    assert result == "success", log
    assert_every_job_once(machine)
    machine("condor-ledger verify; condor-ledger status")


def overdraw(machine):
    keys = 'allocations = "allocations.csv"\nbilling.limits_file = "/etc/condor/ledger/exhausted.map"\n'
    machine.write(CONFIG, keys + machine(f"cat {CONFIG}"))
    machine.write(
        "/etc/condor-ledger/allocations.csv", "project,unit,amount\nmuons,core_hours,0.001\n"
    )
    (lines,) = re.findall(r"(?s)```text\n(.*?)```", (ROOT / "docs/recharge.md").read_text())
    machine.write("/etc/condor/config.d/limits", lines)
    machine(f"condor_restart -schedd; {commands_in('start.md')[2]}")
    submit = "cd ~alice; runuser -u alice -- condor_submit job"
    wait_until(lambda: "muons is used up" in machine(submit, None), "muons is refused", 600, 20)


def browse(machine):
    example = (ROOT / "deploy/nginx/condor-ledger.conf").read_text()
    machine.write(
        "/etc/nginx/sites-enabled/default", f"server {{ listen 127.0.0.1:80;\n{example} }}"
    )
    machine.write("/etc/nginx/condor-ledger.passwd", "boss:{PLAIN}word\nbob:{PLAIN}word\n")
    machine("systemctl restart nginx")
    get = "curl --silent --show-error --fail-with-body --user {}:word 'http://localhost/ledger/{}'".format
    assert machine(get("boss", "jobs?csv=job_list")).count("#") == 2 * len(
        seconds_in_history(machine)
    )
    assert "alice" not in machine(get("bob", "jobs"))
    assert machine(get("boss", "report?period=2031-04&format=pdf")).startswith("%PDF")


@pytest.mark.thorough
def test_from_the_install_to_the_second_month(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("the machine's disk is made in a chroot, which needs root")
    with booted(tmp_path, "2031-03-10T12:00:00") as machine:
        for part in (
            install,
            configure,
            keep_the_first_month,
            hold_and_approve,
            crash,
            restore,
            browse,
            overdraw,
        ):
            part(machine)
        # It fails for a unit whose exposure is over 3 of 10.
        machine(
            "cd /etc/systemd/system; systemd-analyze security --threshold 30 condor-ledger*.service"
        )
