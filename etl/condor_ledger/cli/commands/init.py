"""The command `init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(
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
    """Write a configuration, and point out HTCondor settings that lose data.

    Example: condor-ledger init --collector cm.example.org
    """
    from condor_ledger.cli.output import complain, say
    from condor_ledger.config.places import FILE_NAME
    from condor_ledger.operations.init.initialise import initialise
    from condor_ledger.text import counted

    done = initialise(config or Path(FILE_NAME), collector or [], site, timeout)
    survey = done.survey
    say(
        f"Found {counted(len(survey.schedds), 'schedd')}: {', '.join(s.name for s in survey.schedds)}."
    )
    say(f"Wrote {' and '.join(map(str, done.written))}.")
    if survey.unscored_hosts:
        say(
            f"No score is advertised by {counted(len(survey.unscored_hosts), 'machine')}; see the host table."
        )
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
