"""Whether SSM will see, and has taken, what is written for it."""

import time
from contextlib import suppress
from pathlib import Path

from condor_ledger.config.apel import Apel
from condor_ledger.config.ssm import read_spool
from condor_ledger.exports.apel.result import ApelExport

# SSM usually runs once a day, and may do so just before we write.
_PATIENCE_HOURS = 47


def judge_layout(settings: Apel, folder: Path, export: ApelExport) -> None:
    spool = read_spool(settings.ssm_config)
    if spool and spool.folder.resolve() == folder:
        if spool.layout != settings.layout_in(folder):
            export.is_unseen = True
            export.problems.append(
                f"ssmsend will never see these messages: {settings.ssm_config} expects another "
                f'layout in {folder}. Set layout = "{spool.layout}" under [apel], and publish again.'
            )
    elif not (settings.layout or (settings.outgoing and settings.outgoing.resolve() == folder)):
        export.warnings.append(
            "The messages are flat files, which ssmsend sees only with path_type: directory. Its "
            'default is a dirq. Say which you have: layout = "dirq" or "flat" under [apel].'
        )


def unsent_messages(settings: Apel) -> int:
    """How many have waited too long in the outgoing folder."""
    waiting = 0
    for pattern in ("[0-9]*-*-*", "????????/??????????????") if settings.outgoing else ():
        for path in Path(str(settings.outgoing)).glob(pattern):
            with suppress(OSError):
                waiting += time.time() - path.stat().st_mtime > _PATIENCE_HOURS * 3600
    return waiting
