"""Brings the load records into line with their rewritten files, and takes names out of their texts."""

from collections.abc import Mapping
from typing import Any

from condor_ledger.erasure.names import Names
from condor_ledger.ledger.erasures import Rewriting
from condor_ledger.ledger.journal import record_bytes
from condor_ledger.ledger.loads import Stream

# Ids, cursors and stream names are left alone, since reading goes on from them.
_TEXTS = ("inputs", "errors", "warnings")
_GAP_TEXTS = ("cause", "unread_file")


def erase_load(
    rewriting: Rewriting,
    stream: Stream,
    number: int,
    names: Names,
    new_files: Mapping[str, Mapping[str, Any]],
) -> None:
    """`new_files` has, by path, what differs in a file's description."""
    journal = stream.journal(rewriting.warehouse)
    body = journal.read(number)[0]
    before = record_bytes(body)
    for record, keys in ((body, _TEXTS), *((gap, _GAP_TEXTS) for gap in body["gaps"])):
        record |= {key: names.erased_from_all(record[key]) for key in keys if key in record}
    for file in body["files"]:
        file |= new_files.get(file["path"], {})
    if (listing := body["cursors"].get("queue", {}).get("file")) and listing["path"] in new_files:
        listing["sha256"] = new_files[listing["path"]]["sha256"]
    if (after := record_bytes(body)) != before:
        path = journal.path(number).relative_to(rewriting.warehouse.root)
        rewriting.stage(path.as_posix(), after)
