"""What the local HTCondor and the collectors say about a site."""

import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from condor_ledger.config.apel import SSM_CONFIG
from condor_ledger.config.model import Access
from condor_ledger.config.ssm import Spool, read_spool
from condor_ledger.errors import SourceError, UsageError
from condor_ledger.sources.remote.queries import ask
from condor_ledger.text import decode
from condor_ledger.transform.rules import known_score_attributes

CE_CONFIG = Path("/etc/condor-ce/condor_config")
VO_MAP = Path("/etc/condor/apel_acct_group.map")
_SETTINGS = """
    COLLECTOR_HOST DAEMON_LIST FULL_HOSTNAME SCHEDD_NAME HISTORY PER_JOB_HISTORY_DIR JOB_EPOCH_HISTORY
    MAX_HISTORY_LOG MAX_HISTORY_ROTATIONS HISTORY_HELPER_MAX_HISTORY SYSTEM_JOB_MACHINE_ATTRS
    JOB_ROUTER_NAME JOB_ROUTER_SCHEDD2_NAME JOB_ROUTER_SCHEDD2_POOL MAX_EPOCH_HISTORY_LOG
    MAX_EPOCH_HISTORY_ROTATIONS SECURE_JOB_ATTRS PROTECTED_JOB_ATTRS JOB_TRANSFORM_NAMES
    SUBMIT_REQUIREMENT_NAMES JOB_TRANSFORM_Ledger APEL_CE_ID
"""
_LIKE_A_SCORE = re.compile(
    r"(?im)^(\w*(?:hepspec|hepscore|hs06|hs23|scal(?:ing|e_?factor)|apelspecs)\w*) = "
)


@dataclass
class Schedd:
    name: str
    collector: str | None
    # Empty if the schedd would not say.
    settings: dict[str, str]
    # The files that this account can read here, by configuration key.
    files: dict[str, Path] = field(default_factory=dict)
    # What leads to a schedd of this machine, if the usual configuration does not.
    condor_config: Path | None = None

    def setting(self, name: str) -> str:
        return self.settings.get(name) or ""

    @property
    def is_ce(self) -> bool:
        # An access point may run a JobRouter too, and its own jobs must be billed.
        has_router = "JOB_ROUTER" in self.setting("DAEMON_LIST")
        return has_router and "htcondor-ce" in self.setting("JOB_ROUTER_NAME")


@dataclass
class Survey:
    schedds: list[Schedd] = field(default_factory=list)
    # The collector that the machines report to.
    pool: str | None = None
    known_attributes: Counter[str] = field(default_factory=Counter)
    other_attributes: Counter[str] = field(default_factory=Counter)
    # The cores of each machine that advertises no known score.
    unscored_hosts: dict[str, int] = field(default_factory=dict)
    vo_map: Path | None = None
    spool: Spool | None = None
    failures: list[str] = field(default_factory=list)


def _first(hosts: str) -> str | None:
    return next(iter(re.findall(r"[^\s,]+", hosts)), None)


def _local_schedd(access: Access) -> Schedd:
    settings = ask(access, "settings", names=_SETTINGS.split()).result
    schedd = Schedd("", _first(settings["COLLECTOR_HOST"] or ""), settings)
    named = Path(os.environ.get("CONDOR_CONFIG", ""))
    schedd.condor_config = access.condor_config or (named.absolute() if named.is_file() else None)
    host, given = schedd.setting("FULL_HOSTNAME"), schedd.setting("SCHEDD_NAME")
    schedd.name = given if "@" in given or given == host else f"{given}@{host}" if given else host
    for key, name in (
        ("history", "HISTORY"),
        ("per_job_dir", "PER_JOB_HISTORY_DIR"),
        ("epochs", "JOB_EPOCH_HISTORY"),
    ):
        path = Path(schedd.setting(name))
        is_awaited = key != "per_job_dir" and os.access(path.parent / "job_queue.log", os.F_OK)
        if path.is_absolute() and (
            os.access(path, os.R_OK) or (is_awaited and not os.path.exists(path))
        ):
            schedd.files[key] = path
    return schedd


def _survey_collector(survey: Survey, collector: str, timeout: float) -> None:
    access = Access(collector=collector, timeout=timeout)

    def describe(name: str) -> Schedd:
        try:
            return Schedd(
                name, collector, ask(access, "settings", name, names=_SETTINGS.split()).result
            )
        except SourceError as error:
            survey.failures.append(str(error))
            return Schedd(name, collector, {})

    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(describe, ask(access, "schedds").result))
    local = {(schedd.name, schedd.is_ce) for schedd in survey.schedds if schedd.files}
    survey.schedds += [schedd for schedd in found if (schedd.name, schedd.is_ce) not in local]
    if survey.pool is None and (ads := ask(access, "machines").ads):
        survey.pool = collector
        _survey_machines(survey, [decode(ad) for ad in ads])


def _survey_machines(survey: Survey, ads: list[str]) -> None:
    known = {name.lower() for name in known_score_attributes()}
    by_host = {
        found[1].lower(): ad
        for ad in ads
        if (found := re.search(r'(?m)^Machine = "([\w.-]+)"$', ad))
    }
    for host, ad in sorted(by_host.items()):
        names = set(_LIKE_A_SCORE.findall(ad))
        survey.known_attributes.update(name for name in names if name.lower() in known)
        survey.other_attributes.update(name for name in names if name.lower() not in known)
        if known.isdisjoint(name.lower() for name in names):
            cores = re.search(r"(?m)^TotalCpus = (\d+)", ad)
            survey.unscored_hosts[host] = int(cores[1]) if cores else 1


def survey_site(collectors: list[str], timeout: float) -> Survey:
    """Survey these collectors or, without any, this machine and the collectors that it names."""
    survey = Survey(vo_map=VO_MAP if os.access(VO_MAP, os.R_OK) else None)
    survey.spool = read_spool(SSM_CONFIG)
    waiting = list(collectors)
    if not collectors:
        for config in (None, *([CE_CONFIG] if CE_CONFIG.exists() else [])):
            schedd = _local_schedd(Access(timeout=timeout, condor_config=config))
            if "history" in schedd.files and all(s.files != schedd.files for s in survey.schedds):
                survey.schedds.append(schedd)
            waiting += filter(None, [schedd.collector])
    asked: set[str] = set()
    while True:
        # A CE leads on to the pool that it routes to.
        waiting += filter(
            None, (_first(s.setting("JOB_ROUTER_SCHEDD2_POOL")) for s in survey.schedds if s.is_ce)
        )
        if not (
            collector := next(
                (name for name in waiting if name.removesuffix(":9618") not in asked), None
            )
        ):
            break
        asked.add(collector.removesuffix(":9618"))
        try:
            _survey_collector(survey, collector, timeout)
        except SourceError as error:
            survey.failures.append(str(error))
    if not survey.schedds:
        advice = "Run this on an access point or a CE, or name the pool: condor-ledger init --collector HOST"
        raise UsageError(
            "\n".join(["No schedd was found, so nothing was written.", *survey.failures, advice])
        )
    return survey
