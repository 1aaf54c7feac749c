"""The command `forget`."""

from typing import TYPE_CHECKING, Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config

if TYPE_CHECKING:
    from condor_ledger.config.model import Config
    from condor_ledger.operations.forget import Person

_NOUNS = {
    "job": "job ad",
    "epoch": "epoch",
    "hook": "hook record",
    "queue": "queued job",
    "departure": "sighting in a queue",
}


def _describe(person: "Person") -> None:
    from condor_ledger.cli.output import say
    from condor_ledger.text import counted

    days = dict.fromkeys(
        f"{at:%Y-%m-%d}" for at in (person.first_ended_at, person.last_ended_at) if at
    )
    span = f" ({' to '.join(days)})" if days else ""
    say(f"This erases the person behind {counted(person.jobs, 'job')}{span}.", "bold")
    say(f"- These names become pseudonyms: {'; '.join(person.names)}")
    records = ", ".join(f"{_NOUNS[kind]}: {count:,}" for kind, count in person.records.items())
    say(f"- These records keep only what accounting needs: {records}")
    say("- The names also go from other ads, rejects, loads, closings and APEL keys.")
    for account in person.shared_accounts:
        say(
            f"- The account {account} stays, since other jobs have it too. Forget it if it is theirs."
        )
    say("No total or charge moves. It cannot be undone.")


def _out_of_reach(config: "Config") -> list[str]:
    tables = [config.file, config.vo_map, *config.billing_tables.values()]
    folders = [config.schedule.monthly_dir, config.apel.outgoing]
    return [
        "Backups of the ledger, until you copy it again with rsync --delete.",
        "Files that were written or sent: reports with users, statements, exports, and APEL's server."
        + "".join(f"\n  {folder}" for folder in folders if folder and folder.exists()),
        "Your own configuration and tables. Edit them, then run again."
        + "".join(f"\n  {path}" for path in tables if path),
        "HTCondor's own history, and the logs of systemd and Airflow.",
    ]


def forget(
    user: Annotated[
        str,
        typer.Argument(
            metavar="USER", help="An account, or the subject of a certificate or token."
        ),
    ],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    config: ConfigOption = None,
) -> None:
    """Erase a person's past jobs down to what accounting needs, and keep every total.

    Example: condor-ledger forget "/DC=org/DC=example/CN=Some Name"
    """
    from condor_ledger.cli.output import complain, say
    from condor_ledger.cli.progress_bars import showing_progress
    from condor_ledger.operations.forget import find_person, forget
    from condor_ledger.text import counted

    settings = read_config(config)
    with showing_progress() as progress:
        person = find_person(settings, user, progress)
    if person is None:
        say("That person has been erased already, and no job has come since.")
        return
    _describe(person)
    if not (yes or typer.confirm("Erase?")):
        say("Nothing was erased.")
        raise typer.Exit(1)
    with showing_progress() as progress:
        done = forget(settings, person, progress)
    say(f"\nRewrote {counted(done.erased.files, 'file')}. The person is now {done.pseudonym}.")
    say("\nOut of reach", "bold")
    for place in sorted(done.erased.remains):
        say(f"- The name stays in {place}, because figures rest on that.")
    for text in _out_of_reach(settings):
        say(f"- {text}")
    for problem in done.problems:
        complain(problem)
    raise typer.Exit(1 if done.problems else 0)
