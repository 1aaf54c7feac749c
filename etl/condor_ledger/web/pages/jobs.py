"""The search for jobs, and one job from its runs to its arithmetic."""

import shlex

from werkzeug.exceptions import BadRequest, NotFound

from condor_ledger.reports.explanation import explain
from condor_ledger.sqlmodels.session import Row
from condor_ledger.text import counted
from condor_ledger.web.charts import timeline
from condor_ledger.web.choice import DIMENSIONS, Choice
from condor_ledger.web.links import exactly, link, text_of, title_of
from condor_ledger.web.page import Listing, Page, Tile, span_of, state_of, total_tiles
from condor_ledger.web.reading import Reading
from condor_ledger.web.tables import Table

_SOURCES = {
    "table": "the host table",
    "job_ad": "the job's ad",
    "machine_ad": "the machine's ad",
    "default": "the site's default",
}
_TOTALS = ("core_hours", "hepspec_hours", "cpu_efficiency", "wall_seconds")


def jobs(reading: Reading, choice: Choice) -> Page:
    queued = Table(reading, "queued_job_list", "Still in a queue", choice, "", "", False, 500)
    if choice.queued:
        queued.if_empty = "No job that you may see is in a queue."
        return Page(
            "Jobs in the queues", "The 500 with most usage, as last read", [queued], "provisional"
        )
    # The stored totals say how far back this page's jobs reach, which spares reading the rest.
    (reach,) = reading.rows("page_reach", choice)
    listed = choice.changed(first=reach["first_day"] or choice.first)
    nothing = "No job that you may see fits. Choose other days, or fewer filters."
    note = f"Newest first. This is page {choice.page} of {max(-(-reach['jobs'] // int(choice.rows)), 1):,}."
    table = Table(reading, "job_list", "Jobs", listed, note, nothing, False, int(choice.rows))
    if choice.page > 1:
        table.links.append(("Newer", link("jobs", choice.changed(page=choice.page - 1))))
    if choice.page * int(choice.rows) < reach["jobs"]:
        table.links.append(("Older", link("jobs", choice.changed(page=choice.page + 1))))
    form = ("job", "from", "to", "rows", *DIMENSIONS, "outcome", "flag", "waste", "hold")
    tiles = [tile._replace(url=None) for tile in total_tiles(reading, choice)]
    blocks = [table, *[queued] * bool(choice.job)]
    return Page("Jobs", span_of(choice), blocks, state_of(reading, choice), tiles, form, choice)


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
        raise NotFound(
            "No job that you may see has this id on these days. Search for it under Jobs."
        )
    return found[0]


def job(reading: Reading, choice: Choice) -> Page:
    found = _sought(reading, choice)
    day = found["ended_at"].date()
    choice = Choice.model_validate({"id": found["global_job_id"], "from": day, "to": day})
    runs = Table(reading, "runs_of_job", "Runs", choice, hidden=("origin",), leads_to_jobs=False)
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
        Table(reading, "disputes_of_job", "Disputes", choice, leads_to_jobs=False),
        runs,
        _facts("The job", found),
        *(_facts("Its CE ad", row) for row in ce_ads),
    ]
    tiles = [Tile(title_of(n), text_of(n, found[n])) for n in _TOTALS if found[n] is not None]
    return Page("Job", found["global_job_id"], blocks, state_of(reading, choice), tiles)  # type: ignore[arg-type]


def records(reading: Reading, choice: Choice) -> Page:
    """What `explain` lists. Its paths and loads are the admin's business."""
    reading.sql("recent_loads", choice)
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
