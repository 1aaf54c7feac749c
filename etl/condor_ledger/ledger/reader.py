"""The one way into the ledger's files of records, whichever version wrote them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, NamedTuple

import duckdb
import pyarrow as pa

from condor_ledger.classads.fields import FIELDS, Field
from condor_ledger.config.model import Limits
from condor_ledger.errors import DamageError
from condor_ledger.ledger.kinds import FIXED_COLUMNS, KINDS
from condor_ledger.sqlmodels.graph import BUILD
from condor_ledger.sqlmodels.session import Session
from condor_ledger.storage import database
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.database import quoted
from condor_ledger.storage.files import require_checksum, require_files
from condor_ledger.storage.warehouse import Warehouse

# What a connection needs, besides `add_functions`, to read attributes from an ad's text.
TEXT_MACROS = {"ad_source()", "typed_number()", "typed_text()", "site_attribute()"}
# These name a record, and every version wrote them.
NAMING_FIELDS = [field for field in FIELDS if field.column in ("global_job_id", "machine", "name")]
_SITE_ATTRIBUTES_TYPE = "struct(written text, evaluated text)[]"

# A row of the file index, or at least its path and kind.
File = Mapping[str, Any]


class Checksums:
    """Vouches for files before they are used, since a damaged one can still be readable."""

    def __init__(self, warehouse: Warehouse, files: pa.Table) -> None:
        self._root = warehouse.root
        paths, checksums = (files[name].to_pylist() for name in ("path", "sha256"))
        self._unchecked: dict[str, str] = dict(zip(paths, checksums, strict=True))

    def check(self, paths: Iterable[str], budget: ResourceBudget) -> None:
        """Each file is read for this once."""
        with budget.helpers() as helpers:
            list(helpers.map(self._check, [path for path in paths if path in self._unchecked]))

    def _check(self, path: str) -> None:
        if checksum := self._unchecked.get(path):
            require_checksum(self._root / path, checksum)
            self._unchecked.pop(path, None)


def every_file(kind: str) -> File:
    """Stands for the files of a kind that exist whenever a query runs."""
    return {"kind": kind, "path": None}


def scan_records(
    warehouse: Warehouse,
    kinds: Sequence[str],
    files: Iterable[File],
    fields: Sequence[Field] = NAMING_FIELDS,
    site_attributes: Sequence[str] = (),
) -> str:
    """SQL for the records in those of `files` that have one of `kinds`, each with its `kind`.

    A field that a file has no column for is read from the ad's text, as `site_attributes` are.
    """
    groups: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for file in files:
        groups[file["kind"], file.get("columns_digest") or ""].append(file["path"])
    selects = []
    for kind in kinds:
        columns, is_ad = KINDS[kind].columns(fields), KINDS[kind].is_ad
        sources = [
            _source(warehouse, kind, sorted(paths), fields if is_ad else ())
            for (of_kind, _), paths in sorted(groups.items())
            if of_kind == kind
        ]
        if sources and KINDS[kind].is_sparse:
            parts = [database.no_rows(columns), *(f"from {source.sql}" for source in sources)]
            sources = [_Source(f"({' union all by name '.join(parts)})")]
        # Each subquery of so many columns takes milliseconds to plan, in every query that reads it.
        for source, absent in sources or [_Source("(select 1 where false)", columns)]:
            listed = [f"{quoted(kind)} as kind"] + [
                (f"null::{sql_type} as " if name in absent else "") + database.identifier(name)
                for name, sql_type in columns.items()
            ]
            if is_ad:
                attributes = site_attributes if sources else ()
                selects.append(_with_site_attributes(listed, source, attributes))
            else:
                selects.append(f"select {', '.join(listed)} from {source}")
    return " union all by name ".join(selects)


class _Source(NamedTuple):
    sql: str
    # The columns that it lacks, which read as NULL.
    absent: Collection[str] = ()


def _source(warehouse: Warehouse, kind: str, paths: list[Any], fields: Sequence[Field]) -> _Source:
    """Files that have the same columns, with those added that came after they were written."""
    if paths == [None]:
        pattern = database.path_literal(warehouse.ledger / kind)[:-1] + "/*/[0-9]*.parquet'"
        return _Source(f"read_parquet({pattern}, hive_partitioning = false)")
    require_files(warehouse.root, paths)
    scan = database.parquet_scan(warehouse.root, paths)
    if not (newer := [field for field in fields if field not in NAMING_FIELDS]):
        return _Source(scan)
    try:
        present = database.column_types(database.parquet_scan(warehouse.root, paths[:1]))
    except duckdb.Error as error:
        raise DamageError.of(warehouse.root / paths[0], "is unreadable") from error
    if lacking := [field for field in newer if field.column not in present]:
        scan = _with_fields_from_text(scan, lacking)
    return _Source(scan, FIXED_COLUMNS.keys() - present)


def _with_fields_from_text(scan: str, fields: Sequence[Field]) -> str:
    # One pass over each ad finds all the lines that are wanted.
    pattern = quoted(f"(?i)\\n(?:{'|'.join(field.attribute for field in fields)}) = .*")
    lines = f"array_to_string(regexp_extract_all(chr(10) || ad, {pattern}), '')"
    sources = (f"ad_source(lines, {quoted(f.attribute)}) as {f.column}_source" for f in fields)
    with_sources = f"select *, {', '.join(sources)} from (select *, {lines} as lines from {scan})"
    return f"(select *, {', '.join(map(_typed_value, fields))} from ({with_sources}))"


def _typed_value(field: Field) -> str:
    if field.kind == "number" and not field.is_evaluated:
        return f"try_cast({field.column}_source as double) as {field.column}"
    macro = "typed_number" if field.kind == "number" else "typed_text"
    return f"{macro}({field.column}_source, ad, {quoted(field.attribute)}) as {field.column}"


def _with_site_attributes(listed: list[str], source: str, attributes: Sequence[str]) -> str:
    names = dict(enumerate(map(quoted, attributes)))
    if texts := ", ".join(f"ad_source(ad, {name}) as source_{n}" for n, name in names.items()):
        source = f"(select *, {texts} from {source})"
    values = ", ".join(f"site_attribute(source_{n}, ad, {name})" for n, name in names.items())
    attributes_list = f"[{values}]::{_SITE_ATTRIBUTES_TYPE} as site_attributes"
    return f"select {', '.join(listed)}, {attributes_list} from {source}"


def read_records(warehouse: Warehouse, file: File, columns: Sequence[str]) -> Iterator[pa.Table]:
    """Some of the columns that every version wrote, from one file, in pieces."""
    scan = scan_records(warehouse, [file["kind"]], [file])
    rows = 2048 if "ad" in columns else 2**17
    try:
        with database.shared_cursor() as cursor:
            for piece in cursor.sql(scan).select(*columns).to_arrow_reader(rows):
                yield pa.table(piece)
    except (duckdb.Error, OSError) as error:
        raise DamageError.of(warehouse.root / file["path"], "is unreadable") from error


def _evaluated(kind: Literal["number", "text"], ads: Any, attributes: Any) -> pa.ChunkedArray:
    from condor_ledger.classads.parser import read_fields

    # The macros name their attribute by a constant.
    name = attributes[0].as_py()
    known = (
        f for f in FIELDS if f.attribute == name and (f.kind == "number") == (kind == "number")
    )
    field = next(known, Field("value", name, kind))
    return read_fields(ads, [field])[field.column]


def add_functions(engine: database.Engine) -> None:
    """Let SQL have an attribute evaluated by the same reader that fills the typed columns."""
    for kind, sql_type in (("number", "double"), ("text", "text")):
        evaluated = partial(_evaluated, kind)  # type: ignore[arg-type]
        engine.add_function(f"evaluated_{kind}", evaluated, ["text", "text"], sql_type)


@contextmanager
def record_connection(limits: Limits) -> Iterator[database.Connection]:
    """One that can run any query of `scan_records`, and keeps the rows in their order."""
    tuning = ResourceBudget(limits).ad_reading_setting
    add_functions(engine := database.Engine.borrow(limits, None, tuning))
    with Session(BUILD, engine) as session:
        session.create(TEXT_MACROS)
        yield session.connection
