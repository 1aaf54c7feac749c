"""Which months the server no longer holds as the books have them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from pydantic import BaseModel, TypeAdapter, ValidationError

from condor_ledger import __version__
from condor_ledger.config.model import Config
from condor_ledger.exports.apel.export import compare_with_published
from condor_ledger.exports.apel.published_keys import jobs_digest
from condor_ledger.exports.apel.result import ApelExport
from condor_ledger.exports.month import Month
from condor_ledger.ledger.entries import read_entries
from condor_ledger.ledger.publications import Publication, latest_by_month, publications_in
from condor_ledger.periods import months_between, this_month
from condor_ledger.storage.files import write_durably
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.fingerprints import digest_of


class MonthState(BaseModel):
    month: str
    # Stands for all that the rest was found from.
    basis: str
    is_published: bool
    is_outdated: bool
    # The books less the server.
    jobs: int = 0
    hepspec_hours: float = 0

    @property
    def finding(self) -> str:
        if not self.is_published:
            return f"{self.month} has not been published to APEL."
        size = f"{self.jobs:+,} jobs and {self.hepspec_hours:+,.2f} HEPSPEC-hours"
        is_level = not self.jobs and abs(self.hepspec_hours) < 0.005
        return (
            f"APEL holds {self.month} as it was: "
            f"{'its records have changed' if is_level else f'the books have moved by {size}'} since."
        )


_STATES = TypeAdapter(dict[str, MonthState])


class Currency:
    """Comparing a month costs as much as exporting it, so each verdict is kept until its basis moves."""

    def __init__(
        self, config: Config, warehouse: Warehouse, manifest: Manifest, *, may_write: bool = True
    ) -> None:
        self._may_write = may_write
        self._books = Month("", config, warehouse, manifest)
        self._path = warehouse.derived / "apel.json"
        self._states: dict[str, MonthState] = {}
        with suppress(OSError, ValidationError):
            self._states = _STATES.validate_json(self._path.read_bytes())
        self._read_publications()

    def _read_publications(self) -> None:
        publications = publications_in(read_entries(self._books.warehouse))
        self._sent = [each for each in publications if each.was_for_sending]
        self._latest = latest_by_month(self._sent)

    @property
    def months(self) -> list[str]:
        """Those that are ours to keep current. No other publisher has sent any of them."""
        settings = self._books.config.apel
        if not settings.nightly:
            return sorted(self._latest)
        switched_on = [p.written_at for p in self._sent if p.entry.details.get("nightly")]
        first = settings.since or (f"{switched_on[0]:%Y-%m}" if switched_on else this_month())
        earlier = [] if settings.since else self._latest
        due = months_between(first, this_month())
        return sorted({*earlier, *{*self._latest, *self._months_with_jobs}.intersection(due)})

    @property
    def _months_with_jobs(self) -> set[str]:
        return {name[:7] for name, day in self._books.manifest.days.items() if day.totals.jobs}

    @property
    def skipped_months(self) -> list[str]:
        """For a site that exports by hand: the finished months with jobs after its last export."""
        if self._books.config.apel.nightly or not self._latest:
            return []
        return sorted(
            name for name in self._months_with_jobs if max(self._latest) < name < this_month()
        )

    def _month(self, name: str) -> Month:
        """Without `nightly`, a month is held to the flags that it was exported with."""
        config, last = self._books.config, self._latest.get(name)
        if last and not config.apel.nightly:
            was = last.entry.details
            flags = {
                key: was[key] or getattr(config.apel, key)
                for key in ("include_local", "include_default_scores")
            }
            settings = config.apel.model_copy(update=flags | {"records": was["records"]})
            config = config.model_copy(update={"apel": settings})
        return replace(self._books, name=name, config=config)

    def _basis(self, name: str) -> str:
        month, last = self._month(name), self._latest.get(name)
        config = month.config
        hosts = sorted((n, s.submit_host) for n, s in config.sources.items() if s.submit_host)
        position = last and (last.entry.number, last.is_complete)
        settings = config.apel.model_dump() | {
            "layout": config.apel.layout_in(config.apel.outgoing)
        }
        return digest_of([__version__, jobs_digest(month), config.site, settings, hosts, position])

    def needs_resending(self, name: str) -> bool:
        """Whether equal records must go out again, since SSM cannot have seen the last ones."""
        settings, last = self._books.config.apel, self._latest.get(name)
        layout = settings.layout_in(settings.outgoing)
        return last is None or (settings.nightly and _has_other_layout(last, layout))

    def known(self, name: str) -> MonthState | None:
        state = self._states.get(name)
        return state if state and state.basis == self._basis(name) else None

    def note(self, export: ApelExport) -> MonthState:
        """Take in what an export found, and whether it published that."""
        self._read_publications()
        name, before = export.month, export.earlier_totals.values()
        differs = export.has_changes or (bool(export.totals) and self.needs_resending(name))
        state = MonthState(
            month=name,
            # A job that waits for another month is released by no change of this one.
            basis="" if export.awaits_other_month else self._basis(name),
            is_published=name in self._latest,
            is_outdated=export.awaits_other_month or (differs and not export.files),
            jobs=export.total.jobs - sum(work.jobs for work in before),
            hepspec_hours=export.total.hepspec_hours - sum(work.hepspec_hours for work in before),
        )
        self._states[name] = state
        if self._may_write:
            with suppress(OSError):
                write_durably(self._path, _STATES.dump_json(self._states))
        return state

    def outdated(self) -> Iterator[MonthState]:
        for name in self.months:
            state = self.known(name) or self.note(compare_with_published(self._month(name)))
            if state.is_outdated:
                yield state


def _has_other_layout(publication: Publication, layout: str) -> bool:
    return bool(publication.entry.details["layout"] != layout)
