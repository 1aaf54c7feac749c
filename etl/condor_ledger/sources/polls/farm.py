"""One reading of the machines: what each host's cores and GPUs are doing."""

import shlex
import time

from condor_ledger.classads.fields import SLOT_FIELDS
from condor_ledger.classads.secrets import Scrubber
from condor_ledger.config.model import Config
from condor_ledger.errors import SourceError
from condor_ledger.ledger.loads import Load
from condor_ledger.ledger.polls import add_file
from condor_ledger.resources import constant
from condor_ledger.sources.polls.listings import listing_of, read_listing
from condor_ledger.sources.remote.queries import ask
from condor_ledger.sqlmodels.graph import LOAD
from condor_ledger.sqlmodels.session import Session
from condor_ledger.storage.warehouse import Warehouse


def read_farm(config: Config, warehouse: Warehouse, load: Load) -> None:
    """Fill `load` from the collector, or else from the file of machine ads."""
    access, path = config.benchmarks, config.benchmarks.machine_ads
    load.inputs.append(f"farm: {access.collector or path}")
    if access.collector or not path:
        ads = ask(access, "machines", attributes=[field.attribute for field in SLOT_FIELDS]).ads
        listing = listing_of(ads, access.collector or "", SLOT_FIELDS, Scrubber())
    else:
        listing, is_cut = read_listing(path, SLOT_FIELDS, Scrubber())
        if is_cut and len(listing.ads) > 1:
            raise SourceError(
                f"{path} is cut short, so hosts would look absent. "
                f"Write it with: condor_status -long > NEW && mv NEW {shlex.quote(str(path))}"
            )
    load.records_read = load.not_final = len(listing.ads)
    with Session.of(LOAD, config.limits) as session:
        session.supply_row(
            "listing",
            written_date=listing.written_date,
            is_one_reading=bool(access.collector),
            previous_date=load.cursors.get("farm", {}).get("seen_date"),
            # A reading from a clock that ran ahead would keep out all those before its date.
            latest_credible_date=int(time.time()) + constant("date_tolerance_seconds"),
        )
        session.supply("listed_slots", listing.ads.select([field.column for field in SLOT_FIELDS]))
        states = session.table("host_states")
    if len(states):
        file = add_file(warehouse, load, "host_state", states)
        load.cursors["farm"] = {"seen_date": file.last_record_date}
