"""The keys under [dashboard]. Without them it serves one admin, on loopback."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from condor_ledger.config.keys import Location, Names, Section, key


def _address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query:
        raise ValueError("write the address that people open, like https://example.org/ledger")
    return url.rstrip("/")


class Dashboard(Section):
    url: Annotated[str, AfterValidator(_address)] | None = key(
        "The address under which the site's login proxy shows it, with any sub-path."
    )
    proxy_secret_file: Location | None = key(
        "A file with the secret that the proxy sends in the header `X-Ledger-Secret`."
    )
    user_header: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9-]*$")] = key(
        "The header in which the proxy names who has logged in.", "X-Remote-User"
    )
    account_domain: str | None = key(
        "With `example.org`, the login `a@example.org` is the account `a`."
    )
    admins: Names = key("The logins that see everything.", [])
    funders: dict[str, Names] = key("For each funder, the logins that see what it pays for.", {})
    pis: dict[str, Names] = key("For each project, the logins that see all of it.", {})

    @model_validator(mode="after")
    def _proxy_is_whole(self) -> Self:
        if bool(self.url) != bool(self.proxy_secret_file):
            raise ValueError("a login proxy needs both url and proxy_secret_file")
        return self
