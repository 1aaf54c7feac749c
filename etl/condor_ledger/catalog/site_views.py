"""The site's own views: one file each, with one SELECT that may read files of the site."""

import glob
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import duckdb

from condor_ledger.config.loading import read_text
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.sqlmodels.files import leading_comment
from condor_ledger.sqlmodels.graph import public_views
from condor_ledger.sqlmodels.parsing import References, references_in, words_in
from condor_ledger.storage.database import Connection, identifier, quoted, run

_WORD = re.compile(rb"\w*")


def select_in(text: str) -> str:
    """The file's query, without any `create view NAME as` before it."""
    data = text.encode()
    starts = [at for at, kind in duckdb.tokenize(text) if kind.name != "comment"]
    words = [found[0].lower() for at in starts if (found := _WORD.match(data, at))]
    if words[:1] == [b"create"] and b"view" in words[:5] and b"as" in words:
        return data[starts[words.index(b"as")] + 2 :].decode()
    return text


def _with_absolute_paths(text: str, folder: Path) -> str:
    """Other programs open the views too, from any folder."""
    query = select_in(text)
    found = references_in(query)
    data = query.encode()
    for (start, end), name in sorted(found.file_names.items() if found else (), reverse=True):
        if not re.match(r"[/~]|\w+://", name):
            path = quoted(f"{glob.escape(str(folder))}/{name}")
            data = data[:start] + path.encode() + data[end:]
    return text.removesuffix(query) + data.decode()


def read_site_views(config: Config) -> dict[str, str]:
    if config.views is None:
        return {}
    if not config.views.is_dir():
        raise UsageError(f"{config.views} is not a folder. Create it, or remove the key views.")
    files = sorted(path for path in config.views.glob("*.sql") if not path.name.startswith("."))
    folder = config.file.parent if config.file else Path.cwd()
    return {path.stem: _with_absolute_paths(read_text(path, "the view"), folder) for path in files}


class SiteViews:
    """Creates each after the views that it reads. One that fails is left out, and stops nothing."""

    def __init__(
        self,
        connection: Connection,
        texts: Mapping[str, str],
        create_ours: Callable[[Iterable[str] | None], None],
    ) -> None:
        """`create_ours` is given names, or None where a query may read any of our views."""
        self._connection = connection
        self._waiting = {name.lower(): text for name, text in texts.items()}
        self._create_ours = create_ours
        self.names = set(self._waiting)
        # Why each was left out.
        self.faults: dict[str, str] = {}

    def create(self, names: Iterable[str]) -> None:
        for name in sorted(names):
            if (text := self._waiting.pop(name, None)) is not None:
                try:
                    self._create(name, text)
                except (duckdb.Error, ValueError) as error:
                    self.faults[name] = str(error).split("\n\n")[0]

    def _create(self, name: str, text: str) -> None:
        query = select_in(text)
        if len(self._connection.extract_statements(query)) != 1:
            raise ValueError("it holds more than one statement, or none")
        found = references_in(query)
        # DuckDB cannot hand over the parse tree of every query, such as a PIVOT.
        self.create(found.relations if found else words_in(query))
        self._create_ours(found.relations if found and self.is_known(found) else None)
        view = identifier(name)
        run(self._connection, f"create view {view} as {query}")
        run(self._connection, f"comment on view {view} is {quoted(leading_comment(text))}")

    def is_known(self, found: References) -> bool:
        """Whether a query's text shows all the views that it reads."""
        known = public_views().keys() | self.names
        return not found.table_functions and found.relations <= known


def fault_text(name: str, cause: str) -> str:
    return f"The view in {name}.sql is left out: {cause}."


MEND_VIEW = "Make it one valid SELECT."
