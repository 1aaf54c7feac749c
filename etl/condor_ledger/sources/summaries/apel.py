"""APEL's summaries, as messages or as the rows of its client's view VSuperSummaries."""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

from condor_ledger.classads import limits
from condor_ledger.sources.summaries.totals import Key, SiteTotals, name, number

MESSAGES, DUMP = "summary messages", "VSuperSummaries"
SUMMARY_HEADER = re.compile(r"APEL-(normalised-summary|summary-job|sync)-message")
_NEEDED = {"site", "month", "year", "wallduration", "numberofjobs", "servicelevel"}
_KEY_FIELDS = (
    *("globalusername", "vogroup", "vorole", "infrastructure", "infrastructuretype"),
    *("processors", "nodecount", "servicelevel"),
)
_PREFERRED_BENCHMARKS = ("hepscore23", "hepspec", "si2k")
_SI2K_PER_HEPSPEC = 250


def is_dump_header(columns: Sequence[str]) -> bool:
    return set(columns) >= _NEEDED


def message_records(lines: Iterable[str]) -> Iterator[dict[str, str]]:
    """A file may hold several messages. Sync records are passed over."""
    record: dict[str, str] = {}
    is_sync, size = False, 0
    for line in filter(None, map(str.strip, lines)):
        if line.startswith("APEL-"):
            if not (header := SUMMARY_HEADER.match(line)):
                raise LookupError
            is_sync = header[1] == "sync"
        elif line == "%%":
            if record and not is_sync:
                yield record
            record, size = {}, 0
        elif (size := size + len(line)) > limits.RECORD_BYTES:
            raise ValueError(limits.TOO_LONG)
        else:
            field, _, value = line.partition(":")
            record[field.strip().lower()] = value.strip()
    if record:
        raise ValueError("its last record is cut short")


def _scored(text: str, kind: str) -> tuple[str, float]:
    """Version 0.4 writes `{HEPscore23: 12.5}`, and may list several."""
    if text.startswith("{"):
        pairs = (pair.partition(":") for pair in text.strip("{}").split(","))
        scores = {listed.strip().lower(): score for listed, _, score in pairs}
        kind = next((known for known in _PREFERRED_BENCHMARKS if known in scores), min(scores))
        text = scores[kind]
    kind = kind.strip().lower()
    return kind, number(text.strip()) / (_SI2K_PER_HEPSPEC if kind == "si2k" else 1)


def add_summary(totals: SiteTotals, record: dict[str, str]) -> None:
    if not totals.is_ours(record["site"]):
        return
    wall_seconds, cores = number(record["wallduration"]), max(number(record.get("processors")), 1)
    if "normalisedwallduration" in record:
        kind, scaled_seconds = _scored(record["normalisedwallduration"], "hepspec")
    else:
        kind, score = _scored(record["servicelevel"], record.get("serviceleveltype", ""))
        scaled_seconds = wall_seconds * score
    month = f"{int(record['year'])}-{int(record['month']):02d}"
    others = [kind, *(record.get(field, "").lower() for field in _KEY_FIELDS)]
    # The key holds a user's name, which the ledger has no need of.
    record_key = sha256(repr(others).encode()).hexdigest()[:16] if totals.layout == MESSAGES else ""
    totals.add(
        Key(month, name(record.get("vo")), name(record.get("submithost")), record_key),
        number(record["numberofjobs"]),
        wall_seconds * cores / 3600,
        number(record.get("cpuduration")) / 3600,
        scaled_seconds * cores / 3600,
    )
