"""Which months the server no longer holds as the books have them."""

import os
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

from pydantic import BaseModel, TypeAdapter

from condor_ledger.books import Books
from condor_ledger.config.model import Config
from condor_ledger.exports.apel.export import compare_with_published
from condor_ledger.exports.apel.published_keys import jobs_digest
from condor_ledger.exports.apel.result import ApelExport
from condor_ledger.exports.month import Month
from condor_ledger.ledger.entries import list_entries, read_entry
from condor_ledger.ledger.outlets import settled_months
from condor_ledger.ledger.publications import Publication, latest_by_month
from condor_ledger.periods import months_between, this_utc_month
from condor_ledger.storage.memos import digest_of, recall, remember


class MonthState(BaseModel):
    month: str
    # Stands for all that the rest was found from.
    basis: str
    is_published: bool
    is_outdated: bool
    # The books less the server.
    jobs: int = 0
    hepspec_hours: float = 0
    # What its records leave out, and what they assume, by reason.
    left_out: dict[str, str] = {}
    assumed: dict[str, str] = {}

    @property
    def lag(self) -> str:
        if not self.is_published:
            return f"{self.month} has not been published to APEL."
        size = f"{self.jobs:+,} jobs and {self.hepspec_hours:+,.2f} HEPSPEC-hours"
        is_level = not self.jobs and abs(self.hepspec_hours) < 0.005
        return (
            f"APEL holds {self.month} as it was: "
            f"{'its records have changed' if is_level else f'the books have moved by {size}'} since."
        )


MEMO = "apel"
_STATES = TypeAdapter(dict[str, MonthState])


class Currency:
    """Comparing a month costs as much as exporting it, so each verdict is kept until its basis moves."""

    def __init__(self, books: Books, *, remembers: bool = True) -> None:
        self._remembers = remembers
        self._books = Month("", books.config, books.warehouse, books.manifest)
        self._states = _STATES.validate_python(recall(books.warehouse.root, MEMO, None) or {})
        self._read_publications()

    def _read_publications(self) -> None:
        latest = latest_by_month(self._books.warehouse)
        self._settled = settled_months(self._books.config, list_entries(self._books.warehouse))
        self._latest = {name: each for name, each in latest.items() if each.was_for_sending}

    @cached_property
    def _first_nightly_month(self) -> str | None:
        """The month in which `nightly` was switched on."""
        warehouse = self._books.warehouse
        series = (each for each in list_entries(warehouse) if each.topic == "publish")
        entries = (read_entry(warehouse, number) for each in series for number in each.numbers)
        first = next((entry for entry in entries if entry.details.get("nightly")), None)
        return f"{datetime.fromtimestamp(first.entered_date, UTC):%Y-%m}" if first else None

    @property
    def months(self) -> list[str]:
        """Those that are ours to keep current. No other publisher has sent any of them."""
        settings = self._books.config.apel
        if not settings.nightly:
            return sorted(self._latest)
        first = settings.since or self._first_nightly_month or this_utc_month()
        earlier = [] if settings.since else self._latest
        due = months_between(first, this_utc_month())
        return sorted({*earlier, *{*self._latest, *self._months_with_jobs}.intersection(due)})

    @property
    def _months_with_jobs(self) -> set[str]:
        months = self._books.manifest.utc_months()
        return {name for name, days in months.items() if any(each.jobs for each in days.values())}

    @property
    def skipped_months(self) -> list[str]:
        """For a site that exports by hand: the finished months with jobs after its last export."""
        if self._books.config.apel.nightly or not self._latest:
            return []
        return sorted(
            name for name in self._months_with_jobs if max(self._latest) < name < this_utc_month()
        )

    def _month(self, name: str) -> Month:
        """Without `nightly`, a month is held to the flags that it was exported with."""
        config, last = self._books.config, self._latest.get(name)
        if last and not config.apel.nightly:
            flags = last.inclusions | {"records": last.entry.details["records"]}
            settings = config.apel.model_copy(update=flags)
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
        is_settled = name in self._settled
        return digest_of([jobs_digest(month), config.site, settings, hosts, position, is_settled])

    def needs_resending(self, name: str) -> bool:
        """Whether equal records must go out again, since SSM cannot have seen the last ones."""
        config, last = self._books.config, self._latest.get(name)
        return last is None or (config.apel.nightly and _went_elsewhere(last, config))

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
            left_out=export.left_out,
            assumed=export.assumed,
        )
        self._states[name] = state
        if self._remembers:
            remember(self._books.warehouse.root, MEMO, None, _STATES.dump_python(self._states))
        return state

    def states(self) -> list[MonthState]:
        return [
            self.known(name) or self.note(compare_with_published(self._month(name)))
            for name in self.months
        ]


def _went_elsewhere(publication: Publication, config: Config) -> bool:
    was, folder = publication.entry.details, config.apel.outgoing
    # A month that was exported by hand may have been sent from any folder.
    if folder and was.get("nightly"):
        # A folder that moved with the warehouse took its messages along.
        places = str(folder.resolve()), os.path.relpath(folder.resolve(), config.warehouse)
        if was["folder"] != places[0] and was.get("relative_folder") != places[1]:
            return True
    return bool(was["layout"] != config.apel.layout_in(folder))
