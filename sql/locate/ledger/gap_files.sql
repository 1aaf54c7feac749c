-- One row per file that can hold a job which bounds a gap.
-- opens: job sighting as ads_near_gaps
with bounds as (
    select unnest([after_job_id, before_job_id, later_job_id]) as global_job_id from raw_gaps
)

select distinct path, kind, columns_digest
from file_born_days
where
    not is_voided
    and (
        day in (select utc_day(id_unix(global_job_id)) from bounds)
        -- An id without a time part could be in any file.
        or exists (select 1 from bounds where global_job_id is not null and id_unix(global_job_id) is null)
    )
