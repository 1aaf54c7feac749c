"""What APEL's sender, SSM, says in its own settings."""

import configparser
from pathlib import Path
from typing import NamedTuple

from condor_ledger.text import decode


class Spool(NamedTuple):
    folder: Path
    layout: str


def read_spool(path: Path) -> Spool | None:
    """None where SSM is not installed, or its settings cannot be read."""
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        settings.read_string(decode(path.read_bytes()))
        messaging = settings["messaging"]
        is_flat = messaging.get("path_type", "dirq") == "directory"
        return Spool(Path(messaging["path"]), "flat" if is_flat else "dirq")
    except (OSError, KeyError, configparser.Error):
        return None
