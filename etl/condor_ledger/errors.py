"""Errors whose message is meant for the user: the subject, the cause and the next step."""


class LedgerError(Exception):
    """Something needs attention. All that could be read is stored."""

    exit_status = 1


class UsageError(LedgerError):
    """Wrong usage or configuration. Nothing changed, and trying again will not help."""

    exit_status = 2


class SourceError(LedgerError):
    """An input could not be read this time. Its cursor stays where it was."""


class DamageError(LedgerError):
    """The ledger is not as it was written."""

    def __init__(self, finding: str) -> None:
        self.finding = finding
        super().__init__(
            f"{finding}. Restore it from a backup of the ledger, then run: condor-ledger verify"
        )
