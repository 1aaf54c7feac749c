-- One row per file that can hold a record of the sought job.
-- opens: job epoch sighting as ads_near_sought_job
select path, kind
from stored.file_index
join stored.loads using (load_id)
cross join sought_job
where
    not is_voided
    and list_contains(born_days, utc_day(nullif(born_unix(id_unix(global_job_id), epoch(queued_at)), 0)))
