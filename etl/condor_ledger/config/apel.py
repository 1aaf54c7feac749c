"""The keys under [apel]."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr, Strict, model_validator

from condor_ledger.config.keys import Location, Section, key
from condor_ledger.config.ssm import read_spool
from condor_ledger.errors import UsageError
from condor_ledger.periods import parse_month

Switch = Annotated[bool, Strict()]
SSM_CONFIG = Path("/etc/apel/sender.cfg")


def _month(text: str) -> str:
    try:
        return parse_month(text)
    except UsageError as error:
        raise ValueError(str(error).rstrip(".")) from error


class GridJobs(Section):
    accounting_group: str = key("Pattern for the job's accounting group.", "*")
    owner: str = key("Pattern for the job's Owner.", "*")
    schedd: str = key("Pattern for the job's schedd.", "*")
    submit_host: str = Field(description="The SubmitHost of the unrouted jobs that match.")


class Apel(Section):
    outgoing: Location | None = key(
        "The folder that `ssmsend` sends from, such as `/var/spool/apel/outgoing`."
    )
    layout: Literal["flat", "dirq"] | None = key(
        "`flat` for SSM's `path_type: directory`, or `dirq` for `path_type: dirq`. Default: in "
        "`outgoing` what SSM's settings say, and else `dirq`; in any other folder `flat`."
    )
    ssm_config: Location = key("SSM's settings, which are read for the layout.", SSM_CONFIG)
    nightly: Switch = key("Let each run publish the months whose figures changed.", False)
    since: Annotated[str, AfterValidator(_month)] | None = key(
        "The first month that runs may publish, as `2026-04`. Default: the month of the first such run."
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
        "nothing, `zero` them, or `forget` them because the server does not hold them. With "
        "`nightly` the default is `zero`.",
        "stop",
    )
    grid_jobs: list[GridJobs] = key("Unrouted jobs that are grid work, as behind an ARC CE.", [])

    # Only a person who names --old-keys can give settled work another SubmitHost.
    _moves_settled_work: bool = PrivateAttr(False)
    _flagged_keys: list[str] = PrivateAttr([])

    @property
    def flagged_keys(self) -> list[str]:
        """Those that a flag has switched on."""
        return self._flagged_keys

    @property
    def moves_settled_work(self) -> bool:
        return self._moves_settled_work

    def with_flags(self, flags: Mapping[str, object]) -> Self:
        flagged = self.model_copy(update={k: v for k, v in flags.items() if v is not None})
        flagged._moves_settled_work = flags["old_keys"] in ("zero", "forget")
        flagged._flagged_keys = [name for name, value in flags.items() if value is True]
        return flagged

    @property
    def old_key_policy(self) -> str:
        """A running month changes its keys all the time, as CE ads arrive."""
        return "zero" if self.nightly and "old_keys" not in self.model_fields_set else self.old_keys

    def layout_in(self, folder: Path | None) -> str:
        if self.layout:
            return self.layout
        spool = read_spool(self.ssm_config)
        sent_from = [path.resolve() for path in (self.outgoing, spool and spool.folder) if path]
        if folder and folder.resolve() in sent_from:
            return spool.layout if spool else "dirq"
        return "flat"

    @model_validator(mode="after")
    def _nightly_has_a_folder(self) -> Self:
        if self.nightly and not self.outgoing:
            raise ValueError("nightly needs outgoing, the folder that ssmsend sends from")
        return self
