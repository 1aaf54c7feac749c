-- One row per job of the last build that may have been in the damaged files, since no sound one has it.
with built as (
    select global_job_id, queued_at, ended_at, false as is_sighting from stored.jobs
    union all
    select global_job_id, queued_at, ended_at, false from stored.ce_jobs
    union all
    select global_job_id, queued_at, coalesce(ended_at, seen_at), true from missing_jobs
),

dated as (
    select *, born_unix(id_unix(global_job_id), epoch(queued_at)) as born_date from built
)

select distinct global_job_id, born_date, unix_seconds(ended_at) as record_date
from dated
semi join damaged_files
    on list_contains(born_days, utc_day(born_date))
    and case
        when is_sighting then kind = 'departure'
        else kind = 'job' and list_contains(schedds, schedd_of(global_job_id))
    end
anti join sound_records using (global_job_id)
order by all
