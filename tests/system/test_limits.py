"""A real schedd refuses the jobs of a project that has spent its allocation."""

import os
import subprocess

from condor_ledger.billing.limits import schedd_lines
from support.pool import SCRIPT, description

MAP = "/srv/ap2/limits/exhausted.map"


def test_a_spent_project_is_refused_with_the_reason_until_its_top_up(pool, site):
    lines = [*schedd_lines(MAP), "SCHEDD_CRON_LedgerLimits_PERIOD = 1"]
    pool.restart_schedd("ap2", "\n".join(lines))
    site.configure(
        f"""projects = "projects.csv"\nmembers = "members.csv"\nallocations = "allocations.csv"
        billing.limits_file = "{pool.CHROOT}{MAP}"\nbilling.contact = "help@example.org"
        sources.ap2.history = "{pool.folder("ap2")}/spool/history"\n"""
    )
    site.write("projects.csv", 'project,aliases\nbio,"Plant ""Lab"" 1/2"\nchem,\n')
    site.write("members.csv", "project,user\nbio,ali*\n")
    site.write(
        "allocations.csv", "project,unit,amount\nbio,core_hours,0.0005\nchem,core_hours,100\n"
    )

    def refusal(project):
        claim = [f'My.ProjectName = "{project}"'] * bool(project)
        text = description("limited", "nowhere", "true", "hold = true", *claim)
        command = [SCRIPT, "on", "ap2", "condor_submit", "-"]
        done = subprocess.run(
            command, input=text, capture_output=True, text=True, env=pool.environment(AS="alice")
        )
        return " ".join(done.stderr.split()) if done.returncode else ""

    try:
        # There is no map yet.
        pool.submit("ap2", "spends", "wn1", "sleep 3", 'My.ProjectName = "bio"')
        pool.await_queue("ap2", "true", 0)
        pool.submit("ap2", "stays", "wn1", "sleep 300", 'My.ProjectName = "bio"')
        pool.await_running("ap2", "stays")
        site.cli("run")
        pool.wait_until(lambda: refusal("bio"), "bio is refused")
        reason = "The allocation of the project bio is used up. Ask help@example.org for more."
        for claim in ("BIO", 'plant \\"lab\\" 1/2', "made-up", None):
            assert reason in refusal(claim), claim
        assert refusal("chem") == ""
        assert pool.queued("ap2", 'Case == "stays" && JobStatus == 2') == 1
        spent = pool.CHROOT / MAP[1:]
        (broken := spent.with_name("broken")).write_text("* /(/ \0broken")
        # A schedd passes over a map that is dated in the same second as the one that it has.
        os.utime(broken, (0, spent.stat().st_mtime + 1))
        broken.replace(spent)
        pool.wait_until(lambda: not refusal("bio"), "a broken map blocks nobody")
        site.cli("run")
        pool.wait_until(lambda: refusal("bio"), "bio is refused again")
        site.write("allocations.csv", "project,unit,amount\nbio,core_hours,10\n")
        site.cli("run")
        pool.wait_until(lambda: not refusal("bio"), "bio is let in again")
        spent.unlink()
    finally:
        pool.on("ap2", "condor_rm", "-all", user="root", check=False)
        pool.await_queue("ap2", "true", 0)
        pool.restart_schedd("ap2")
