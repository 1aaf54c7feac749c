"""Write a configuration, and point out HTCondor settings that lose data.

Example: condor-ledger init --collector cm.example.org
"""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from condor_ledger.cli.output import complain, is_at_a_terminal, say
from condor_ledger.commands.init.advice import Risk, risks_of
from condor_ledger.commands.init.drafts import HOST_TABLE, configuration_text, host_table_text
from condor_ledger.commands.init.survey import VO_MAP, Schedd, Survey, survey_site
from condor_ledger.config.places import FILE_NAME
from condor_ledger.errors import UsageError
from condor_ledger.text import counted


@dataclass
class Initialised:
    survey: Survey
    written: list[Path]
    risks: dict[str, list[Risk]]


def _nameless_ces(survey: Survey) -> list[Schedd]:
    return [each for each in survey.schedds if each.is_ce and not each.setting("APEL_CE_ID")]


def _lacks_vo_map(survey: Survey) -> bool:
    return not survey.vo_map and any(each.is_ce for each in survey.schedds)


def _ask(survey: Survey) -> None:
    """Without these two, grid work would not reach the portal, or reach it under another name."""
    for ce in _nameless_ces(survey):
        question = f"The SubmitHost of {ce.name} in the portal, like HOST:9619/HOST-condor"
        ce.settings["APEL_CE_ID"] = typer.prompt(
            f"{question} (Enter skips)", "", show_default=False
        )
    while _lacks_vo_map(survey):
        question = f"The path of a copy of the CE's {VO_MAP} (Enter skips)"
        if not (answer := typer.prompt(question, "", show_default=False).strip()):
            break
        if (path := Path(answer).expanduser().absolute()).is_file():
            survey.vo_map = path
        else:
            complain(f"There is no file {path}.")


def _initialise(path: Path, collectors: list[str], site: str | None, timeout: float) -> Initialised:
    if path.exists() or path.is_symlink():
        raise UsageError(
            f"{path} exists, and is left as it is. For a fresh draft, add: --config NEW.toml"
        )
    survey = survey_site(collectors, timeout)
    if is_at_a_terminal():
        _ask(survey)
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


def command(
    collector: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST", help="Survey this pool or CE, not this machine. Can be repeated."
        ),
    ] = None,
    site: Annotated[
        str | None, typer.Option(metavar="NAME", help="The site's name in reports.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", min=1, help="For each query.")] = 60,
    config: Annotated[
        Path | None,
        typer.Option(
            "--config",
            "-c",
            metavar="FILE",
            envvar="CONDOR_LEDGER_CONFIG",
            help="The file to write.",
        ),
    ] = None,
) -> None:
    done = _initialise(config or Path(FILE_NAME), collector or [], site, timeout)
    survey = done.survey
    say(
        f"Found {counted(len(survey.schedds), 'schedd')}: {', '.join(s.name for s in survey.schedds)}."
    )
    say(f"Wrote {' and '.join(map(str, done.written))}.")
    if survey.unscored_hosts:
        say(
            f"No score is advertised by {counted(len(survey.unscored_hosts), 'machine')}; see the host table."
        )
    for ce in _nameless_ces(survey):
        say(f"Set submit_host for {ce.name} to its APEL_CE_ID, before anything is published.")
    if _lacks_vo_map(survey):
        say(f"Copy {VO_MAP} from the CE and set vo_map, or grid work with tokens has no VO.")
    for name, risks in done.risks.items():
        say(
            f"\nOn {name}, add these lines to HTCondor's configuration, then run condor_reconfig:",
            "bold",
        )
        for risk in risks:
            say("\n".join([f"  # {risk.text}", *(f"  {line}" for line in risk.lines)]))
    say("\nNext: condor-ledger run" + (f" --config {shlex.quote(str(config))}" if config else ""))
    for failure in survey.failures:
        complain(failure)
    raise typer.Exit(1 if survey.failures else 0)
