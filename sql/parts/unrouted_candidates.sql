-- One row per CE job that shows usage, and so must have a routed job.
select
    end_day,
    month,
    global_job_id,
    ce,
    schedd,
    cluster_id,
    proc_id,
    routed_to_job_id,
    queued_at,
    ended_at,
    mirrored_wall_seconds,
    is_from_batch_source
from stored.ce_jobs
where mirrored_wall_seconds > 0
