"""Writes a new site's files. Never overwrites one."""

from dataclasses import dataclass
from pathlib import Path

from condor_ledger.errors import UsageError
from condor_ledger.operations.init.advice import Risk, risks_of
from condor_ledger.operations.init.drafts import HOST_TABLE, configuration_text, host_table_text
from condor_ledger.operations.init.survey import Survey, survey_site


@dataclass
class Initialised:
    survey: Survey
    written: list[Path]
    risks: dict[str, list[Risk]]


def initialise(path: Path, collectors: list[str], site: str | None, timeout: float) -> Initialised:
    if path.exists() or path.is_symlink():
        raise UsageError(
            f"{path} exists, and is left as it is. For a fresh draft, add: --config NEW.toml"
        )
    survey = survey_site(collectors, timeout)
    domain = survey.schedds[0].name.rpartition("@")[2].split(".", 1)[-1]
    texts = {
        path: configuration_text(survey, site or domain),
        path.with_name(HOST_TABLE): host_table_text(survey),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    written = [target for target in texts if not target.exists()]
    for target in written:
        with target.open("x", encoding="utf-8") as file:
            file.write(texts[target])
    risks = {
        s.name + (" (CE)" if s.is_ce else ""): list(risks_of(s, survey)) for s in survey.schedds
    }
    return Initialised(survey, written, {name: found for name, found in risks.items() if found})
