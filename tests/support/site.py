"""A folder with a configuration and a warehouse, driven through the command line."""

import os
import shutil
import subprocess
import sys
from contextlib import chdir, closing, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from condor_ledger.books import Books
from condor_ledger.catalog.connections import open_views
from condor_ledger.cli import main
from condor_ledger.config.loading import load_config
from condor_ledger.storage.warehouse import Warehouse
from support.ads import history

ROOT = Path(__file__).parents[2]
RECORDED = ROOT / "tests/data/recorded"
COMMAND = str(Path(sys.executable).with_name("condor-ledger"))


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Site:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.warehouse = folder / "warehouse"
        self.config = folder / "condor-ledger.toml"

    def copy(self, folder):
        """Many tests can start from one build."""
        return Site(shutil.copytree(self.folder, folder / "copy", symlinks=True))

    def open(self):
        """The books, for a test that calls the pipeline itself."""
        return Books(load_config(self.config))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def append(self, name, *ads):
        """Add records to a history file."""
        path = self.folder / name
        return self.write(name, (path.read_text() if path.exists() else "") + history(*ads))

    def configure(self, text):
        self.write(self.config.name, text)

    def cli(self, *arguments, status=0):
        """Run a command in this process, which is quicker. `status=None` accepts any."""
        out, err = StringIO(), StringIO()
        argv = mock.patch.object(sys, "argv", ["condor-ledger", *map(str, arguments)])
        code, umask = 0, os.umask(0o022)
        with (
            chdir(self.folder),
            argv,
            mock.patch.dict(os.environ),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                main()
            except SystemExit as stop:
                code = stop.code or 0
            finally:
                os.umask(umask)
        return _checked(Result(code, out.getvalue(), err.getvalue()), status)

    def approved(self, *arguments):
        """Run a command whose build is held, and approve that."""
        result = self.cli(*arguments, status=1)
        assert "Approved by" in self.cli("approve").out, result.err
        return result

    def process(self, *arguments, status=0, env=None, **options):
        """Run a command as a process of its own."""
        done = subprocess.run(
            [COMMAND, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            env=os.environ | (env or {}),
            # Only a hang may reach this, however busy the machine is.
            timeout=1500,
            **options,
        )
        return _checked(Result(done.returncode, done.stdout.decode(), done.stderr.decode()), status)

    def load(self, *ads, source="import", status=0):
        """Import ads as one history file."""
        return self.cli(
            "import", self.write("import.ads", history(*ads)), "--source", source, status=status
        )

    def rows(self, query):
        with closing(open_views(Warehouse.open(self.warehouse), query)) as views:
            return views.execute(query).fetchall()

    def row(self, query):
        (row,) = self.rows(query)
        return row

    def value(self, query):
        (value,) = self.row(query)
        return value

    def by_cluster(self, columns, view="jobs"):
        """Each job's cluster id, mapped to one column's value or to a tuple of several."""
        rows = self.rows(f"select cluster_id, {columns} from {view}")
        assert len({row[0] for row in rows}) == len(rows), rows
        return {row[0]: row[1] if len(row) == 2 else row[1:] for row in rows}

    def books(self):
        """Every row of the tables that depend on the ledger's content alone."""
        views = ("jobs", "job_runs", "ce_jobs", "machines")
        with closing(
            open_views(Warehouse.open(self.warehouse), f"from {', '.join(views)}")
        ) as connection:
            return {view: connection.sql(f"from {view} order by all").fetchall() for view in views}


def _checked(result, status):
    assert "Traceback" not in result.err, result.err
    assert status in (None, result.status), f"exit {result.status}\n{result.out}\n{result.err}"
    return result
