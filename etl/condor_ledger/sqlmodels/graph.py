"""The graphs of models, with edges that are parsed from the SQL."""

from collections.abc import Iterable
from functools import cache, cached_property
from graphlib import TopologicalSorter
from typing import NamedTuple

from condor_ledger.resources import SQL_FOLDER
from condor_ledger.sqlmodels.files import Input, Model, read_inputs, read_macros
from condor_ledger.sqlmodels.parsing import references_in_each

_NEEDS_BY_SQL: dict[str, set[str]] = {}


class Scan(NamedTuple):
    """The rows of the files that a model lists, from its tag `opens: KIND... as NAME, ...`."""

    files_model: str
    kinds: list[str]


class Graph:
    """Its nodes are models, inputs, scans and macros. A macro's name ends in `()`."""

    def __init__(self, name: str, *patterns: str, base: "Graph | None" = None) -> None:
        """It has all that `base` has, and its own models take the place of those of one name."""
        self.name = name
        self._base = base
        self.patterns = patterns

    @cached_property
    def models(self) -> dict[str, Model]:
        paths = sorted(path for pattern in self.patterns for path in SQL_FOLDER.glob(pattern))
        return (self._base.models if self._base else {}) | {p.stem: Model(p) for p in paths}

    @cached_property
    def inputs(self) -> dict[str, Input]:
        return (self._base.inputs if self._base else {}) | read_inputs().get(self.name, {})

    @cached_property
    def scans(self) -> dict[str, Scan]:
        scans = {}
        for name, model in self.models.items():
            for opened in filter(None, model.tags.get("opens", "").split(", ")):
                kinds, _, scan = opened.partition(" as ")
                scans[scan] = Scan(name, kinds.split())
        return scans

    def layer(self, layer: str) -> dict[str, Model]:
        return {name: model for name, model in self.models.items() if model.layer == layer}

    def text(self, name: str) -> str:
        if name.endswith("()"):
            return read_macros()[name[:-2]].text
        if name in self.models:
            return self.models[name].text
        return repr(self.inputs.get(name))

    def needs(self, name: str) -> set[str]:
        """The relations and macros that must exist before this node can be made."""
        if name.endswith("()"):
            return needs_of(_as_query(name[:-2]))
        if name in self.models:
            return needs_of(self.models[name].text)
        return {self.scans[name].files_model} if name in self.scans else set()

    def parse_all(self) -> None:
        """Only saves time, for a caller that is about to ask what most nodes need."""
        _parse([*(model.text for model in self.models.values()), *map(_as_query, read_macros())])

    def parents(self, name: str) -> set[str]:
        """What a node needs, and the models whose rows Python hands on to it."""
        condition = self.models[name].columns_in("only if") if name in self.models else []
        return (
            self.needs(name)
            | set(condition)
            | set(self.inputs[name].rows_of if name in self.inputs else ())
        )

    def upstream(self, names: Iterable[str]) -> list[str]:
        """These nodes and all that they come from, each after its parents."""
        parents: dict[str, list[str]] = {}
        waiting = sorted(names)
        while waiting:
            if (name := waiting.pop()) not in parents:
                parents[name] = sorted(self.parents(name))
                waiting += parents[name]
        return list(TopologicalSorter(parents).static_order())


def _as_query(macro: str) -> str:
    return f"select {read_macros()[macro].body}"


def _parse(texts: Iterable[str]) -> None:
    if not (unknown := [sql for sql in texts if sql not in _NEEDS_BY_SQL]):
        return
    for sql, found in zip(unknown, references_in_each(unknown), strict=True):
        if found is None or found.statements != 1:
            raise ValueError(f"This is not one valid SELECT:\n{sql}")
        macros = found.functions & read_macros().keys()
        _NEEDS_BY_SQL[sql] = found.relations | {f"{name}()" for name in macros}


def needs_of(sql: str) -> set[str]:
    _parse([sql])
    return _NEEDS_BY_SQL[sql]


LOAD = Graph("load", "load/*.sql")
BUILD = Graph("build", "models/*/*.sql", "plan/*.sql")
# The same rules, fed with the jobs in the queues.
QUEUE = Graph("queue", "queue/*/*.sql", base=BUILD)
_VIEW_FOLDERS = ("views", "holes", "totals", "parts")
VIEWS = Graph("views", *(f"{folder}/*.sql" for folder in _VIEW_FOLDERS))
# A closing freezes the same lines that later builds compare it with.
QUERIES = Graph(
    "queries",
    *(
        f"{folder}/**/*.sql"
        for folder in (*_VIEW_FOLDERS, "checks", "reports", "exports", "queries")
    ),
    "models/closing/closing_lines.sql",
)
# The dashboard's queries, which read the public views.
PAGES = Graph("pages", "pages/*.sql", base=VIEWS)


@cache
def public_views() -> dict[str, Model]:
    """The other models of their graph are parts of these, and have no name in the catalog."""
    return VIEWS.layer("views")


@cache
def total_tables() -> list[str]:
    """Sums of the daily tables. A build stores them, and their models stand in where it has not."""
    return list(VIEWS.layer("totals"))


@cache
def daily_tables() -> list[str]:
    """The stored tables that have a file for each day."""
    return [name for name, model in BUILD.layer("marts").items() if "partition" in model.tags]


def queue_tables() -> list[str]:
    """The stored tables that follow from polls. A build leaves out those that can have no rows."""
    return list(QUEUE.layer("stored"))


def single_tables() -> list[str]:
    """The stored tables that are one file each."""
    inputs = [name for name, declared in BUILD.inputs.items() if declared.is_stored]
    return inputs + [name for name in BUILD.layer("marts") if name not in daily_tables()]
