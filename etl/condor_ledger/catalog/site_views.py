"""The site's own views: one file each, with one SELECT that may read files of the site."""

import glob
import re
from pathlib import Path

import duckdb

from condor_ledger.config.loading import read_text
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.sqlmodels.graph import public_views
from condor_ledger.sqlmodels.parsing import references_in
from condor_ledger.storage.database import quoted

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
    for path in files:
        # A site's view may be older than one of ours, and then keeps the name.
        if (ours := public_views().get(path.stem.lower())) and "since" not in ours.tags:
            raise UsageError(f"{path}: there is a built-in view of that name. Rename the file.")
    folder = config.file.parent if config.file else Path.cwd()
    return {path.stem: _with_absolute_paths(read_text(path, "the view"), folder) for path in files}
