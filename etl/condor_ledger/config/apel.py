"""The keys under [apel]."""

from typing import Annotated, Literal

from pydantic import Strict

from condor_ledger.config.keys import Location, Section, key

Switch = Annotated[bool, Strict()]


class Apel(Section):
    outgoing: Location | None = key(
        "The folder that `ssmsend` sends from, such as `/var/spool/apel/outgoing`."
    )
    layout: Literal["flat", "dirq"] = key(
        "`flat` for SSM's `path_type: directory`, or `dirq` for `path_type: dirq`.", "flat"
    )
    records: Literal["summaries", "jobs"] = key(
        "`summaries` for normalised summaries, or `jobs` for one record a job.", "summaries"
    )
    include_local: Switch = key("Also publish jobs that came through no CE.", False)
    include_default_scores: Switch = key(
        "Also publish work whose score is only `benchmarks.default`.", False
    )
    include_user_dns: Switch = key("Publish each user's DN or token subject.", True)
    old_keys: Literal["stop", "zero", "forget"] = key(
        "What to do about published keys that an export would not replace: `stop` and write "
        "nothing, `zero` them, or `forget` them because the server does not hold them.",
        "stop",
    )
