"""The rules that an admin edits, and the world that hears from the site: APEL's server and a mailbox.

The schedds form groups, each with a host, a VO, a project and a CE of its own.
"""

from collections import Counter, defaultdict

from support.apel import Server, amount

GROUPS = range(3)
# Honest changes, and slips.
_FACTORS = [1.25, 0.8, 1.25, 100, 0.1]


def attributes_of(group, cluster):
    return {
        "LastRemoteHost": f"slot1_1@wn{group}.example.org",
        "ProjectName": f"p{group}",
        "RoutedFromJobId": f"{cluster}.0",
        "x509UserProxyFirstFQAN": f"/vo{group}/Role=pilot",
    }


class Rules:
    def __init__(self):
        self.scores, self.rates = [10.0 for _ in GROUPS], [0.5 for _ in GROUPS]
        # A retired CE is None. Any other has a number, which is in its name and its SubmitHost.
        self.ces = [0 for _ in GROUPS]
        self._before = None

    def edit(self, random):
        group, kind = random.choice(GROUPS), random.choice(["score", "rate", "ce", "undo"])
        now = list(self.scores), list(self.rates), list(self.ces)
        if kind == "score":
            self.scores[group] = 10 * random.choice(_FACTORS)
        elif kind == "rate":
            self.rates[group] = 0.5 * random.choice(_FACTORS)
        elif kind == "ce":
            self.ces[group] = random.choice([None, 1, 2, 3])
        elif self._before:
            self.scores, self.rates, self.ces = self._before
        self._before = now
        return f"edit of {kind}: {self.scores} {self.rates} {self.ces}"

    def write(self, site, schedds, port):
        """Returns their part of the configuration."""
        rows = "".join(f"wn{g},{self.scores[g]}\n" for g in GROUPS)
        site.write("hosts.csv", f"host,score\n{rows}")
        rows = "".join(f"core_hours,{self.rates[g]},p{g}\n" for g in GROUPS)
        site.write("rates.csv", f"resource,rate,project\n{rows}")
        rows = "".join(f"p{g},pi{g}@example.org\n" for g in GROUPS)
        site.write("projects.csv", f"project,email\n{rows}")
        text = f"""site = "T2"
            rates = "rates.csv"
            projects = "projects.csv"
            benchmarks.table = "hosts.csv"
            reports.email = ["head@example.org"]
            billing.email = ["finance@example.org"]
            apel = {{outgoing = "spool", layout = "dirq", nightly = true, since = "2024-11"}}
            schedule = {{smtp_server = "127.0.0.1:{port}", mail_from = "ledger@example.org"}}
        """
        for group, number in enumerate(self.ces):
            names = [f"{each.name}.example.org" for each in schedds if each.group == group]
            if names and number is not None:
                text += f"""[sources.ce{group}-{number}]
                    kind = "ce"
                    routes_to = {names}
                    submit_host = "ce{group}-{number}.example.org:9619/condor"
                """
        return text


class Outside:
    """Every month of a schedule is long over, so it is settled once it is published."""

    def __init__(self, site, mailbox):
        self._site, self._mailbox = site, mailbox
        self.server = Server(site.folder / "spool")
        self.faults, self.tried = [], Counter()
        self.approvals = 0
        # For each month and VO, the last sight of its score, jobs and SubmitHosts, with the approvals then.
        self._published = {}
        self._files, self._mails = {}, set()
        # For each closed month, the approvals up to its closing.
        self.closed_under = {}

    def observe(self, *, was_killed):
        if self.server.spool.is_dir() and self.server.collect() and not was_killed:
            self._observe_server()
        self._observe_mails(was_killed)
        for path in self._site.folder.glob("monthly/2*/statements/cost-centres-*.csv"):
            if self._files.setdefault(path, path.read_bytes()) != path.read_bytes():
                self.faults.append(f"{path.name} was overwritten with other figures")

    def _observe_server(self):
        parties = defaultdict(list)
        for record in self.server.records.values():
            if int(record["NumberOfJobs"]):
                parties[record["Year"], record["Month"], record["VO"]].append(record)
        for party, records in parties.items():
            scores = {
                round(amount(each["NormalisedWallDuration"]) / int(each["WallDuration"]), 3)
                for each in records
            }
            jobs = sum(int(each["NumberOfJobs"]) for each in records)
            hosts = {each["SubmitHost"] for each in records}
            was = self._published.get(party)
            self._published[party] = scores, jobs, hosts, self.approvals
            if was and was[3] == self.approvals:
                self.tried["settled figures that were seen again"] += 1
                if scores != was[0] or (jobs == was[1] and hosts != was[2]):
                    self.faults.append(f"{party} went from {was[:3]} to {scores, jobs, hosts}")
            elif was and scores != was[0]:
                self.tried["settled scores that an approval moved"] += 1
            if max(scores) > 200 and not self.approvals:
                self.faults.append(f"{party} was published with the scores {scores}")

    def _observe_mails(self, was_killed):
        """A mail that a killed command sent may be sent again, since it may be on no record."""
        mails = [(to, each["Subject"]) for people, each in self._mailbox.messages for to in people]
        self._mailbox.messages.clear()
        for number, mail in enumerate(mails, start=1):
            if mail in self._mails:
                self.faults.append(f"{mail} was sent twice")
            if not (was_killed and number == len(mails)):
                self._mails.add(mail)
            self.tried["mails"] += 1
