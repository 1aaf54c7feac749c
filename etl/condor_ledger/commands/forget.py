"""Erase a person's past jobs down to what accounting needs, and keep every total.

Example: condor-ledger forget "/DC=org/DC=example/CN=Some Name"
"""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from condor_ledger.books import Books
from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import complain, say
from condor_ledger.config.model import Config
from condor_ledger.erasure.rewrite import present_files
from condor_ledger.erasure.selection import ANY_TIME, Selection
from condor_ledger.errors import UsageError
from condor_ledger.health.attempts import VERIFY, withdraw
from condor_ledger.ledger.erasures import erasures_in
from condor_ledger.ledger.index import read_index
from condor_ledger.ledger.pseudonyms import Pseudonyms
from condor_ledger.pipeline.building import build
from condor_ledger.pipeline.erasing import Forgotten, erase_person, replace_lost_key
from condor_ledger.pipeline.verifying import require_sound_ledger
from condor_ledger.text import counted, suggestion
from condor_ledger.transform.staleness import remember_if_current

_NOUNS = {
    "job": "job ad",
    "epoch": "epoch",
    "hook": "hook record",
    "queue": "queued job",
    "departure": "sighting in a queue",
}


@dataclass(frozen=True)
class Person:
    # What was asked for, and the accounts and subjects that only this person's jobs have.
    names: list[str]
    # Accounts that other people's jobs have too. They stay.
    shared_accounts: list[str]
    jobs: int
    first_ended_at: datetime | None
    last_ended_at: datetime | None
    records: dict[str, int]


def _name_in(user: str) -> str:
    """A VO map writes a token as issuer,subject."""
    name = user.partition(",")[2] if user.startswith("https://") and "," in user else user
    if not name.strip():
        raise UsageError("Name an account, or the subject of a certificate or a token.")
    return name.strip()


def _find_person(books: Books, user: str) -> Person | None:
    """None if the person has been erased, and nothing has come since."""
    config, rules, warehouse, name = books.config, books.rules, books.warehouse, _name_in(user)
    build(books)
    manifest = books.manifest
    index = read_index(warehouse, manifest)
    with Selection(warehouse, manifest, rules) as selection:
        selection.search(present_files(warehouse, index))
        selection.seek({name: ANY_TIME}, "")
        records = {row["kind"]: row["records"] for row in selection.rows("erased_counts")}
        if not records:
            pseudonyms = Pseudonyms.read(config, warehouse)
            pseudonym, known = pseudonyms and pseudonyms.of(name), selection.column("stored_names")
            if pseudonym in erasures_in(index.entries).people:
                return None
            if pseudonym in known:
                # The jobs have expired, or the order was damaged. Later copies need an order.
                return Person([name], [], 0, None, None, {})
            alike = [each for each in known if each.lower() == name.lower()]
            hint = f"Did you mean {alike[0]}?" if alike else suggestion(name, known)
            advice = "Give the owner or the user_dn as the view jobs has it."
            raise UsageError(
                f"No job has the account or subject {name!r}, so nothing was erased. "
                + (hint if hint.startswith("Did") else advice)
            )
        met, (span,) = selection.rows("names_of_person"), selection.rows("erased_span")
    own = [row["name"] for row in met if row["is_theirs"]]
    shared = [row["name"] for row in met if row["is_account"] and row["name"] not in (name, *own)]
    return Person(list(dict.fromkeys([name, *own])), shared, **span, records=records)


def _describe(person: Person) -> None:

    days = dict.fromkeys(
        f"{at:%Y-%m-%d}" for at in (person.first_ended_at, person.last_ended_at) if at
    )
    span = f" ({' to '.join(days)})" if days else ""
    say(f"This erases the person behind {counted(person.jobs, 'job')}{span}.", "bold")
    say(f"- These names become pseudonyms: {'; '.join(person.names)}")
    records = ", ".join(f"{_NOUNS[kind]}: {count:,}" for kind, count in person.records.items())
    say(f"- These records keep only what accounting needs: {records or 'any that come later'}")
    say("- The names also go from other ads, rejects, loads, closings and APEL keys.")
    for account in person.shared_accounts:
        say(
            f"- The account {account} stays, since other jobs have it too. Forget it if it is theirs."
        )
    say("No total or charge moves. It cannot be undone.")


def _out_of_reach(config: Config) -> list[str]:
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


def _confirm(question: str, is_given: bool) -> None:
    if not (is_given or typer.confirm(question)):
        say("Nothing was erased.")
        raise typer.Exit(1)


def _end(books: Books, done: Forgotten) -> NoReturn:
    remember_if_current(books.config, books.warehouse)
    for each in done.findings:
        complain(str(each))
    raise typer.Exit(1 if done.findings else 0)


def _replace_key(config: Path | None, yes: bool) -> NoReturn:
    say("Without the old key, nobody can tell whether a job that is read from now on is an erased")
    say(
        "person's. So each that was queued before the last erasure will be erased, whoever owns it."
    )
    _confirm("Is the key gone for good?", yes)
    with working_on(config, finishes_erasure=False) as books:
        require_sound_ledger(books)
        done = replace_lost_key(books)
        withdraw(books.warehouse, VERIFY, lambda each: "--new-key" in each.next_step)
    say("The books have a new key. Back it up now.")
    _end(books, done)


def command(
    user: Annotated[
        str | None,
        typer.Argument(
            metavar="USER", help="An account, or the subject of a certificate or token."
        ),
    ] = None,
    new_key: Annotated[
        bool,
        typer.Option("--new-key", help="Replace a key of the pseudonyms that is gone for good."),
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    config: ConfigOption = None,
) -> None:
    if new_key and not user:
        _replace_key(config, yes)
    if new_key or user is None:
        raise UsageError("Name the person to erase, or give --new-key alone.")
    with working_on(config) as books:
        # An order cannot be taken back, and a damaged file could not be rewritten.
        require_sound_ledger(books)
        person = _find_person(books, user)
    if person is None:
        say("That person has been erased already, and no job has come since.")
        return
    _describe(person)
    _confirm("Erase?", yes)
    with working_on(config) as books:
        done = erase_person(books, person.names)
    pseudonym = done.pseudonyms.of(person.names[0])
    say(f"\nRewrote {counted(done.erased.files, 'file')}. The person is now {pseudonym}.")
    say("\nOut of reach", "bold")
    for place in sorted(done.erased.remains):
        say(f"- The name stays in {place}, because figures rest on that.")
    for text in _out_of_reach(books.config):
        say(f"- {text}")
    _end(books, done)
