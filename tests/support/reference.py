"""Writes the pages that are made from the code: views and keys."""

import json
import tempfile
from pathlib import Path
from typing import get_args, get_origin

from pydantic import BaseModel

import condor_ledger
from condor_ledger.books import Books
from condor_ledger.catalog.guide import ADVICE, MAIN_VIEWS
from condor_ledger.config.model import Config
from condor_ledger.pipeline.building import build

DOCS = Path(__file__).parents[2] / "docs"
GENERATED = "<!-- Written by `make docs` from {}. -->"


def views_page(warehouse):
    connection = condor_ledger.connect(warehouse)
    views = connection.sql(
        "select view_name, comment from duckdb_views() "
        "where schema_name = 'main' and not internal order by all"
    ).fetchall()
    lines = ["# Views", "", GENERATED.format("sql/views and sql/columns.toml"), ""]
    rows = {view: f"| [`{view}`](#{view}) | {text} |" for view, text in views}
    header = ["", "| View | Holds |", "|---|---|"]
    lines += ["These five answer most questions.", *header, *map(rows.pop, MAIN_VIEWS), ""]
    lines += [f"- {text}" for text in ADVICE]
    lines += [
        "- Timestamps are UTC. Days and months are those of the site's `timezone`.",
        "- `ad_attr(ad, 'Name')` reads any attribute of a stored ad, as text.",
        "",
        "`condor-ledger sql views` prints this list, and `condor-ledger sql jobs` describes one view.",
        "",
        "## The other views",
        *header,
        *rows.values(),
    ]
    for view, _ in views:
        columns = connection.execute(
            "select column_name, lower(data_type), comment from duckdb_columns() "
            "where schema_name = 'main' and table_name = ? order by column_index",
            [view],
        ).fetchall()
        assert [name for name, _, text in columns if not text] == [], (
            f"{view} has undescribed columns"
        )
        lines += ["", f"## {view}", "", "| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{name}` | {kind} | {text} |" for name, kind, text in columns]
    return "\n".join([*lines, ""])


def section_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_of, get_args(annotation))), None)


def key_lines(title, section, prefix=""):
    lines, later = ["", f"## {title}", "", "| Key | Default | Meaning |", "|---|---|---|"], []
    for name, field in section.model_fields.items():
        if inner := section_of(field.annotation):
            header = {dict: "[{}.NAME]", list: "[[{}]]"}.get(get_origin(field.annotation), "[{}]")
            later += key_lines(f"`{header.format(prefix + name)}`", inner, f"{prefix}{name}.")
            continue
        assert field.description, f"{name} has no description"
        is_shown = not field.is_required() and field.default not in (None, "", [], {})
        default = f"`{json.dumps(field.default, default=str)}`" if is_shown else ""
        lines.append(
            f"| `{name}` | {'required' if field.is_required() else default} | {field.description} |"
        )
    return lines + later


def keys_page():
    head = ["# Configuration keys", "", GENERATED.format("etl/condor_ledger/config")]
    return "\n".join([*head, *key_lines("Top level", Config), ""])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (books := Books(Config.model_validate({}, context={"folder": Path(folder)}))).create()
        build(books)
        (DOCS / "views.md").write_text(views_page(books.warehouse.root))
    (DOCS / "keys.md").write_text(keys_page())
