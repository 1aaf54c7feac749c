"""Tells the layouts apart, and reads a site's totals from a file of any of them."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import ijson

from condor_ledger.classads.formats.streams import as_utf8
from condor_ledger.config.model import Config
from condor_ledger.errors import SourceError, UsageError
from condor_ledger.sources.summaries import apel, portal
from condor_ledger.sources.summaries.totals import SiteTotals

_LONGEST_LINE = 2**20
_LAYOUTS = (
    "Give the file of accounting.egi.eu/json or /csv as it was downloaded. import --summaries also "
    "takes APEL's summary messages, and all of VSuperSummaries as mysql --batch prints it."
)


@contextmanager
def _lines(file: IO[bytes]) -> Iterator[Iterator[str]]:
    """A ValueError in the block is raised again with the number of the last line that was read."""
    text = io.TextIOWrapper(file, "utf-8", "windows-1252", newline="")
    line_number = 0

    def counted() -> Iterator[str]:
        nonlocal line_number
        for line in iter(lambda: text.readline(_LONGEST_LINE), ""):
            if len(line) >= _LONGEST_LINE:
                raise LookupError
            line_number += 1
            yield line

    try:
        yield counted()
    except ValueError as error:
        raise ValueError(f"{error} (line {line_number})") from error


def _read_table(lines: Iterator[str], totals: SiteTotals) -> None:
    first = next((line for line in lines if line.strip(" \t\r\n,;") and line[:4] != "sep="), "")
    delimiter = max(",;\t", key=first.count)
    header = [cell.strip().lower() for cell in next(csv.reader([first], delimiter=delimiter), [])]
    if not (portal.is_portal_header(header) or apel.is_dump_header(header)):
        raise LookupError
    totals.layout = portal.LAYOUT if portal.is_portal_header(header) else apel.DUMP
    add = portal.add_portal_row if totals.layout == portal.LAYOUT else apel.add_summary
    site = header.index("site")
    for cells in csv.reader(lines, delimiter=delimiter):
        if not "".join(cells).strip():
            continue
        if len(cells) < len(header):
            raise ValueError(f"a row has {len(cells)} cells for {len(header)} columns")
        if totals.is_ours(cells[site]):
            # Where commas mark decimals, spreadsheets separate cells with semicolons.
            cells = [cell.replace(",", ".") for cell in cells] if delimiter == ";" else cells
            add(totals, dict(zip(header, cells, strict=False)))


def _read(path: Path, totals: SiteTotals) -> None:
    with path.open("rb") as raw:
        stream = as_utf8(raw, str(path))
        start, file = stream.head.lstrip(), io.BufferedReader(stream)
        if start.startswith((b"{", b"[")):
            totals.layout = portal.LAYOUT
            for row in portal.json_rows(file):
                portal.add_portal_row(totals, row)
        elif start.startswith(b"APEL-"):
            totals.layout = apel.MESSAGES
            with _lines(file) as lines:
                for record in apel.message_records(lines):
                    apel.add_summary(totals, record)
        else:
            with _lines(file) as lines:
                _read_table(lines, totals)


def read_totals(config: Config, path: Path) -> SiteTotals:
    """A folder stands for the messages in it, oldest name first."""
    if not config.site.strip():
        raise UsageError(
            'The file is searched for the site\'s name. Put site = "NAME", as GOCDB has it, at the '
            f"top of {config.file or 'condor-ledger.toml'}."
        )
    totals = SiteTotals(config.site, str(path))
    files = sorted(p for p in path.rglob("[!.]*") if p.is_file()) if path.is_dir() else [path]
    for file in files:
        try:
            _read(file, totals)
            if path.is_dir() and totals.layout != apel.MESSAGES:
                raise UsageError(f"{file} is no APEL message. Name such files one by one.")
        except OSError as error:
            raise UsageError(f"{file}: {error.strerror}. Check the path.") from error
        except LookupError as error:
            raise UsageError(f"{file} is in no layout of monthly totals. {_LAYOUTS}") from error
        except (
            ValueError,
            TypeError,
            OverflowError,
            csv.Error,
            ijson.JSONError,
            SourceError,
        ) as error:
            cause = str(error).strip().splitlines()[0].rstrip(".")
            cause = cause if len(cause) < 300 else f"{cause[:200]} ... {cause[-50:]}"
            raise UsageError(f"{file} cannot be read: {cause}. Fetch it again.") from error
    totals.require_rows()
    return totals
