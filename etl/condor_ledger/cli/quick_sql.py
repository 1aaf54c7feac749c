"""`sql QUERY` straight from ledger.duckdb, while nothing has changed since the tables were checked.

Most of a small query's time would go to loading the argument parser, pydantic and Arrow. Whatever
is unusual, wrong or stale is left to the ordinary command, which explains it.
"""

import os
import tempfile
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from condor_ledger.config.bounds import parse_toml, read_bytes
from condor_ledger.config.places import config_path
from condor_ledger.errors import UsageError
from condor_ledger.storage.files import write_privately
from condor_ledger.storage.memos import settings_if_current
from condor_ledger.text import decode_file

_OPTIONS = {"-f": "format", "--format": "format", "-c": "config", "--config": "config"}


def _parsed(arguments: Sequence[str]) -> dict[str, str] | None:
    found, words = {}, iter(arguments)
    for word in words:
        name = _OPTIONS.get(word, "query")
        if name in found or (name == "query" and (word.startswith("-") or not word.strip())):
            return None
        found[name] = word if name == "query" else next(words, "")
    is_usual = "query" in found and all(found.values())
    return (
        found
        if is_usual and found.setdefault("format", "table") in ("table", "csv", "json")
        else None
    )


def answer_at_once(arguments: Sequence[str]) -> bool:
    """False means that nothing was printed, and the ordinary command must answer."""
    if not (given := _parsed(arguments)):
        return False
    config = config_path(Path(given["config"]) if "config" in given else None)
    try:
        data = read_bytes(config, "the configuration") if config else b""
        settings = parse_toml(decode_file(data))
        folder = config.absolute().parent if config else Path.cwd()
        root = (folder / Path(settings.get("warehouse", "warehouse")).expanduser()).resolve()
    except (OSError, ValueError, TypeError, RuntimeError, UsageError):
        return False
    if not (database := settings_if_current(root, config and config.absolute())):
        return False

    write_privately()
    import duckdb

    from condor_ledger.catalog.month_comparisons import refuse_days_for_months
    from condor_ledger.cli.formats import WRITERS

    spill = {"temp_directory": f"{tempfile.gettempdir()}/spill-{os.urandom(6).hex()}"}
    try:
        connection = duckdb.connect(root / "ledger.duckdb", True, database | spill)
        statements = connection.extract_statements(given["query"])
        if [statement.type.name for statement in statements] != ["SELECT"]:
            return False
        connection.execute("set enable_progress_bar = false; set TimeZone = 'UTC'").fetchall()
        refuse_days_for_months(connection, given["query"])
        result = connection.execute(given["query"])
        names = [column[0] for column in result.description]
        first_rows = result.fetchmany(10_000)
    except (duckdb.Error, UsageError):
        return False
    try:
        batches = iter(lambda: result.fetchmany(10_000), [])
        WRITERS[given["format"]](names, chain(first_rows, chain.from_iterable(batches)))
    except duckdb.Error as error:
        raise UsageError(str(error)) from error
    return True
