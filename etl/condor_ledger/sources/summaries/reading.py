"""Tells the layouts apart, and reads a site's totals from a file of any of them."""

import io
from collections.abc import Iterator
from pathlib import Path

import ijson

from condor_ledger.classads.blocks import Readable
from condor_ledger.classads.formats.streams import as_utf8, text_chunks
from condor_ledger.config.model import Config
from condor_ledger.config.tables.delimited import RowError, split_table
from condor_ledger.errors import SourceError, UsageError
from condor_ledger.sources.summaries import apel, portal
from condor_ledger.sources.summaries.totals import SiteTotals

_LONGEST_LINE = 2**20
_LONGEST_CAUSE = 300
_LAYOUTS = (
    "Give the file of accounting.egi.eu/json or /csv as it was downloaded. import --summaries also "
    "takes APEL's summary messages, and all of VSuperSummaries as mysql --batch prints it."
)


def _lines(stream: Readable) -> Iterator[str]:
    rest = ""
    for chunk in text_chunks(stream):
        lines = io.StringIO(rest + chunk, newline="").readlines()
        # The last may go on in the next chunk, if only with the second half of its line end.
        rest = lines.pop()
        if len(rest) > _LONGEST_LINE:
            raise LookupError
        yield from lines
    if rest:
        yield rest


def _read_messages(lines: Iterator[str], totals: SiteTotals) -> None:
    line_number = 0

    def counted() -> Iterator[str]:
        nonlocal line_number
        for line in lines:
            line_number += 1
            yield line

    totals.layout = apel.MESSAGES
    try:
        for record in apel.message_records(counted()):
            apel.add_summary(totals, record)
    except ValueError as error:
        raise RowError(line_number, str(error)) from error


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _is_header(cells: list[str]) -> bool:
    return portal.is_portal_header(_names(cells)) or apel.is_dump_header(_names(cells))


def _read_table(lines: Iterator[str], totals: SiteTotals) -> None:
    if not (grid := split_table(lines, _is_header)):
        raise LookupError
    header = _names(grid.header.cells)
    totals.layout = portal.LAYOUT if portal.is_portal_header(header) else apel.DUMP
    add = portal.add_portal_row if totals.layout == portal.LAYOUT else apel.add_summary
    site = header.index("site")
    for line, cells in grid.rows:
        if len(cells) < len(header):
            raise RowError(line, f"a row has {len(cells)} cells for {len(header)} columns")
        if totals.is_ours(cells[site]):
            # Where commas mark decimals, spreadsheets separate cells with semicolons.
            cells = [cell.replace(",", ".") for cell in cells] if grid.delimiter == ";" else cells
            try:
                add(totals, dict(zip(header, cells, strict=False)))
            except ValueError as error:
                raise RowError(line, str(error)) from error


def _read(path: Path, totals: SiteTotals) -> None:
    with path.open("rb") as raw:
        stream = as_utf8(raw, str(path))
        start = stream.head.lstrip()
        if start.startswith((b"{", b"[")):
            totals.layout = portal.LAYOUT
            for row in portal.json_rows(io.BufferedReader(stream)):
                portal.add_portal_row(totals, row)
        elif start.startswith(b"APEL-"):
            _read_messages(_lines(stream), totals)
        else:
            _read_table(_lines(stream), totals)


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
        except (ValueError, TypeError, OverflowError, ijson.JSONError, SourceError) as error:
            cause = str(error).strip().splitlines()[0].rstrip(".")[:_LONGEST_CAUSE]
            cause += f" (line {error.line})" if isinstance(error, RowError) else ""
            raise UsageError(f"{file} cannot be read: {cause}. Fetch it again.") from error
    totals.require_rows()
    return totals
