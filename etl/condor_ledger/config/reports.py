"""The keys under [reports]."""

from condor_ledger.config.keys import Section


class Reports(Section):
    pass
