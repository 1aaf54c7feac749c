"""Lets the made-up site's last hours pass, with the commands that a real site would run."""

from pathlib import Path

from condor_ledger.config.loading import load_config
from condor_ledger.config.model import Config
from condor_ledger.demo.portal import write_portal_file
from condor_ledger.demo.site import write_site
from condor_ledger.ledger.entries import append_entry
from condor_ledger.ledger.streams import configured_streams
from condor_ledger.operations.review import Outcome
from condor_ledger.operations.run import run
from condor_ledger.progress import Progress
from condor_ledger.sources.extract import extract
from condor_ledger.storage.warehouse import Warehouse


def play_demo(folder: Path, seed: int, jobs: int, progress: Progress) -> tuple[Config, Outcome]:
    site = write_site(folder, seed, jobs, progress)
    config = load_config(site.configuration)
    warehouse = Warehouse.open(config.warehouse, create=True)
    *earlier, now = site.poll_dates
    for date in earlier:
        site.write_queues(date)
        extract(config, warehouse, configured_streams(config), progress, reads_history=False)
    site.write_queues(now)
    if earlier:
        # The site knows of its lost job already, so the run has no alarm to give.
        append_entry(warehouse, "resolve", "ap3:1:missing", "The demo loses one record on purpose.")
    outcome = run(config, progress)
    write_portal_file(folder / "portal.json", config, outcome.published)
    return config, outcome
