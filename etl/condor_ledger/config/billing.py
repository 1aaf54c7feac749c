"""The keys under [billing]."""

from typing import Annotated

from pydantic import AfterValidator

from condor_ledger.config.keys import Names, Section, key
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
        "Accounts or patterns that submit for others. Their jobs' AcctGroupUser counts as a member.",
        [],
    )
    email: Addresses = key("Who is sent the file of cost centres by the monthly job.", [])
