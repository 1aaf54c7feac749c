"""Who has been told of which finding, so that each hears of it once, and once that it has cleared."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from condor_ledger.health.findings import Finding
from condor_ledger.storage.files import write_durably
from condor_ledger.storage.spare_room import using_room
from condor_ledger.storage.warehouse import Warehouse

# Whoever reads a command's output and its exit status. The other listeners are mail addresses.
COMMAND_LINE = "command line"
Known = dict[str, Finding]
_TOLD = TypeAdapter(dict[str, Known])


def told_path(warehouse: Warehouse) -> Path:
    return warehouse.derived / "told.json"


def _read(warehouse: Warehouse) -> dict[str, Known]:
    with suppress(OSError, ValidationError):
        return _TOLD.validate_json(told_path(warehouse).read_bytes())
    return {}


def size_bytes(told: dict[str, Known]) -> int:
    return len(_TOLD.dump_json(told))


def was_told(warehouse: Warehouse, finding: Finding) -> bool:
    return any(finding.key in known for known in _read(warehouse).values())


@contextmanager
def telling(warehouse: Warehouse) -> Iterator[dict[str, Known]]:
    """Yields what each listener knows. What the block makes of that is kept, also if it fails."""
    with warehouse.lock("alerts"):
        told = _read(warehouse)
        before = _TOLD.dump_json(told)
        try:
            yield told
        finally:
            if (after := _TOLD.dump_json(told)) != before:
                with using_room(warehouse):
                    write_durably(told_path(warehouse), after)
                # Earlier releases kept two such files, which may name people.
                for name in ("alarms.json", "alerts.json"):
                    (warehouse.derived / name).unlink(missing_ok=True)


@dataclass(frozen=True)
class News:
    new: list[Finding]
    cleared: list[Finding]
    # What the listener knows once told.
    known: Known

    @classmethod
    def for_one_who_knows(
        cls, known: Known, findings: Iterable[Finding], *, is_whole: bool
    ) -> "News":
        """Unless the findings are the whole, none counts as cleared."""
        now = {each.key: each for each in findings}
        new = [
            each
            for key, each in now.items()
            if key not in known
            or each.needs_attention > known[key].needs_attention
            or not set(each.members) <= set(known[key].members)
        ]
        cleared = [each for key, each in known.items() if is_whole and key not in now]
        return cls(new, cleared, now if is_whole else known | now)
