"""The SQL, DAG and unit files: beside the package in a wheel, at the top of a checkout."""

import re
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE if (_PACKAGE / "sql").is_dir() else _PACKAGE.parents[1]
SQL_FOLDER = _ROOT / "sql"
DAG_FOLDER = _ROOT / "dags"
SYSTEMD_FOLDER = _ROOT / "deploy/systemd"


def constant(name: str) -> int:
    """A whole number from sql/macros/constants.sql."""
    text = (SQL_FOLDER / "macros/constants.sql").read_text(encoding="utf-8")
    (digits,) = re.findall(rf"^create macro {name}\(\) as (\d+);", text, re.MULTILINE)
    return int(digits)
