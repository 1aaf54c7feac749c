"""The graphs of models, with edges that are parsed from the SQL."""

from collections.abc import Iterable
from functools import cache, cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from condor_ledger.sqlmodels.columns import stored_tables
from condor_ledger.sqlmodels.files import Input, Model, read_inputs, read_macros, read_models
from condor_ledger.sqlmodels.parsing import references_in_each
from condor_ledger.storage.memos import digest_of, recall, remember

_MEMO = "needs"
_NEEDS_BY_DIGEST: dict[str, list[str]] = {}


class Scan(NamedTuple):
    """The rows of the files that a model lists, from its tag `opens: KIND... as NAME, ...`."""

    files_model: str
    kinds: list[str]


class Graph:
    """Its nodes are models, inputs, scans and macros. A macro's name ends in `()`."""

    def __init__(self, name: str, *patterns: str, inputs_of: str = "") -> None:
        """It has the inputs that sql/inputs.toml lists under its name, and under `inputs_of`."""
        self.name = name
        self._patterns = patterns
        self._sections = [inputs_of, name]
        self._upstream: dict[frozenset[str], list[str]] = {}

    @cached_property
    def models(self) -> dict[str, Model]:
        """Each under its file's name, or under that of the input which it feeds."""
        models: dict[str, Model] = {}
        found = (model for pattern in self._patterns for model in read_models(pattern))
        for model in sorted(found, key=lambda model: model.path.parts):
            name = model.tags.get("feeds", model.path.stem)
            if models.setdefault(name, model) is not model:
                raise ValueError(f"{model.path} and {models[name].path} both define {name}.")
        return models

    @cached_property
    def inputs(self) -> dict[str, Input]:
        """Those that Python supplies."""
        sections = (read_inputs().get(name, {}) for name in self._sections)
        return {n: each for section in sections for n, each in section.items() if not each.is_fed}

    @cached_property
    def scans(self) -> dict[str, Scan]:
        scans = {}
        for name, model in self.models.items():
            for opened in filter(None, model.tags.get("opens", "").split(", ")):
                kinds, _, scan = opened.partition(" as ")
                scans[scan] = Scan(name, kinds.split())
        return scans

    def layer(self, layer: str) -> dict[str, Model]:
        return self._layers.get(layer, {})

    @cached_property
    def _layers(self) -> dict[str, dict[str, Model]]:
        layers: dict[str, dict[str, Model]] = {}
        for name, model in self.models.items():
            layers.setdefault(model.layer, {})[name] = model
        return layers

    def text(self, name: str) -> str:
        if name.endswith("()"):
            return read_macros()[name[:-2]].text
        if name in self.models:
            return self.models[name].text
        return repr(self.inputs.get(name))

    def needs(self, name: str) -> set[str]:
        """The relations and macros that must exist before this node can be made."""
        if name.endswith("()"):
            return _needs_of(_as_query(name[:-2]))
        if name in self.models:
            return _needs_of(self.models[name].text)
        return {self.scans[name].files_model} if name in self.scans else set()

    def parse_all(self) -> None:
        """Only saves time, for a caller that is about to ask what most nodes need."""
        _parse([*(model.text for model in self.models.values()), *map(_as_query, read_macros())])

    def parents(self, name: str) -> set[str]:
        """What a node needs, and the models whose rows Python hands on to it."""
        model, tags = self.models.get(name), ("only if", "skipped unless")
        condition = [each for tag in tags for each in model.columns_in(tag)] if model else []
        return (
            self.needs(name)
            | set(condition)
            | set(self.inputs[name].rows_of if name in self.inputs else ())
        )

    def upstream(self, names: Iterable[str]) -> list[str]:
        """These nodes and all that they come from, each after its parents."""
        if (key := frozenset(names)) not in self._upstream:
            parents: dict[str, list[str]] = {}
            waiting = sorted(key)
            while waiting:
                if (name := waiting.pop()) not in parents:
                    parents[name] = sorted(self.parents(name))
                    waiting += parents[name]
            self._upstream[key] = list(TopologicalSorter(parents).static_order())
        return self._upstream[key]


def _as_query(macro: str) -> str:
    return f"select {read_macros()[macro].body}"


def _parse(texts: Iterable[str]) -> None:
    if not (unknown := [sql for sql in texts if digest_of(sql) not in _NEEDS_BY_DIGEST]):
        return
    for sql, found in zip(unknown, references_in_each(unknown), strict=True):
        if found is None or found.statements != 1:
            raise ValueError(f"This is not one valid SELECT:\n{sql}")
        macros = found.functions & read_macros().keys()
        needs = found.relations | {f"{name}()" for name in macros}
        _NEEDS_BY_DIGEST[digest_of(sql)] = sorted(needs)


@cache
def _needs_of(sql: str) -> set[str]:
    _parse([sql])
    return set(_NEEDS_BY_DIGEST[digest_of(sql)])


def recall_needs(warehouse: Path) -> None:
    """Saves each command the parsing of the models."""
    _NEEDS_BY_DIGEST.update(recall(warehouse, _MEMO, None) or {})


def remember_needs(warehouse: Path) -> None:
    if recall(warehouse, _MEMO, None) != _NEEDS_BY_DIGEST:
        remember(warehouse, _MEMO, None, dict(_NEEDS_BY_DIGEST))


LOAD = Graph("load", "load/*.sql")
_RULES = ("models/*/*.sql", "locate/ledger/*.sql")
BUILD = Graph("build", *_RULES, "locate/history/**/*.sql", "locate/changes/*.sql")
QUEUE = Graph("queue", *_RULES, "locate/queues/*.sql", "unfinished/*.sql", inputs_of="build")
_VIEWS = [f"{folder}/*.sql" for folder in ("views", "holes", "totals", "parts")]
VIEWS = Graph("views", *_VIEWS)
# A closing freezes the same lines that later builds compare it with.
QUERIES = Graph(
    "queries",
    *_VIEWS,
    *(f"{folder}/**/*.sql" for folder in ("checks", "reports", "exports", "queries", "advice")),
    "models/closing/closing_lines.sql",
)
# The dashboard's queries, which read the public views.
PAGES = Graph("pages", *_VIEWS, "pages/*.sql", "advice/*.sql")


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


@cache
def queue_tables() -> list[str]:
    """The stored tables that follow from polls."""
    return list(QUEUE.layer("unfinished"))


@cache
def stored_inputs() -> list[str]:
    return [name for name, declared in BUILD.inputs.items() if declared.is_stored]


@cache
def single_marts() -> list[str]:
    """The marts that are one file each."""
    return [name for name in BUILD.layer("marts") if name not in daily_tables()]


def stored_types(table: str) -> dict[str, str]:
    """The columns of any stored table."""
    return (stored_tables().get(table) or BUILD.inputs[table]).types
