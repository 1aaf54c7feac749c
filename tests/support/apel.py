"""Grid jobs, and a model of APEL's server and of the portal behind it."""

import json
import re
from collections import defaultdict

from dirq.QueueSimple import QueueSimple

from support.ads import job

SUMMARY = "APEL-normalised-summary-message: v0.4"
JOB = "APEL-individual-job-message: v0.4"
SYNC = "APEL-sync-message: v0.1"
HOST = "ap1.example.org:9619/ap1.example.org-condor"
PILOT = "/atlas/uk/Role=pilot/Capability=NULL"
_KEY = ("Site", "Year", "Month", "VO", "SubmitHost", "GlobalUserName", "VOGroup", "VORole")
_KEY += ("Infrastructure", "Processors", "NodeCount")
COLUMNS = ["time", "ce", "site", "vo", "number_of_jobs", "raw_wc_time", "raw_wc_work"]


def routed(cluster=1, **more):
    defaults = {"RoutedFromJobId": f"{cluster}.0", "x509UserProxyFirstFQAN": PILOT}
    return job(cluster, **defaults | more)


def parse(message):
    header, *lines = message.decode("ascii").splitlines()
    *texts, rest = "\n".join(lines).split("%%")
    assert rest == ""
    pairs = [[line.split(": ", 1) for line in text.strip().splitlines()] for text in texts]
    assert all(len(dict(record)) == len(record) for record in pairs)
    return header, [dict(record) for record in pairs]


def amount(value):
    return float(re.fullmatch(r"\{\w+: ([\d.]+)\}", value)[1])


def portal_json(rows):
    halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    results = [{"series": [{"columns": COLUMNS, "values": half}]} for half in halves]
    return json.dumps({"results": results})


def portal_row(month, vo, jobs, work, ce=HOST, site="T2"):
    return [f"{month}-01T00:00:00Z", ce, site, vo, jobs, work / 10, work]


class Server:
    """A summary replaces the one with the same key, and nothing is ever deleted."""

    def __init__(self, spool):
        self.spool, self.records = spool, {}

    def collect(self, loses=False):
        """Empty the spool as ssmsend does. Returns the months that it held."""
        queue, months = QueueSimple(str(self.spool)), set()
        for name in sorted(queue):
            assert queue.lock(name)
            header, records = parse(queue.get(name))
            queue.remove(name)
            for record in records if header == SUMMARY else ():
                months.add(int(record["Month"]))
                benchmark = record["NormalisedWallDuration"].partition(":")[0]
                if not loses:
                    self.records[*(record.get(n, "").lower() for n in _KEY), benchmark] = record
        return months

    def totals(self):
        """Jobs and HEPSPEC-hours by month and VO."""
        sums = defaultdict(lambda: [0, 0])
        for record in self.records.values():
            work = sums[f"{record['Year']}-{record['Month']:0>2}", record["VO"]]
            work[0] += int(record["NumberOfJobs"])
            work[1] += amount(record["NormalisedWallDuration"]) * int(record["Processors"]) / 3600
        return {key: tuple(work) for key, work in sums.items() if any(work)}

    def portal(self, *more):
        rows = [portal_row(m, vo.upper(), *work) for (m, vo), work in self.totals().items()]
        return portal_json([portal_row("2026-01", "ATLAS", 9, 9000, site="OTHER"), *rows, *more])
