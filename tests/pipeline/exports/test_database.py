"""Files for analysts."""

import re
import shutil
import subprocess
import sys

import duckdb
import pytest

from support.site import ROOT


def tables_of(path):
    connection = duckdb.connect(path, read_only=True)
    return connection, [name for (name,) in connection.sql("show tables").fetchall()]


def test_the_sites_file_stands_alone_with_the_rows_of_the_views(demo, tmp_path):
    demo.cli("export", "duckdb", path := tmp_path / "site.duckdb")
    connection, tables = tables_of(path)
    connection.execute("set enable_external_access = false").fetchall()
    assert {"jobs", "holes", "farm_states"} <= set(tables)
    query = "select project, sum(amount) from charges group by all order by all"
    assert connection.sql(query).fetchall() == demo.rows(query)
    assert "is no DuckDB file" in demo.cli("export", "duckdb", "rates.csv", status=2).err


def test_a_projects_file_holds_nothing_of_any_other(demo, tmp_path):
    demo.cli("export", "duckdb", path := tmp_path / "one.duckdb", "--project", "skysurvey")
    connection, tables = tables_of(path)
    text = repr([connection.sql(f"from {name}").fetchall() for name in tables])
    others = demo.rows(
        "select distinct unnest([project, vo, owner]) from jobs where project is distinct from 'Sky survey'"
    )
    assert [name for (name,) in others if name and f"'{name}" in text] == []
    own = demo.value("select sum(core_hours) from jobs where project = 'Sky survey'")
    for name in ("jobs", "usage_monthly", "user_efficiency", "project_efficiency"):
        assert connection.sql(f"select sum(core_hours) from {name}").fetchall() == [
            (pytest.approx(own),)
        ]


def test_a_copy_of_the_catalog_refuses_to_read_the_original(demo, tmp_path):
    copy = duckdb.connect(shutil.copy(demo.warehouse / "ledger.duckdb", tmp_path), read_only=True)
    for query in ("select count(*) from jobs", "from usage_monthly", "from loads"):
        with pytest.raises(duckdb.Error, match="condor-ledger export duckdb"):
            copy.sql(query).fetchall()


def test_sql_shows_null_as_such(demo):
    assert demo.cli("sql", "select null as a, '' as b, 1 as c").out.split()[-2:] == ["NULL", "1"]


def test_the_cookbooks_python_recipes_run(demo, tmp_path):
    """pandas is installed apart, since Arrow loads it wherever it is and that slows every command."""
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", sys.executable]
    subprocess.run([*install, "--target", tmp_path, "pandas", "polars"], check=True)
    recipes = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/cookbook.md").read_text())
    core_hours = demo.value("select sum(core_hours) from jobs where project = 'Genomics'")
    frames = [recipe for recipe in recipes if "by_project" in recipe]
    assert len(frames) == 3
    for recipe in frames:
        script = f"import sys; sys.path.append({str(tmp_path)!r})\n{recipe}\nprint(by_project['Genomics'])"
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=demo.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert float(done.stdout.split()[-1]) == pytest.approx(core_hours)
