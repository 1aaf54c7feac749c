"""A site in which one name stands wherever a name can."""

import pytest

from support.ads import NOON, Raw, at, body, epoch, history, job, long_form, machine, running
from support.decoding import files_with
from support.services import smtp_server
from support.site import Site

NAME, DN = "zorro", "/DC=org/CN=Zorro Vega"


APRIL = at("2026-04-10 12:00")


SETTINGS = """site = "T2"
vo_map = "vo.map"
rates = "rates.csv"
alerts.max_age_hours = 1e9
members = "members.csv"
projects = "projects.csv"
benchmarks = {table = "hosts.csv", machine_ads = "machines"}
columns = {tier = {attribute = "Tier", type = "integer"}, folder = "Iwd"}
apel = {outgoing = "spool", layout = "dirq"}
sources.ap1 = {history = "history", epochs = "epochs", hook_dir = "hooks", queue = "queue"}
sources.ce1 = {kind = "ce", history = "ce", routes_to = "ap1.example.org", submit_host = "ce1"}
schedule = {smtp_server = "127.0.0.1:%d", mail_from = "ledger@example.org"}
"""


RATES = f"resource,rate,condition\ncore_hours,1,\ncore_hours,3,owner = '{NAME}' and tier = 2\n"


FIGURES = (
    "select global_job_id, vo, project, ce, ce_job_id, cores, columns('_hours$'), tier from jobs",
    "select month, project, resource, rate, quantity, amount from charges",
    "select month, project, resource, rate, quantity, amount from closed_charges",
    "select month, count(distinct owner) from usage_monthly group by month",
    "select global_job_id, project, core_hours from queued_jobs",
    "select global_job_id, project, core_hours from missing_jobs",
    "select global_job_id, host, wall_seconds from hook_runs",
    "select hole_id, from_at, jobs from holes where hole_id similar to '(import|ap1):.*'",
    "select month, vo, jobs, hepspec_hours from apel_published",
    "from machines",
    "from closings",
    "from adjustments",
    "from charge_corrections",
)


ODD = {
    "Iwd": f"/home/{NAME}/work",
    "NotifyUser": f"{NAME}@example.org",
    f"My_{NAME}_Flag": True,
    "RequestMemory": Raw(f'ifThenElse(Owner == "{NAME}", 2048, 1024)'),
    "MATCH_EXP_Folder": f"x{NAME}x",
    "ContainerImage": f"/home/{NAME}/image.sif",
    "DAGNodeName": f"{NAME}-step",
    "Tier": 2,
}


def figures(site, queries=FIGURES):
    return [site.rows(f"from ({query}) order by all") for query in queries]


def theirs(cluster, **more):
    return job(cluster, **{"Owner": NAME} | ODD | more)


def plant(site, port):
    site.configure(SETTINGS % port)
    site.write("hosts.csv", "host,score\nwn1,10\nwn2,20\n")
    site.write("vo.map", f"* /^{NAME}$/ atlas\n")
    site.write("rates.csv", RATES)
    site.write("projects.csv", f"project,email\nmuons,{NAME}@example.org\n")
    site.write("members.csv", f"project,user\nmuons,{NAME}\nmuons,{NAME}.lee\n".encode("utf-16"))
    twice = theirs(
        1, wall=7200, NumJobStarts=2, AccountingGroup=f"group_x.{NAME}", AcctGroup=f"u_{NAME}"
    )
    twice |= {"JobCurrentStartDate": NOON - 3600}
    grid = theirs(2, RoutedFromJobId="7.0", RoutedBy="htcondor-ce", x509userproxysubject=DN)
    others = job(3, Owner="bob", TransferInput=f"/home/{NAME}/data", Args="keep me")
    site.append("history", twice, grid, others)
    site.write("epochs", history(epoch(twice, NOON - 7200, NOON - 3600, "wn2")))
    site.append("ce", job(7, schedd="ce1", Owner="pool7", RoutedToJobId="2.0", host=None, Iwd=NAME))
    site.write("hooks/1-a.ad", body(twice | {"LedgerHookDate": NOON, "JobDuration": 3600.0}))
    named = {"RemoteUser": f"{NAME}@example.org", "HEPSPEC": 9, "RemoteOwner": NAME}
    site.write("machines", long_form(machine("wn3", NOON, **named)))
    lost, still = theirs(4, end=APRIL), theirs(5, end=APRIL + 9000, wall=20000)
    site.write("queue", long_form(running(lost, APRIL - 600), running(still, APRIL - 600)))
    site.approved("run")
    site.write("queue", long_form(running(still, APRIL + 600)))
    site.cli("run", status=None)
    site.write(f"{NAME}/archive", history(theirs(6)) + body(theirs(8))[:-40])
    site.cli("import", f"{NAME}/archive", status=1)
    site.cli("resolve", "import:1", "--note", f"{NAME} has no other copy")
    site.cli("approve")
    site.cli("close", "2026-03", "--incomplete")
    site.cli("monthly", "2026-03")
    site.cli("export", "apel", "2026-03", status=None)
    # The site's own tables are the admin's to edit. The rate stays until after the erasure.
    site.write("projects.csv", "project,email\nmuons,\n")


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("planted") / "site")
    with smtp_server() as mailbox:
        plant(site, mailbox.port)
        assert [to for to, _ in mailbox.messages] == [[f"{NAME}@example.org"]]
    site.cli("run", status=None)
    return site


def only_in_the_sites_rates(site):
    return [path for path in files_with(NAME, site.warehouse) if "parts/rates-" not in path] == []
