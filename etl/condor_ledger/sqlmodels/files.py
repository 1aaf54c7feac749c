"""The things that are declared under sql/: models, macros and inputs."""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path

from condor_ledger.resources import SQL_FOLDER
from condor_ledger.sqlmodels.columns import read_declarations, stored_tables, types_in

TAGS = (
    *("materialized", "unique", "order", "partition", "opens", "feeds"),
    *("only if", "skipped unless", "columns", "changes with", "changes", "next step"),
)
_TAG = re.compile(rf"({'|'.join(TAGS)}): (.*)")
_MACRO = re.compile(r"^create macro (\w+)\([^)]*\) as\s(.*?);$", re.MULTILINE | re.DOTALL)


def _comment_lines(sql: str) -> list[str]:
    lines = takewhile(lambda line: line.startswith("--"), sql.strip().split("\n"))
    return [line.removeprefix("--").strip() for line in lines]


def leading_comment(sql: str) -> str:
    return " ".join(line for line in _comment_lines(sql) if not _TAG.fullmatch(line))


@dataclass(frozen=True)
class Model:
    """One SELECT. Its first comment states the grain, and may end with tags."""

    path: Path

    @property
    def layer(self) -> str:
        return self.path.parent.name

    @cached_property
    def text(self) -> str:
        return self.path.read_text(encoding="utf-8")

    @cached_property
    def tags(self) -> dict[str, str]:
        matches = map(_TAG.fullmatch, _comment_lines(self.text))
        return {match[1]: match[2] for match in matches if match}

    def columns_in(self, tag: str) -> list[str]:
        return self.tags.get(tag, "").replace(",", " ").split()


@dataclass(frozen=True)
class Macro:
    text: str
    body: str


@dataclass(frozen=True)
class Input:
    """A relation that Python supplies. sql/inputs.toml explains the fields."""

    grain: str
    columns: str = ""
    like: str = ""
    rows_of: list[str] = field(default_factory=list)
    is_stored: bool = False
    is_fed: bool = False

    @cached_property
    def types(self) -> dict[str, str]:
        return stored_tables()[self.like].types if self.like else types_in(self.columns)


@cache
def read_models(pattern: str) -> list[Model]:
    return [Model(path) for path in SQL_FOLDER.glob(pattern)]


@cache
def read_macros() -> dict[str, Macro]:
    paths = sorted((SQL_FOLDER / "macros").glob("*.sql"))
    matches = (m for path in paths for m in _MACRO.finditer(path.read_text(encoding="utf-8")))
    return {match[1]: Macro(match[0], match[2]) for match in matches}


@cache
def read_inputs() -> dict[str, dict[str, Input]]:
    """For each graph, its inputs by name."""
    return {
        graph: {name: Input(**declared) for name, declared in inputs.items()}
        for graph, inputs in read_declarations("inputs.toml").items()
    }
