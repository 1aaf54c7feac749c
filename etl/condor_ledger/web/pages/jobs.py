"""The search for jobs, and one job from its runs to its arithmetic."""

import shlex
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, groupby

from werkzeug.exceptions import BadRequest, NotFound

from condor_ledger.reports.explanation import explain
from condor_ledger.sqlmodels.columns import measures
from condor_ledger.sqlmodels.session import Row
from condor_ledger.text import counted
from condor_ledger.web.charts import timeline
from condor_ledger.web.choice import DIMENSIONS, LAST_PAGE, SORTED_BY, Choice
from condor_ledger.web.links import exactly, link, text_of, title_of
from condor_ledger.web.page import Listing, Page, Tile, span_of, state_of, tile_of, total_tiles
from condor_ledger.web.reading import Reading
from condor_ledger.web.tables import Cell, Table

_SOURCES = {
    "table": "the host table",
    "job_ad": "the job's ad",
    "machine_ad": "the machine's ad",
    "default": "the site's default",
}
_ALSO_SOUGHT = {
    "queued_job_list": "Still in a queue",
    "lost_job_list": "Left a queue, and reached no history",
    "ce_job_list": "At a CE",
}
_JOBS_AT_A_TIME = 20_000
_TOTALS = ("core_hours", "hepspec_hours", "cpu_efficiency", "wall_seconds")


def _queued_jobs(reading: Reading, choice: Choice) -> Page:
    nothing = "No job that you may see is in a queue."
    table = Table.of_list(
        reading, "queued_job_list", "Most usage first", choice, if_empty=nothing, shown_rows=500
    )
    (total,) = reading.rows("queue_total", choice)
    tiles = [tile_of(name, value) for name, value in total.items() if value or name == "jobs"]
    return Page("Jobs in the queues", "As they were last read", [table], "", tiles, choice=choice)


