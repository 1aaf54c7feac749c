"""Where the configuration file is looked for."""

import os
from pathlib import Path

FILE_NAME = "condor-ledger.toml"
VARIABLE = "CONDOR_LEDGER_CONFIG"
SYSTEM_FILE = Path("/etc/condor-ledger") / FILE_NAME
# Where `init` puts the books of a configuration that stands in /etc.
STATE_FOLDER = Path("/var/lib/condor-ledger")
SYSTEMD_AT_WORK = Path("/run/systemd/system")
_USUAL_PLACES = (Path(FILE_NAME), SYSTEM_FILE)


def config_path(given: Path | None) -> Path | None:
    """The given file, else the one in the environment, else the first in the usual places."""
    if given is None and os.environ.get(VARIABLE):
        return Path(os.environ[VARIABLE])
    return given or next((place for place in _USUAL_PLACES if place.exists()), None)
