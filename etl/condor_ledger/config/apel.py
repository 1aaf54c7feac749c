"""The keys under [apel]."""

from condor_ledger.config.keys import Section


class Apel(Section):
    pass
