"""The first configuration and host table of a surveyed site."""

import json
import re
from contextlib import suppress
from pathlib import Path

from tzlocal import get_localzone_name

from condor_ledger.billing import limits
from condor_ledger.commands.init.survey import Schedd, Survey
from condor_ledger.config.model import time_zone
from condor_ledger.periods import add_months, this_utc_month

HOST_TABLE = "benchmarks.csv"


def _toml(value: object) -> str:
    return json.dumps(value if isinstance(value, list | bool) else str(value), ensure_ascii=False)


def _section(taken: set[str], wish: str, comment: str, keys: dict[str, object]) -> list[str]:
    stem = re.sub(r"[^A-Za-z0-9_-]", "-", wish).strip("-_")[:50] or "source"
    name = next(
        n for n in (stem, *(f"{stem}-{i}" for i in range(2, len(taken) + 3))) if n not in taken
    )
    taken.add(name)
    return [
        "",
        f"# {comment}",
        f"[sources.{name}]",
        *(f"{k} = {_toml(v)}" for k, v in (keys | {"queue": True}).items() if v),
    ]


def _ce_keys(schedd: Schedd) -> dict[str, object]:
    routes_to, router = schedd.setting("JOB_ROUTER_SCHEDD2_NAME"), schedd.setting("JOB_ROUTER_NAME")
    keys: dict[str, object] = {"kind": "ce", "routes_to": routes_to, "router": router}
    return keys | {"submit_host": schedd.setting("APEL_CE_ID")} if schedd.is_ce else {}


def _apel(survey: Survey) -> list[str]:
    spool = survey.spool
    if not (spool or any(schedd.is_ce for schedd in survey.schedds)):
        return []
    return [
        "",
        "[apel]",
        "# Where ssmsend looks, and for what: see path and path_type in /etc/apel/sender.cfg.",
        f"outgoing = {_toml(spool.folder)}" if spool else '# outgoing = "/var/spool/apel/outgoing"',
        f"layout = {_toml(spool.layout if spool else 'dirq')}",
        "# Once the stock publisher is off, each run can publish, from the month in since on.",
        "# nightly = true",
        f'# since = "{add_months(this_utc_month(), 1)}"',
    ]


def _sources(survey: Survey) -> list[str]:
    lines: list[str] = []
    taken: set[str] = set()
    alone = [schedd for schedd in survey.schedds if schedd.files or schedd.is_ce]
    for schedd in alone:
        wish = schedd.name.partition(".")[0] + ("-ce" if schedd.is_ce else "")
        where: dict[str, object] = {**schedd.files} or {
            "collector": schedd.collector,
            "schedd": schedd.name,
        }
        where["condor_config"] = schedd.condor_config
        how = "from its files on this machine" if schedd.files else "by remote query"
        role = "The CE" if schedd.is_ce else "The access point"
        lines += _section(
            taken, wish, f"{role} {_toml(schedd.name)}, {how}.", _ce_keys(schedd) | where
        )
    for collector in dict.fromkeys(s.collector for s in survey.schedds if s not in alone):
        ignored = [schedd.name for schedd in alone if schedd.collector == collector]
        comment = "Every other schedd of this collector, also those that join it later."
        lines += _section(
            taken, "pool", comment, {"collector": collector, "ignore_schedds": ignored}
        )
    return lines


def _zone_of_this_machine() -> str:
    with suppress(LookupError, ValueError):
        return time_zone(get_localzone_name() or "UTC")
    return "UTC"


