"""Erases one person, or everyone's old jobs, and shows that no figure moved."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from filelock import Timeout

from condor_ledger.catalog.stored import built_manifest
from condor_ledger.config.model import Config
from condor_ledger.erasure.names import Names
from condor_ledger.erasure.rewrite import Erased, present_files
from condor_ledger.erasure.selection import ANY_TIME, Selection
from condor_ledger.errors import UsageError
from condor_ledger.ledger.entries import read_entries
from condor_ledger.ledger.erasures import erasures_in, order_erasure
from condor_ledger.ledger.index import read_index
from condor_ledger.ledger.pseudonyms import Pseudonyms
from condor_ledger.operations.building import Building, build
from condor_ledger.operations.preview import changes_between, figures_of
from condor_ledger.periods import add_months, this_month
from condor_ledger.progress import Progress
from condor_ledger.storage.files import write_durably
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import suggestion
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.staleness import seal_if_current

log = logging.getLogger(__name__)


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


@dataclass
class Forgotten:
    erased: Erased
    pseudonym: str = ""
    problems: list[str] = field(default_factory=list)


def _name_in(user: str) -> str:
    """A VO map writes a token as issuer,subject."""
    name = user.partition(",")[2] if user.startswith("https://") and "," in user else user
    if not name.strip():
        raise UsageError("Name an account, or the subject of a certificate or a token.")
    return name.strip()


def find_person(config: Config, user: str, progress: Progress) -> Person | None:
    """None if the person has been erased, and nothing has come since."""
    rules, warehouse, name = Rules.read(config), Warehouse.open(config.warehouse), _name_in(user)
    build(warehouse, rules, progress)
    manifest = built_manifest(warehouse)
    index = read_index(warehouse, manifest)
    with Selection(warehouse, manifest, rules) as selection:
        selection.search(present_files(warehouse, index))
        selection.seek({name: ANY_TIME}, "")
        records = {row["kind"]: row["records"] for row in selection.rows("erased_counts")}
        if not records:
            pseudonyms = Pseudonyms.read(config, warehouse)
            if pseudonyms and pseudonyms.of(name) in erasures_in(index.entries).people:
                return None
            known = selection.column("stored_names")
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


def _erase(
    config: Config, building: Building, order: Callable[[Pseudonyms], None]
) -> tuple[Forgotten, Pseudonyms]:
    warehouse = building.warehouse
    before = figures_of(config, warehouse, built_manifest(warehouse))
    pseudonyms = Pseudonyms.open(config, warehouse, erasures_in(read_entries(warehouse)).key_digest)
    heads = built_manifest(warehouse).heads
    order(pseudonyms)
    building.build()
    manifest = built_manifest(warehouse)
    forgotten = Forgotten(building.erased or Erased())
    moved = [
        row
        for rows in changes_between(before, figures_of(config, warehouse, manifest))
        for row in rows
    ]
    # A load that came in meanwhile moves the totals by itself.
    if moved and all(
        heads.get(s) and heads[s].number == h.number for s, h in manifest.heads.items()
    ):
        change = ", ".join(f"{name} {value}" for name, value in moved[0].items())
        forgotten.problems.append(
            f"The erasure moved a figure, which it never should ({change}). A rule of the site may "
            "rest on an attribute that is gone. See the views adjustments and charge_corrections."
        )
    return forgotten, pseudonyms


def _erase_from_alerts(warehouse: Warehouse, names: Names) -> None:
    path = warehouse.derived / "alerts.json"
    with warehouse.lock("alerts"), suppress(FileNotFoundError):
        write_durably(path, names.erased_from(path.read_text()).encode())


def forget(config: Config, person: Person, progress: Progress) -> Forgotten:
    warehouse = Warehouse.open(config.warehouse)

    def order(pseudonyms: Pseudonyms) -> None:
        _erase_from_alerts(warehouse, Names(pseudonyms, person.names))
        order_erasure(warehouse, pseudonyms.key_digest, map(pseudonyms.of, person.names))

    with warehouse.lock("build"):
        building = Building(warehouse, Rules.read(config), progress, names=person.names)
        forgotten, pseudonyms = _erase(config, building, order)
    forgotten.pseudonym = pseudonyms.of(person.names[0])
    seal_if_current(config, warehouse)
    return forgotten


def expire(config: Config, warehouse: Warehouse, progress: Progress) -> Forgotten | None:
    """Whole months expire, so that no user's charge of a month is split and rounded anew."""
    if not (months := config.retention.personal_months):
        return None
    first_kept = add_months(this_month(), -months)
    with warehouse.lock("build"):
        oldest_day = min(built_manifest(warehouse).days, default=first_kept)
        if first_kept <= max(erasures_in(read_entries(warehouse)).before_month, oldest_day):
            return None
        return _erase(
            config,
            Building(warehouse, Rules.read(config), progress),
            lambda key: order_erasure(warehouse, key.key_digest, before_month=first_kept),
        )[0]


def finish_interrupted_erasure(config: Config) -> None:
    """One that holds the lock is still at work, and is left to finish by itself."""
    warehouse = Warehouse.open(config.warehouse)
    if not warehouse.is_writable:
        log.warning("An erasure is unfinished. The warehouse's owner finishes it with any command.")
        return
    with suppress(Timeout), warehouse.lock("build", wait=False):
        log.info("Finishing an erasure that was interrupted.")
        Building(warehouse, Rules.read(config), Progress()).build()