def _all_jobs(reading: Reading, choice: Choice, days: list[Row]) -> Iterator[Row]:
    """Some days at a time, newest first, so that no query has to sort many."""
    counts = accumulate(row["jobs"] for row in days)
    for _, part in groupby(zip(counts, days, strict=True), lambda pair: pair[0] // _JOBS_AT_A_TIME):
        dates = [row["day"] for _, row in part]
        yield from reading.books.stream(
            reading.sql("job_list", choice.whole_list(dates[-1], dates[0]))
        )


def _job_list(reading: Reading, choice: Choice) -> Table:
    days, listed, size = reading.rows("jobs_by_day", choice), choice, int(choice.rows)
    count = sum(row["jobs"] for row in days)
    if (choice.sort, choice.ascending) == ("ended_at", False):
        # The stored totals say how far back this page's jobs reach, which spares reading the rest.
        counts = zip(accumulate(row["jobs"] for row in days), days, strict=True)
        reach = (row["day"] for newer, row in counts if newer >= choice.page * size)
        listed = choice.changed(first=next(reach, choice.first))
    note = f"This is page {choice.page} of {max(-(-count // size), 1):,}. "
    note += f"The CSV has all {count:,} jobs." * (count > 1)
    nothing = "No job in the books that you may see fits. Choose other days, or fewer filters."
    table = Table(reading, "job_list", "Jobs", listed, note, nothing, shown_rows=size)
    table.all_rows, table.days = partial(_all_jobs, reading, choice, days), choice
    table.header_links = {
        name: Cell(
            title_of(name) + (" \u25b4" if choice.ascending else " \u25be") * (name == choice.sort),
            link(
                "jobs",
                choice.changed(
                    sort=name, ascending=name == choice.sort and not choice.ascending, page=1
                ),
            ),
        )
        for name in SORTED_BY
    }
    if choice.page > 1:
        table.links.append(("Previous", link("jobs", choice.changed(page=choice.page - 1))))
    if choice.page * size < count and choice.page < LAST_PAGE:
        table.links.append(("Next", link("jobs", choice.changed(page=choice.page + 1))))
    return table


def jobs(reading: Reading, choice: Choice) -> Page:
    if choice.queued:
        return _queued_jobs(reading, choice)
    blocks = [_job_list(reading, choice)]
    for model, title in _ALSO_SOUGHT.items() if choice.job else ():
        blocks.append(Table.of_list(reading, model, title, choice))
    days = () if choice.job else ("from", "to")
    form = ("job", *days, "rows", *DIMENSIONS, "outcome", "flag", "waste", "hold")
    tiles = [
        tile._replace(url=None) for tile in total_tiles(reading, choice, ("jobs", *measures()))
    ]
    span = "On any day" if choice.job else span_of(choice)
    return Page(
        "Jobs", span, blocks, state_of(reading, choice) * (not choice.job), tiles, form, choice
    )


def _facts(title: str, row: Row) -> Listing:
    pages = {"vo": "vo", "project": "project", "owner": "user", "host": "host"}
    lines = [
        (title_of(name), "", [(value, link(pages[name], **{pages[name]: value}))])
        if name in pages
        else (title_of(name), text_of(name, value), [])
        for name, value in row.items()
        if value not in (None, []) and name not in _TOTALS
    ]
    return Listing(title, lines, is_half=True)


def _arithmetic(run: Row) -> tuple[str, str, list[tuple[str, str]]]:
    usage = f"{exactly(run['wall_seconds'])} s \u00d7 {counted(run['cores'], 'core')}"
    if run["hepspec_per_core"] is None:
        text = f"{usage} / 3600 = {exactly(run['core_hours'])} core-hours. Its host has no score."
    else:
        origin = " ".join(filter(None, [_SOURCES[run["benchmark_source"]], run["origin"]]))
        text = (
            f"{usage} \u00d7 {exactly(run['hepspec_per_core'])} / 3600 = "
            f"{exactly(run['hepspec_hours'])} HEPSPEC-hours. The score is from {origin}."
        )
    estimate = " It includes earlier runs that left no record." * run["is_estimated"]
    return f"Run {run['run_number']}", text + estimate, []


def _sought(reading: Reading, choice: Choice) -> Row:
    if not (choice.id or choice.job):
        raise BadRequest("Name the job in the address, as id=ID.")
    if not (found := reading.rows("job_facts_shown", choice)):
        raise NotFound("No job that you may see has this id. Search for it under Jobs.")
    return found[0]


def job(reading: Reading, choice: Choice) -> Page:
    found = _sought(reading, choice)
    day = reading.books.manifest.calendar.day_of(found["ended_at"])
    choice = Choice.model_validate({"id": found["global_job_id"], "from": day, "to": day})
    runs = Table(reading, "runs_of_job", "Runs", choice, hidden=("origin",))
    run_rows = reading.rows("runs_of_job", choice)
    sums = [_arithmetic(run) for run in run_rows] or [
        ("No run", "It used no slot, so it has no hours.", [])
    ]
    if reading.viewer.is_admin:
        sums.append(
            ("Records", "", [("The loads and ads that it rests on", link("records", choice))])
        )
    has_ce_ad = found["ce_job_id"] and reading.may_read("ce_ad_of_job", choice)
    ce_ads = reading.rows("ce_ad_of_job", choice) if has_ce_ad else []
    blocks = [
        timeline(found, run_rows),
        Listing("Arithmetic", sums),
        Table(reading, "disputes_of_job", "Disputes", choice),
        runs,
        _facts("The job", found),
        *(_facts("Its CE ad", row) for row in ce_ads),
    ]
    tiles = [Tile(title_of(n), text_of(n, found[n])) for n in _TOTALS if found[n] is not None]
    return Page("Job", found["global_job_id"], blocks, state_of(reading, choice), tiles)  # type: ignore[arg-type]


def records(reading: Reading, choice: Choice) -> Page:
    """What `explain` lists. Its paths and loads are the admin's business."""
    reading.require_admin()
    job_id = _sought(reading, choice)["global_job_id"]
    lines: list[tuple[str, str, list[tuple[str, str]]]] = [
        (
            f"{copy['load_id']}, {copy['kind']}",
            f"From {copy['origin']} ({copy['input']})."
            + " This copy counts." * (copy["ad_hash"] == found.job["ad_hash"]),
            [],
        )
        for found in explain(reading.books.source, job_id).jobs
        for copy in found.copies
    ]
    note = f"In a terminal: condor-ledger explain {shlex.quote(job_id)}"
    return Page("Records of a job", job_id, [Listing("Stored copies", lines, note)])
