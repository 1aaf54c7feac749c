"""What must be the same in a remote ad, whether the bindings or the client fetched it."""

from typing import Any

# They tell the records of one schedd's history apart. The last two date them.
KEY_ATTRIBUTES = [
    *("GlobalJobId", "ClusterId", "ProcId", "QDate", "EpochWriteDate"),
    *("CompletionDate", "EnteredCurrentStatus"),
]


def in_stored_order(ad: bytes) -> bytes:
    return b"\n".join(sorted(ad.rstrip(b"\n").split(b"\n"), key=bytes.lower)) + b"\n"


def key_of(values: list[Any]) -> list[Any]:
    """The fields of a Key, from the literal values of KEY_ATTRIBUTES."""
    dates = (value for value in values[-2:] if isinstance(value, int) and 0 < value < 2**32)
    return [*values[:-2], next(dates, 0)]
