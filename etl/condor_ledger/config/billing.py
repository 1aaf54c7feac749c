"""The keys under [billing]."""

from typing import Annotated

from pydantic import AfterValidator

from condor_ledger.config.keys import Location, Names, Section, key
from condor_ledger.config.reports import Addresses


def _currency(code: str) -> str:
    if not (code.isalpha() and len(code) <= 12):
        raise ValueError('write a code such as "EUR", or a word such as "credits"')
    return code.upper() if len(code) == 3 else code


class Billing(Section):
    currency: Annotated[str, AfterValidator(_currency)] | None = key(
        "What rates are in: a code such as `EUR`, or a word such as `credits`."
    )
    portal_users: Names = key(
        "Accounts or patterns that submit for others. Only in their jobs does AcctGroupUser name the person.",
        [],
    )
    charge_offsite: bool = key(
        "Charge work at other sites too, and count it against allocations.", False
    )
    revenue_account: str = key("The account that the journal credits.", "Revenue")
    contact: str | None = key("Whom statements and notices tell people to ask.")
    email: Addresses = key(
        "Who is sent the journal and the file of cost centres by the monthly job.", []
    )
    allocation_notices: bool = key(
        "Mail a PI when an allocation is 80% used, used up, or 30 days from its end.", False
    )
    limits_file: Location | None = key(
        "Where to write the map of projects with nothing left, for a schedd to refuse their jobs."
    )