def configuration_text(survey: Survey, site: str, state_folder: Path = Path()) -> str:
    seen = ", ".join(f"{name} on {count}" for name, count in survey.known_attributes.items())
    zone = "UTC" if any(schedd.is_ce for schedd in survey.schedds) else _zone_of_this_machine()
    lines = [
        "# condor-ledger's configuration. Paths are relative to this file.",
        "",
        "# The site's name in reports. For APEL, its GOCDB name.",
        f"site = {_toml(site)}",
        f"warehouse = {_toml(state_folder / 'warehouse')}",
        "# The days and months of the books, and the schedule. APEL's months are always UTC's.",
        f"timezone = {_toml(zone)}",
        "# Settles days such as 7/1/2026 in tables.",
        '# date_order = "month-first"',
        "# The CE's map from accounts and tokens to VOs.",
        f"vo_map = {_toml(survey.vo_map)}" if survey.vo_map else '# vo_map = "apel_acct_group.map"',
        "# A table with the columns vo,hepspec,valid_from,valid_to.",
        '# pledges = "pledges.csv"',
        "# For statements: project,title,pi,email,department,cost_centre,aliases,rate_factor",
        '# projects = "projects.csv"',
        "# project,user,accounting_group,valid_from,valid_to",
        '# members = "members.csv"',
        "# name,resource,rate,valid_from,valid_to,project,host,gpu_model,condition,free_per_month",
        '# rates = "rates.csv"',
        "# project,name,unit,amount,valid_from,valid_to,host",
        '# allocations = "allocations.csv"',
        "# project,account,percent,valid_from,valid_to",
        '# funding = "funding.csv"',
        "# month,project,amount,reason",
        '# manual_charges = "manual.csv"',
        '# billing.currency = "EUR"',
        '# billing.contact = "hpc-billing@example.org"',
        "# Mail each PI before an allocation runs out, and let the schedd refuse jobs once it has.",
        "# billing.allocation_notices = true",
        f'# billing.limits_file = "{limits.USUAL_PATH}"',
        "# For that file, add these lines to the schedd's configuration, and restart the schedd:",
        *(f"#   {line}" for line in limits.schedd_lines(limits.USUAL_PATH)),
        "",
        "[benchmarks]",
        "# Scores in this table come before those that the machines advertise.",
        f'table = "{HOST_TABLE}"',
        f"# Each run stores this collector's machine ads. Scores found: {seen or 'none'}.",
        f"collector = {_toml(survey.pool)}" if survey.pool else '# collector = "cm.example.org"',
        "# The score per core of a machine that has no other. Reports declare it as a default.",
        "# default = 12.0",
        "# The score per core that 1 stands for in ApelScaling and other ratios.",
        "# reference = 10.0",
    ]
    if survey.other_attributes:
        lines += [
            "# These attributes look like scores. Keep those that are per core, and see",
            "# per_slot_attributes, per_machine_attributes and ratio_attributes for the rest.",
            f"# per_core_attributes = {_toml(sorted(survey.other_attributes))}",
        ]
    lines += _sources(survey) + _apel(survey)
    lines += [
        "",
        "[dashboard]",
        "# condor-ledger serve needs none of these. They open it to everyone behind a login proxy.",
        '# url = "https://example.org/ledger"',
        '# proxy_secret_file = "proxy.secret"',
        '# admins = ["LOGIN"]',
        "",
        "[retention]",
        "# Erase the people behind jobs after this many months. Totals stay. It cannot be undone.",
        "# personal_months = 18",
        "",
        "[alerts]",
        "# Who hears once of each problem, and once of its end. It uses the relay under [schedule].",
        '# email = ["admin@example.org"]',
        '# prometheus = "/var/lib/prometheus/node-exporter/condor-ledger.prom"',
        "",
        "[schedule]",
        "# Busy schedds with little history need several runs a day.",
        # Where the clocks change, one night has no 02:15.
        f'nightly = "15 {2 if zone == "UTC" else 5} * * *"',
        "# When to read the queues and the machines in between.",
        'poll = "45 * * * *"',
        "# The monthly job closes each complete month, writes its reports here, and mails them.",
        f"monthly_dir = {_toml(state_folder / 'monthly')}",
        '# smtp_server = "smtp.example.org:587"',
        '# mail_from = "accounting@example.org"',
    ]
    return "\n".join([*lines, ""])


def host_table_text(survey: Survey) -> str:
    lines = [
        "host,score,cores,type,valid_from,valid_to",
        "# Fill in each whole machine's score and remove the #. Without cores the score is per core.",
        "# A row with cores and no score only says that the machine is installed.",
        "# A host may be a pattern such as wn1*.",
        *(f"#{host},,{cores},HEPscore23,," for host, cores in survey.unscored_hosts.items()),
    ]
    return "\n".join([*lines, ""])
