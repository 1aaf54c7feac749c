-- One row per epoch of a run that had ended when its job was last seen.
-- feeds: epoch_ads
select epochs.*
from stored_epoch_ads as epochs
semi join slice_ads as jobs
    on jobs.global_job_id = epochs.global_job_id
    and epochs.record_date <= jobs.end_unix
    and not (
        jobs.has_shadow
        and (epochs.current_start_date >= jobs.current_start_date or agree(epochs.record_date, jobs.end_unix))
    )
