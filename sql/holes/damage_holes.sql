-- One row per damaged load whose jobs are not known by name, and have not all been found again.
-- only if: stored.unrecovered_files
select
    load_id || ':voided' as hole_id,
    'voided_jobs' as kind,
    loads.stream as source,
    utc_time(first_date) as from_at,
    utc_time(coalesce(last_date, loads.finished_date)) as until_at,
    unrecovered_files.jobs,
    'the load was voided, and no other load holds these jobs' as cause
from stored.unrecovered_files
join stored.loads using (load_id)
