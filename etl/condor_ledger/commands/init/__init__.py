"""Write a configuration, and point out HTCondor settings that lose data.

Example: condor-ledger init --collector cm.example.org
"""

import os
import shlex
from collections import defaultdict
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from condor_ledger.cli.output import complain, is_at_a_terminal, say
from condor_ledger.commands.init.advice import defences_of, risks_of
from condor_ledger.commands.init.drafts import HOST_TABLE, configuration_text, host_table_text
from condor_ledger.commands.init.survey import VO_MAP, Schedd, Survey, survey_site
from condor_ledger.config.places import FILE_NAME, STATE_FOLDER, SYSTEM_FILE, SYSTEMD_AT_WORK
from condor_ledger.errors import UsageError
from condor_ledger.text import counted

_DEFENCES = """# These settings keep a job's owner from changing its wall time, dates, score and host.
# Copy this file into /etc/condor/config.d on {}, and run condor_reconfig.
"""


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


def _grouped(survey: Survey, lines_of: Callable[[Schedd], list[str]]) -> dict[str, str]:
    """Each text once, with the names of the schedds that need it."""
    names = defaultdict(list)
    for schedd in survey.schedds:
        if lines := lines_of(schedd):
            names["\n".join(lines)].append(schedd.name + " (CE)" * schedd.is_ce)
    return {text: ", ".join(each) for text, each in names.items()}


def _write_new(path: Path, text: str) -> None:
    with path.open("x", encoding="utf-8") as file:
        file.write(text)


def _write_drafts(path: Path, survey: Survey, site: str | None) -> list[Path]:
    domain = survey.schedds[0].name.rpartition("@")[2].split(".", 1)[-1]
    state_folder = STATE_FOLDER if path.absolute().is_relative_to("/etc") else Path()
    texts = {
        path: configuration_text(survey, site or domain, state_folder),
        path.with_name(HOST_TABLE): host_table_text(survey),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    written = [target for target in texts if not target.exists()]
    for target in written:
        _write_new(target, texts[target])
    return written


def _advise_against_loss(survey: Survey) -> None:
    def lines_of(schedd: Schedd) -> list[str]:
        risks = risks_of(schedd, survey)
        return [f"  {line}" for risk in risks for line in (f"# {risk.text}", *risk.lines)]

    for text, names in _grouped(survey, lines_of).items():
        say(
            f"\nOn {names}, add these lines to HTCondor's configuration, then run condor_reconfig:",
            "bold",
        )
        say(text)
    say("")


def _write_defences(config: Path, survey: Survey) -> None:
    paths = (config.with_name(f"ledger-defences{f'-{n}' * (n > 1)}.conf") for n in count(1))
    for text, names in _grouped(survey, defences_of).items():
        path = next(each for each in paths if not os.path.lexists(each))
        _write_new(path, f"{_DEFENCES.format(names)}{text}\n")
        say(f"To keep job owners from changing their bills, install {path} on {names}.")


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
    path = config or Path(FILE_NAME)
    if os.path.lexists(path):
        raise UsageError(
            f"{path} exists, and is left as it is. For a fresh draft, add: --config NEW.toml"
        )
    survey = survey_site(collector or [], timeout)
    if is_at_a_terminal():
        _ask(survey)
    written = _write_drafts(path, survey, site)
    say(
        f"Found {counted(len(survey.schedds), 'schedd')}: {', '.join(s.name for s in survey.schedds)}."
    )
    _advise_against_loss(survey)
    say(f"Wrote {' and '.join(map(str, written))}.")
    _write_defences(path, survey)
    if survey.unscored_hosts:
        say(
            f"No score is advertised by {counted(len(survey.unscored_hosts), 'machine')}; see the host table."
        )
    for ce in _nameless_ces(survey):
        say(f"Set submit_host for {ce.name} to its APEL_CE_ID, before anything is published.")
    if _lacks_vo_map(survey):
        say(f"Copy {VO_MAP} from the CE and set vo_map, or grid work with tokens has no VO.")
    option = f" --config {shlex.quote(str(path))}" if config and path != SYSTEM_FILE else ""
    verb = "schedule systemd" if path == SYSTEM_FILE and SYSTEMD_AT_WORK.is_dir() else "run"
    say(f"\nNext: condor-ledger {verb}{option}")
    for failure in survey.failures:
        complain(failure)
    raise typer.Exit(1 if survey.failures else 0)
