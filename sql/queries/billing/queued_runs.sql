-- One row per job in a queue, as one run that ended when it was last seen. It has the columns of priced_runs.
select
    book_day(seen_at) as end_day,
    end_day as run_day,
    project,
    null::text as owner,
    host,
    gpu_model,
    is_offsite,
    core_hours * 3600 / nullif(cores, 0) as wall_seconds,
    cores,
    gpus,
    hepspec_per_core,
    memory_mib,
    false as is_estimated,
    false as is_disputed,
    judged_runs.met,
    null::text as fixed_conditions,
    1 as run_number
from stored.unfinished_jobs
left join judged_runs using (ad_hash)
where history_load_id is null
    and lower(project) in (select lower(granted.project) from stored.allocations as granted)
