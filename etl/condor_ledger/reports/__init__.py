"""Reports for funders, and closing the months that they cover."""

from condor_ledger.reports.closing import ClosedMonth, close_month
from condor_ledger.reports.completeness import incompleteness
from condor_ledger.reports.frozen import is_closed
from condor_ledger.reports.writing import WrittenReport, write_reports

__all__ = [
    "ClosedMonth",
    "WrittenReport",
    "close_month",
    "incompleteness",
    "is_closed",
    "write_reports",
]
