"""Lets the made-up site's last hours pass, with the commands that a real site would run."""

from pathlib import Path

from condor_ledger.books import Books
from condor_ledger.config.loading import load_config
from condor_ledger.demo.portal import write_portal_file
from condor_ledger.demo.site import write_site
from condor_ledger.ledger.entries import append_entry
from condor_ledger.ledger.streams import configured_streams
from condor_ledger.pipeline.outlets import approve, holds_to_approve
from condor_ledger.pipeline.steps import Outcome, run
from condor_ledger.progress import Progress
from condor_ledger.sources.extract import extract


def play_demo(folder: Path, seed: int, jobs: int, progress: Progress) -> tuple[Books, Outcome]:
    site = write_site(folder, seed, jobs, progress)
    config = load_config(site.configuration)
    (books := Books(config, progress)).create()
    warehouse = books.warehouse
    *earlier, now = site.poll_dates
    for date in earlier:
        site.write_queues(date)
        extract(config, warehouse, configured_streams(config), progress, reads_history=False)
    site.write_queues(now)
    if earlier:
        # The site knows of its lost job already, so the run has nothing to complain of.
        append_entry(warehouse, "resolve", "ap3:1:missing", "The demo loses one record on purpose.")
    outcome = run(books)
    # In a small demo, the guest's few jobs can be over 1% of a month's charges.
    if holds := holds_to_approve(books):
        approve(books, holds, "demo", "The guest's jobs are meant to have no project.")
        outcome.findings = [each for each in outcome.findings if each.kind != "held"]
        outcome.findings += (again := run(books)).findings
        outcome.published += again.published
    write_portal_file(folder / "portal.json", config, outcome.published)
    return books, outcome
