"""The SQL, DAG and unit files: beside the package in a wheel, at the top of a checkout."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE if (_PACKAGE / "sql").is_dir() else _PACKAGE.parents[1]
SQL_FOLDER = _ROOT / "sql"
DAG_FOLDER = _ROOT / "dags"
SYSTEMD_FOLDER = _ROOT / "systemd"


@cache
def sql_text(name: str) -> str:
    """The text of sql/<name>.sql."""
    return (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")
