"""Commits each poll as a load of a stream of its own, which no history has to wait for."""

import time
from collections.abc import Callable
from copy import deepcopy
from functools import partial

from condor_ledger.config.model import MACHINE_ADS, Config
from condor_ledger.errors import DamageError, LedgerError
from condor_ledger.ledger.entries import read_entries
from condor_ledger.ledger.index import read_load
from condor_ledger.ledger.loads import Cursor, Load, Stream
from condor_ledger.sources.polls.farm import read_farm
from condor_ledger.sources.polls.queue import read_queue
from condor_ledger.storage.threads import TimeoutLock
from condor_ledger.storage.warehouse import Warehouse

Read = Callable[[Warehouse, Load], None]
# A large listing takes much of the memory that a run may use.
_LISTINGS = TimeoutLock(patience_seconds=20)


def _cursors(warehouse: Warehouse, stream: Stream, number: int) -> dict[str, Cursor]:
    """The last load's. A voided one still holds the latest listing, and no date that counts."""
    if number == 1:
        return {}
    cursors = deepcopy(read_load(warehouse, stream, number - 1).cursors)
    voided = {entry.subject for entry in read_entries(warehouse, "void")}
    if stream.load_id(number - 1) in voided:
        cursors.get("queue", {}).pop("seen_date", None)
    return cursors


def poll_stream(
    config: Config, warehouse: Warehouse, of: Stream, failure: LedgerError | None = None
) -> Load:
    """Poll what the stream `of` reads the history of. A failure is committed as such."""
    stream, is_farm = of.polled, of.source == MACHINE_ADS
    read: Read = (
        partial(read_farm, config)
        if is_farm
        else partial(read_queue, config, config.source(of.source))
    )
    journal = stream.journal(warehouse)
    warehouse.require_newest_format()
    with warehouse.lock(f"load-{stream.folder_name}"), journal.appending() as number:
        load = Load(
            source=stream.source,
            schedd=stream.schedd,
            number=number,
            command="poll",
            source_kind="farm" if is_farm else "queue",
            routes_to=[],
            router=None,
            started_date=time.time(),
            cursors=_cursors(warehouse, stream, number),
        )
        try:
            if failure:
                raise failure
            with _LISTINGS.held():
                read(warehouse, load)
        except DamageError:
            raise
        except LedgerError as error:
            load.errors.append(str(error))
        load.finished_date = time.time()
        journal.commit(number, load.model_dump(mode="json"))
    return load
