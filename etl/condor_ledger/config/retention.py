"""The keys under [retention]."""

from typing import Annotated

from pydantic import Field, Strict

from condor_ledger.config.keys import Location, Section, key


class Retention(Section):
    personal_months: Annotated[int, Strict(), Field(ge=1, le=600)] | None = key(
        "Each run erases the people behind the jobs of months that ended this many months ago, "
        "or earlier. That cannot be undone. Default: never."
    )
    key_file: Location | None = key(
        "The key of the pseudonyms, which the first erasure makes. Default: `ledger/pseudonyms.key`."
    )
